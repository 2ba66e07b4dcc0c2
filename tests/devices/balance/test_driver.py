from dataclasses import dataclass

import pytest

from devices.balance.dialects import DIALECTS, BalanceError, find_dialect
from devices.balance.driver import SETTLE_WITHIN_S, Balance
from devices.balance.emulator import BalanceEmulator
from devices.cable import Cable
from devices.errors import PortError
from devices.ports import Framing
from labfiles.errors import BadInput


@dataclass
class Bench:
    balance: Balance
    emulator: BalanceEmulator
    cable: Cable


@pytest.fixture(params=DIALECTS)
def bench(request, clock):
    cable = Cable(clock, "COM9", DIALECTS[request.param].framing.baud)
    emulator = BalanceEmulator(clock, cable.device, request.param)
    clock.spawn(emulator.serve, "balance")
    return Bench(Balance(clock, cable.plug(), DIALECTS[request.param]), emulator, cable)


@pytest.mark.parametrize("mass_g", [0.748, -0.25])
def test_a_weight_is_read_only_once_it_has_settled(bench, clock, mass_g):
    bench.balance.tare()
    bench.emulator.pan.add(mass_g, clock.now())
    assert bench.balance.weigh() == pytest.approx(mass_g)


def test_a_settled_mark_on_a_moving_weight_is_not_believed(bench, clock):
    bench.emulator.pan.stable = lambda now: True
    bench.balance.tare()
    bench.emulator.pan.add(0.748, clock.now())
    assert bench.balance.weigh() == pytest.approx(0.748)


def test_lost_replies_and_stray_lines_are_passed_over(bench):
    replies = iter([b"", b"\x00\xff\r\n"])
    bench.emulator.tamper = lambda reply: next(replies, b"OK!\r\n" + reply)
    assert bench.balance.weigh() == pytest.approx(12.345)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda e: setattr(e.pan, "draught", True), "did not settle"),
        (lambda e: setattr(e.pan, "load_g", 500), "overloaded|its load"),
        (lambda e: setattr(e.pan, "decimals", 1), "too coarse"),
        (lambda e: setattr(e, "tamper", lambda reply: b""), "COM9 does not answer"),
        (lambda e: setattr(e, "tamper", lambda reply: b"\xf8\x80"), r"no weight.*\d+ baud"),
        (lambda e: setattr(e, "tamper", lambda r: r.replace(b" g", b" oz")), "Set it to grams"),
    ],
)
def test_every_fault_ends_soon_in_a_message(bench, clock, fault, message):
    fault(bench.emulator)
    start = clock.now()
    with pytest.raises(BalanceError, match=message):
        bench.balance.weigh()
    assert clock.now() - start < SETTLE_WITHIN_S + 1


def test_an_unplugged_balance_is_named(bench):
    bench.cable.unplug()
    with pytest.raises(PortError, match="COM9"):
        bench.balance.weigh()


@pytest.mark.parametrize(
    ("dialect", "line", "mass_g"),
    [
        ("mt-sics", "S S     0.7480 g", 0.748),
        ("mt-sics", "S S      748.0 mg", 0.748),
        ("mt-sics", "S D     0.7480 g", None),
        ("mt-sics", "S I", None),
        ("sartorius", "+    0.748 g  ", 0.748),
        ("sartorius", "N     -    0.748 g  ", -0.748),
        ("sartorius", "+   0.74[8]g  ", 0.748),
        ("sartorius", "+    0.748    ", None),
        ("ohaus", "      0.748     g    N", 0.748),
        ("ohaus", "    53.98 g     ", 53.98),
        ("ohaus", "      0.748     g ?  N", None),
        ("ohaus-scout-pro", "      192.08 g   00:00:30", 192.08),
        ("ohaus-scout-pro", "        0.01 g ?", None),
    ],
)
def test_lines_as_balances_send_them(dialect, line, mass_g):
    reading = DIALECTS[dialect].parse(line.strip())
    assert (reading.mass_g if reading.stable else None) == pytest.approx(mass_g)


def test_a_scout_pro_ignores_the_newer_scouts_command(clock):
    cable = Cable(clock, "COM9")
    clock.spawn(BalanceEmulator(clock, cable.device, "ohaus-scout-pro").serve, "balance")
    with pytest.raises(BalanceError, match="does not answer"):
        Balance(clock, cable.plug(), DIALECTS["ohaus"]).weigh()


@pytest.mark.parametrize(
    ("typed", "framing"),
    [
        ("Sartorius-CP", Framing(1200, 7, "O")),
        ("sartorius-cp:9600", Framing(9600, 7, "O")),
        ("mt-sics:2400:7e1", Framing(2400, 7, "E", 1)),
    ],
)
def test_a_balances_own_line_settings_can_follow_its_make(typed, framing):
    assert find_dialect(typed)[1].framing == framing


@pytest.mark.parametrize("typed", ["kern", "ohaus:fast", "ohaus:0", "ohaus:9600:9N1"])
def test_an_unknown_make_or_setting_is_answered_with_the_choices(typed):
    with pytest.raises(BadInput, match="ohaus-scout-pro"):
        find_dialect(typed)
