"""Listening to a signal's device for a moment, to tell its rate and range, or what is wrong."""

import functools
import math
from collections.abc import Mapping
from contextlib import closing

from controller.bus.messages.findings import Check
from controller.preflight.probes import LIBRARY_S
from controller.runtime.isolated import IsolatedCall
from devices.clock import Clock, RealClock
from devices.ports import PortOpener, SerialPort
from devices.signals.opening import FIRST_SAMPLE_S, opener
from devices.signals.settings import SignalInput
from devices.signals.source import Row, is_fresh, value_of, why_unusable

_LISTEN_S = 1.0
_MOST_LOST = 0.05


def probe_signals(
    clock: Clock, signals: Mapping[str, SignalInput], open_port: PortOpener
) -> list[Check]:
    """The signals of one device. LSL gets a process of its own, since its settings hold for one."""
    first = next(iter(signals.values()))
    if first.source == "serial":
        return _listen(clock, signals, open_port)
    with IsolatedCall(clock, _listen_alone, dict(signals)) as isolated:
        return isolated.result(LIBRARY_S, f"{first.device} hangs.", "Start its program again.")


def _listen_alone(signals: Mapping[str, SignalInput]) -> list[Check]:
    return _listen(clock := RealClock(), signals, functools.partial(SerialPort, clock))


def _listen(clock: Clock, signals: Mapping[str, SignalInput], open_port: PortOpener) -> list[Check]:
    first = next(iter(signals.values()))
    with closing(opener(clock, first, open_port)()) as source:
        source.read(clock.now() + FIRST_SAMPLE_S)  # it may be a greeting
        until, heard_at = clock.now() + max(_LISTEN_S, 3 * first.stale_s), 0.0
        rows: list[Row] = []
        while clock.now() < until:
            if new := source.read(until):
                rows, heard_at = rows + new, clock.now()
    return [_judge(f"signal {name}", signal, rows, heard_at) for name, signal in signals.items()]


def _judge(device: str, signal: SignalInput, rows: list[Row], heard_at: float) -> Check:
    values = [value for _, row in rows if not math.isnan(value := value_of(signal, row))]
    if not values or not is_fresh(rows[-1][0], heard_at, signal.stale_s):
        return Check(device, "fail", *why_unusable(signal, rows[-1] if rows else None, heard_at))
    rate_hz = (len(rows) - 1) / max(rows[-1][0] - rows[0][0], 1e-6)
    if rate_hz * signal.stale_s <= 1:
        cause = f"{signal.device} sends a sample less often than every {signal.stale_s:g} s."
        return Check(device, "fail", cause, "Have it send faster, or raise stale_s.")
    found = f"{signal.device} sends {rate_hz:.0f} samples a second"
    if (lost := 1 - len(values) / len(rows)) > _MOST_LOST:
        fix = "Check its cable, its baud rate, and the valid range in the rig file."
        return Check(device, "warn", f"{found}, and {lost:.0%} of them are unusable.", fix)
    return Check(device, "pass", f"{found}, from {min(values):.4g} to {max(values):.4g}.")
