"""Rig files that could put other bytes on a stimulator's line are refused."""

import sys

import pytest

from controller.rig.settings import load_rig, mock_rig
from labfiles.errors import BadInput

BARE = 'scanner.source = "none"\nbuttons.source = "none"\ntracker.kind = "none"\n'
MARKERS = 'markers = {kind = "byte", port = "COM7"}\n'
LIMITS = {"max_pulses": 3, "spacing_s": 5, "max_per_visit": 20}
PUMP = 'lines.juice = {pump = "new-era", syringe = "BD 60 ml", port = "com7"}\n'


def shock(name="shock", **keys):
    keys = {"kind": '"byte"', "port": '"COM7"', "bit": 7} | LIMITS | keys
    return "".join(f"stimulators.{name}.{key} = {value}\n" for key, value in keys.items())


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "rig.toml").write_text(BARE + text)
        return load_rig(tmp_path / "rig.toml")

    return load


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('markers.kind = "byte"', "'port' is missing"),
        ('markers = {kind = "parallel", port = "LPT1"}', "as an address in quotes"),
        ('markers = {kind = "byte", port = "0x378"}', "is a parallel port"),
        (MARKERS + PUMP, "markers and line juice have one port"),
        (shock() + PUMP, "stimulator shock and line juice have one port"),
        (MARKERS + shock(kind='"xid"'), "the same kind and baud"),
        (shock() + shock("puff"), "the same port and bit"),
        (MARKERS.replace("}", ", codes.us = 129}") + shock(), "would fire a stimulator"),
        (MARKERS.replace("}", ", codes.us = 16, bits = 4}"), "more than the recorder's 4 lines"),
        (MARKERS.replace("}", ", bits = 1}") + shock(bit=0), "all of the markers' lines"),
    ],
)
def test_refused(load, text, words):
    with pytest.raises(BadInput, match=words):
        load(text)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a symbolic link")
def test_two_names_of_one_port_are_seen_through(load, tmp_path):
    (tmp_path / "by-id").symlink_to(tmp_path / "tty")
    with pytest.raises(BadInput, match="one port in two ways"):
        load(MARKERS.replace("COM7", f"{tmp_path}/by-id") + shock(port=f'"{tmp_path}/tty"'))


@pytest.mark.parametrize(
    "text",
    [
        MARKERS + shock(port='"com 7"'),
        MARKERS + shock(mock="true"),
        'markers = {kind = "parallel", port = "0x378"}\n'
        + shock(kind='"parallel"', port='"0X0378"'),
    ],
)
def test_a_stimulators_line_is_reserved_on_the_markers_port_and_in_a_rehearsal(load, text):
    real = load(text)
    rehearsal = mock_rig(like=real)
    assert [rig.trigger_ports[0].reserved for rig in (real, rehearsal)] == [128, 128]
    assert all(plan.mock and plan.port.startswith("mock:") for plan in rehearsal.trigger_ports)
