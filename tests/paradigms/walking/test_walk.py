import pytest

from devices.display.scene import Scene
from labfiles.errors import BadInput
from paradigms.plan.steps import Answer, Ask, Deliver, Phase, Record, Run, Show, Trial
from paradigms.walking.walk import dry_walk, outline, resume

BLANK = Scene()


def plan():
    yield Phase("choice")
    yield Trial(1)
    answer = yield Ask(BLANK, (1, 2))
    yield Run("run", 1, tr_s=2)
    yield Show(BLANK, 3)
    for number in (1, 2, 3):
        yield Trial(number)
        yield Deliver("juice", 0.5, 30)
        yield Record(number, {"chose": answer.key})


def test_an_outline_totals_each_phase():
    choice, run = outline(plan())
    assert (choice.exact, choice.buttons, choice.volumes) == (False, 2, None)
    assert (run.exact, run.duration_s, run.volumes, run.liquid_ml) == (True, 6, 3, {"juice": 1.5})


def test_resuming_replays_answers_keeps_the_lead_in_and_skips_what_is_done():
    resumed = resume(plan(), {(0, 1): [Answer(1, 0.4)]}, phase=1, first_trial=3)
    assert [step for _, _, step in dry_walk(resumed)] == [
        Run("run", 1, tr_s=2),
        Show(BLANK, 3),
        Trial(3),
        Deliver("juice", 0.5, 30),
        Record(3, {"chose": 1}),
    ]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Show(BLANK, 1)], "Phase or a Run"),
        ([Phase("a"), Show(BLANK, -1)], "a step of -1 s"),
        ([Phase("a"), "hello"], "'hello', which is no step"),
        ([Phase("a"), Trial(2), Trial(2)], "upward"),
    ],
)
def test_a_malformed_plan_is_refused(steps, message):
    with pytest.raises(BadInput, match=message):
        outline(step for step in steps)
