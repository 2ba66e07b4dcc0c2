"""`analyze pupil --event` and `analyze behaviour --column`, and what a paradigm supplies."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from labfiles.errors import BadInput
from paradigms.analysis.comparisons import name_of
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.api import ColumnBy, PupilBy, read_rows
from paradigms.builtin.sequential.analysis import behaviour_tests, pupil
from testbed import planted_study as study

BRISK = {"iti_min_s": 1, "iti_max_s": 1, "distal_max_s": 4, "proximal_max_s": 4}
DOCS = Path(__file__).parents[3] / "docs"


def write(root, subject, learning_rate=None, change=lambda visit: None, **settings):
    visit = study.walk_visit(subject, learning_rate, **BRISK | settings)
    change(visit)
    study.write_visit(root, subject, visit)
    samples = study.eye_samples(visit.events[1], np.random.default_rng(int(subject)))
    study.write_eye(root, subject, 1, samples)


def by_name(results):
    return {one.name: one for one in results.findings}


def rename_task(root, task):
    for path in list(root.rglob("sub-*_task-sequential_*")):
        path.rename(path.with_name(path.name.replace("sequential", task)))


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    root = tmp_path_factory.mktemp("three")
    for subject in "123":
        write(root, subject, runs=1, oddball_fraction=0, trials_per_run=16)
    return root


@pytest.mark.parametrize("learns", [True, False])
def test_learning_is_found_in_learners_alone(tmp_path, learns):
    for subject in range(16):
        write(tmp_path, str(subject), None if learns else 0, runs=1, oddball_fraction=0)
    rename_task(tmp_path, "ours")
    dataset = open_dataset(tmp_path)
    dilation = by_name(PupilBy("csd", by="outcome")(dataset))
    rated = by_name(ColumnBy("rating", ("outcome", "phase"), "role=D1,D2,X,Y")(dataset))
    for effect in (
        dilation["Pupil (%), juice minus neutral"],
        rated["rating, effect of outcome × phase"],
    ):
        assert effect.p < 0.01 if learns else effect.p > 0.05
    assert rated["rating, baseline, juice minus neutral"].p > 0.05


def test_sequentials_own_pupil_analysis_is_such_a_comparison(three):
    dataset = open_dataset(three)
    own, ours = pupil.analyze(dataset, PupilMethod()), PupilBy("csd", "outcome")(dataset)
    assert [one.t for one in ours.findings] == pytest.approx([one.t for one in own.findings])
    turned = PupilBy("csd", "outcome", "outcome=neutral,juice")(dataset)
    assert turned.findings[0].t == pytest.approx(-own.findings[0].t)


def test_a_response_ends_at_the_next_event_unless_told_otherwise(three):
    dataset, method = open_dataset(three, ["1"]), PupilMethod(window_s=(0.5, 6))
    for cut, end_s in ((True, 4), (False, 6)):
        course = PupilBy("csd", cut=cut)(dataset, method).tables["time_course"].dropna()
        assert course["time_s"].max() == pytest.approx(end_s, abs=0.021)


def salted(visit):
    """A third CSd and CSp take a third of the trials, and lead to a third liquid."""
    events = visit.events[1]
    own = events["trial"] % 3 == 0
    events.loc[own, "outcome"] = "Salt"
    events.loc[own & (events["trial_type"] == "csd"), ["role", "arousal"]] = "D3", 3
    events.loc[own & (events["trial_type"] == "csp"), "role"] = "Z"
    item = visit.behaviour["baseline"].query("role.isna()")["item"].iloc[0]
    for name, rating in (("baseline", 0), ("ratings_run-1", -3)):
        table = visit.behaviour[name]
        table.loc[table["item"] == item, ["role", "outcome", "rating"]] = "D3", "salt", rating


def test_a_variant_with_three_liquids_keeps_its_analyses(pavctl, tmp_path):
    for subject in "1234":
        write(tmp_path, subject, change=salted, runs=1, oddball_fraction=0)
    rename_task(tmp_path, "salty")

    def run(analysis):
        result = pavctl("analyze", analysis, tmp_path, "--paradigm", "sequential", "--json")
        return {row["name"]: row for row in json.loads(result.out)["statistics"]}

    dilation, rated = run("pupil"), run("behaviour")
    assert [name for name, row in dilation.items() if row["role"] == "primary"] == [
        pupil.PUPIL_EFFECT
    ]
    assert dilation["Pupil (%), effect of liquid"]["p"] < 0.01
    assert dilation["Pupil (%), neutral minus salt"]["t"] < -5
    assert rated[behaviour_tests.RATING_EFFECT]["n"] == 4
    assert rated["Rating change, juice minus salt"]["estimate"] > 3


def table(root, name, text):
    (path := root / name.partition("_")[0] / "beh" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_a_spreadsheets_counts_are_stacked_and_answers_asked_again_are_left_out(tmp_path):
    text = "Trial;Cue;Left key;Right key\n1;$a_$;1,5;4\n2;$a_$;2,5;n/a\n3;b;3;0\n"
    table(tmp_path, "sub-1_task-pit_acq-transfer_beh.tsv", text)
    table(tmp_path, "sub-1_task-pit_acq-transferattempt1_beh.tsv", text.replace("3;", "99;"))
    results = ColumnBy(("Right key", "left_key"), "cue")(open_dataset(tmp_path))
    means = results.tables["means"]
    assert list(means["column"]) == ["right_key", "left_key"] * 2
    assert (list(means["cue"]), list(means["mean"])) == (["$a_$", "$a_$", "b", "b"], [4, 2, 0, 3])
    assert results.notes == ["1 of 6 rows have no value, and are left out."]
    results.figures["means"].savefig(tmp_path / "labels-are-no-formulas.png")


def means_of(root, *asked, **more):
    return ColumnBy(*asked, **more)(open_dataset(root)).tables["means"]["mean"].tolist()


def test_columns_that_differ_in_a_sign_or_in_case_are_not_mixed_up(tmp_path):
    table(tmp_path, "sub-1_task-a_beh.tsv", "trial\tscr_A+\tscr_A-\tD\td\n1\t7\t1\t30\t4\n")
    table(tmp_path, "sub-2_task-a_beh.tsv", "trial\tscr_A+\tD\n1\t9\t50\n")
    names = ("scr_A+", "scr_A-", "D", "d")
    assert [means_of(tmp_path, name) for name in names] == [[8], [1], [40], [4]]
    assert means_of(tmp_path, ("D", "d")) == [40, 4]
    with pytest.raises(BadInput, match="no column 'scr_A'"):
        means_of(tmp_path, "scr_A")


def test_none_is_a_condition_and_events_need_no_trial_type(tmp_path):
    rows = ["onset us pain", "1 none 1", "2 heat 6", "3 NA 3", "4 none 2", "5 n/a 9", "6 heat NaN"]
    table(tmp_path, "sub-1_task-a_events.tsv", "\n".join(rows).replace(" ", "\t"))
    assert means_of(tmp_path, "pain", "us", "us=heat,none,NA") == [6, 1.5, 3]
    read = read_rows(open_dataset(tmp_path), "events")
    assert (read["us"].count(), read["pain"].sum()) == (5, 21)
    table(tmp_path, "sub-1_task-a_events.tsv", "onset\tpain\n1\tnone\n2\t5\n")
    with pytest.raises(BadInput, match="row 2, column pain"):
        means_of(tmp_path, "pain")


def test_what_a_picture_adds_cancels_over_unequal_counterbalancing_groups(tmp_path):
    people = ["participant_id\tgroup"]
    for subject, gain in enumerate([3.1, 2.9, 3.2, 2.8, 3, 3, -2.9, -3.1]):
        table(tmp_path, f"sub-{subject}_task-a_beh.tsv", f"cue\trating\na\t{gain}\nb\t0\n")
        people.append(f"sub-{subject}\tcounterbalance-{int(gain < 0)}")
    (tmp_path / "participants.tsv").write_text("\n".join(people))
    (found,) = ColumnBy("rating", "cue")(open_dataset(tmp_path)).findings
    assert (found.estimate, found.df) == (pytest.approx(0), 6)


def test_an_event_has_its_trials_columns_and_a_dropped_dose_is_none(tmp_path):
    rows = ["onset trial_type trial cue dose_status ml", "0 cs 1 a n/a n/a", "1 us 1 n/a done 1"]
    rows += ["2 cs 2 b n/a n/a", "3 us 2 n/a done 2", "4 cs 3 b n/a n/a", "5 us 3 n/a dropped 9"]
    table(tmp_path, "sub-1_task-a_events.tsv", "\n".join(rows).replace(" ", "\t"))
    means = ColumnBy("ml", "cue")(open_dataset(tmp_path)).tables["means"]
    assert means[["cue", "mean"]].to_numpy().tolist() == [["a", 1], ["b", 2]]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("pupil --event cs", "The events are: csd, csp, fixation, swallow, us"),
        ("pupil --by role", "Give --event NAME. The events are: csd"),
        ("pupil --event csd --by cue", "There are: duration, location, oddball, onset, outcome"),
        ("pupil --event csd --where outcome=salt", "Its values are: juice, neutral"),
        ("pupil --event csd --where outcome", "is no filter"),
        ("pupil --event csd --where trial>x", "no number"),
        ("pupil --event csd --where trial>99", "No row"),
        ("pupil --event csd --by subject", "--subject"),
        ("behaviour --column liking", "The behaviour tables have: bet_usd"),
        ("behaviour --column item", "row 2, column item"),
        ("behaviour --column oddball", "Choose with --event"),
        ("behaviour --by response_time", "too many conditions"),
        ("behaviour --by rating", "by itself"),
        ("behaviour --by item --paradigm sequential", "Leave out one"),
        ("own", "one of: behaviour, pupil"),
    ],
)
def test_a_slip_is_told_what_there_is(pavctl, three, options, complaint):
    command, *rest = options.split()
    result = pavctl("analyze", command, three, *rest)
    assert (result.code, result.out) == (2, "")
    assert complaint in result.err


def test_no_two_comparisons_share_a_folder():
    filters = ("a=1", "a>1", "a<1", "a=../1", "a=x", "a=X", "a=" + "x" * 200, "a=" + "x" * 201)
    names = [name_of(PupilBy("cs", where=one)) for one in filters]
    names += map(name_of, (PupilBy("cs"), PupilBy("cs", cut=False), PupilBy("cs", "a")))
    names += map(name_of, (PupilBy("a+b"), PupilBy(("a", "b")), PupilBy("cs_by-a"), ColumnBy("a")))
    assert len({name.lower() for name in names}) == len(names)
    assert all(re.fullmatch(r"[\w+-]{1,100}", name) for name in names)


def test_the_manuals_analyses_run_and_a_datasets_own_code_does_not(pavctl, tmp_path, monkeypatch):
    def blocks(page, kind):
        return re.findall(rf"```{kind}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)

    monkeypatch.chdir(tmp_path)
    example = next(one for one in blocks("own-paradigm.md", "python") if "class Delay" in one)
    code = example + blocks("own-analyses.md", "python")[0] + "open('ran', 'w').close()\n"
    Path("delay.py").write_text(code, encoding="utf-8")
    short = "--set", "runs=1", "--set", "trials_per_cue=4", "--set", "reinforced=0.5"
    assert pavctl("simulate", "delay.py", "--subject", "1", "--out", "delay-data", *short).code == 0
    Path("ran").unlink()
    unasked = pavctl("analyze", "pupil", "delay-data")
    assert unasked.code == 2 and "--paradigm" in unasked.err and "csminus, csplus" in unasked.err
    assert not Path("ran").exists()
    commands = "".join(blocks("own-analyses.md", "sh")).splitlines()
    for command in (one for one in commands if "delay-data" in one):
        assert pavctl(*shlex.split(command)[1:]).code == 0
    assert len(list(Path("delay-data").glob("derivatives/pavctl-analysis/*/group/*.png"))) == 5


@pytest.mark.parametrize(
    ("analyses", "complaint"),
    [
        ("{'a': lambda data: 1 / 0}", "mine.py, line 3: ZeroDivisionError"),
        ("{'a': lambda data: None}", "returns NoneType"),
        ("{'a': lambda data: Results(files={'../up': b''})}", "cannot name a file"),
        ("{'a': lambda data: Results(tables={'t': [1]})}", "no DataFrame"),
        ("{'a': 'no_such_module:analyze'}", "no_such_module"),
        ("{'../a': print}", "lower-case letters"),
        ("[print]", "Map names"),
    ],
)
def test_a_slip_in_a_labs_analysis_is_named(pavctl, three, tmp_path, analyses, complaint):
    code = f"PARADIGM = Paradigm('a', Settings, None, analyses={analyses})"
    (tmp_path / "mine.py").write_text(f"from paradigms.api import *\n\n{code}")
    result = pavctl("analyze", "own", three, "--paradigm", tmp_path / "mine.py")
    assert result.code == 2 and complaint in result.err


def test_a_paradigm_loads_no_analysis_library():
    code = "import sys, paradigms.api; print({'pandas', 'scipy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
