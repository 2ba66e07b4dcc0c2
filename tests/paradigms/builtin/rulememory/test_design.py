from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paradigms.builtin.rulememory.design import CUES, TASKS, cue_interval_s, layout_of, run_cues
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.plan.paradigm import Subject

subjects = st.builds(Subject, st.integers(1, 999).map(str), st.integers(0, 10**6))


@given(subjects)
def test_b_reorders_a_and_one_of_six_keys_is_never_right(subject):
    layout = layout_of(subject)
    a = layout.sequences["A"]
    assert sorted(a) == sorted(TASKS)
    assert layout.sequences["B"] == [a[3], a[2], a[0], a[4], a[1]]
    assert len(set(layout.options)) == 6
    assert sorted(Counter(map(layout.key, CUES)).values()) == [2] * 5


@given(subjects)
def test_each_cue_comes_four_times_a_run_and_the_sequences_alternate(subject):
    runs = [run_cues(RuleMemory(), subject, run) for run in range(1, 7)]
    assert all(Counter(run) == dict.fromkeys(CUES, 4) for run in runs)
    assert all(a[0] != b[0] for a, b in pairwise(cue for run in runs for cue in run))
    assert len(set(map(tuple, runs))) == 6


def test_people_get_orders_of_their_own():
    assert len({tuple(layout_of(Subject(str(n))).sequences["A"]) for n in range(30)}) > 20


@pytest.mark.parametrize(
    ("rt_s", "interval_s"), [(0.4, 8), (2, 9), (2.01, 10), (9, 16), (None, 17)]
)
def test_the_next_cue_follows_the_rounded_up_response_time(rt_s, interval_s):
    assert cue_interval_s(RuleMemory(), rt_s) == interval_s
