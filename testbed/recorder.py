"""A simulated physiology recorder, with a clock of its own, that was on during a visit."""

import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_VERSION_3_7 = 38
_GRAPH_BYTES, _CHANNEL_BYTES, _INTEGERS = 1894, 252, 2


@dataclass(frozen=True)
class Recorder:
    """Its times are in scanner seconds since it was switched on."""

    rate_hz: float
    length_s: float
    drift_ppm: float = 0.0

    @property
    def times_s(self) -> Array:
        true_hz = self.rate_hz * (1 + self.drift_ppm / 1e6)
        return np.arange(round(self.length_s * true_hz), dtype=np.float64) / true_hz

    def line(self, marks: Iterable[tuple[float, float]], width_s: float = 0.01) -> Array:
        """A channel that rests at 0, and takes each mark's level from its time on."""
        values = np.zeros_like(times_s := self.times_s)
        for t, level in marks:
            values[slice(*np.searchsorted(times_s, [t, t + width_s]))] = level
        return values


def write_text(path: Path, channels: Mapping[str, Array]) -> Path:
    columns, headings = np.column_stack(list(channels.values())), "\t".join(channels)
    np.savetxt(path, columns, fmt="%.7g", delimiter="\t", header=headings, comments="")
    return path


def write_acq(path: Path, rate_hz: float, channels: Mapping[str, tuple[Array, float, int]]) -> Path:
    """A file of AcqKnowledge 3.7. Each channel has its values at `rate_hz`, the volts of one step
    of its 16-bit converter, and the divider of its rate."""
    head = struct.pack(
        "<hiihhhd", 0, _VERSION_3_7, _GRAPH_BYTES, len(channels), 0, 0, 1000 / rate_hz
    )
    head = head.ljust(_GRAPH_BYTES, b"\0")
    for number, (name, (values, step, divider)) in enumerate(channels.items()):
        fields = (name.encode("latin1"), b"Volts", len(values[::divider]), step, 0.0, divider)
        head += struct.pack("<ih40s22x20sidd142xh", _CHANNEL_BYTES, number, *fields)
    head += struct.pack("<hh", 4, 0) + struct.pack("<hh", 2, _INTEGERS) * len(channels)
    steps = np.column_stack([np.rint(v / step).astype("<i2") for v, step, _ in channels.values()])
    stored = np.column_stack([np.arange(len(steps)) % d == 0 for _, _, d in channels.values()])
    path.write_bytes(head + steps[stored].tobytes() + bytes(16))  # no marks, and no journal
    return path
