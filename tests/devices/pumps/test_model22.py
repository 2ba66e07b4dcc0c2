import pytest
from pytest import approx

from devices.pumps.model22.emulator import Model22Emulator
from devices.pumps.model22.wire import rounded
from devices.pumps.pump import PumpError, Reading


def ask(pump, *commands, at=0.0):
    return [pump.exchange(command.encode() + b"\r", at) for command in commands][-1].decode()


@pytest.mark.parametrize(
    ("commands", "reply"),
    [
        ([""], "\r\n:"),
        (["0"], "\r\n0:"),
        (["1RUN"], ""),
        (["mmd 26.59", "DIA"], "\r\n  26.600\r\n:"),
        (["MLM 5", "MMD 20", "RAT"], "\r\n   0.000\r\n:"),
        (["ULH 150", "RNG"], "\r\nUL/H\r\n:"),
        (["MMD 26.59", "MLM 27"], "\r\nOOR\r\n:"),
        (["MLT 2000"], "\r\nOOR\r\n:"),
        (["MLM 5", "RUN", "XYZ"], "\r\n?\r\n>"),
        (["MLM 5", "REV"], "\r\n<"),
        (["MLM 5", "RUN", "STP"], "\r\n:"),
        (["VER"], "\r\n  22.900\r\n:"),
    ],
)
def test_replies(commands, reply):
    assert ask(Model22Emulator(), *commands) == reply


def test_an_addressed_command_gets_an_addressed_prompt():
    assert ask(Model22Emulator(1), "1MLM5", "1RUN") == "\r\n1>"


def test_numbers_keep_four_digits_only_after_a_one():
    assert [rounded(value) for value in (26.59, 14.427, 0.7654, 1999, 0)] == [
        26.6,
        14.43,
        0.765,
        1999,
        0,
    ]


def test_without_a_target_a_run_is_endless_and_its_rate_can_change():
    pump = Model22Emulator()
    ask(pump, "MLM 5", "MLT 1", "CLT", "RUN")
    ask(pump, "MLM 1", at=60)
    assert ask(pump, "VOL", at=120) == "\r\n   6.000\r\n>"


def test_the_same_number_in_another_unit_is_not_taken_for_the_rate(make_bench):
    bench = make_bench("model22").connect()
    bench.tell("ULH 25")
    bench.dose(0.75, 25)
    assert bench.motor.strokes[0].end - bench.motor.strokes[0].start == approx(1.8)


def test_a_dose_stopped_on_the_keypad_reads_as_short(make_bench):
    bench = make_bench("model22").connect()
    bench.pump.load(0.75, 25)
    bench.pump.start()
    bench.wait(0.6)
    bench.tell("STP")
    assert bench.pump.read() == Reading(False, approx(bench.pumped()[0], abs=0.001))


def test_a_pump_that_runs_backwards_is_stopped(make_bench):
    bench = make_bench("model22").connect()
    bench.mangle = lambda data: data.replace(b"RUN", b"REV")
    bench.pump.load(0.75, 25)
    with pytest.raises(PumpError, match="backwards"):
        bench.pump.start()
    assert -0.01 < bench.pumped()[0] < 0


def test_release_frees_the_keypad(make_bench):
    bench = make_bench("model22").connect()
    assert bench.emulator.keypad_locked
    bench.pump.release()
    assert not bench.emulator.keypad_locked
