"""The visit: training to criterion, then the scanner runs."""

from PIL.Image import Image

from devices.display.scene import Cross, Picture, Scene, Text
from paradigms.builtin.rulememory import screens, wording
from paradigms.builtin.rulememory.design import (
    OPTIONS,
    Layout,
    cue_interval_s,
    layout_of,
    longest_run_s,
    run_cues,
    training_round,
)
from paradigms.builtin.rulememory.participant import Strategist
from paradigms.builtin.rulememory.pictures import picture
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.screens import BLANK, CONFIRM, instruct
from paradigms.plan.steps import Answer, Ask, Cell, Phase, Plan, Record, Run, Show, Trial

CROSS = BLANK + Cross(y=0.14)
KEYS = (1, 2, 3, 4, 5, 6)


def visit(settings: RuleMemory, subject: Subject) -> Plan:
    layout = layout_of(subject)
    brief = yield from train(settings, subject, layout)
    for run in range(1, settings.runs + 1):
        yield Run("run", run, brief if run == 1 else "", settings.tr_s, longest_run_s(settings))
        yield Show(CROSS, settings.lead_in_s)
        for number, cue in enumerate(run_cues(settings, subject, run), 1):
            yield from test(settings, layout, run, number, cue)
        yield Show(CROSS, settings.lead_out_s)


def test(settings: RuleMemory, layout: Layout, run: int, number: int, cue: str) -> Plan:
    scene = screens.options(layout, settings.option_size) + Text(
        wording.cue_text(cue), 0.12, y=0.14
    )
    key = layout.key(cue)
    yield Trial(number, _about(layout, cue))
    # A cue is practice even if the run breaks off before its answer, so its row comes first.
    yield Record(
        number, {"run": run, **_about(layout, cue), **dict.fromkeys(_score(layout, cue, Answer()))}
    )
    answer = yield Ask(scene, KEYS, settings.deadline_s, "cue", expected=key, typical_s=2.5)
    yield Record(number, _score(layout, cue, answer))

    taken_s = settings.deadline_s if answer.rt_s is None else answer.rt_s
    left_s = cue_interval_s(settings, answer.rt_s) - taken_s
    if answer.key != key:
        verdict = wording.WRONG() if answer.key else wording.TOO_SLOW()
        yield Show(scene + screens.correction(key, verdict), settings.feedback_s, "feedback")
        left_s -= settings.feedback_s
    yield Show(CROSS, left_s)


def train(settings: RuleMemory, subject: Subject, layout: Layout) -> Plan:
    """The training phase. Returns what the operator should know before the first run."""
    rng, number = subject.rng("training"), 0
    yield Phase("training")
    if settings.instructions:
        yield from instruct(wording.TRAINING())
    for rounds in range(1, settings.most_rounds + 1):
        cues, right = training_round(settings, rng), 0
        for index, cue in enumerate(cues):
            yield Trial(number := number + 1)
            if index == 0:
                yield Ask(screens.study(layout, settings.option_size), (CONFIRM,), typical_s=60)
            answer = yield from _quiz(settings, layout, cue)
            yield Record(
                number, {"round": rounds, **_about(layout, cue), **_score(layout, cue, answer)}
            )
            right += answer.key == layout.key(cue)
        passed = right / len(cues) > settings.criterion
        for trial in range(number - len(cues), number):
            yield Record(trial + 1, {"passed": int(passed)})
        over = passed or rounds == settings.most_rounds
        verdict = wording.PASSED if over else wording.AGAIN
        yield from instruct(verdict(right=right, asked=len(cues)))
        if over:
            break
    if settings.instructions:
        yield from instruct(wording.TEST(deadline_s=settings.deadline_s))
    brief = wording.TRAINED if passed else wording.UNTRAINED
    return brief.format(accuracy=right / len(cues), rounds=rounds)


def _quiz(settings: RuleMemory, layout: Layout, cue: str) -> Plan:
    sequence, position, key = cue[0], int(cue[1]), layout.key(cue)
    question = wording.FIRST if position == 1 else wording.NEXT
    scene: Scene = screens.options(layout, settings.option_size)
    scene += Text(question(sequence=wording.SEQUENCES[sequence]()), y=0.36)
    if position > 1:
        scene += Picture(layout.task(f"{sequence}{position - 1}"), settings.option_size, y=0.17)
    yield Show(BLANK, settings.gap_s)
    answer = yield Ask(scene, KEYS, expected=key, typical_s=3)
    if answer.key != key:
        yield Show(scene + screens.correction(key, wording.WRONG()), settings.feedback_s)
    return answer


def _about(layout: Layout, cue: str) -> dict[str, Cell]:
    place: dict[str, Cell] = {"cue": cue, "sequence": cue[0], "position": int(cue[1])}
    return place | {"item": layout.task(cue), "correct_key": layout.key(cue)}


def _score(layout: Layout, cue: str, answer: Answer) -> dict[str, Cell]:
    return {
        "response": layout.options[answer.key - 1] if answer.key else None,
        "response_key": answer.key,
        "response_time": answer.rt_s,
        "correct": int(answer.key == layout.key(cue)),
    }


def stimuli(_: RuleMemory) -> dict[str, Image]:
    return {option: picture(option) for option in OPTIONS}


OVERVIEW = Overview(
    assigned=[Assigned("item", by="cue"), Assigned("correct_key", by="cue")],
    responses=[
        Response("correct", phase="training"),
        Response("correct", phase="run", at_least=0.5),  # guessing gives one in six
        Response("response_time", by="sequence", phase="run"),
    ],
    most_missed=0.25,
    names={"correct_key": "button"},
)
PARADIGM = Paradigm(
    "rulememory",
    RuleMemory,
    visit,
    stimuli,
    Strategist,
    wording.COLUMNS,
    methods=wording.methods,
    takes_empty_answers=True,
    analyses={"behaviour": "paradigms.builtin.rulememory.analysis.behaviour:analyze"},
    texts=wording.TEXTS,
    overview=OVERVIEW,
)
