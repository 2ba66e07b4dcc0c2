"""Windows lets nobody replace a file that another program has open."""

import _winapi
import threading
from contextlib import contextmanager

from labfiles.saving import save

SHARE_READ = 1


@contextmanager
def open_in_a_spreadsheet(path):
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    handle = _winapi.CreateFile(str(path), access, SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0)
    try:
        yield
    finally:
        _winapi.CloseHandle(handle)


def test_a_brief_reader_does_not_fail_a_save(tmp_path):
    """Such as a virus scanner. A state.json that cannot be saved is STOP."""
    save(path := tmp_path / "state.json", "old")
    reader = path.open("rb")
    threading.Timer(0.05, reader.close).start()
    save(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_a_table_that_is_held_open_is_named_and_costs_no_data(pavctl, tmp_path):
    assert pavctl("simulate", "smoke", "--subject", "01", "--out", tmp_path).code == 0
    table = tmp_path / "participants.tsv"
    before = table.read_bytes()
    with open_in_a_spreadsheet(table):
        second = pavctl("simulate", "smoke", "--subject", "02", "--out", tmp_path)
    said = " ".join((second.out + second.err).split())
    assert second.code == 1
    assert "participants.tsv" in said.replace(" ", "")
    assert "Close any program that has it open" in said
    assert table.read_bytes() == before
    assert list(tmp_path.glob("sub-02/func/*_events.tsv"))
    assert not list(tmp_path.rglob("*.part"))

    assert pavctl("export", tmp_path).code == 0
    assert b"sub-02" in table.read_bytes()
