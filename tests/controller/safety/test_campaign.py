"""A slice of each long benchmark, and proof that the campaign can fail."""

import sys

import pytest

from testbed.campaign.batch import run_seeds
from testbed.campaign.seeds import run_seed
from testbed.kills.case import Case, run_case


@pytest.mark.parametrize("seed", [*range(10), 3815, 12543, 13072, 17241])  # and four rare orders
def test_no_promise_is_broken(seed):
    assert run_seed(seed).violations == []


@pytest.mark.parametrize("seed", [0, 1, 3, 18])
def test_no_promise_is_broken_with_prepared_doses_and_a_stimulator(seed):
    verdict = run_seed(seed, outputs=True)
    assert verdict.violations == []
    assert verdict.tally["rising edges"] and verdict.tally["strokes"]


def test_a_seed_replays_exactly_in_any_process():
    first, (again, other) = run_seed(3, exporting=False), run_seeds([3, 4], 2, exporting=False)
    assert (first.digest, first.story) == (again.digest, again.story)
    assert first.digest != other.digest


@pytest.mark.parametrize(
    ("defect", "seed", "violation"),
    [
        ("gate", 11, "late"),
        ("resend", 51, "twice"),
        ("write-ahead", 1, "no intent on disk"),
        ("alarm", 7, "after a stall"),
        ("retrial", 3, "trial dosed twice"),
        ("export", 0, "table of doses"),
        ("unready-line", 21, "wrong liquid"),
    ],
)
def test_the_campaign_finds_a_planted_defect_within_80_seeds(defect, seed, violation):
    """The search starts at a seed that found it, and goes on if the seeds have shifted."""
    verdicts = run_seeds(
        [*range(seed, 80), *range(seed)], defect=defect, exporting=defect == "export"
    )
    assert any(text.startswith(violation) for each in verdicts for text in each.violations)


@pytest.mark.parametrize(
    ("defect", "seed", "violation"),
    [
        ("lapse", 1, "not called for"),
        ("stale-press", 44, "late after its press"),
        ("write-ahead", 3, "edge without an intent on disk"),
        ("train", 22, "after STOP"),
        ("electrodes", 0, "with the electrodes off"),
        ("count", 0, "count too low"),
        ("spacing", 3, "past spacing_s"),
        ("marker", 0, "an edge too many"),
        ("start-up", 0, "edge without an intent on disk"),
    ],
)
def test_the_campaign_finds_a_defect_of_prepared_doses_or_stimuli(defect, seed, violation):
    seeds = [*range(seed, 80), *range(seed)]
    verdicts = run_seeds(seeds, defect=defect, exporting=False, outputs=True)
    assert any(text.startswith(violation) for each in verdicts for text in each.violations)


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
def test_a_real_time_visit_killed_during_a_dose_exports_and_resumes(tmp_path):
    problems = run_case(Case(0, "controller", "dose"), tmp_path / "data").problems
    # How much is missing depends on the machine's load, and is the benchmark's to measure.
    assert [text for text in problems if not text.startswith("events are missing")] == []
