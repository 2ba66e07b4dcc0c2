"""One continuous recording as BIDS has it: a table without headings, and its sidecar."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from controller.export.tsv import Files, Floats, numbers_gz, to_json
from labfiles.layout import bids_label

_DIGITS = 7  # of a column's large values; as many as a 24-bit converter gives


@dataclass(frozen=True)
class Channel:
    values: Floats  # evenly spaced, and NaN where they are lacking
    units: str
    description: str


def physio_files(
    stem: str,
    recording: str,
    start_s: float,
    rate_hz: float,
    channels: Mapping[str, Channel],
    metadata: Mapping[str, object],
) -> Files:
    """`stem` is from `Names.recordings`. Row n is at `start_s + n / rate_hz`, in scanner time."""
    sidecar: dict[str, object] = {
        **metadata,
        "PhysioType": "generic",
        "SamplingFrequency": round(rate_hz, 6),
        "StartTime": round(start_s, 6),
    }
    # A column's entry must not take the place of a field.
    named = {n + "_" * (n in {*sidecar, "Columns"}): one for n, one in channels.items()}
    sidecar["Columns"] = list(named)
    sidecar |= {n: {"Description": one.description, "Units": one.units} for n, one in named.items()}
    stem = f"{stem}_recording-{bids_label(recording)}_physio"
    columns = [(one.values, _decimals(one.values)) for one in channels.values()]
    return {f"{stem}.tsv.gz": numbers_gz(columns), f"{stem}.json": to_json(sidecar)}


def _decimals(values: Floats) -> int:
    """The fewest that give every value back, up to those that make _DIGITS of a large one."""
    known = values[np.isfinite(values)]
    if np.array_equal(known, np.rint(known)):
        return 0
    large = np.quantile(np.abs(known[known != 0]), 0.99)  # a spike must not cost the rest digits
    most = min(max(_DIGITS - 1 - math.floor(math.log10(large)), 0), 18)
    for decimals in range(1, most):
        if all(np.array_equal(part, part.round(decimals)) for part in (known[::1000], known)):
            return decimals
    return most
