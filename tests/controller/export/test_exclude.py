import json
import shutil

import pytest

from controller.export.dataset import export
from labfiles.errors import BadInput
from paradigms.analysis.reading.dataset import open_dataset
from paradigms.walking.groups import WatchedSubject

TABLE, RECORD = "participants.tsv", "sourcedata/exclusions.json"


@pytest.fixture(scope="session")
def pair_original(smoke_original, tmp_path_factory):
    return smoke_original.copy(tmp_path_factory.mktemp("pair") / "data").simulate(subject="02")


@pytest.fixture
def pair(pair_original, tmp_path):
    return pair_original.copy(tmp_path / "pair")


@pytest.fixture
def exclude(pair, pavctl):
    return lambda subject, *rest: pavctl("exclude", pair.root, "--subject", subject, *rest)


def marks(data):
    return [(row["group"], row["excluded"]) for row in data.rows(TABLE)]


def test_an_exclusion_is_rebuilt_from_sourcedata_and_can_be_undone(pair, exclude, empty):
    before = pair.exported()
    assert exclude("sub-02", "--reason", 'fell\t"asleep"').code == 0
    assert marks(pair) == [("counterbalance-1", "no"), ("counterbalance-0", "yes")]
    shutil.copytree(pair.root / "sourcedata", empty.root / "sourcedata")
    export(empty.root)
    assert empty.exported() == pair.exported()
    assert exclude("02", "--undo").code == 0
    assert pair.exported() == before
    decisions = json.loads((pair.root / RECORD).read_bytes())["decisions"]
    assert [(one["excluded"], one["reason"]) for one in decisions] == [
        (True, 'fell\t"asleep"'),
        (False, ""),
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["02"], "needs a reason"),
        (["02", "--reason", " "], "needs a reason"),
        (["2", "--reason", "x"], "It has: 01, 02"),
        (["", "--reason", "x"], "is empty"),
        (["02", "--undo"], "not excluded"),
    ],
)
def test_a_slip_changes_nothing(pair, exclude, arguments, said):
    before, result = pair.exported(), exclude(*arguments)
    assert (result.code, said in result.err) == (2, True)
    assert pair.exported() == before and not (pair.root / RECORD).exists()


def test_the_labs_cells_keep_their_bytes(pair, exclude):
    table, described = pair.root / TABLE, pair.root / "participants.json"
    table.write_bytes(
        b'participant_id\tgroup\tnote\r\nsub-02\t1\t"Gr\xfc\xdfe,\nzwei"\r\nsub-77\t0\r\n\r\n'
    )
    described.write_text('{"group": {"Description": "Patient"}}')
    assert exclude("02", "--reason", "müde").code == 0
    assert table.read_bytes() == (
        b"participant_id\tgroup\tnote\tpavctl_group\texcluded\r\n"
        b'sub-02\t1\t"Gr\xfc\xdfe,\nzwei"\tcounterbalance-0\tyes\r\n'
        b"sub-77\t0\tn/a\tn/a\tn/a\r\n\r\n"
        b"sub-01\tn/a\tn/a\tcounterbalance-1\tno\r\n"
    )
    entries = json.loads(described.read_bytes())
    assert entries["group"] == {"Description": "Patient"}
    assert list(entries) == ["group", "pavctl_group", "excluded"]


def test_the_labs_own_exclusions_and_remarks_stand(pair, exclude):
    table = pair.root / TABLE
    table.write_text(
        "participant_id\tgroup\texcluded\texclusion_reason\n"
        "sub-01\tcounterbalance-1\tyes\tmetal\nsub-02\tcounterbalance-0\tno\tcheck motion\n"
    )
    before = table.read_bytes()
    assert exclude("01", "--undo").code == exclude("01", "--reason", "other").code == 1
    for reason in ("3 mm", "4 mm"):
        assert exclude("02", "--reason", reason).code == 0
        assert table.read_bytes() == before.replace(b"no\tcheck", b"yes\tcheck")
    table.write_bytes(before)  # a spreadsheet had the old table open, and saved it
    export(pair.root)
    assert marks(pair)[1][1] == "yes"
    assert exclude("02", "--undo").code == 0
    assert table.read_bytes() == before
    table.write_bytes(before := before.replace(b"no\tcheck motion", b"yes\t4 mm"))
    export(pair.root)
    assert table.read_bytes() == before


@pytest.mark.parametrize(("content", "said"), [("{", "damaged"), ('{"format": 9}', "Upgrade")])
def test_a_record_that_cannot_be_read_includes_nobody_again(pair, exclude, pavctl, content, said):
    exclude("02", "--reason", "asleep")
    (pair.root / RECORD).write_text(content)
    for result in (pavctl("export", pair.root), exclude("01", "--reason", "x")):
        assert (result.code, said in result.err) == (2, True)
    assert [mark[1] for mark in marks(pair)] == ["no", "yes"]
    assert (pair.root / RECORD).read_text() == content
    with pytest.raises(BadInput, match=said):
        open_dataset(pair.root)


@pytest.mark.parametrize("lost", [TABLE, RECORD])
def test_an_exclusion_outlasts_either_of_its_files(pair, exclude, lost):
    exclude("02", "--reason", "asleep")
    (pair.root / lost).unlink()
    if lost == TABLE:  # as a converter leaves it
        (pair.root / TABLE).write_text("participant_id\tage\nsub-01\t20\nsub-02\t30\n")
    assert open_dataset(pair.root).subjects == ("01",)
    export(pair.root)
    assert [row["excluded"] for row in pair.rows(TABLE)] == ["no", "yes"]


@pytest.mark.parametrize(
    ("cell", "left"),
    [("cyst ?", "n/a"), ("müde; cyst ?", "müde"), ("müde; cyst ?; ask again", "müde; ask again")],
)
def test_an_earlier_releases_reason_leaves_the_labs_table(pair, cell, left):
    decision = {"subject": "02", "excluded": True, "reason": "cyst →", "when": "2026-01-01"}
    (pair.root / RECORD).write_text(json.dumps({"format": 1, "decisions": [decision]}))
    text = "participant_id\texcluded\texclusion_reason\nsub-01\tno\tspät\nsub-02\tyes\t{}\n"
    (pair.root / TABLE).write_text(text.format(cell), "cp1252")
    export(pair.root)
    rows = [line.split("\t") for line in (pair.root / TABLE).read_text("cp1252").splitlines()]
    assert [row[1:3] for row in rows[1:]] == [["no", "spät"], ["yes", left]]


def test_an_earlier_releases_results_lose_reasons_paths_and_dates(smoke):
    (folder := smoke.root / "derivatives/pavctl-analysis/task-pupil/group").mkdir(parents=True)
    pooled = "Different protocols are pooled: images is {} for sub-01, but {} for sub-03."
    index = {"format": 1, "analysis": "pupil", "statistics": [{"p": 0.04}], "files": ["a.svg"]}
    private = {
        "notes": [
            "sub-02 is excluded, and left out: cyst",
            "3 rows have no cue.",
            "ofc.nii.gz was resampled to the images' grid.",
            "Jo's ratings.xlsx has no row for 04.",
        ],
        "excluded": [{"subject": "02", "reason": "cyst"}],
        "settings": {"images": [str(smoke.root / "a/b.nii"), "C:\\x\\sub-1.nii", "/x/Jo.nii"]},
        "warnings": [pooled.format('"/lab/my cues"', '"C:\\\\lab\\\\cut sho')],
    }
    (folder / "results.json").write_text(json.dumps(index | private))
    for name in ("a.svg", "own.svg"):
        (folder / name).write_text("<svg> <dc:date>2026-01-01</dc:date></svg>")
    export(smoke.root)
    assert json.loads((folder / "results.json").read_bytes()) == index | {
        "format": 2,
        "notes": [
            "sub-02 is excluded, and left out.",
            "3 rows have no cue.",
            "ofc was resampled to the images' grid.",
            "A table of scores has no row for 04.",
        ],
        "excluded": [{"subject": "02"}],
        "settings": {"images": ["a/b.nii", "sub-1.nii", "a local path"]},
        "warnings": [pooled.format("a local path", "a local path")],
    }
    assert (folder / "a.svg").read_text() == "<svg></svg>"
    assert "2026" in (folder / "own.svg").read_text()


def test_an_analysis_refuses_a_cut_table_and_names_an_edited_one(smoke):
    lines = (path := smoke.one("*run-1_events.tsv")).read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(lines[:-3]))
    with pytest.raises(BadInput, match=f"{path.name} was cut short"):
        open_dataset(smoke.root)
    path.write_bytes(b"".join(lines).replace(b"swallow", b"rest"))
    assert f"{path.name} was changed" in open_dataset(smoke.root).warnings[0]


def test_the_group_is_the_one_that_was_run(pair):
    (pair.root / "sourcedata/sub-02").rename(pair.root / "sourcedata/sub-03")
    shutil.rmtree(pair.root / "sub-02")
    pair.simulate("--set", "first_juice_cue=x", subject="04")
    pair.rewrite(lambda event: [{k: v for k, v in event.items() if k != "groups"}])  # as format 1
    export(pair.root)
    assert [mark[0] for mark in marks(pair)] == ["counterbalance-1", "counterbalance-0", "n/a"]


def test_crossed_factors_make_one_group():
    subject = WatchedSubject("11")
    assert (subject.groups, subject.group(2), subject.group(3), subject.groups) == (1, 1, 2, 6)


def test_an_exclusion_that_a_renamed_folder_left_behind_is_named_and_can_be_undone(
    pair, exclude, pavctl
):
    assert exclude("02", "--reason", "moved").code == 0
    (pair.root / "sourcedata/sub-02").rename(pair.root / "sourcedata/sub-03")
    for folder in ("sub-02", "derivatives/pavctl/sub-02"):
        shutil.rmtree(pair.root / folder)
    export(pair.root)
    (problem,) = json.loads(pavctl("status", pair.root, "--json").out)["problems"]
    assert problem.startswith("sub-02: This ID was excluded, and has no visit now.")
    assert exclude("02", "--undo").code == 0
    assert json.loads(pavctl("status", pair.root, "--json").out)["problems"] == []
