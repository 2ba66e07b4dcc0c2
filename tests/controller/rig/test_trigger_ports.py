"""Rig files that could put other bytes on a stimulator's line are refused."""

import sys

import pytest

from controller.preflight.trigger_checks import input_checks
from controller.rig.settings import load_rig, mock_rig
from labfiles.errors import BadInput, Refused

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
        (MARKERS + shock(kind='"xid"'), "the same kind, model and baud"),
        (MARKERS + shock(model='"triggerbox"'), "the same kind, model and baud"),
        (shock(kind='"xid"', model='"triggerbox"'), 'needs kind = "byte"'),
        (shock(fires_on='"level"'), "ends the pulse itself"),
        (shock(fires_on='"level"', kind='"parallel"', port='"0x378"'), "ends the pulse itself"),
        (shock(model='"mmbt-s"', width_ms=20), "after 8 ms"),
        (MARKERS.replace("}", ', model = "mmbt-s", width_ms = 50}'), "after 8 ms"),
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


def test_an_input_that_may_stay_on_is_fired_only_by_a_box_that_ends_the_pulse(load):
    unsaid = load(shock()).stimulators
    with pytest.raises(Refused, match='add fires_on = "edge"'):
        unsaid["shock"].check_train("shock", 1, 0)
    assert [check.status for check in input_checks(unsaid)] == ["fail"]
    for keys in (
        {"fires_on": '"edge"'},
        {"kind": '"xid"'},
        {"kind": '"xid"', "fires_on": '"level"'},
    ):
        assert not list(input_checks(load(shock(**keys)).stimulators))


@pytest.mark.parametrize(
    ("keys", "shortest_s"),
    [
        ({}, 0.018),
        ({"model": '"mmbt-s"'}, 0.018),
        ({"model": '"triggerbox-plus"'}, 0.002),
        ({"model": '"arduino"', "baud": 2500}, 0.008),
    ],
)
def test_a_train_is_no_faster_than_its_box(load, keys, shortest_s):
    stimulator = load(shock(fires_on='"edge"', width_ms=1, **keys)).stimulators["shock"]
    stimulator.check_train("shock", 3, shortest_s)
    with pytest.raises(Refused, match=f"Allow from {shortest_s} s"):
        stimulator.check_train("shock", 3, 0.99 * shortest_s)


def test_a_boxs_speed_comes_from_its_model(load):
    named = load(MARKERS.replace("}", ', model = "triggerbox-plus"}')).trigger_ports[0]
    assert (named.framing.baud, named.baud_is_guessed) == (2_000_000, False)
    assert load(MARKERS).trigger_ports[0].baud_is_guessed
