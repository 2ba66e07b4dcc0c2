"""The note that lets `pavctl pump stop` skip the rig file's checks, and when it must not."""

import subprocess
import sys

import pytest

from controller.rig.known_pumps import known_pumps
from controller.rig.settings import load_rig
from devices.pumps.connection import records_folder
from labfiles.errors import BadInput

RIG = """
lines.juice = {{pump = "model22", port = "{0}/pump", address = 3, baud = 1200, diameter_mm = 20}}
markers = {{kind = "byte", model = "triggerbox", port = "{0}/box"}}
scanner.source = "none"
buttons.source = "none"
tracker.kind = "none"
"""


@pytest.fixture
def rig(tmp_path):
    (path := tmp_path / "rig.toml").write_text(RIG.format(tmp_path.as_posix()))
    assert known_pumps(path) is None
    line, noted = load_rig(path).lines["juice"], known_pumps(path)["juice"]
    for name in ("pump", "port", "address", "framing", "mock"):
        assert getattr(noted, name) == getattr(line, name)
    return path


def test_an_edited_file_is_checked_again(rig):
    rig.write_text(rig.read_text().replace("/pump", "/box"))
    with pytest.raises(BadInput, match="one port"):
        load_rig(rig)
    assert known_pumps(rig) is None


def test_a_port_that_has_become_a_trigger_box_is_checked_again(rig):
    (rig.parent / "pump").symlink_to(rig.parent / "box")
    assert known_pumps(rig) is None


@pytest.mark.parametrize("damage", [(b'"address":3', b'"address":4'), (b"{", b"\xff")])
def test_a_damaged_note_is_not_believed(rig, damage):
    (note,) = records_folder().with_name("rigs").iterdir()
    note.write_bytes(note.read_bytes().replace(*damage))
    assert known_pumps(rig) is None


def test_no_slow_library_is_loaded_before_the_ports_are_opened():
    modules = ("cli.commands.pump", "cli.bench.pump_stop", "delivery.emergency", "rig.known_pumps")
    code = "".join(f"import controller.{name};" for name in modules)
    code += "import sys; print(*{'pydantic', 'numpy', 'zmq', 'chardet'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code]).split() == []
