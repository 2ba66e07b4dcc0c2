import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.cable import Cable
from devices.clock import sleep
from devices.signals.lines import NumberLines, parse_line
from devices.signals.settings import SignalInput
from devices.signals.source import value_of


@pytest.fixture
def wire(clock):
    cable = Cable(clock, "COM8", 10**9)
    source = NumberLines(clock, cable.plug())

    def send(data):
        cable.device.write(data)
        return source.read(clock.now() + 0.001)

    return send


@pytest.mark.parametrize(
    "line", [b"1.5,-2", b"1.5, -2,", b"1.5\t-2", b" 1.5 ; -2e0 ", b"left:1.5,right2: -2"]
)
def test_the_usual_ways_to_print_numbers(line):
    assert parse_line(line) == [1.5, -2]


@given(st.binary())
def test_any_bytes_give_a_finite_value_or_a_lost_one(line):
    assert not math.isinf(value_of(SignalInput(mock=True), parse_line(line)))


def test_the_tail_of_a_line_is_never_taken_for_a_sample(wire):
    assert wire(b"99\r\n1") == []
    assert [row for _, row in wire(b"2\r") + wire(b"\n13\n")] == [[12], [13]]


def test_a_line_that_lost_a_separator_is_lost(wire):
    rows = wire(b"\n5,6\n56\nready\n5,6\n5,6\n")
    assert [row for _, row in rows] == [[5, 6], [], [], [], [5, 6]]


@pytest.mark.parametrize("broken", [b"-\n12", b"grip:\n12", b"5\xfe\n2"])
def test_the_rest_of_a_line_whose_start_is_unreadable_is_lost(wire, broken):
    rows = wire(b"\nready\n512\n512\n" + broken + b"\n513\n")
    assert [row for _, row in rows] == [[], [], [512], [], [], [513]]


def test_another_count_of_numbers_is_trusted_only_once_it_is_steady(wire):
    rows = wire(b"\n5,6\n" + b"56\n" * 16)
    assert [row for _, row in rows] == [[5, 6], *[[]] * 15, [56]]


def test_lines_that_were_held_up_are_as_old_as_they_are(clock, wire):
    for _ in range(100):
        sleep(clock, 0.01)
        wire(b"0\n")
    sleep(clock, 1)
    ages_s = [clock.now() - t for t, _ in wire(b"1\n" * 100)]
    assert ages_s == pytest.approx([0.01 * back for back in range(99, -1, -1)], abs=1e-3)


@pytest.mark.parametrize(("backlog", "then_s"), [(0, 0.01), (100, 0.01), (0, 0.2)])
def test_after_a_silence_lines_are_lost_until_they_come_at_a_steady_pace(
    clock, wire, backlog, then_s
):
    def after(pause_s, line):
        sleep(clock, pause_s)
        return [row for _, row in wire(line)]

    for _ in range(100):
        after(0.01, b"0\n")
    sleep(clock, 1)
    assert not any(row for _ in range(backlog) for row in after(0.001, b"1\n"))
    assert [after(then_s, b"2\n") for _ in range(3)][-1] == [[2]]


@pytest.mark.parametrize("row", [[], [1], [1, math.inf], [1, 1023]])
def test_a_value_that_is_missing_or_out_of_range_is_lost(row):
    assert math.isnan(value_of(SignalInput(mock=True, channel=2, valid=(0, 1000)), row))
