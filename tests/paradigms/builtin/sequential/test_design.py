import itertools
import random
from collections import Counter
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paradigms.builtin.sequential.design import assign_roles, design_run, outcomes
from paradigms.builtin.sequential.knowledge import questions
from paradigms.builtin.sequential.settings import Sequential
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.walking.efficiency import correlations
from paradigms.walking.walk import dry_walk, outline

PAPER = Sequential()
subjects = st.builds(
    Subject, st.from_regex(r"[A-Za-z0-9]{1,6}", fullmatch=True), st.integers(0, 2**32)
)
runs = st.integers(1, 4)


@given(subjects, runs)
def test_counts_and_reversals(subject, run):
    trials, meaning = design_run(PAPER, subject, run), outcomes(PAPER, subject, run)
    first, second = f"D{2 * run - 1}", f"D{2 * run}"
    assert Counter((t.distal, t.oddball) for t in trials) == {
        (first, False): 12, (first, True): 3, (second, False): 12, (second, True): 3,
    }  # fmt: skip
    assert Counter(t.outcome for t in trials) == {"juice": 15, "neutral": 15}
    for t in trials:
        assert (t.outcome != meaning[t.distal]) == t.oddball
        usual = {first: "X", second: "Y"}[t.distal]
        assert t.proximal == ({"juice": "S", "neutral": "T"}[t.outcome] if t.oddball else usual)


@given(subjects, runs)
def test_places_and_order_limits(subject, run):
    trials = design_run(PAPER, subject, run)
    for t in trials:
        assert t.distal_place != t.proximal_place
        assert {t.distal_place, t.proximal_place} <= set(range(8))
    assert not any(t.oddball for t in trials[:4])
    assert not any(a.oddball and b.oddball for a, b in itertools.pairwise(trials))
    assert max(len(list(same)) for _, same in itertools.groupby(t.distal for t in trials)) <= 3


@given(subjects, runs)
def test_intervals_are_evenly_spaced_and_say_nothing_about_the_cue(subject, run):
    trials = design_run(PAPER, subject, run)
    for name, low, high in (("distal_s", 4, 8), ("proximal_s", 4, 8), ("iti_s", 8, 14)):
        spaced = [low + (high - low) * index / 29 for index in range(30)]
        assert sorted(getattr(t, name) for t in trials) == pytest.approx(spaced)
        a, b = (
            mean(getattr(t, name) for t in trials if t.distal == cue)
            for cue in {t.distal for t in trials}
        )
        assert abs(a - b) < 0.1


@given(subjects)
def test_x_and_y_swap_every_run(subject):
    pairs = [tuple(outcomes(PAPER, subject, run)[cue] for cue in "XY") for run in (1, 2, 3, 4)]
    assert set(pairs[0]) == {"juice", "neutral"}
    assert pairs == [pairs[0], pairs[0][::-1]] * 2


def test_the_first_juice_cue_alternates_over_participants():
    first = [outcomes(PAPER, Subject(f"P{n:03d}"), 1)["X"] for n in range(1, 5)]
    assert first == ["juice", "neutral", "juice", "neutral"]


@settings(max_examples=25)
@given(subjects)
def test_every_run_has_1580_volumes_and_separable_cues(subject):
    protocol = load_protocol()
    scans = [phase for phase in outline(protocol.plan(subject)) if phase.tr_s]
    assert [(phase.volumes, phase.trials) for phase in scans] == [(1580, 30)] * 4
    assert [phase.duration_s for phase in scans] == pytest.approx([948] * 4)
    for run in correlations(dry_walk(protocol.plan(subject))):
        assert abs(run["csd-csp"]) < 0.10
        assert run["csp-us"] == pytest.approx(0.62, abs=0.02)  # the cue stays through the dose


@given(st.lists(st.integers(-3, 3), min_size=22, max_size=22), st.integers())
def test_the_most_neutral_pictures_get_the_roles(values, seed):
    ratings = {f"picture{index}": value for index, value in enumerate(values)}
    roles = assign_roles(ratings, 4, random.Random(seed))
    assert len(set(roles.values())) == 12
    assert sorted(abs(ratings[p]) for p in roles.values()) == sorted(map(abs, values))[:12]


@given(subjects)
def test_the_knowledge_test_asks_twenty_balanced_questions(subject):
    asked = questions(PAPER, subject)
    assert Counter(q.kind for q in asked) == {"outcome": 12, "successor": 8}
    assert Counter(q.targets.index(q.truth) for q in asked) == {0: 10, 1: 10}
    last_run = {t.proximal: t.outcome for t in design_run(PAPER, subject, 4)}
    assert {q.probe: q.truth for q in asked if q.probe in last_run} == last_run


def test_the_design_follows_from_the_id_and_the_seed():
    afresh = design_run.__wrapped__
    designs = [afresh(PAPER, Subject(*who), 1) for who in (("1", 0), ("1", 0), ("1", 1), ("01", 0))]
    assert designs[0] == designs[1]
    assert designs[0] not in designs[2:]


def test_a_stored_visit_would_resume_with_the_same_design():
    """Journals hold the seed, not the design: a change here breaks every unfinished visit."""
    trials = design_run(PAPER, Subject("01"), 1)
    assert [(t.distal, t.proximal, t.distal_place, t.proximal_place) for t in trials[:1]] == [
        ("D2", "Y", 0, 4)
    ]
    assert trials[0].distal_s == pytest.approx(7.7241, abs=1e-4)


@settings(max_examples=40)
@given(st.integers(1, 150), st.floats(0, 0.3), st.integers(1, 4))
def test_other_sizes_keep_the_order_limits(half, fraction, repeats):
    other = Sequential(
        trials_per_run=2 * half,
        oddball_fraction=fraction,
        most_repeats=repeats,
        oddball_free_trials=0,
    )
    trials = design_run(other, Subject("01"), 1)
    assert sum(t.oddball for t in trials) == 2 * other.oddballs_per_cue
    assert max(len(list(s)) for _, s in itertools.groupby(t.distal for t in trials)) <= repeats


def test_smoke_is_four_six_second_trials():
    (run,) = outline(load_protocol("smoke").plan(Subject("01")))
    assert (run.trials, run.duration_s, run.volumes) == (4, pytest.approx(28), 47)
    assert [onset_s for onset_s, _ in run.doses] == pytest.approx([4.5, 10.5, 16.5, 22.5])
