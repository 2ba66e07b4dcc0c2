"""What every source of samples offers, and how a signal is picked from its rows."""

import math
from collections.abc import Sequence
from typing import Protocol

from devices.signals.settings import SignalInput

Row = tuple[float, Sequence[float]]  # a clock time, and each channel's value; none if garbled

_AHEAD_S = 0.05  # a stamp that is further in the future is wrong


class SampleSource(Protocol):
    def read(self, deadline: float) -> list[Row]:
        """The rows that have come, as soon as there is one. Raises `DeviceError` once lost."""

    def close(self) -> None: ...


def is_fresh(t: float, now: float, stale_s: float) -> bool:
    """Whether a sample that is stamped `t` tells the present."""
    return -_AHEAD_S <= now - t < stale_s


def value_of(signal: SignalInput, channels: Sequence[float]) -> float:
    """The signal's value in one row. NaN if it is missing, or outside its valid range."""
    value = channels[signal.channel - 1] if signal.channel <= len(channels) else math.nan
    lowest, highest = signal.valid or (-math.inf, math.inf)
    return value if math.isfinite(value) and lowest <= value <= highest else math.nan


def why_unusable(signal: SignalInput, latest: Row | None, now: float) -> tuple[str, str]:
    """The cause and the remedy, for an open device whose `latest` row gives no fresh value."""
    check = "Check that it is on, and its baud rate." if signal.port else "Check its program."
    if latest is None:
        return f"{signal.device} sends no samples.", check
    t, channels = latest
    if not channels:
        return f"{signal.device} sends lines that are not numbers.", check
    if signal.channel > len(channels):
        cause = f"{signal.device} has no channel {signal.channel}."
        return cause, f"Give one from 1 to {len(channels)}."
    if math.isnan(value_of(signal, channels)):
        cause = f"{signal.device} sends {channels[signal.channel - 1]:g}, which is not valid."
        return cause, "Check the sensor's plug, and the valid range in the rig file."
    off = f"{abs(now - t):.2f} s {'before' if t < now else 'after'}"
    cause = f"{signal.device} sends samples that are stamped {off} they arrive."
    return cause, "Have its program stamp them by LSL's clock and send sooner, or raise stale_s."
