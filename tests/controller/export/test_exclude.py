import json
import shutil

import pytest

from controller.export.dataset import export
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
    return [(row["group"], row["excluded"], row["exclusion_reason"]) for row in data.rows(TABLE)]


def test_an_exclusion_is_rebuilt_from_sourcedata_and_can_be_undone(pair, exclude, empty):
    before = pair.exported()
    assert exclude("sub-02", "--reason", 'fell\t"asleep"').code == 0
    assert marks(pair) == [
        ("counterbalance-1", "no", "n/a"),
        ("counterbalance-0", "yes", "fell 'asleep'"),
    ]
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
        b"participant_id\tgroup\tnote\tpavctl_group\texcluded\texclusion_reason\r\n"
        b'sub-02\t1\t"Gr\xfc\xdfe,\nzwei"\tcounterbalance-0\tyes\tm\xfcde\r\n'
        b"sub-77\t0\tn/a\tn/a\tn/a\tn/a\r\n\r\n"
        b"sub-01\tn/a\tn/a\tcounterbalance-1\tno\tn/a\r\n"
    )
    entries = json.loads(described.read_bytes())
    assert entries["group"] == {"Description": "Patient"}
    assert list(entries) == ["group", "pavctl_group", "excluded", "exclusion_reason"]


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
        assert marks(pair)[1][1:] == ("yes", f"check motion; {reason}")
    table.write_bytes(before)  # a spreadsheet had the old table open, and saved it
    export(pair.root)
    assert marks(pair)[1][1:] == ("yes", "check motion; 4 mm")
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
