"""Listening to a rig's boxes from a command, outside a visit."""

import functools
import itertools
import statistics
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from controller.cli.output import err
from devices.clock import NEVER, Clock, RealClock, wait_for
from devices.errors import DeviceError
from devices.ports import PortOpener, SerialPort
from devices.scanner.listener import Heard, Listener, by_box
from devices.scanner.pulses import BOUNCE_S, SILENT_TRS, PulseTrain
from devices.scanner.slices import SliceTrain
from devices.scanner.sources import Buttons, Scanner, Source

_LEAST_SILENCE_S = 2.0


class BoxListener:
    """Stamps in tasks of its own, so that printing delays no stamp."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._arrived = clock, clock.signal()
        self._heard: deque[Heard | DeviceError] = deque()

    def attend(self, listener: Listener) -> None:
        try:
            for heard in listener.heard():
                self._heard.append(heard)
                self._arrived.notify()
        except DeviceError as error:
            self._heard.append(error)
            self._arrived.notify()

    def next(self, deadline: float) -> Heard | None:
        if not wait_for(self._clock, self._arrived, lambda: self._heard, deadline):
            return None
        if isinstance(heard := self._heard.popleft(), DeviceError):
            raise heard
        return heard


@contextmanager
def listening(
    clock: Clock, *sources: Source, open_port: PortOpener | None = None, every_key: bool = False
) -> Iterator[BoxListener]:
    ears, open_port = BoxListener(clock), open_port or functools.partial(SerialPort, clock)
    with ExitStack() as stack:
        for box in by_box(*(source for source in sources if not source.mock)):
            listener = Listener(clock, box, open_port, every_key)
            stack.enter_context(closing(listener))
            clock.spawn(functools.partial(ears.attend, listener), "box")
        yield ears


@contextmanager
def scanner_open(
    clock: Clock, scanner: Scanner, open_port: PortOpener | None = None, every_key: bool = False
) -> Iterator[BoxListener]:
    """Listen to a scanner. If the computer starts its scans, this starts one, so ask first."""
    shared = functools.cache(open_port or functools.partial(SerialPort, clock))
    with ExitStack() as stack:
        ears = stack.enter_context(listening(clock, scanner, open_port=shared, every_key=every_key))
        if start := scanner.start:
            stack.enter_context(closing(start.open(clock, shared))).write(start.command)
        yield ears


def usual_interval_s(times: Sequence[float]) -> float | None:
    gaps = [b - a for a, b in itertools.pairwise(times) if b - a > BOUNCE_S]
    return statistics.median_high(gaps) if gaps else None


def watch_pulses(
    scanner: Scanner, buttons: Buttons, tr_s: float | None, limit_s: float, save: Path | None
) -> list[float]:
    """The times of one scan's pulses."""
    clock, times = RealClock(), list[float]()
    train = scanner.kind.train(tr_s, scanner.skip_pulses) if tr_s else None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        ears = stack.enter_context(listening(clock, scanner, buttons))
        file = stack.enter_context(save.open("x", buffering=1)) if save else None
        err.print(f"Listening to {scanner.port or 'the keyboard'}. Ctrl-C ends it.")
        give_up, silent_at = clock.now() + limit_s, NEVER
        while (heard := ears.next(min(give_up, silent_at))) and heard.t < give_up:
            line = f"button {heard.button}" if heard.button else f"unknown key {heard.key!a}"
            if heard.kind == "pulse":
                times.append(heard.t)
                line = _describe(times, train)
                if interval_s := max(tr_s or 0, usual_interval_s(times[-9:]) or 0):
                    silent_at = heard.t + max(SILENT_TRS * interval_s, _LEAST_SILENCE_S)
            with clock.blocking():
                if file and heard.kind == "pulse":
                    file.write(f"{heard.t - times[0]:.6f}\n")
                err.print(line)
    return times


def _describe(times: list[float], train: PulseTrain | None) -> str:
    line = f"pulse {len(times):4}  {times[-1] - times[0]:9.3f} s"
    line += f"  +{times[-1] - times[-2]:.3f} s" if len(times) > 1 else " " * 10
    if not train:
        return line
    known = len(train.missed)
    volume = train.add(times[-1])
    if volume is None and isinstance(train, SliceTrain):
        return line
    line += "  extra" if volume is None else f"  volume {volume}" if volume > 0 else "  skipped"
    lost = len(train.missed) - known
    return f"{line}, after {lost} missed" if lost else line
