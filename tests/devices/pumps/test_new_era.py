import pytest
from pytest import approx

from devices.pumps.new_era.emulator import NewEraEmulator
from devices.pumps.new_era.wire import ReplyParser, number, safe_frame


class Terminal:
    def __init__(self, *commands, address=0):
        self.pump, self.now = NewEraEmulator(address), 0.0
        self.ask(f"{address}", "DIA26.59", "RAT25MM", "VOL0.75", *commands)

    def ask(self, *commands, after_s=0.0):
        self.now += after_s
        replies = [self.pump.exchange(command.encode() + b"\r", self.now) for command in commands]
        return replies[-1][1:-1].decode()

    def pumped(self):
        self.pump.exchange(b"", self.now + 1000)
        return [round(stroke.travel_ml, 6) for stroke in self.pump.motor.strokes]


@pytest.mark.parametrize(
    ("payload", "frame"),
    [
        (b"SAF0", "02 08 53 41 46 30 55 43 03"),  # the manual's own example
        (b"0VOL0.750", "02 0D 30 56 4F 4C 30 2E 37 35 30 9C A7 03"),
        (b"07P", "02 07 30 37 50 03 52 03"),
    ],
)
def test_safe_frames(payload, frame):
    assert safe_frame(payload) == bytes.fromhex(frame)


def test_a_crc_that_holds_etx_does_not_end_the_frame():
    (reply,) = ReplyParser().feed(safe_frame(b"07P"))
    assert (reply.address, reply.status, reply.checked) == (7, "P", True)


def test_numbers_have_four_digits_and_a_point():
    values = (0.75, 9.9996, 26.594, 750, 1500)
    assert [number(value) for value in values] == ["0.750", "10.00", "26.59", "750.0", "1500."]


def test_the_first_command_after_power_up_is_lost_to_the_alarm():
    pump = NewEraEmulator()
    assert pump.exchange(b"00VOL 0.750\r\n", 0) == b"\x0200A?R\x03"
    assert pump.exchange(b"00vol\r\n", 0) == b"\x0200S0.000ML\x03"


@pytest.mark.parametrize(
    ("commands", "reply"),
    [
        ([""], "00S"),
        (["7"], ""),
        (["XYZ"], "00S?"),
        (["RAT60MM"], "00S?OOR"),
        (["VOL0.7500"], "00S?OOR"),
        (["RAT1500MH", "RAT"], "00S1500.MH"),
        (["DIA14", "VOL"], "00S0.750UL"),
        (["DIA14", "VOLML", "VOL"], "00S0.750ML"),
        (["DIRREV", "DIR"], "00SWDR"),
        (["RUN", "VOL1"], "00I?NA"),
        (["RUN", "RAT20"], "00I"),
        (["RUN", "RAT20MH"], "00I?NA"),
        (["RUN", "DIRWDR"], "00I?NA"),
        (["VOL0", "RUN", "DIRWDR"], "00W"),
        (["RUN", "STP"], "00P"),
        (["RUN", "STP", "STP"], "00S"),
        (["RUN", "STP", "RAT20"], "00S"),
        (["RUN", "STP", "RATC20"], "00P"),
        (["PUR"], "00X"),
        (["PUR", "STP"], "00S"),
        (["*ADR5", "5"], "05S"),
        (["1STP*0RUN*"], "00I"),
        (["FUNPAS5", "FUN"], "00SPAS05"),
        (["FUNPAS5", "RUN"], "00T"),
        (["FUNPAS0", "RUN"], "00U"),
        (["FUNJMP1", "RUN", ""], "00A?E"),
        (["DIA1", "RUN", ""], "00A?O"),
    ],
)
def test_replies(commands, reply):
    assert Terminal().ask(*commands) == reply


def test_run_after_one_stop_delivers_only_the_remainder():
    terminal = Terminal("RUN")
    terminal.ask("STP", "RUN", after_s=0.6)
    assert terminal.pumped() == [0.25, 0.5]


def test_a_volume_of_zero_pumps_without_end():
    assert Terminal("VOL0", "RUN").ask("DIS", after_s=600) == "00II250.0W0.000ML"


def test_a_program_pauses_loops_and_refills():
    terminal = Terminal(
        *("PHN2", "FUNPAS2", "PHN3", "FUNLOP3", "PHN4", "FUNFIL", "PHN5", "FUNSTP", "RUN")
    )
    assert terminal.pumped() == [0.75, 0.75, 0.75, -2.25]
    assert [stroke.start for stroke in terminal.pump.motor.strokes] == approx([0, 3.8, 7.6, 11.4])


def test_power_failure_mode_restarts_the_program():
    terminal = Terminal("PF1", "RUN")
    terminal.pump.power_cycle(0.6)
    assert terminal.pumped() == [0.25, 0.75]


def test_safe_mode():
    pump = Terminal().pump
    assert pump.exchange(b"SAF5\r", 0) == safe_frame(b"00S")
    assert pump.exchange(b"RUN\r", 0) == b""
    assert pump.exchange(safe_frame(b"0RUN").replace(b"U", b"V"), 0) == safe_frame(b"00S?COM")
    assert (
        pump.exchange(safe_frame(b"0RUN")[:4], 1) + pump.exchange(safe_frame(b"0RUN")[4:], 2) == b""
    )
    assert pump.exchange(b"", 5) == safe_frame(b"00A?T")  # unasked
    assert pump.exchange(safe_frame(b"0"), 6) == safe_frame(b"00A?T")  # and again
    pump.power_cycle(7)
    assert pump.exchange(safe_frame(b"0"), 100) == safe_frame(b"00A?R")
    assert pump.motor.starts == 0


def test_old_firmware_that_keeps_a_narrow_syringe_in_microlitres(make_bench):
    bench = make_bench("new-era", emulator="old-firmware")
    bench.pump.connect(12)
    assert bench.dose(0.75, 5).counter_ml == approx(0.75)
    assert bench.pumped() == [0.75]


def test_a_faster_model_takes_a_faster_rate(make_bench):
    bench = make_bench("new-era", emulator=lambda *given: NewEraEmulator(*given, model="4000"))
    bench.connect().dose(0.75, 60)
    assert bench.pumped() == [0.75]


def test_the_driver_switches_off_what_could_start_the_pump_unasked(make_bench):
    bench = make_bench("new-era-basic")
    bench.tell("", "PF1", "TRGLE")
    bench.connect()
    assert bench.emulator.exchange(b"PF\rTRG\r", bench.clock.now()) == b"\x0200S0\x03\x0200SOF\x03"


def test_a_repeated_dose_writes_no_setting(make_bench):
    bench = make_bench("new-era-basic").connect()
    bench.dose()
    bench.sent.clear()
    bench.dose()
    assert not any(b"." in data for _, data in bench.sent)
