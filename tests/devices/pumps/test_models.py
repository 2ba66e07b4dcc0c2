"""Where real models differ from their family's usual one, as outside sources describe them."""

import pytest
from pydantic import ValidationError
from pytest import approx

from devices.pumps.chemyx.driver import Chemyx
from devices.pumps.line import Line
from devices.pumps.motor import Motor
from devices.pumps.pump import NoReply, PumpAlarm, PumpError, Reading


def ask(bench, line):
    return bench.emulator.exchange(line + b"\r", bench.clock.now())


def cautions(bench):
    return " ".join(f"{cause} {remedy}" for cause, remedy in bench.pump.cautions)


@pytest.mark.parametrize("channels", [(1, 2), (2, 1)])
def test_a_dual_chemyx_channel_is_not_verified_against_the_other(make_bench, channels):
    bench = make_bench("chemyx", channels)
    for setting in ("diameter 26.59", "rate 25", "volume 0.75"):
        bench.emulators[1].exchange(f"{channels[1]} set {setting}\r".encode(), 0)
    bench.pump.connect(26.59)
    bench.dose()
    assert ask(bench, b"%d view parameter" % channels[0]).count(b"dia = 26.590") == 2
    assert bench.pumped() == [0.75]


@pytest.mark.parametrize("channel", [1, 2])
def test_one_channel_of_a_dual_chemyx_can_be_emulated_alone(make_bench, channel):
    assert make_bench("chemyx", (channel,)).connect().dose() == Reading(False, 0.75)


def test_a_dual_chemyx_that_lists_only_one_channel_verifies_nothing(make_bench):
    bench = make_bench("chemyx", (2, 1))
    bench.chain.tamper = lambda reply: reply.replace(b"Pump 2:", b"")
    with pytest.raises(PumpError):
        bench.pump.connect(26.59)


def test_a_chemyx_that_answers_as_late_as_its_makers_client_allows(make_bench):
    bench = make_bench("chemyx", (1, 2))
    bench.chain.tamper = lambda reply: bench.wait(0.35) or reply
    bench.pump.connect(26.59)
    bench.pump.load(0.75, 25)
    sent = [data for _, data in bench.sent]
    assert b"view parameter\r" * 2 not in b"".join(sent[-3:])  # the long list was waited for


def test_the_dual_model_at_address_0_is_refused(make_bench):
    bench = make_bench("chemyx", emulator="dual")
    with pytest.raises(PumpError, match="two channels"):
        Chemyx(bench.clock, bench.port, 0).connect(26.59)


@pytest.mark.parametrize("kind", ["new-era", "new-era-basic"])
def test_old_new_era_firmware_gets_a_trigger_that_can_only_stop_it(make_bench, kind):
    bench = make_bench(kind, emulator="old-firmware")
    assert bench.pump.connect(26.59) == "NE1000V3.919"
    bench.pump.release()
    assert ask(bench, b"TRG") == b"\x0200SSP\x03"


def test_a_pump_without_stall_detection_says_so_since_its_counter_cannot(make_bench):
    bench = make_bench("new-era", emulator="500")
    assert "no stall detection" in bench.pump.connect(26.59)
    assert "blocked" in cautions(bench)
    bench.motor.stall_after = 0.4
    assert (bench.dose().counter_ml, bench.pumped()) == (0.75, [0.3])


@pytest.mark.parametrize(
    ("kind", "addresses", "model", "caution"),
    [
        ("new-era", (0,), "1000", ""),
        ("ultra", (0,), "11-elite", ""),
        ("ultra", (1, 0), "11-elite", "own cable"),
        ("chemyx", (0,), "fusion", ""),
        ("chemyx", (0,), "old-firmware", "Basic Mode"),
    ],
)
def test_cautions_are_given_once_and_only_where_due(make_bench, kind, addresses, model, caution):
    bench = make_bench(kind, addresses, model).connect().connect()
    assert len(bench.pump.cautions) == bool(caution) and caution in cautions(bench)


def test_an_ultra_left_in_a_method_confirms_a_stop_and_is_brought_to_quick_start(make_bench):
    bench = make_bench("ultra", emulator="in-method")
    bench.pump.stop()
    bench.connect().dose()
    assert bench.pumped() == [0.75]


def test_a_chained_ultra_that_is_silent_on_settings_gets_the_advice_of_a_cable(make_bench):
    bench = make_bench("ultra", (1, 0), "silent-chain")
    with pytest.raises(NoReply, match="own cable"):
        bench.pump.connect(26.59)
    bench.pumps[1].connect(26.59)


def test_an_ultra_that_shares_each_dose_between_syringes_is_refused(make_bench):
    bench = make_bench("ultra")
    bench.tell("gang 2")
    with pytest.raises(PumpError, match="2 syringes"):
        bench.connect()


@pytest.mark.parametrize("address", [0, 3])
def test_a_phd_2000_is_refused_but_can_be_stopped(make_bench, address):
    bench = make_bench("model22", (address,), "phd-2000")
    bench.tell("MLM 5", "MLT 0.75", "RUN")
    bench.wait(60)
    assert bench.motor.running
    with pytest.raises(PumpError, match=r"PHD 2000.*Volume mode"):
        bench.connect()
    assert not bench.motor.running
    with pytest.raises(PumpError, match="not been set up"):
        bench.pump.load(0.75, 25)


@pytest.mark.parametrize(
    ("version", "taken"),
    [(b"PHD 1.2", False), (b"PHD 22/2000", False), (b"44V2.11", False), (b"11 Plus 1.4", True)],
)
def test_only_pumps_known_to_heed_a_target_pass_as_a_model_22(make_bench, version, taken):
    bench = make_bench("model22")
    bench.chain.tamper = lambda reply: reply.replace(b"  22.900", version)
    if taken:
        assert version.decode() in bench.pump.connect(26.59)
    else:
        with pytest.raises(PumpError, match="end a dose by itself"):
            bench.connect()


def test_any_pump_that_runs_past_its_dose_is_stopped(bench):
    bench.connect().pump.load(0.75, 25)
    run = bench.motor.run
    bench.motor.run = lambda now, rate_ml_min, volume_ml: run(now, rate_ml_min, None)
    bench.pump.start()
    with pytest.raises(PumpAlarm, match="past its dose"):
        bench.finish()
    assert bench.pump.read().counter_ml == approx(bench.pumped()[0], abs=0.001)
    assert bench.pumped()[0] < 0.95


@pytest.mark.parametrize(
    ("kind", "spoiled", "line", "reply"),
    [
        ("new-era", b"DIA", b"", b"\x0200S\x03"),  # a bare line is answered: not in safe mode
        ("ultra", b"diameter", b"", b"\n:"),  # no XON: not in poll mode
    ],
)
@pytest.mark.parametrize("lost", [False, True])
def test_a_failed_connection_leaves_the_pump_to_other_programs(
    make_bench, kind, spoiled, line, reply, lost
):
    bench = make_bench(kind)
    bench.mangle = lambda data: b"" if lost and spoiled in data else data.replace(spoiled, b"XYZ")
    with pytest.raises(PumpError):
        bench.connect()
    bench.wait(60)
    assert ask(bench, line) == reply


def test_a_failed_connection_frees_the_keypad(make_bench):
    bench = make_bench("model22", emulator="phd-2000")
    with pytest.raises(PumpError):
        bench.connect()
    assert not bench.emulator.keypad_locked


@pytest.mark.parametrize("model", ["4000", 4000, "NE-4000", "ne 1010"])
def test_a_line_names_the_model_that_does_60_ml_a_minute(make_bench, model):
    line = Line(pump="new-era", model=model, diameter_mm=26.77, mock=True)
    bench = make_bench("new-era", emulator=lambda address, motor: line.emulator(motor))
    bench.pump.connect(line.bore_mm)
    bench.dose(0.75, 60)
    assert bench.motor.strokes[0].end - bench.motor.strokes[0].start == approx(0.75)


def test_a_line_without_a_model_gets_the_familys_first():
    pump = Line(pump="new-era", diameter_mm=26.77, mock=True).emulator(Motor())
    assert b"NE1000" in pump.exchange(b"\rVER\r", 0)


def test_an_unknown_model_is_answered_with_the_known_ones():
    with pytest.raises(ValidationError, match="11-elite, in-method"):
        Line(pump="ultra", model="4000", diameter_mm=26.77, mock=True)


def test_an_idle_ultra_that_refuses_stop_inside_a_method_is_still_at_rest(make_bench):
    bench = make_bench("ultra", emulator="in-method")
    settings = bench.emulator.settings
    bench.mangle = lambda data: data if settings.quick_start else data.replace(b"stop", b"irun")
    bench.connect().dose()
    assert bench.pumped() == [0.75]
