import json
import shutil

import numpy as np
import pandas as pd
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.analysis.stats.statistics import one_sample, two_samples
from paradigms.builtin.preconditioning.analysis import effects
from paradigms.builtin.preconditioning.analysis.behaviour import analyze
from paradigms.builtin.preconditioning.analysis.bias import (
    bias_by_chance,
    contests,
    permutation_test,
)
from paradigms.plan.paradigm import Subject
from paradigms.plan.participant import Traits
from testbed.people import play


def choices(subject, s1, s2):
    """From each of the three rivalries' counts of + choices: of 8 for S1, and of 4 for S2."""
    rows = [
        (subject, kind, pair, 0, 0, f"{kind}+{pair}", f"{kind}-{pair}", int(turn < count), 1.0)
        for kind, counts, total in (("s1", s1, 8), ("s2", s2, 4))
        for pair, count in enumerate(counts)
        for turn in range(total)
    ]
    columns = "subject kind pair s1_view view plus_face minus_face chose_plus response_time"
    return pd.DataFrame(rows, columns=columns.split())


def test_bias_is_the_rate_over_the_mean_s2_rate_and_capped():
    rows = contests(
        pd.concat([choices("a", (8, 3, 0), (4, 3, 2)), choices("b", (4, 4, 4), (2, 2, 1))])
    )
    own = rows[rows["subject"] == "a"]
    assert own["bias"].tolist() == pytest.approx([100, 50, 0, 100, 75, 50])
    assert rows.groupby("subject")["learned"].all().to_dict() == {"a": True, "b": False}


def test_a_guessers_bias_is_above_half():
    rows = contests(choices("a", (4, 4, 4), (3, 3, 3)))
    assert bias_by_chance(rows[rows["kind"] == "s1"]) == pytest.approx(100 / 1.5)


def test_the_permutation_test_counts_each_pair_of_rivals_once():
    def p(s1):
        rows = contests(pd.concat([choices(one, s1, (3, 3, 3)) for one in "ab"]))
        return permutation_test("", rows[rows["kind"] == "s1"], "bias").p

    assert (p((8, 8, 8)), p((4, 4, 4))) == (1 / 2**6, 1)


def test_hedges_g_matches_the_papers():
    values = np.random.default_rng(0).normal(size=30)
    values = (values - values.mean()) / values.std(ddof=1) + 6.4572 / 30**0.5  # its t for S2
    assert one_sample("", values).effect_size == pytest.approx(1.1482, abs=1e-3)
    assert two_samples("", [1, 2, 3], [0, 1, 2]).effect_size == pytest.approx(0.7979, abs=1e-3)


def test_the_published_effect_of_view_matches_statsmodels():
    from statsmodels.stats.anova import AnovaRM

    rng = np.random.default_rng(0)
    cells = [(one, view, rng.normal(view / 200)) for one in range(9) for view in (0, 30, 330)]
    rows = pd.DataFrame(cells, columns=["subject", "view", "bias"]).assign(kind="s1", s1_view=0)
    effects.view(tests := effects.Tests(as_published=True), rows)
    expected = AnovaRM(rows, "bias", "subject", ["view"]).fit().anova_table["Pr > F"].iloc[0]
    assert tests.findings[0].p == pytest.approx(expected)


def write_group(root, transfer, people):
    for number in range(1, people + 1):
        subject, traits = Subject(f"{number:02}"), Traits(transfer=transfer)
        tables, _ = play("preconditioning", subject, traits, association_blocks=1 + number % 2)
        (folder := root / f"sub-{subject.id}" / "beh").mkdir(parents=True)
        for (phase, run), table in tables.items():
            name = f"sub-{subject.id}_task-preconditioning_acq-{phase}_run-{run or 1}_beh.tsv"
            table.to_csv(folder / name, sep="\t", index=False, na_rep="n/a")
    return root


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    return write_group(tmp_path_factory.mktemp("group"), transfer=0.8, people=10)


def test_transfer_is_found_and_scores_are_correlated(pavctl, group, tmp_path):
    found = analyze(open_dataset(group))
    people, rows = found.tables["participants"], found.tables["contests"]
    # As a spreadsheet would save them: 01 has become 1, and a column of text stands beside.
    cfmt = {"Participant ID": people["subject"].astype(int), "sex": "f", "CFMT": people["s1_rate"]}
    pd.DataFrame(cfmt).to_csv(tmp_path / "cfmt.csv", sep=";", decimal=",", index=False)
    memnet = -rows[rows["kind"] == "s2"].groupby("plus_face")["rate"].mean()
    memnet.index = [f"faces\\{name.upper().replace('_0', '_')}.png" for name in memnet.index]
    memnet.rename("memnet").to_csv(tmp_path / "memnet.csv", index_label="image")

    scores = ("--scores", tmp_path / "cfmt.csv", "--scores", tmp_path / "memnet.csv")
    printed = json.loads(pavctl("analyze", "behaviour", group, *scores, "--json").out)
    tests = {row["name"]: row for row in printed["statistics"]}
    first = printed["statistics"][0]
    assert (first["name"], first["role"], first["n"]) == ("S1 raw rate (%)", "primary", 10)
    assert first["p_corrected"] < 0.01 and "bias" not in json.dumps(printed["statistics"])
    assert tests["S1 rate with cfmt (r)"]["estimate"] == pytest.approx(1)
    assert tests["S2 rate with memnet (r)"]["estimate"] == pytest.approx(-1)
    assert tests["S1 rate: 2 minus 1 blocks"]["n"] == 10
    assert tests["S1 rate with likeability before (r)"]["n"] == 10


@pytest.mark.parametrize(
    "day", ["2024-03-14 09:30", "14.03.2024", "3/14/24", "14-Mar-2024", "45365"]
)
def test_a_column_of_dates_is_no_score(group, tmp_path, day):
    rows = "".join(f"0{number};{day};1.20{number}.000\n" for number in range(1, 5))
    (table := tmp_path / "scores.csv").write_text("subject;tested;cfmt\n" + rows)
    names = [one.name for one in analyze(open_dataset(group, ["01", "02"]), [table]).findings]
    assert "S1 rate with cfmt (r)" in names and not any("tested" in name for name in names)


def test_the_user_chooses_the_scores_and_the_output_names_them(pavctl, group, tmp_path):
    rows = "".join(
        f"0{number},{number},{40_000 + number**2},{7 - number}\n" for number in range(1, 6)
    )
    (table := tmp_path / "scores.csv").write_text("subject,age,Income,span\n" + rows)

    def run(*chosen):
        more = [word for name in chosen for word in ("--score-column", name)]
        return pavctl("analyze", "behaviour", group, "--scores", table, *more, "--json")

    unasked = json.loads(run().out)
    assert unasked["score_columns"] == ["age", "span"]
    assert "are: age, span. Left out as dates: income." in " ".join(unasked["notes"])
    assert json.loads(run("Income").out)["score_columns"] == ["income"]
    assert "They have: subject, age" in run("iq").err


def test_the_papers_bias_comes_only_as_published(pavctl, group, tmp_path):
    asked = ("analyze", "behaviour", group, "--out", tmp_path, "--json")
    printed = json.loads(pavctl(*asked, "--as-published").out)
    assert {row["role"] for row in printed["statistics"] if "bias" in row["name"]} == {"published"}
    permuted = {row["name"]: row["p"] for row in printed["statistics"] if "permuted" in row["name"]}
    assert len(permuted) == 4
    assert printed["decision_bias"][1]["p_permutation"] == permuted["S1 bias, permuted (%)"] < 0.05
    assert "as_published" in (tmp_path / "decision_bias.tsv").read_text()
    assert pavctl(*asked).code == 0 and not list(tmp_path.glob("*bias*"))
    alone = json.loads(pavctl(*asked, "--subject", "01").out)["statistics"]
    assert [(row["role"], row["p"]) for row in alone] == [("effect", None)] * 3


def test_no_transfer_is_not_found_and_an_unfinished_visit_is_noted(tmp_path):
    write_group(tmp_path, transfer=0, people=8)
    next(tmp_path.glob("sub-01/beh/*decision*")).unlink()
    for path in [*tmp_path.glob("sub-*/beh/*memory*"), *tmp_path.glob("*/*/*likeability_run-2*")]:
        path.unlink()
    found = analyze(open_dataset(tmp_path))
    assert [one.p > 0.05 for one in found.findings if one.role == "primary"] == [True, True]
    assert "sub-01 made no decisions." in found.notes


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("name,score\n01,3\n", "no column participant_id.*head that column image"),
        ("subject,score\n01,3\n1,4\n", "row 3, column subject: '01' comes twice"),
        ("subject,score\n01,3\n02,4\n03,high\n", "row 4, column score"),
        ("subject,note\n01,fine\n", "no column of numbers"),
        ("image,score\nanna_0.png,3\n", "no image matches"),
    ],
)
def test_a_faulty_table_of_scores_is_refused(group, tmp_path, text, complaint):
    (tmp_path / "scores.csv").write_text(text)
    with pytest.raises(BadInput, match=complaint):
        analyze(open_dataset(group, ["01", "02"]), [tmp_path / "scores.csv"])


@pytest.fixture
def decisions(group, tmp_path):
    shutil.copytree(group / "sub-01", tmp_path / "sub-01")
    path = next(tmp_path.glob("sub-01/beh/*decision*"))
    return path, pd.read_csv(path, sep="\t")


def test_the_case_of_a_word_in_a_table_does_not_matter(decisions, tmp_path):
    path, table = decisions
    before = analyze(open_dataset(tmp_path)).tables["contests"]
    table.assign(kind=table["kind"].str.upper()).to_csv(path, sep="\t", index=False)
    assert analyze(open_dataset(tmp_path)).tables["contests"].equals(before)


@pytest.mark.parametrize(
    ("column", "value", "complaint"),
    [
        ("chose_plus", 11, "chose_plus must be one of 0, 1"),
        ("kind", "s3", "kind must be one of"),
        ("view", 45, "view must be one of 0, 30, 330"),
        ("response_time", -1, "response_time must be at least 0"),
        ("response_time", "1,5", "response_time is not a number"),
        ("trial", 2, "this trial comes twice"),
    ],
)
def test_an_impossible_value_is_refused_by_row(decisions, tmp_path, column, value, complaint):
    path, table = decisions
    table = table.astype(object)
    table.loc[4, column] = value
    table.to_csv(path, sep="\t", index=False)
    with pytest.raises(BadInput, match=f"row 6: {complaint}"):
        analyze(open_dataset(tmp_path))
