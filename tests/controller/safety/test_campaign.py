"""A slice of each long benchmark, and proof that the campaign can fail."""

import sys

import pytest

from testbed.campaign.batch import run_seeds
from testbed.campaign.defects import DEFECTS
from testbed.campaign.seeds import run_seed
from testbed.kills.case import Case, run_case


@pytest.mark.parametrize("seed", range(8))
def test_no_promise_is_broken(seed):
    assert run_seed(seed, obedient=seed % 2 == 0).violations == []


@pytest.mark.parametrize("seed", [*range(4), 19])  # in the last, squeezes call for the outputs
def test_no_promise_is_broken_with_prepared_doses_and_a_stimulator(seed):
    verdict = run_seed(seed, outputs=True, obedient=seed % 2 == 0)
    assert verdict.violations == []
    assert verdict.tally["rising edges"] and verdict.tally["strokes"]


def test_a_seed_replays_exactly_in_any_process():
    first, (again, other) = run_seed(3, exporting=False), run_seeds([3, 4], 2, exporting=False)
    assert (first.digest, first.story) == (again.digest, again.story)
    assert first.digest != other.digest


# Each defect, a seed that finds it, how the violation begins, and the options of the search.
FINDS = [
    ("gate", 39, "past the spacing limit", ""),
    ("resend", 5, "twice", ""),
    ("write-ahead", 1, "no intent on disk", ""),
    ("alarm", 14, "after a stall", ""),
    ("retrial", 3, "trial dosed twice", ""),
    ("unready-line", 22, "wrong liquid", ""),
    ("calibrated-twice", 0, "wrong volume", "exporting"),
    ("uncalibrated", 0, "wrong volume", "exporting"),
    ("export", 0, "table of doses", "exporting"),
    ("lost-screens", 0, "table of screens", "exporting"),
    ("time-zero", 0, "wrong time zero", "exporting"),
    ("early-stamp", 0, "wrong onset", "exporting"),
    ("picture", 0, "wrong picture", "exporting"),
    ("top-up", 3, "wrong liquid", "obedient"),
    ("used-tube", 4, "another participant's tube", "obedient"),
    ("old-load", 0, "stale liquid", "obedient"),
    ("anew", 4, "another participant's", "obedient"),
    ("two-tasks", 10, "past the total limit", "obedient"),
    ("old-level", 1, "without a fresh work-up", "outputs obedient"),
    ("electrodes-forgotten", 1, "port opened with the electrodes on", "outputs obedient"),
    ("lapse", 1, "not called for", "outputs"),
    ("stale-press", 4, "late after its press", "outputs"),
    ("write-ahead", 0, "edge without an intent on disk", "outputs"),
    ("train", 35, "after STOP", "outputs"),
    ("electrodes", 0, "with the electrodes off", "outputs"),
    ("count", 0, "count too low", "outputs"),
    ("spacing", 11, "past spacing_s", "outputs"),
    ("marker", 0, "an edge too many", "outputs"),
    ("start-up", 0, "edge without an intent on disk", "outputs"),
    ("lost-presses", 1, "table of presses", "outputs exporting"),
    ("response-time", 0, "wrong rating", "outputs exporting"),
    ("soft-sound", 2, "wrong sound", "outputs exporting"),
    ("stale-sample", 19, "without a fresh squeeze", "outputs"),
    ("lost-sample", 5, "without a fresh squeeze", "outputs"),
    ("lost-sounds", 2, "table of sounds", "outputs exporting"),
]


def test_every_planted_defect_is_searched_for():
    assert {defect for defect, *_ in FINDS} == DEFECTS.keys()


@pytest.mark.parametrize(("defect", "seed", "violation", "options"), FINDS)
def test_the_campaign_finds_a_planted_defect_within_80_seeds(defect, seed, violation, options):
    """The search starts at a seed that found it, and goes on if the seeds have shifted."""
    chosen = {name: name in options for name in ("exporting", "outputs", "obedient")}
    for verdict in run_seeds([*range(seed, 80), *range(seed)], defect=defect, **chosen):
        broken = [t for t in verdict.violations if t.startswith(("unexpected", "not exported"))]
        if any(text.startswith(violation) for text in verdict.violations):
            print(f"{defect} was found by seed {verdict.seed}.")
            return
        assert not broken, "The defect no longer fits the code that it patches."
    pytest.fail("No seed found it.")


@pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")
def test_a_real_time_visit_killed_during_a_dose_exports_and_resumes(tmp_path):
    problems = run_case(Case(0, "controller", "dose"), tmp_path / "data").problems
    # How much is missing depends on the machine's load, and is the benchmark's to measure.
    assert [text for text in problems if not text.startswith("events are missing")] == []
