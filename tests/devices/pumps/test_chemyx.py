from functools import partial

import pytest
from pytest import approx

from devices.pumps.chemyx.driver import Chemyx
from devices.pumps.chemyx.emulator import ChemyxEmulator
from devices.pumps.pump import CounterLost, NoReply, PumpAlarm, PumpError, Reading

OLD = partial(ChemyxEmulator, old_firmware=True)


def ask(pump, *commands, at=0.0):
    return [pump.exchange(command.encode() + b"\r\n", at) for command in commands][-1].decode()


@pytest.mark.parametrize(
    ("commands", "result"),
    [
        (["pump status"], "0"),
        (["start"], "Pump start running..."),
        (["start", "pump status"], "1"),
        (["start", "pause", "pump status"], "2"),
        (["set delay 1", "start"], "Pump delay..."),
        (["set delay 1", "start", "pump status"], "3"),
        (["stop"], "Pump stop!"),
        (["set diameter 26.59"], "diameter = 26.590"),
        (["set rate 500"], "rate = 1.00000"),
        (["set volume 1, -2"], "volume = 1.00000,-2.00000"),
        (["set diameter 30", "read limit parameter"], "125.9622 0.0002 106.0288 0.0141"),
        (["START"], 'Command not recognized-type in "help"'),
        (["1 start"], 'Command not recognized-type in "help"'),
    ],
)
def test_replies(commands, result):
    assert ask(ChemyxEmulator(), *commands) == f"{commands[-1]}\r\n{result}\r\n>"


def test_start_resumes_after_pause_and_begins_afresh_after_stop():
    pump = ChemyxEmulator()
    ask(pump, "hexw2 2 0 26.59 750 25000 0 start")
    ask(pump, "pause", "start", at=0.6)
    assert "= 750.0000" in ask(pump, "dispensed volume", at=10)
    assert "= 0.03000" in ask(pump, "elapsed time", at=10)
    ask(pump, "start", at=10)
    ask(pump, "stop", "start", at=10.6)
    ask(pump, "", at=20)
    assert [stroke.travel_ml for stroke in pump.motor.strokes] == approx([0.25, 0.5, 0.25, 0.75])


def test_a_bare_start_runs_both_channels_and_is_answered_once():
    channels = [ChemyxEmulator(1), ChemyxEmulator(2)]
    channels[1].join(channels)
    assert "".join(ask(channel, "start") for channel in channels).count(">") == 1
    assert all(channel.motor.running for channel in channels)


@pytest.mark.parametrize("emulator", [ChemyxEmulator, OLD])
@pytest.mark.parametrize("spoil", [None, "lose", "garble"])
def test_address_0_never_starts_a_dual_pump(make_bench, emulator, spoil):
    bench = make_bench("chemyx", (1, 2), emulator)
    if spoil == "lose":
        bench.chain.tamper = lambda reply: b"" if reply.startswith(b"1 ") else reply
    if spoil == "garble":  # once, so that the pump's refusal looks like that of a single pump
        noise = iter([b"x"])
        bench.mangle = lambda data: next(noise, b"") + data if data[:1] == b"1" else data
    pump = Chemyx(bench.clock, bench.port, 0)
    with pytest.raises(PumpError, match="No reply" if spoil == "lose" else "two channels"):
        pump.connect(26.59)
    for step in (lambda: pump.load(0.75, 25), pump.start):
        with pytest.raises(PumpError):
            step()
    assert not any(b"start" in data for _, data in bench.sent)


def test_every_command_that_acts_on_a_dual_pump_names_its_channel(make_bench):
    bench = make_bench("chemyx", (2, 1))
    bench.pump.connect(26.59)
    bench.dose()
    assert all(data.startswith((b"2 ", b"view parameter")) for _, data in bench.sent)


def test_a_channel_on_a_single_pump_is_refused_with_the_remedy(make_bench):
    bench = make_bench("chemyx")
    with pytest.raises(PumpError, match="one channel has address 0"):
        Chemyx(bench.clock, bench.port, 1).connect(26.59)


def test_old_firmware(make_bench):
    bench = make_bench("chemyx", emulator=OLD).connect()
    assert bench.dose() == Reading(False, 0.75)
    assert bench.pumped() == [0.75]


def test_old_firmware_that_shows_a_longer_program_is_stopped_just_past_the_dose(make_bench):
    bench = make_bench("chemyx", emulator=OLD)
    bench.tell("set volume 5,5", "set rate 20,20")
    bench.emulator.shows_multi_step = True
    with pytest.raises(PumpAlarm, match="Basic Mode"):
        bench.connect().dose()
    assert bench.pump.read().counter_ml == approx(bench.pumped()[0], abs=0.001)
    assert bench.pumped()[0] < 0.9


def test_a_pump_that_is_slow_to_start_is_not_taken_to_have_finished(make_bench):
    bench = make_bench("chemyx").connect()
    bench.dose()
    bench.pump.load(0.75, 25)
    bench.mangle = lambda data: b"" if b"start" in data else data
    bench.clock.spawn(lambda: bench.cable.device.write(b"Pump start running...\r\n>"), "ack")
    bench.pump.start()
    assert bench.pump.read() == Reading(True, 0)
    bench.tell("start")
    assert bench.finish() == Reading(False, 0.75)


def test_an_unseen_dose_cannot_be_told_from_the_one_before(make_bench):
    bench = make_bench("chemyx").connect()
    bench.dose()
    bench.pump.load(0.75, 25)
    bench.tamper_once(lambda reply: b"")
    with pytest.raises(NoReply):
        bench.pump.start()
    bench.wait(5)
    with pytest.raises(CounterLost):
        bench.pump.read()


def test_a_volume_that_the_pump_silently_ignores_is_refused(make_bench):
    bench = make_bench("chemyx").connect()
    with pytest.raises(PumpError, match="does not take a volume"):
        bench.pump.load(0.005, 25)
