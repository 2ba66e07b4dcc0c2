"""What every pump family must do, judged by the emulated motor's own record."""

import math
import random
import re
from contextlib import suppress

import pytest
from pytest import approx

from devices.errors import DeviceError, PortError
from devices.pumps.families import FAMILIES
from devices.pumps.motor import Motor
from devices.pumps.pump import CounterLost, NoReply, PumpAlarm, PumpError, Reading

RUN = re.compile(rb"RUN|irun|start")
STOP = re.compile(rb"STP|stop")
# What another study left behind: other units, withdrawing, no end, further steps.
FOREIGN = {
    "new-era": ["", "DIA 9", "VOL UL", "RAT 500 UH", "VOL 0", "DIR WDR", "PHN 2", "FUN RAT",
                "RAT 100 UH", "VOL 0", "PHN 7", "PF 1", "TRG LE", "RUN", "SAF 60"],
    "ultra": ["load qs iw", "echo on", "nvram off", "diameter 4.7", "svolume 0.5 ml", "irate 3 u/h",
              "iramp 1 u/m 9 u/m 0.5", "load qs w", "wrun"],
    "model22": ["MMD 4.7", "ULH 25", "CLT", "REV"],
    "chemyx": ["echo off", "set units 3", "set diameter 4.7", "set volume 500,900", "set rate 25",
               "set volume -75", "start", "pause", "set delay 2"],
}  # fmt: skip


def runs_sent(bench):
    return sum(bool(RUN.search(data)) for _, data in bench.sent)


def test_a_pump_just_powered_up_gives_whole_doses_at_the_rate_asked(bench):
    bench.connect()
    for volume_ml, rate_ml_min in ((0.75, 25), (0.75, 25), (2, 12.5), (0.05, 0.5), (12, 26)):
        assert bench.dose(volume_ml, rate_ml_min) == Reading(False, approx(volume_ml))
        stroke = bench.motor.strokes[-1]
        assert stroke.end - stroke.start == approx(60 * volume_ml / rate_ml_min)
    assert bench.pumped() == [0.75, 0.75, 2, 0.05, 12]


def test_load_returns_the_dose_after_the_pumps_rounding(bench):
    load = bench.connect().pump.load(0.7654321, 23.456789)
    assert (load.volume_ml, load.rate_ml_min) == approx((0.7654321, 23.456789), rel=3e-3)
    bench.pump.start()
    bench.finish()
    (stroke,) = bench.motor.strokes
    assert (stroke.travel_ml, stroke.end - stroke.start) == approx(
        (load.volume_ml, load.duration_s)
    )


def test_load_is_quick_moves_nothing_and_zeroes_the_counter(bench):
    bench.connect()
    for doses in range(3):
        before = bench.clock.now()
        bench.pump.load(0.75 + doses / 10, 25 - doses)
        assert bench.clock.now() - before < 0.7  # virtual seconds on the wire
        assert bench.pump.read() == Reading(False, 0)
        assert bench.motor.starts == doses
        bench.pump.start()
        bench.finish()


def test_start_writes_the_run_command_at_once_and_needs_a_new_load(bench):
    bench.connect().pump.load(0.75, 25)
    bench.sent.clear()
    asked_at = bench.clock.now()
    bench.pump.start()
    ((sent_at, data),) = bench.sent
    assert sent_at == asked_at and RUN.search(data)
    bench.finish()
    with pytest.raises(PumpError, match="No dose is loaded"):
        bench.pump.start()
    assert bench.pumped() == [0.75]


@pytest.mark.parametrize("bad", [0, 0.0004, -0.75, math.nan, math.inf])
def test_a_volume_or_rate_that_is_no_dose_leads_to_no_run_command(bench, bad):
    bench.connect()
    for dose in ((bad, 25), (0.75, bad)):
        bench.pump.load(0.75, 25)
        with pytest.raises(PumpError, match="without end"):
            bench.pump.load(*dose)
        with pytest.raises(PumpError):
            bench.pump.start()
    assert runs_sent(bench) == bench.motor.starts == 0


def test_nothing_is_loaded_before_connecting(bench):
    with pytest.raises(PumpError, match="not been set up"):
        bench.pump.load(0.75, 25)


def test_another_studys_settings_are_replaced(bench):
    bench.tell(*FOREIGN[bench.kind.removesuffix("-basic")])
    bench.emulator.shows_multi_step = True
    assert bench.motor.starts == 1
    bench.wait(0.1)
    bench.connect()
    assert not bench.motor.running
    bench.motor.strokes.clear()
    bench.dose()
    bench.wait(300)
    assert bench.pumped() == [0.75]
    assert bench.motor.strokes[0].end - bench.motor.strokes[0].start == approx(1.8)


def test_a_diameter_changed_on_the_keypad_refuses_the_next_dose(bench):
    bench.connect().dose()
    bench.tell(
        {"ultra": "diameter 29", "model22": "MMD 29", "chemyx": "set diameter 29"}.get(
            bench.kind, "DIA 29"
        )
    )
    with pytest.raises(PumpError, match="diameter was changed"):
        bench.pump.load(0.75, 25)


def test_a_moving_pump_is_not_loaded(bench):
    bench.connect().pump.load(0.75, 25)
    bench.pump.start()
    with pytest.raises(PumpError, match="already moving"):
        bench.pump.load(2, 10)
    bench.finish()
    assert bench.pumped() == [0.75]


def test_a_rate_beyond_the_pump_is_refused_with_the_fastest_time(bench):
    shortest_s = {"ultra": 0.51, "model22": 1.70, "chemyx": 0.45}.get(bench.kind, 1.59)
    bench.connect().pump.load(0.75, 25)
    with pytest.raises(PumpError, match="cannot do 120 ml/min") as refusal:
        bench.pump.load(0.75, 120)
    said_s = float(re.search(r"at least ([\d.]+) s", str(refusal.value))[1])
    assert said_s == approx(shortest_s, abs=0.011)
    with pytest.raises(PumpError):
        bench.pump.start()
    bench.dose()
    assert bench.pumped() == [0.75]


def test_the_pump_ends_the_dose_by_itself_if_the_computer_dies(bench):
    bench.connect().pump.load(0.75, 25)
    bench.pump.start()
    bench.port.close()
    bench.wait(600)
    assert bench.pumped() == [0.75]


def test_a_watchdog_cuts_a_long_dose_short_if_the_computer_dies(bench):
    bench.connect().pump.load(10, 10)
    bench.pump.start()
    bench.wait(600)
    if bench.kind == "new-era":
        assert bench.pumped() == [approx(10 * 5 / 60)]
        with pytest.raises(PumpAlarm, match="watchdog"):
            bench.pump.read()
    else:
        assert bench.pumped() == [10]


def test_reading_once_a_second_keeps_a_pump_ready(bench):
    bench.connect()
    for _ in range(20):
        assert not any(pump.read().running for pump in bench.pumps)
        bench.wait(1)
    bench.dose()
    assert bench.pumped() == [0.75]


def lose(bench):
    return lambda reply: b""


def delay(bench):
    return lambda reply: bench.wait(0.6) or reply


def split(bench):
    def trickle(reply):
        for byte in reply:
            bench.cable.device.write(bytes([byte]))
            bench.wait(0.003)
        return b""

    return trickle


def surround_with_noise(bench):
    return lambda reply: b"\xff\x00\x02\x9c" + reply + b"\xfe\x00"


def cut_short(bench):
    return lambda reply: reply[: len(reply) // 2]


def change_a_digit(bench):
    return lambda reply: re.sub(rb"75", b"15", reply)


def from_another_address(bench):
    """A stranger's word that it is at rest with nothing pumped, in place of the reply."""
    stranger = bench.family.emulator(1 if bench.kind == "chemyx" else 7, Motor())
    query = {"ultra": b"7poll on\r7ivolume\r", "model22": b"7VOL\r", "chemyx": b"1 pump status\r"}
    said = stranger.exchange(query.get(bench.kind, b"7\r7DIS\r"), 0)
    assert said
    return lambda reply: said


FAULTS = [lose, delay, split, surround_with_noise, cut_short, change_a_digit, from_another_address]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_reply_to_the_run_command_causes_no_resend(bench, fault):
    bench.connect().dose(0.5)
    bench.pump.load(0.75, 25)
    bench.tamper_once(fault(bench))
    with suppress(NoReply):
        bench.pump.start()
    assert bench.finish() == Reading(False, approx(0.75))
    assert runs_sent(bench) == 2
    assert bench.pumped() == [0.5, 0.75]


@pytest.mark.parametrize("fault", FAULTS)
def test_any_one_bad_reply_leaves_the_dose_and_its_count_right(bench, fault):
    bench.connect().dose(0.5, 20)
    spoil, position, seen = fault(bench), 0, math.inf
    while position < seen:
        position, seen = position + 1, 0

        def tamper(reply):
            nonlocal seen
            seen += 1
            return spoil(reply) if seen == position else reply  # noqa: B023

        bench.chain.tamper = tamper
        bench.pump.load(0.75, 20 + position % 2)
        with suppress(NoReply):
            bench.pump.start()
        assert bench.pump.read().running
        bench.wait(2.5)
        assert bench.pump.read() == Reading(False, approx(0.75))
    assert position > 8
    assert bench.pumped() == [0.5] + [0.75] * position


def test_another_pumps_word_confirms_nothing(bench):
    bench.connect().pump.load(2, 10)
    bench.pump.start()
    bench.chain.tamper = from_another_address(bench)
    for step in (bench.pump.read, bench.pump.stop):
        with pytest.raises(NoReply):
            step()


def test_a_lost_run_command_is_not_resent_nor_taken_for_a_dose(bench):
    bench.connect().dose()
    bench.pump.load(0.75, 25)
    bench.mangle = lambda data: b"" if RUN.search(data) else data
    with pytest.raises(NoReply):
        bench.pump.start()
    bench.wait(2)
    with pytest.raises(CounterLost):
        bench.pump.read()
    assert runs_sent(bench) == 2
    assert bench.pumped() == [0.75]


def test_a_run_command_that_lost_its_last_byte_is_never_completed(bench):
    bench.connect().pump.load(0.75, 25)
    bench.mangle = lambda data: data[:-1] if RUN.search(data) else data
    with pytest.raises(NoReply):
        bench.pump.start()
    bench.pump.stop()
    bench.connect()
    assert bench.motor.starts == 0


def test_a_silent_pump_is_named_within_seconds(bench):
    bench.chain.tamper = lambda reply: b""
    before = bench.clock.now()
    with pytest.raises(NoReply, match=r"on the bench\. Check its power"):
        bench.connect()
    assert bench.clock.now() - before < 2


def test_a_line_that_babbles_does_not_hang_the_driver(bench):
    def babble():
        while True:
            bench.cable.device.write(b"\xaa")
            bench.wait(0.01)

    bench.chain.tamper = lambda reply: b""
    bench.clock.spawn(babble, "noise")
    before = bench.clock.now()
    with pytest.raises(NoReply):
        bench.pump.stop()
    assert bench.clock.now() - before < 2


def test_an_unplugged_port_is_an_error(bench):
    bench.connect().cable.unplug()
    with pytest.raises(PortError):
        bench.pump.read()


@pytest.mark.parametrize("alarm_is_lost", [False, True])
def test_a_stall_is_an_alarm_and_its_remainder_is_discarded(bench, alarm_is_lost):
    bench.connect().pump.load(0.75, 25)
    bench.motor.stall_after = 0.4
    bench.pump.start()
    bench.wait(1)
    if alarm_is_lost:
        bench.tamper_once(lose(bench))
    with pytest.raises(PumpAlarm, match="stalled"):
        bench.pump.read()
    bench.pump.stop()
    assert bench.pump.read() == Reading(False, approx(0.3))
    bench.dose()
    assert bench.pumped() == [0.3, 0.75]


def test_after_a_stop_part_way_the_next_dose_is_whole(bench):
    bench.connect().pump.load(0.75, 25)
    bench.pump.start()
    bench.wait(0.6)
    asked_at = bench.clock.now()
    bench.pump.stop()
    (stroke,) = bench.motor.strokes
    assert stroke.end - asked_at < 0.02
    assert bench.pump.read() == Reading(False, approx(stroke.travel_ml, abs=0.001))
    bench.dose()
    assert bench.pumped()[1:] == [0.75]


def test_stop_unloads_a_dose(bench):
    bench.connect().pump.load(0.75, 25)
    bench.pump.stop()
    with pytest.raises(PumpError, match="No dose is loaded"):
        bench.pump.start()


@pytest.mark.parametrize("junk", [b"", b"0VO", b"\x02\x0d0V"])
def test_a_fresh_driver_stops_a_pump_with_its_first_bytes(bench, junk):
    bench.connect().pump.load(2, 10)
    bench.pump.start()
    bench.port.write(junk)  # the last words of a killed process
    bench.wait(0.1)
    bench.sent.clear()
    bench.family.driver(bench.clock, bench.reopen(), bench.address).stop()
    assert STOP.search(bench.sent[0][1])
    assert bench.pumped()[0] < (0.25 if junk else 0.04)


def test_a_stop_that_does_not_arrive_is_never_confirmed(bench):
    bench.connect().pump.load(2, 10)
    bench.pump.start()
    bench.mangle = lambda data: STOP.sub(b"XYZ", data)
    with pytest.raises(PumpError):
        bench.pump.stop()
    assert bench.motor.running


@pytest.mark.parametrize("stop_first", [False, True])
def test_a_power_cut_part_way_leaves_the_dose_unknown(bench, stop_first):
    bench.connect().pump.load(0.75, 25)
    bench.pump.start()
    bench.wait(0.6)
    bench.emulator.power_cycle(bench.clock.now())
    if stop_first:
        bench.pump.stop()
    for _ in range(2):  # the wiped counter must never pass for "nothing was pumped"
        with pytest.raises(CounterLost):
            bench.finish()
        bench.pump.stop()
    bench.connect().dose()
    assert bench.pumped() == [approx(0.26, abs=0.02), 0.75]


def test_a_power_cut_before_the_run_command_gives_that_dose_or_less(bench):
    bench.tell(*FOREIGN[bench.kind.removesuffix("-basic")])
    bench.connect().pump.load(0.75, 25)
    bench.motor.strokes.clear()
    bench.emulator.power_cycle(bench.clock.now())
    with suppress(PumpAlarm):
        bench.pump.start()
    bench.wait(600)
    assert 0 <= sum(bench.pumped()) <= 0.75


def test_a_power_cut_between_doses_is_reported_once(bench):
    bench.connect().dose()
    bench.emulator.power_cycle(bench.clock.now())
    with pytest.raises(PumpAlarm, match="lost power"):
        bench.pump.read()
    assert bench.pump.read() == Reading(False, 0)


def test_pumps_on_one_port_run_side_by_side(make_bench):
    for kind in FAMILIES:
        bench = make_bench(kind, (1, 2) if kind == "chemyx" else (0, 1, 9)).connect()
        volumes_ml = [0.5, 0.75, 1.0][: len(bench.pumps)]
        for pump, volume_ml in zip(bench.pumps, volumes_ml, strict=True):
            pump.load(volume_ml, 25)
        for pump in bench.pumps:
            pump.start()
        assert [bench.finish(pump).counter_ml for pump in bench.pumps] == approx(volumes_ml)
        pumped = [stroke.liquid_ml for one in bench.emulators for stroke in one.motor.strokes]
        assert pumped == approx(volumes_ml)


def test_a_released_pump_raises_no_alarm_and_can_be_taken_again(bench):
    bench.connect().dose()
    bench.pump.release()
    bench.wait(60)
    assert not bench.pump.read().running
    bench.connect().dose()
    assert bench.pumped() == [0.75, 0.75]


@pytest.mark.parametrize("seed", range(4))
def test_on_a_bad_line_no_dose_is_doubled_resized_or_undercounted(bench, seed):
    chance = random.Random(seed)

    def garble(reply):
        at = chance.randrange(len(reply))
        return reply[:at] + bytes([chance.randrange(256)]) + reply[at + 1 :]

    faults = [fault(bench) for fault in FAULTS if fault is not change_a_digit] + [garble] * 3
    bench.connect()
    bench.chain.tamper = lambda reply: (
        chance.choice(faults)(reply) if chance.random() < 0.15 else reply
    )
    counted = 0
    for _ in range(12):
        volume_ml, before, counter_ml = chance.choice([0.25, 0.5]), len(bench.motor.strokes), None
        with suppress(DeviceError):
            bench.pump.load(volume_ml, 25)
            with suppress(NoReply):
                bench.pump.start()
            counter_ml = bench.finish().counter_ml
        bench.wait(2)
        pumped = bench.pumped()[before:]
        assert pumped in ([], [volume_ml])
        if counter_ml is not None:
            assert [counter_ml] == approx(pumped)
            counted += 1
    assert counted >= 6


def test_addresses_that_cannot_share_a_port_are_named():
    assert FAMILIES["ultra"].objection([0, 1, 99]) == FAMILIES["chemyx"].objection([1, 2]) == ""
    assert "0 to 9, not 10" in FAMILIES["model22"].objection([10])
    assert "twice" in FAMILIES["new-era"].objection([3, 3])
    assert "cannot be chained" in FAMILIES["chemyx"].objection([0, 1])
