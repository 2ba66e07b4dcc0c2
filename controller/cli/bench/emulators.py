"""Runs an emulator in real time for `pavctl emulate`, and tells what it does."""

import itertools
import os
import random
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from devices.clock import NEVER, RealClock, sleep, wait_for, wall_time
from devices.errors import PortError
from devices.lsl import load_lsl
from devices.outlets import open_outlet
from devices.pumps.chain import Chain, PumpEmulator
from devices.pumps.families import FAMILIES
from devices.pumps.motor import Motor, Stroke
from devices.scanner.emulator import ScannerEmulator, StartInput, press
from devices.scanner.kinds import ScanKind
from devices.scanner.xid_emulator import XidEmulator
from devices.signals.emulator import SensorEmulator, as_lines, as_stream
from devices.triggers.emulators import XID_MODELS, ByteBoxEmulator, XidOutputEmulator
from labfiles.errors import BadInput

_PAUSE_S = 15.0  # time to notice that one scan has ended, and to arm for the next
_SQUEEZE_S = 2.0  # and as long a rest


class _Host:
    """The port, and the one task that prints: a stuck terminal never holds up a reply."""

    def __init__(self, use_socket: bool, listen: int | None, first_line: str = "") -> None:
        self.clock = RealClock()
        self.port = open_outlet(self.clock, use_socket=use_socket, tcp_port=listen)
        self._lines = deque([first_line or self.port.name], maxlen=10_000)
        self._news = self.clock.signal()
        self._ending = False

    def say(self, text: str) -> None:
        self._lines.append(f"{wall_time():%H:%M:%S}  {text}")
        self._news.notify()

    def serve(self, at_end: Callable[[], None] = lambda: None) -> None:
        """Print what the emulator does until Ctrl-C or SIGTERM, then close its port."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(self, "_ending", True))
        while not self._ending:
            self._print()
            wait_for(self.clock, self._news, lambda: self._lines or self._ending)
        self.port.close()
        at_end()
        self._print()

    def _print(self) -> None:
        while self._lines:
            line = self._lines.popleft()
            try:
                with self.clock.blocking():
                    print(line, flush=True)
            except OSError:  # the reader wanted only the port's name
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def serve_pumps(
    kind: str,
    addresses: list[int],
    use_socket: bool,
    listen: int | None,
    emulator: Callable[[int, Motor], PumpEmulator] | None = None,
) -> None:
    family = FAMILIES[kind]
    if objection := family.objection(addresses):
        raise BadInput(f"--address: {objection}")
    if kind == "chemyx" and addresses != [0]:
        addresses = [1, 2]  # a dual pump has both, whichever the lab uses
    host = _Host(use_socket, listen)

    def tell(address: int, stroke: Stroke) -> None:
        verb = "withdrew" if stroke.travel_ml < 0 else "infused"
        duration_s = stroke.end - stroke.start
        host.say(f"pump {address} {verb} {abs(stroke.travel_ml):.3f} ml in {duration_s:.2f} s")

    def sum_up() -> None:
        for address, motor in motors.items():
            motor.halt(host.clock.now())
            infused_ml = sum(max(stroke.travel_ml, 0) for stroke in motor.strokes)
            host.say(f"pump {address} in all: {infused_ml:.3f} ml")

    motors = {address: Motor(on_stroke=partial(tell, address)) for address in addresses}
    pumps = [(emulator or family.emulator)(address, motor) for address, motor in motors.items()]
    host.clock.spawn(Chain(host.clock, host.port, pumps).serve, "pumps")
    host.say(f"{kind} at address {', '.join(map(str, addresses))}. Ctrl-C ends it.")
    host.serve(sum_up)


def serve_trigger_box(model: str, use_socket: bool, listen: int | None) -> None:
    host = _Host(use_socket, listen)
    kind = "xid" if model in XID_MODELS else "byte"
    box = (XidOutputEmulator if kind == "xid" else ByteBoxEmulator)(host.clock, host.port, model)

    def sum_up() -> None:
        rises = ", ".join(str(len(box.rises(bit))) for bit in range(8))
        host.say(f"rising edges on bits 0 to 7: {rises}")

    box.on_change = lambda t, lines: host.say(f"lines {lines:08b} = {lines:3} at {t:.4f} s")
    host.clock.spawn(box.serve, "trigger box")
    host.say(f'{model}, for kind = "{kind}". Ctrl-C ends it.')
    host.serve(sum_up)


def serve_signal(
    channels: int, rate_hz: float, peak: float, stream: str, use_socket: bool, listen: int | None
) -> None:
    host = _Host(use_socket, listen, stream)
    lsl = load_lsl(network=False) if stream else None
    send = as_stream(lsl, stream, channels, rate_hz) if lsl else as_lines(host.port)
    sensor = SensorEmulator(host.clock, send, channels, random.Random(0), rate_hz)

    def squeeze_now_and_then() -> None:
        for target in itertools.cycle((peak, 0.0)):
            sleep(host.clock, _SQUEEZE_S)
            for effort in sensor.efforts:
                effort.move(host.clock.now(), target)

    host.clock.spawn(sensor.serve, "sensor")
    host.clock.spawn(squeeze_now_and_then, "hand")
    host.say(f"{rate_hz:g} samples a second, from 0 to {peak:g}. Ctrl-C ends it.")
    host.serve()


@dataclass(frozen=True)
class Scans:
    tr_s: float
    volumes: int
    delay_s: float | None
    jitter_s: float
    drift_ppm: float
    key: str
    repeat: bool | None  # None: only when there is no terminal to press Enter in
    seed: int
    model: str = ""  # of a Cedrus box; empty for one that sends characters
    kind: ScanKind = field(default_factory=ScanKind)
    start_on: bytes = b""  # a scan starts when this is heard on the port


def serve_scanner(scans: Scans, use_socket: bool, listen: int | None) -> None:
    host = _Host(use_socket, listen)
    clock, rng = host.clock, random.Random(scans.seed)
    cedrus = XidEmulator(clock, host.port, model=scans.model) if scans.model else None
    wire = cedrus or host.port
    box = ScannerEmulator(clock, wire, rng, scans.key, scans.jitter_s, scans.drift_ppm, scans.kind)
    repeat = not (_has_terminal() or scans.start_on) if scans.repeat is None else scans.repeat
    delay_s = scans.delay_s if scans.delay_s is not None else _PAUSE_S if repeat else 0.0
    number, scanning = 0, False

    def scan(own_number: int) -> None:
        nonlocal scanning
        host.say(f"scan {own_number} starts" + (f" in {delay_s:g} s" if delay_s else ""))
        box.scan(scans.tr_s, scans.volumes, delay_s)
        if scanning and own_number == number:
            host.say(f"scan {number} ended after {len(box.sent)} pulses")
            if repeat:
                sleep(clock, scans.tr_s)  # the last volume takes its time too
            if scanning and own_number == number:
                scanning = False
                if repeat:
                    start_or_abort()

    def start_or_abort() -> None:
        nonlocal number, scanning
        if scanning:
            box.abort()
            host.say(f"scan {number} aborted after {len(box.sent)} pulses. Enter starts another.")
        else:
            number += 1
            clock.spawn(partial(scan, number), "scan")
        scanning = not scanning

    def start_on_command() -> None:
        host.say("the start command came" + " during a scan, and is ignored" * scanning)
        if not scanning:
            start_or_abort()

    def take_keys() -> None:
        while True:
            with clock.blocking():
                typed = _read_key()
            if not typed:
                return
            if typed == "\n":
                start_or_abort()
            elif "!" <= typed <= "~":
                press(wire, typed.encode())
                host.say(f"sent {typed}")

    def attend() -> None:  # reading is how a socket notices that its client has changed
        with suppress(PortError):
            while True:
                host.port.read(NEVER)

    host.say(
        f"{scans.volumes} volumes at a TR of {scans.tr_s:g} s, key {scans.key}. "
        "Enter starts or aborts a scan, digits press buttons, Ctrl-C ends it."
    )
    if scans.start_on:
        start_input = StartInput(clock, host.port, scans.start_on)
        start_input.on_fire = start_on_command
        clock.spawn(start_input.serve, "port")
    else:
        clock.spawn(cedrus.serve if cedrus else attend, "port")
    if sys.stdin and (_has_terminal() or not sys.stdin.isatty()):
        clock.spawn(take_keys, "keys")
    if repeat:
        start_or_abort()
    with _keys_at_once():
        host.serve()


def _has_terminal() -> bool:
    """A background job has none: reading the terminal would suspend it."""
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    if sys.platform != "win32":
        with suppress(OSError):
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def _read_key() -> str:
    """Wait for one typed character. It is empty at the end of input."""
    if sys.platform == "win32" and sys.stdin.isatty():
        import msvcrt

        typed = msvcrt.getwch()
        if typed == "\x03":
            signal.raise_signal(signal.SIGINT)
        return typed.replace("\r", "\n")
    try:
        return os.read(sys.stdin.fileno(), 1).decode("latin-1")
    except OSError:
        return ""


@contextmanager
def _keys_at_once() -> Iterator[None]:
    """Have the terminal pass on each key without waiting for Enter."""
    if sys.platform == "win32" or not _has_terminal():
        yield
        return
    import termios
    import tty

    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
