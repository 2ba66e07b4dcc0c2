"""Pressing for two juices, conditioning, devaluation of one, and the transfer test."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from PIL.Image import Image

from devices.display.scene import Picture, Scale, Scene, Text
from paradigms.analysis.comparisons import ColumnBy, PupilBy
from paradigms.analysis.learning.task import Learning
from paradigms.builtin.transfer import wording
from paradigms.builtin.transfer.participant import Presser
from paradigms.builtin.transfer.screens import CROSS, KEYS, buttons
from paradigms.builtin.transfer.settings import Transfer
from paradigms.media.fractals import ALIKE_ON_ANY_SCREEN, fractal
from paradigms.plan.orders import balanced, in_blocks, pauses_s
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.screens import instruct, rate
from paradigms.plan.steps import (
    Ask,
    Cell,
    Count,
    Deliver,
    Phase,
    Plan,
    Ready,
    Record,
    Run,
    Show,
    Trial,
)
from paradigms.wording.phrases import liquid_name

JUICE_ROLES = VALUED, DEVALUED = "valued", "devalued"
ROLES = (*JUICE_ROLES, "nothing")
CUES = ("cue-1", "cue-2", "cue-3")


@dataclass(frozen=True)
class Assignment:
    """One person's juices, buttons and cues, each by its role."""

    juice: dict[str, str]
    key: dict[str, int]
    cue: dict[str, str]


def assign(settings: Transfer, subject: Subject) -> Assignment:
    group = subject.group(4)
    # A, B, B, A over four IDs, so that a treatment given to every other ID meets both juices.
    swapped = group % 2 if settings.design == 1 else group in (1, 2)
    juices = settings.juices[::-1] if swapped else settings.juices
    keys = KEYS[::-1] if group // 2 else KEYS
    return Assignment(
        dict(zip(JUICE_ROLES, juices, strict=True)),
        dict(zip(JUICE_ROLES, keys, strict=True)),
        dict(zip(ROLES, subject.rng("cues").sample(CUES, len(CUES)), strict=True)),
    )


def order(settings: Transfer, roles: Sequence[str], repeats: int, rng: random.Random) -> list[str]:
    return (in_blocks if settings.design == 1 else balanced)(roles, repeats, rng)


def visit(settings: Transfer, subject: Subject) -> Plan:
    own = assign(settings, subject)
    yield from instructions(settings, 1, wording.PRESSING())
    yield from press(settings, subject, own)
    yield from instructions(settings, 2, wording.WATCHING())
    yield from condition(settings, subject, own)
    yield from devalue(subject, own)
    yield from instructions(settings, 3, wording.TEST())
    yield from test(settings, subject, own)


def instructions(settings: Transfer, number: int, text: str) -> Plan:
    if settings.instructions:
        yield Phase("instructions", number)
        yield from instruct(text)


def press(settings: Transfer, subject: Subject, own: Assignment) -> Plan:
    rng, dose = subject.rng("pressing"), (settings.volume_ml, settings.rate_ml_min)
    yield Phase("pressing")
    for number, role in enumerate(order(settings, JUICE_ROLES, settings.trials_per_button, rng), 1):
        juice, key, cost = own.juice[role], own.key[role], rng.randint(1, settings.most_presses)
        about: dict[str, Cell] = {"role": role, "liquid": juice, "key": key, "cost": cost}
        yield Trial(number, about)
        yield Ready(juice, *dose)
        yield Show(CROSS, settings.gap_s)
        presses = 0
        while presses < cost:
            answer = yield Ask(
                buttons(key), (key,), settings.press_limit_s, "button", typical_s=0.4
            )
            if not answer.key:
                break
            presses += 1
        if presses == cost:
            yield Deliver(juice, *dose, event="reward", wait=False)
        yield Record(number, about | {"presses": presses, "reinforced": int(presses == cost)})
        yield from outcome(settings, juice if presses == cost else None)


def condition(settings: Transfer, subject: Subject, own: Assignment) -> Plan:
    rng = subject.rng("conditioning")
    roles = order(settings, ROLES, settings.trials_per_cue, rng)
    itis_s = pauses_s(settings.iti_min_s, settings.iti_max_s, len(roles), rng)
    yield Run("conditioning", 1, tr_s=settings.tr_s)
    yield Show(CROSS, settings.lead_in_s)
    for number, role in enumerate(roles, 1):
        juice = own.juice.get(role)
        yield Trial(number, {"role": role, "liquid": juice, "reinforced": int(bool(juice))})
        yield Show(Scene() + Picture(own.cue[role]), settings.cue_s, "cue")
        if juice:
            yield Deliver(juice, settings.volume_ml, settings.rate_ml_min, "us", wait=False)
        yield from outcome(settings, juice)
        yield Show(CROSS, itis_s.pop())
    yield Show(CROSS, settings.lead_out_s)


def outcome(settings: Transfer, juice: str | None) -> Plan:
    """The juice is named while its pump runs. A trial without one takes as long."""
    name = liquid_name(juice) if juice else wording.NOTHING()
    yield Show(Scene() + Text(name), settings.outcome_s, "outcome")
    if juice:
        yield Show(Scene() + Text(wording.SWALLOW()), settings.swallow_s, "swallow")
    else:
        yield Show(CROSS, settings.swallow_s)


def devalue(subject: Subject, own: Assignment) -> Plan:
    rng, sated = subject.rng("devaluation"), own.juice[DEVALUED]
    scale = Scale(tuple("1234567"), wording.LOW(), wording.HIGH(), y=-0.15)

    def ratings(moment: str, first_trial: int) -> Plan:
        for number, role in enumerate(rng.sample(JUICE_ROLES, 2), first_trial):
            yield Trial(number)
            question = Text(wording.LIKING(liquid=liquid_name(own.juice[role])), y=0.1)
            tick, rt_s = yield from rate(Scene() + question, scale, rng.randrange(7))
            about = {"role": role, "liquid": own.juice[role], "moment": moment}
            if tick is not None:
                yield Record(number, about | {"rating": tick + 1, "response_time": rt_s})

    yield Phase("devaluation", brief=wording.BRIEF.format(liquid=sated))
    yield from ratings("before", 1)
    yield Trial(3)
    yield from instruct(wording.DRINK(liquid=liquid_name(sated)))
    yield from ratings("after", 4)


def test(settings: Transfer, subject: Subject, own: Assignment) -> Plan:
    rng, both = subject.rng("test"), buttons(*KEYS)
    roles = order(settings, ROLES, settings.tests_per_cue, rng)
    itis_s = pauses_s(settings.iti_min_s, settings.iti_max_s, len(roles), rng)
    yield Run("test", 2, tr_s=settings.tr_s)
    yield Show(CROSS, settings.lead_in_s)
    for number, role in enumerate(roles, 1):
        about: dict[str, Cell] = {"role": role, "liquid": own.juice.get(role)}
        yield Trial(number, about)
        row = dict(about)
        for part, scene, duration_s in (
            ("baseline", both, settings.baseline_s),
            ("cue", both + Picture(own.cue[role]), settings.cue_s),
        ):
            presses = yield Count(scene, KEYS, duration_s, f"test_{part}")
            counts = Counter(one.key for one in presses)
            row |= {f"{part}_{juice}": counts[key] for juice, key in own.key.items()}
        if role in JUICE_ROLES:
            same = counts[own.key[role]]
            row |= {"same": same, "different": counts.total() - same}
        yield Record(number, row)
        yield Show(CROSS, itis_s.pop())
    yield Show(CROSS, settings.lead_out_s)


def stimuli(settings: Transfer) -> dict[str, Image]:
    indices = range(3) if settings.design == 1 else ALIKE_ON_ANY_SCREEN
    return dict(zip(CUES, map(fractal, indices), strict=True))


OVERVIEW = Overview(
    assigned=[Assigned(column, by="role") for column in ("liquid", "key", "stim_file")],
    responses=[
        Response("presses", by="role", phase="pressing"),
        Response("reinforced", phase="pressing", at_least=0.5),
        Response("rating", by="role", phase="devaluation"),
        Response(("baseline_valued", "baseline_devalued"), phase="test"),
        Response(("same", "different"), phase="test"),
    ],
    names={
        "key": "button",
        "reinforced": "juice earned",
        "rating": "liking",
        "baseline_valued": "presses for valued",
        "baseline_devalued": "presses for devalued",
        "same": "presses for the cue's juice",
        "different": "presses for the other",
    },
)
PARADIGM = Paradigm(
    "transfer",
    Transfer,
    visit,
    stimuli,
    Presser,
    wording.COLUMNS,
    methods=wording.methods,
    takes_empty_answers=True,
    texts=wording.TEXTS,
    liquid_names=lambda settings: settings.juices,
    learning=Learning("role", "reinforced", event="cue"),
    fixed_settings=["design"],
    former_settings={"design": 1},
    analyses={
        "behaviour": ColumnBy(("same", "different"), where="role=valued,devalued"),
        "devaluation": ColumnBy(("baseline_valued", "baseline_devalued")),
        "pupil": PupilBy("cue", by="reinforced", where="reinforced=1,0"),
    },
    overview=OVERVIEW,
)
