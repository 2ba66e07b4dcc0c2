"""What a paradigm's overview makes of a history, during a phase and after it."""

import msgspec
import pytest

from controller.bus.messages.lifecycle import Header
from controller.bus.messages.visit import (
    Answered,
    Began,
    Flip,
    PhaseEnd,
    PhaseRedone,
    PhaseStart,
    Recorded,
    TrialStart,
)
from controller.journal.history import History
from controller.journal.performance import performance
from paradigms.api import Assigned, Overview, Picture, Response, Scene
from paradigms.loading.plugins import from_code
from pavctl import BadInput


def visit(overview=None, paradigm="lab.py"):
    history, header = History(), Header(2, "2027-01-01T09:00:00", True, {}, {}, {})
    header.paradigm, header.overview = paradigm, overview
    history.add(msgspec.json.decode(msgspec.json.encode(header), type=Header))
    return history


def perform(history, trials, phase=0, first=1, end=True):
    """Each trial is its role, the key that was pressed, and further columns to record."""
    history.add(
        PhaseStart(phase, "run", phase + 1, len(history.attempts_at(phase)) + 1, first, True)
    )
    history.add(Began())
    for number, (role, key, more) in enumerate(trials, first):
        scene = Scene() + Picture(f"{role}-{phase}")
        history.add(TrialStart(number, {"role": role}))
        history.add(Flip(scene, 0, 0, 1, number, event="cue", columns={"role": role}))
        history.add(Answered(number, key, key and 0.5))
        history.add(Recorded(number, {"rating": key, **more}))
    if end:
        history.add(PhaseEnd(phase, None if end is True else end))
    return history


def keys(*pressed):
    return [("a", key, {}) for key in pressed]


def test_responses_are_split_by_condition_and_each_assignment_has_its_phases():
    overview = Overview(
        [Assigned("stim_file", by="role")], [Response("rating", by="role")], names={"a": "CS+"}
    )
    history = perform(visit(overview), [("a", 4, {}), ("b", 1, {}), ("a", 3, {})])
    found = performance(perform(history, keys(2), phase=1))
    [chart] = found.phases[0].responses
    assert [(s.condition, s.trials, s.mean) for s in chart.series] == [
        ("CS+", [1, 3], 3.5),
        ("b", [2], 1),
    ]
    assert [(a.condition, a.value, a.phases) for a in found.assigned] == [
        ("CS+", "a-0", ["run 1"]),
        ("b", "b-0", ["run 1"]),
        ("CS+", "a-1", ["run 2"]),
    ]
    assert performance(history, 1).phases == found.phases[1:]


def test_a_paradigm_that_says_nothing_has_its_missed_answers_counted():
    [phase] = performance(perform(visit(), keys(1, None, 2, None, None))).phases
    assert (phase.asked, phase.missed, phase.missed_in_a_row) == (5, [2, 4, 5], 2)
    assert phase.lapses == ["3 of 5 trials got no answer."]
    assert performance(perform(visit(), keys(1, None, 2, None))).phases[0].lapses == []


def test_holding_still_is_no_miss_where_it_was_correct():
    trials = [("nogo", None, {"correct": 1})] * 8 + [("go", 1, {"correct": 1})]
    [phase] = performance(perform(visit(), trials)).phases
    assert (phase.asked, phase.missed, phase.lapses) == (1, [], [])


def test_the_trial_under_way_is_not_yet_missed():
    [phase] = performance(perform(visit(), keys(1, None, None), end=False)).phases
    assert (phase.asked, phase.missed) == (2, [2])


@pytest.mark.parametrize(("pressed", "lapses"), [((1, 1, 1, 4), 1), ((1, 2, 2, 3), 0), ((1, 1), 0)])
def test_a_low_mean_is_a_lapse_once_there_are_enough_trials(pressed, lapses):
    history = visit(Overview(responses=[Response("rating", at_least=2)]))
    assert len(performance(perform(history, keys(*pressed))).phases[0].lapses) == lapses


def test_only_the_attempts_that_count_are_judged():
    history = perform(visit(), keys(None, None, None))
    perform(history, keys(1), phase=1).add(PhaseRedone(0, "asleep"))
    perform(history, keys(1, None, None), end="The scanner stopped.")
    redone = performance(perform(history, keys(2, 2), first=3)).phases[0]
    assert (redone.asked, redone.missed, redone.lapses) == (4, [2], [])


def test_a_journal_without_an_overview_has_its_built_in_paradigms():
    [phase] = performance(perform(visit(paradigm="threat"), [("csplus", 4, {})])).phases
    assert phase.responses[0].series[0].condition == "CS+"


@pytest.mark.parametrize(
    "overview", ["'rating'", "Overview(most_missed=25)", "Overview(responses=['x'])", "print"]
)
def test_an_overview_that_cannot_be_stored_is_refused(overview):
    code = (
        f"from paradigms.api import *\nPARADIGM = Paradigm('a', Settings, id, overview={overview})"
    )
    with pytest.raises(BadInput, match="its overview cannot be used"):
        from_code(code, "lab.py")
