import random
from collections import Counter
from itertools import pairwise, product

import pytest

from paradigms.plan.orders import balanced


@pytest.mark.parametrize(("kinds", "repeats"), [*product(["ab", "abc"], [1, 2, 3, 6, 8, 100])])
def test_each_kind_follows_each_equally_often(kinds, repeats):
    for seed in range(5):
        order = balanced(kinds, repeats, random.Random(seed))
        assert Counter(order) == dict.fromkeys(kinds, repeats)
        transitions = Counter(pairwise([*order, order[0]]))
        counts = [transitions[pair] for pair in product(kinds, kinds)]
        assert max(counts) - min(counts) == bool(repeats % len(kinds))


def test_the_last_three_trials_do_not_foretell_the_next():
    orders = ["".join(balanced("ab", 8, random.Random(seed))) for seed in range(200)]
    seen = Counter(order[at : at + 4] for order in orders for at in range(13))
    best_guess = sum(max(seen[past + "a"], seen[past + "b"]) for past in {one[:3] for one in seen})
    assert best_guess / seen.total() < 0.54
