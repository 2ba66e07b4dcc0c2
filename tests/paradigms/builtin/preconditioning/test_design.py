import random
from collections import Counter
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from paradigms.builtin.preconditioning import design
from paradigms.builtin.preconditioning.settings import Preconditioning

PAPER = Preconditioning()
NAMES = [f"id{number}" for number in range(24)]
rngs = st.integers(0, 10**6).map(random.Random)
quick = settings(max_examples=40)


def some_pairs(rng):
    return design.make_pairs({face: [rng.random()] for face in design.candidates(NAMES, rng)}, rng)


@quick
@given(rngs)
def test_the_most_neutral_faces_of_each_view_are_paired(rng):
    ratings = {
        face: [rng.uniform(-1, 1), rng.uniform(-1, 1)] for face in design.candidates(NAMES, rng)
    }
    assert Counter(face.view for face in ratings) == {0: 16, 30: 4, 330: 4}
    assert sorted(face.identity for face in ratings) == sorted(NAMES)
    pairs = design.make_pairs(ratings, rng)
    ranked = sorted(ratings, key=lambda face: abs(sum(ratings[face])))
    for view, count in ((0, 8), (30, 2), (330, 2)):
        kept = {face for pair in pairs for face in (pair.s1, pair.s2) if face.view == view}
        assert kept == set([face for face in ranked if face.view == view][:count])
    assert {pair.s2.view for pair in pairs} == {0}
    assert len({(pair.s1.view, pair.plus) for pair in pairs}) == 6


def test_reward_is_independent_of_liking():
    plus_nearer = 0
    for seed in range(400):
        rng = random.Random(seed)
        ratings = {face: [rng.random()] for face in design.candidates(NAMES, rng)}
        pairs = design.make_pairs(ratings, rng)
        plus_nearer += ratings[pairs[2].s1] < ratings[pairs[3].s1]
    assert 170 < plus_nearer < 230


@quick
@given(rngs)
def test_association_balances_transitions_and_repeats_each_image_once(rng):
    pairs, visit = some_pairs(rng), Counter()
    for block in (1, 2, 3, 4):
        showings = design.association_block(pairs, PAPER, block, rng)
        assert Counter(one.pair for one in showings) == dict.fromkeys(pairs, 12)
        steps = Counter((a.pair, b.pair) for a, b in pairwise(showings))
        assert all(a != b for a, b in steps) and len(steps) == 30
        steps[showings[-1].pair, showings[0].pair] += 1
        assert set(steps.values()) == {2, 3}
        visit += steps
        repeats = [one for one in showings if one.repeated]
        assert len(repeats) == len(set(repeats)) == 12
        assert not showings[0].repeated
        assert not any(a.repeated and b.repeated for a, b in pairwise(showings))
    assert set(visit.values()) == {9, 10}


@quick
@given(rngs, st.integers(5, 100))
def test_the_most_repeats_allowed_always_fit(rng, showings):
    most = Preconditioning(pair_showings=showings, repeats_per_block=showings * 6 // 5)
    block = design.association_block(some_pairs(rng), most, 1, rng)
    assert (len(block), sum(bool(one.repeated) for one in block)) == (
        6 * showings,
        showings * 6 // 5,
    )


@quick
@given(rngs)
def test_a_coin_follows_13_of_16_showings_of_each_rewarded_face(rng):
    pairs = some_pairs(rng)
    block = design.reward_block(pairs, PAPER, rng)
    for pair in pairs:
        own = [trial for trial in block if trial.pair == pair]
        assert (len(own), sum(trial.coin for trial in own)) == (16, 13 if pair.plus else 0)
        assert sorted(trial.iti_s for trial in own) == [tenths / 10 for tenths in range(5, 21)]
    assert all(a.pair != b.pair for a, b in pairwise(block))


@quick
@given(rngs)
def test_choices_set_plus_against_minus_in_one_view_on_balanced_sides(rng):
    pairs = some_pairs(rng)
    plus = {face.identity: pair.plus for pair in pairs for face in (pair.s1, pair.s2)}
    learned = {face for pair in pairs for face in (pair.s1, pair.s2)}
    choices = design.choices(pairs, PAPER, rng)
    assert Counter(one.kind for one in choices) == {"s1": 24, "s2": 12, "new_view": 24}
    for one, count in Counter(choices).items():
        assert count == (4 if one.kind == "s1" else 2)  # on this side
        assert plus[one.plus.identity] and not plus[one.minus.identity]
        assert one.plus.view == one.minus.view
        assert (one.plus in learned) == (one.minus in learned) == (one.kind != "new_view")
    assert all(a.plus != b.plus for a, b in pairwise(choices))


@quick
@given(rngs)
def test_a_memory_block_has_seven_probes_of_each_pair(rng):
    pairs = some_pairs(rng)
    probes = design.memory_block(pairs, PAPER, rng)
    assert Counter(probe.second for probe in probes) == {pair.s2: 7 for pair in pairs}
    for pair in pairs:
        own = [probe for probe in probes if probe.first.identity == pair.s1.identity]
        seen = Counter((one.kind, one.first == pair.s1, one.second == pair.s2) for one in own)
        assert seen == {
            ("intact", True, True): 4,
            ("new_view", False, True): 2,
            ("repaired", True, False): 1,
        }
        assert {probe.first.view for probe in own} == {0, 30, 330}
