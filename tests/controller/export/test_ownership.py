"""Export shares a dataset: with images, with a lab's own files, and with other exports."""

import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from controller.export import ownership
from controller.export.dataset import export

EVENTS = "sub-01/func/sub-01_task-sequential_run-1_events.tsv"


def add_subject(data, name):
    return shutil.copytree(data.journal().parent, data.root / f"sourcedata/sub-{name}")


def test_the_labs_files_are_left_as_they_are(smoke, empty):
    theirs = {
        "README": b"Our study.",
        "dataset_description.json": b'{"Name": "Ours", "BIDSVersion": "1.10.0"}',
        "participants.tsv": b"participant_id\tage\nsub-01\t30\n",
        "sub-01/func/sub-01_task-sequential_run-1_bold.nii.gz": b"an image",
        "stimuli/" + smoke.rows(EVENTS)[1]["stim_file"]: b"another picture",
    }
    shutil.copytree(smoke.root / "sourcedata", empty.root / "sourcedata")
    for name, content in theirs.items():
        (empty.root / name).parent.mkdir(parents=True, exist_ok=True)
        (empty.root / name).write_bytes(content)
    export(empty.root)
    export(empty.root)
    after = empty.exported()
    assert {name: after[name] for name in theirs} == theirs
    assert "README.md" not in after
    shown = smoke.rows(EVENTS)[1]["stim_file"]
    assert empty.rows(EVENTS)[1]["stim_file"] == f"sub-01/{shown}"
    assert after[f"stimuli/sub-01/{shown}"] == smoke.exported()[f"stimuli/{shown}"]


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"participant_id\tage\nsub-01\t30\n", b"sub-02\tn/a\n"),
        (b"\xef\xbb\xbfparticipant_id\tage\r\nsub-01\t30", b"\r\nsub-02\tn/a\r\n"),
        (b"participant_id\tage\nsub-02\t41\nsub-01\t30\n", b""),
    ],
)
def test_the_labs_participants_table_only_gains_rows(smoke, before, added):
    (table := smoke.root / "participants.tsv").write_bytes(before)
    add_subject(smoke, "02")
    export(smoke.root)
    assert table.read_bytes() == before + added


def test_a_participants_table_that_is_not_bids_is_named(smoke, pavctl):
    before = "participant_id\tage\n".encode("utf-16")
    (table := smoke.root / "participants.tsv").write_bytes(before)
    result = pavctl("export", smoke.root)
    assert (result.code, table.read_bytes()) == (1, before)
    assert "participants.tsv is left as it is" in result.err


def test_an_edited_table_is_kept_and_named(smoke, pavctl):
    before = smoke.exported()
    (smoke.root / EVENTS).write_bytes(b"edited")
    result = pavctl("export", smoke.root)
    assert result.code == 1
    assert f"{smoke.root / EVENTS} is left as it is" in result.err
    assert smoke.exported() == before | {EVENTS: b"edited"}
    (smoke.root / EVENTS).write_bytes(b"")  # as a power cut leaves it
    assert pavctl("export", smoke.root).code == 0
    assert smoke.exported() == before


@pytest.mark.parametrize("name", [EVENTS, "participants.tsv", "*eye1_physio.tsv.gz"])
def test_a_file_that_was_cut_short_is_rebuilt(smoke, pavctl, name):
    before, path = smoke.exported(), smoke.one(name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert pavctl("export", smoke.root).code == 0
    assert smoke.exported() == before


def test_files_that_a_later_export_outdates_are_removed_unless_edited(smoke):
    journal, before = smoke.journal().read_bytes(), smoke.exported()
    smoke.crash_after(journal[: len(journal) // 2])
    export(smoke.root)
    assert EVENTS not in smoke.exported()
    (edited := smoke.one("*attempt1_run-1_events.tsv")).write_bytes(b"edited")
    smoke.journal().write_bytes(journal)
    export(smoke.root)
    assert smoke.exported() == before | {edited.relative_to(smoke.root).as_posix(): b"edited"}


def test_a_locked_table_is_named_and_all_else_is_written(smoke, pavctl, monkeypatch):
    def save(path, content, **options):
        if path == smoke.root / EVENTS:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        real_save(path, content, **options)

    before, real_save = smoke.exported(), ownership.save
    for folder in ("sub-01", "derivatives"):
        shutil.rmtree(smoke.root / folder)
    with monkeypatch.context() as patch:
        patch.setattr(ownership, "save", save)
        result = pavctl("export", smoke.root, "--json")
    assert result.code == 1
    [problem] = json.loads(result.out)["problems"]
    assert str(smoke.root / EVENTS) in problem and problem in result.err
    assert set(before) - set(smoke.exported()) == {EVENTS}
    assert pavctl("export", smoke.root).code == 0
    assert smoke.exported() == before


def test_an_export_that_dies_midway_still_knows_its_files(smoke, monkeypatch):
    def save(path, content, **options):
        real_save(path, content, **options)
        if path.suffix == ".html":
            raise KeyboardInterrupt

    journal, before, real_save = smoke.journal().read_bytes(), smoke.exported(), ownership.save
    smoke.crash_after(journal[: len(journal) // 2])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ownership, "save", save)
        export(smoke.root)
    smoke.journal().write_bytes(journal)
    export(smoke.root)
    assert smoke.exported() == before


@pytest.mark.parametrize(
    ("first_line", "cause"), [(b"garbage\n", "line 1"), (b'{"format": 99}\n', "Upgrade")]
)
def test_a_damaged_journal_does_not_block_the_others(smoke, pavctl, first_line, cause):
    add_subject(smoke, "02")
    kept = smoke.exported()[EVENTS]
    smoke.crash_after(first_line + smoke.journal().read_bytes())
    result = pavctl("export", smoke.root)
    assert result.code == 2
    assert "sub-01 was not exported" in result.err and cause in result.err
    assert smoke.exported()[EVENTS] == kept
    assert len(smoke.rows("sub-02_*_events.tsv")) == 20


@pytest.mark.parametrize(
    ("word", "lost"), [(b'"screen"', "sub-01 was not exported"), (b'"syringe"', "got no report")]
)
def test_a_garbled_value_loses_no_more_than_it_must(smoke, pavctl, word, lost):
    add_subject(smoke, "02")
    smoke.rewrite(lambda event: [json.loads(json.dumps(event).encode().replace(word, b'"x"'))])
    result = pavctl("export", smoke.root)
    assert result.code == 2 and lost in result.err
    assert "Good visit" in smoke.report("02").text


def test_a_lost_eye_file_is_named_and_its_export_is_kept(smoke, pavctl):
    before = set(smoke.exported())
    (samples := smoke.one("eye-*.samples")).unlink()
    result = pavctl("export", smoke.root)
    assert result.code == 2 and samples.name in result.err
    assert set(smoke.exported()) == before


def test_subjects_with_other_pictures_exported_at_once_each_get_their_own(smoke, empty):
    names = ["01", "02", "03", "04"]
    for name in names[1:]:
        for picture in (add_subject(smoke, name) / "stimuli").glob("*.png"):
            if name != "04":
                Image.new("L", (4, 4), int(name)).save(picture)
    shutil.copytree(smoke.root / "sourcedata", empty.root / "sourcedata")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: export(empty.root, name), reversed(names)))
    for name in names:
        for row in empty.rows(f"sub-{name}_*_events.tsv"):
            if (shown := row["stim_file"]) != "n/a":
                own = empty.root / f"sourcedata/sub-{name}/stimuli" / shown.rpartition("/")[2]
                assert (empty.root / "stimuli" / shown).read_bytes() == own.read_bytes()
                assert ("/" in shown) == (name in ("02", "03"))
    export(smoke.root)
    assert empty.exported() == smoke.exported()
    assert [row["participant_id"][4:] for row in empty.rows("participants.tsv")] == names


def test_a_wrong_folder_or_subject_is_refused(smoke, pavctl, tmp_path):
    result = pavctl("export", tmp_path / "nowhere")
    assert result.code == 2 and "no journals" in result.err
    result = pavctl("export", smoke.root, "--subject", "1")
    assert result.code == 2 and "It has: 01" in result.err
