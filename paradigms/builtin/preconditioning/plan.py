"""The visit, in the order of the paper's methods."""

from collections.abc import Mapping, Sequence
from typing import Any

from PIL.Image import Image

from devices.display.scene import Picture, Scene, Text
from paradigms.builtin.preconditioning import design, likeability, wording
from paradigms.builtin.preconditioning.design import (
    Choice,
    Conditioning,
    Face,
    Pair,
    Probe,
    Showing,
)
from paradigms.builtin.preconditioning.faces import face_pictures, identities
from paradigms.builtin.preconditioning.participant import Associator
from paradigms.builtin.preconditioning.pictures import coin, white_square
from paradigms.builtin.preconditioning.screens import GREY, INK, dot, introduce, portrait
from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.past import Past
from paradigms.plan.screens import LEFT, RIGHT, instruct
from paradigms.plan.steps import (
    Ask,
    Cell,
    Collect,
    Listen,
    LookBack,
    Phase,
    Plan,
    Preload,
    Record,
    Show,
    Trial,
)
from paradigms.wording.phrases import money


def visit(settings: Preconditioning, subject: Subject) -> Plan:
    rng = subject.rng("faces")
    faces = likeability.in_order(settings, design.candidates(identities(settings), rng), rng)
    yield Phase("likeability", 1, "" if settings.faces else wording.STAND_INS)
    pairs = design.make_pairs((yield from likeability.rate(settings, faces)), rng)
    yield from likeability.label(faces, pairs)
    kept = [face for pair in pairs for face in (pair.s1, pair.s2, *pair.s1.new_views())]

    rng = subject.rng("association")
    for block in range(1, settings.association_blocks + 1):
        yield Phase("association", block)
        yield from begin(settings, wording.ASSOCIATION(), block, settings.association_blocks, kept)
        for number, showing in enumerate(design.association_block(pairs, settings, block, rng), 1):
            yield from associate(settings, number, showing)

    rng, keys_right = subject.rng("reward"), {}
    for block in range(1, settings.reward_blocks + 1):
        yield Phase("reward", block)
        yield from begin(settings, wording.REWARD(), block, settings.reward_blocks, kept)
        for number, trial in enumerate(design.reward_block(pairs, settings, rng), 1):
            keys_right["reward", block, number] = yield from condition(settings, number, trial)

    choices_right = {}
    yield Phase("decision")
    yield from introduce(settings, wording.DECISION())
    for number, choice in enumerate(design.choices(pairs, settings, subject.rng("decision")), 1):
        choices_right["decision", None, number] = yield from decide(settings, number, choice)

    rng = subject.rng("memory")
    for block in range(1, settings.memory_blocks + 1):
        yield Phase("memory", block)
        yield from begin(settings, wording.MEMORY(), block, settings.memory_blocks, kept)
        for number, probe in enumerate(design.memory_block(pairs, settings, rng), 1):
            yield from remember(settings, number, probe)

    faces = likeability.in_order(settings, kept, subject.rng("likeability"))
    yield Phase("likeability", 2)
    yield from likeability.rate(settings, faces)
    yield from likeability.label(faces, pairs)
    past = yield LookBack()
    yield from pay(settings, _of_done(keys_right, past), _of_done(choices_right, past))


def _of_done(right: Mapping[Any, bool], past: Sequence[Past] | None) -> list[bool]:
    """The scores of the trials that were really done. `right` is by phase, number and trial."""
    done = {(phase.name, phase.number, trial) for phase in past or () for trial in phase.trials}
    return [score for place, score in right.items() if past is None or place in done]


def begin(
    settings: Preconditioning, text: str, block: int, blocks: int, faces: Sequence[Face]
) -> Plan:
    yield Preload(Scene(tuple(portrait(settings, face) for face in faces)))
    yield Preload(_outcome(settings, "coin") + _outcome(settings, "square"))
    yield from introduce(settings, text, block, blocks)
    yield Show(GREY + dot(settings), settings.lead_in_s)


def associate(settings: Preconditioning, number: int, showing: Showing) -> Plan:
    pair, repeated = showing
    stream = [("s1", pair.s1), ("s2", pair.s2)]
    if repeated:
        stream.insert(1 if repeated == "s1" else 2, ("repeat", getattr(pair, repeated)))
    yield Trial(number, _about(pair))
    for index, (event, face) in enumerate(stream, 1):
        if event == ("repeat" if repeated else "s2"):  # without a repeat, a key is a false alarm
            yield Listen((LEFT,))
        yield Show(GREY + portrait(settings, face) + dot(settings), settings.face_s, event)
        pause_s = settings.after_pair_s if index == len(stream) else settings.within_pair_s
        yield Show(GREY + dot(settings), pause_s)
    answer = yield Collect()
    row = _about(pair) | {"s1": pair.s1.name, "s2": pair.s2.name, "repeated": repeated}
    row |= {"response_key": answer.key, "response_time": answer.rt_s}
    yield Record(number, row | {"correct": int(bool(answer.key) == bool(repeated))})


def condition(settings: Preconditioning, number: int, trial: Conditioning) -> Plan:
    outcome, key = ("coin", LEFT) if trial.coin else ("square", RIGHT)
    about = _about(trial.pair) | {"s2": trial.pair.s2.name, "outcome": outcome}
    yield Trial(number, about)
    yield Show(GREY + portrait(settings, trial.pair.s2) + dot(settings), settings.s2_s, "s2")
    yield Show(GREY + dot(settings), settings.delay_s)
    yield Listen((LEFT, RIGHT))
    yield Show(GREY + _outcome(settings, outcome), settings.outcome_s, "outcome")
    yield Show(GREY + dot(settings), trial.iti_s)
    answer = yield Collect()
    response = {"response_key": answer.key, "response_time": answer.rt_s}
    yield Record(number, about | response | {"correct": int(answer.key == key)})
    return answer.key == key


def decide(settings: Preconditioning, number: int, choice: Choice) -> Plan:
    x_deg = -settings.choice_offset_deg if choice.plus_left else settings.choice_offset_deg
    rivals = portrait(settings, choice.plus, x_deg), portrait(settings, choice.minus, -x_deg)
    scene = sum(sorted(rivals, key=lambda picture: picture.x), GREY)
    scene += Text(wording.CHOOSE(currency=settings.currency), colour=INK, y=0.43)
    scene += Text(wording.SIDES(), 0.03, INK, y=-0.42)
    yield Trial(number)
    yield Show(GREY + dot(settings), settings.gap_s)
    answer = yield Ask(scene, (LEFT, RIGHT), event="choice", typical_s=3)
    chose_plus = answer.key == (LEFT if choice.plus_left else RIGHT)
    yield Record(
        number,
        {
            "kind": choice.kind,
            "pair": choice.pair.number,
            "s1_view": choice.pair.s1.view,
            "view": choice.plus.view,
            "plus_face": choice.plus.name,
            "minus_face": choice.minus.name,
            "plus_side": "left" if choice.plus_left else "right",
            "response_key": answer.key,
            "response_time": answer.rt_s,
            "chose_plus": answer.key and int(chose_plus),
            "correct": int(chose_plus),
        },
    )
    return chose_plus


def remember(settings: Preconditioning, number: int, probe: Probe) -> Plan:
    yield Trial(number)
    yield Show(GREY + dot(settings), settings.gap_s)
    for event, face in (("s1", probe.first), ("s2", probe.second)):
        yield Show(GREY + portrait(settings, face) + dot(settings), settings.face_s, event)
        yield Show(GREY + dot(settings), settings.within_pair_s)
    answer = yield Ask(GREY + Text(wording.WAS_PAIR(), colour=INK), (LEFT, RIGHT), typical_s=1.3)
    row = _about(probe.pair) | {"kind": probe.kind}
    row |= {"first": probe.first.name, "second": probe.second.name, "response_time": answer.rt_s}
    said_pair = answer.key and int(answer.key == LEFT)
    # Whether a new view of S1 makes "the same pair" is what the test asks, so it is not scored.
    correct = None if probe.kind == "new_view" else int(said_pair == (probe.kind == "intact"))
    yield Record(number, row | {"said_pair": said_pair, "correct": correct})


def pay(settings: Preconditioning, keys: Sequence[bool], choices: Sequence[bool]) -> Plan:
    """A part that was left out costs nothing: the other then decides alone."""
    reward, decision = (sum(part) / len(part) if part else None for part in (keys, choices))
    weight = settings.reward_share if keys and choices else float(bool(keys))
    share = weight * (reward or 0) + (1 - weight) * (decision or 0)
    payout = round(settings.payout_limit * share, 2)
    shares = {
        "reward_accuracy": reward and round(reward, 4),
        "decision_accuracy": decision and round(decision, 4),
    }
    amount = f"{settings.currency}{payout:.2f}"
    yield Phase("payout", brief=wording.PAY.format(amount=amount))
    yield Trial(1)
    yield Record(1, {**shares, "payout": payout, "currency": settings.currency})
    yield from instruct(wording.PAYOUT(amount=money(payout, settings.currency)), GREY, INK)


def _about(pair: Pair) -> dict[str, Cell]:
    return {"pair": pair.number, "sign": pair.sign}


def _outcome(settings: Preconditioning, name: str) -> Picture:
    return Picture(name, settings.outcome_deg, degrees=True)


def stimuli(settings: Preconditioning) -> dict[str, Image]:
    return face_pictures(settings) | {"coin": coin(), "square": white_square()}


OVERVIEW = Overview(
    assigned=[Assigned(column, by="pair", phase="association") for column in ("s1", "s2", "sign")],
    responses=[
        Response("correct", phase="association"),
        Response("correct", by="outcome", phase="reward", at_least=0.7),  # it is on the screen
        Response("chose_plus", by="kind", phase="decision"),
        Response("said_pair", by="kind", phase="memory"),
    ],
    names={"chose_plus": "chose the rewarded side", "said_pair": "said it was a pair"},
)
PARADIGM = Paradigm(
    "preconditioning",
    Preconditioning,
    visit,
    stimuli,
    Associator,
    wording.COLUMNS,
    methods=wording.methods,
    takes_empty_answers=True,
    analyses={"behaviour": "paradigms.builtin.preconditioning.analysis.behaviour:analyze"},
    fixed_settings=["identities"],
    factors=["association_blocks"],
    texts=wording.TEXTS,
    overview=OVERVIEW,
)
