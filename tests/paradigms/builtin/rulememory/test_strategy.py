import json
import math
import random
import statistics

import numpy as np
import pandas as pd
import pytest

from labfiles.errors import BadInput
from paradigms.builtin.rulememory.analysis.practice import mixed_model, position_by_run
from paradigms.builtin.rulememory.analysis.trials import COLUMNS, read_trials, usable
from paradigms.builtin.rulememory.design import layout_of, run_cues
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.builtin.rulememory.strategy.held_out import mean_squared_errors, memory_r
from paradigms.builtin.rulememory.strategy.models import EXTENDED, MODELS, Person
from paradigms.builtin.rulememory.strategy.search import fit_all, fit_extended
from paradigms.builtin.rulememory.strategy.transitions import (
    Transition,
    find_transitions,
    slowing_test,
)
from paradigms.plan.paradigm import Subject
from testbed import planted_counting as counting
from testbed import planted_strategies as planted


def by_the_book(cues, alpha, weight, gamma):
    """Model M0's regressors, one trial at a time, as the method states them."""

    def entropy(q):
        return 0 if q == 1 else -(q * math.log(q) + (1 - q) * math.log((1 - q) / 4))

    def z(values):
        return (values - values.mean()) / values.std(ddof=1)

    strengths = {name: [1, 0.2, 0.2, 0.2, gamma] for name in "AB"}
    rows = []
    for cue in cues:
        q, p = strengths[cue[0]], int(cue[1])
        start = max(range(1, p + 1), key=lambda j: -(p - j) - weight * entropy(q[j - 1]))
        rows.append((p - start, -entropy(q[start - 1]), p))
        q[p - 1] += alpha * (1 - q[p - 1])
    cost, strength, position = np.array(rows).T
    rule, memory = cost > 0, (cost == 0) & (position > 1)
    return np.array([cost, z(strength) * memory, rule, memory, z(rule.cumsum()) * z(cost) * rule])


def made_up(seed=0, noise_s=0.3):
    subject, rng = Subject("01", seed), np.random.default_rng(seed)
    cues = [cue for run in range(6) for cue in run_cues(RuleMemory(), subject, run)]
    number = np.arange(1, 241)
    rt_s = [0.6, -0.2, 0.1, 0.2, 0] @ by_the_book(cues, 0.1, 2.5, 0.7) + 3 - 0.2 * np.log(number)
    columns = (
        (number - 1) // 40 + 1,
        number,
        cues,
        (rt_s + rng.normal(0, noise_s, 240)).round(3),
        rng.random(240) > 0.04,
        [str(layout_of(subject).key(cue)) for cue in cues],
    )
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))


def saved(trials, path, **options):
    trials.astype({"correct": int}).to_csv(path, index=False, **{"sep": "\t"} | options)
    return path


def test_the_command_gives_the_published_regression(pavctl, tmp_path):
    trials = made_up()
    trials.loc[[7, 90], "response_time"] = 0.1, 9.5
    kept = trials["correct"] & (trials["response_time"] >= 0.3)
    for position in "12345":
        rt_s = trials["response_time"][trials["correct"] & trials["cue"].str.endswith(position)]
        kept[rt_s.index[abs(rt_s - rt_s.median()) > 3 * rt_s.std()]] = False
    assert not kept[[7, 90]].any()
    terms = by_the_book(trials["cue"], 0.1, 2.5, 0.7)
    keys = pd.get_dummies(trials["correct_key"])
    design = np.column_stack([*terms, np.log(trials["trial"]), keys, np.ones(240)])[kept]
    betas = np.linalg.pinv(design) @ trials["response_time"][kept]
    mse = np.mean((trials["response_time"][kept] - design @ betas) ** 2)
    expected = {
        "alpha": 0.1, "lambda": 2.5, "gamma": 0.7, "n_trials": kept.sum(),
        "rule_trials": terms[2].sum(), "memory_trials": terms[3].sum(),
        "beta_cost": betas[0], "beta_strength": betas[1],
        "mse": mse, "aic": 16 + kept.sum() * np.log(mse),
    }  # fmt: skip

    table = saved(trials, tmp_path / "p1.tsv")
    result = pavctl(
        "analyze", "strategy", table, "--alpha=.1", "--lambda=2.5", "--gamma=.7", "--json"
    )
    printed = json.loads(result.out)
    (person,) = printed["participants"]
    assert {key: person[key] for key in expected} == pytest.approx(expected)
    assert printed["aic_sum"] == pytest.approx(expected["aic"])
    assert [model["df"] for model in printed["models"]] == [0, 2, 1, 3, 2, 5, None]
    assert list(tmp_path.iterdir()) == [table]


def test_the_quick_errors_are_those_of_the_pseudo_inverse():
    person, rng = Person(made_up(1)), np.random.default_rng(0)
    corners = [(a, w, g) for a in (0, 1) for w in (0.01, 100) for g in (0.2, 1)]
    candidates = np.vstack([corners, rng.uniform((0, 0.5, 0.2), (0.5, 9, 1), (20, 3))])
    exact = [[person.fit(model, one).mse for one in candidates] for model in MODELS[:4]]
    assert person.errors(list(MODELS[:4]), candidates) == pytest.approx(np.array(exact), rel=1e-6)


def test_the_search_finds_the_true_strategies_and_beats_a_blind_one():
    trials = made_up(2, noise_s=0.05)
    person = Person(trials)
    fits = fit_all(person, {})
    blind = np.random.default_rng(1).uniform((0, -2, 0.2), (1, 2, 1), (5000, 3))
    blind[:, 1] = 10 ** blind[:, 1]
    assert fits["M0"].mse <= person.errors([MODELS[0]], blind).min()
    assert fits["M0"].mse <= min(fit.mse for fit in fits.values())
    assert (fits["M0"].memory == by_the_book(trials["cue"], 0.1, 2.5, 0.7)[3]).all()
    assert fits["M0"].aic < fits["M4"].aic < fits["M5"].aic


def test_fixing_some_parameters_leaves_the_others_free():
    alpha, weight, gamma = fit_all(Person(made_up(2, 0.05)), {"lambda": 2.5, "gamma": 0.7})[
        "M0"
    ].parameters
    assert (weight, gamma) == (2.5, 0.7)
    assert alpha == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize("model", [MODELS[0], *EXTENDED], ids=lambda model: model.name)
def test_each_models_regressors_are_those_of_one_trial_at_a_time(model):
    rng = np.random.default_rng(0)
    drawn = [planted.drawn_values(model.name, rng) for _ in range(3)]
    person = Person(trials := made_up())
    rows = np.array([[values[name] for name in model.parameters] for values in drawn])
    slow = [planted.terms(planted.states(trials["cue"], model.name, values)) for values in drawn]
    np.testing.assert_allclose(model.decide(person.practice, rows), slow, atol=1e-9)
    exact = [person.fit(model, row).mse for row in rows]
    assert person.errors([model], rows)[0] == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize("true", ["M6", "M7", "M8"])
def test_a_steady_person_is_given_back_their_own_model(true):
    rng = np.random.default_rng([1, int(true[1])])
    values = planted.drawn_values(true, rng)
    person = Person(planted.simulated_trials("1", true, values, 0.03, rng))
    fixed = {"alpha": values["alpha"], "gamma": values["gamma"]}  # to keep the test short
    fits = fit_all(person, fixed)
    fits |= fit_extended(person, fixed, fits["M0"])
    assert min(fits, key=lambda name: fits[name].aic) == true
    assert fits["M8"].mse <= fits["M0"].mse * 1.001


def test_the_command_compares_the_extended_models(pavctl, tmp_path):
    table = saved(made_up()[:120], tmp_path / "p.tsv")
    printed = json.loads(pavctl("analyze", "strategy", table, "--gamma=.7", "--json").out)
    models = {row["model"]: row for row in printed["models"]}
    (person,) = printed["participants"]
    assert list(models) == [f"M{number}" for number in range(10)]
    assert (models["M6"]["aic_sum"], models["M6"]["p"]) == (person["aic_m6"], None)
    assert person["m7_gamma"] == 0.7
    assert 0.2 <= person["m7_threshold"] <= 1


def test_the_papers_tests_come_marked_and_only_when_asked_for(pavctl, tmp_path):
    rng = np.random.default_rng(0)
    people = (counting.person(counting.quickening_counting, rng) for _ in range(4))
    tables = [saved(one, tmp_path / f"{at}.tsv") for at, one in enumerate(people)]
    command = "analyze", "strategy", *tables, "--alpha=.1", "--lambda=2.5", "--gamma=.7", "--json"
    plain = json.loads(pavctl(*command).out)
    first, *others = plain["statistics"]
    assert (first["role"], first["question"]) == ("primary", "memory beside the rule")
    assert first["p"] > 0.05
    assert [one["p"] for one in others if "Slowing" in one["name"]] == [None]
    assert {one["p"] for one in plain["models"]} == {None}
    both = json.loads(pavctl(*command, "--as-published", "--out", tmp_path / "out").out)
    assert both["statistics"][: len(others) + 1] == plain["statistics"]
    assert both["models"][5]["p"] < 0.05
    assert "as_published" in pd.read_csv(tmp_path / "out" / "published_models.tsv", sep="\t")
    assert "published_strategy.png" in both["files"]


def test_held_out_trials_tell_switching_from_speeding_up():
    rng = np.random.default_rng(0)
    switching = planted.simulated_trials("1", "M0", planted.drawn_values("M0", rng), 0.05, rng)
    effort_s = counting.quickening_counting(switching, rng)
    speeding = switching.assign(response_time=2 + effort_s + rng.normal(0, 0.05, 240))
    for trials, best in ((switching, "M0"), (speeding, "M9")):
        errors = mean_squared_errors(trials, [MODELS[0], MODELS[4]], {})
        assert min(errors, key=errors.get) == best
    assert memory_r(switching, {}) > 0.5


def test_outliers_are_judged_within_their_position():
    trials = pd.DataFrame(
        {"cue": ["A1", "B4"] * 30, "response_time": [1.0, 5.0] * 30, "correct": True}
    )
    trials["response_time"] += np.linspace(0, 0.2, 60)
    trials.loc[0, "response_time"] = 5.0
    assert np.flatnonzero(~usable(trials)).tolist() == [0]


def test_a_transition_lies_just_before_the_first_memory_trial():
    trials = pd.DataFrame(
        {"cue": ["A2", "B5", "A2", "B3", "A2"], "response_time": [2, 1, 3, 2, 3.5]}
    )
    memory = np.array([False, True, False, False, True])
    found = {one.cue: one for one in find_transitions(trials, memory, np.ones(5, bool))}
    assert (found["A2"].trial, found["A2"].showings_before, found["A2"].slowing_s) == (5, 2, 0.5)
    assert (found["B5"].trial, found["B3"].trial) == (2, None)
    assert math.isnan(found["B5"].slowing_s)


def test_the_slowing_test_holds_its_level_and_finds_a_real_slowing():
    rng = np.random.default_rng(0)

    def p_value(slowing_s):
        def cue():
            rt_s, before = rng.normal(2, 0.4, 24), int(rng.integers(1, 24))
            rt_s[before] += slowing_s
            return Transition("A2", 1, before, np.diff(rt_s))

        return slowing_test([[cue() for _ in range(6)] for _ in range(4)])[0].p

    assert 3 <= sum(p_value(0) < 0.05 for _ in range(200)) <= 18
    assert p_value(0.6) < 0.01


def test_position_by_run_matches_a_t_test_of_each_persons_slopes():
    """The two agree when the design is balanced and people differ clearly."""
    rng, rows, slopes = random.Random(0), [], []
    for person in range(10):
        b = [rng.gauss(mean, 0.2) for mean in (2, 0.5, -0.3, -0.1)]
        slopes.append(b[3])
        for position, run in [(p, r) for p in (1, 2, 3, 4) for r in (1, 2, 3)] * 3:
            p, r = position - 2.5, run - 2
            rt_s = b[0] + b[1] * p + b[2] * r + b[3] * p * r + rng.gauss(0, 0.05)
            rows += [(person, position, run, rt_s), (person, 5, run, 99)]
    data = pd.DataFrame(rows, columns=["participant", "position", "run", "rt"])
    t = statistics.mean(slopes) / statistics.stdev(slopes) * 10**0.5
    for interaction in (test(data, "rt", "RT")[2] for test in (position_by_run, mixed_model)):
        assert interaction.estimate == pytest.approx(statistics.mean(slopes), abs=0.01)
        assert (interaction.t, interaction.df) == (pytest.approx(t, rel=0.08), 9)


def test_people_who_do_not_differ_get_the_plain_regressions_interval():
    rng = np.random.default_rng(0)
    cells = [(one, p, r) for one in range(8) for p in (1, 2, 3, 4) for r in range(1, 7)] * 8
    data = pd.DataFrame(cells, columns=["participant", "position", "run"])
    data["error"] = rng.random(len(data)) < 0.05
    pooled = position_by_run(data.assign(participant=0), "error", "")
    for mixed, plain in zip(mixed_model(data, "error", ""), pooled, strict=True):
        assert mixed.estimate == pytest.approx(plain.estimate)
        assert plain.role == "effect" or 0.6 < mixed.t / plain.t < 1.05


def test_a_table_reads_the_same_however_a_lab_saved_it(tmp_path):
    trials = made_up()
    trials.loc[3, ["response_time", "correct"]] = np.nan, False
    messy = trials.assign(trial=(trials["trial"] - 1) % 40 + 1, cue=trials["cue"].str.lower())
    messy = messy.sample(frac=1, random_state=0)
    path = saved(messy, tmp_path / "p.csv", sep=";", decimal=",", encoding="utf-16", na_rep="NA")
    pd.testing.assert_frame_equal(read_trials([path]), trials.assign(trial=messy["trial"]))


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda t: t.drop(index=9), "row 11, column trial: the trial before 11 is missing"),
        (lambda t: t[40:], "the trial before 41 is missing"),
        (lambda t: pd.concat([t, t]), "comes twice"),
        (lambda t: t.replace("A3", "C3"), "'C3' is no cue"),
        (lambda t: t.assign(response_time=(1000 * t["response_time"]).round()), "milliseconds"),
        (lambda t: t.assign(correct=2), "at most 1"),
        (lambda t: t.drop(columns="cue"), "no column cue"),
    ],
)
def test_a_table_that_would_mislead_the_model_is_refused(tmp_path, spoil, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_trials([saved(spoil(made_up()), tmp_path / "p.tsv")])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--alpha", "nan"], "from 0 to 1"),
        (["--gamma", "0.1"], "from 0.2 to 1"),
        (["--subject", "01"], "--subject picks"),
        (["."], "one dataset folder"),
        ([], "fewer than 30 correct trials"),
    ],
)
def test_bad_arguments_name_the_remedy(pavctl, tmp_path, arguments, complaint):
    result = pavctl("analyze", "strategy", saved(made_up()[:20], tmp_path / "p.tsv"), *arguments)
    assert result.code == 2
    assert complaint in result.err
