"""BIOPAC's AcqKnowledge files, read by bioread."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from controller.study.recorder.recording import (
    Recording,
    Track,
    find_column,
    no_column,
    unique_names,
)
from labfiles.errors import BadInput, need_extra


def read_acq(path: Path, sync: Sequence[str]) -> Recording:
    """Each channel at its own rate, in the units that AcqKnowledge shows."""
    bioread = need_extra("bioread", "biopac")
    logging.getLogger("bioread").setLevel(logging.CRITICAL)  # it prints what it then raises
    try:
        promised = sum(one.point_count for one in bioread.read_headers(path).channels)
        if not 0 < promised < 1000 * path.stat().st_size:  # more than zlib can pack
            raise ValueError
        file = bioread.read(path)
        tracks = []
        names = unique_names([one.name for one in file.channels])
        for name, one in zip(names, file.channels, strict=True):
            if not one.samples_per_second > 0:
                raise ValueError
            with np.errstate(over="ignore"):  # version 3.8.1 may end a file with nonsense
                values = one.data.astype(np.float32)
            values[np.isinf(values)] = np.nan
            tracks.append(Track(name, one.units.strip(), one.samples_per_second, values))
            one.free_data()
    except Exception:  # bioread lets through whatever a damaged header leads to
        raise BadInput(
            f"{path} is no AcqKnowledge file, or is empty or cut short.",
            "Copy it again once the recording has stopped, or save it from AcqKnowledge as text.",
        ) from None
    places = [at for one in sync if (at := find_column(one, names)) is not None]
    if len(places) < len(sync):
        raise no_column(path, sync, names)
    restarts_s = [
        mark.sample_index / file.samples_per_second
        for mark in file.event_markers or ()
        # Before version 4, a mark has no type.
        if mark.type_code == "apnd" or (not mark.type_code and mark.text.startswith("Segment"))
    ]
    return Recording(tracks, [tracks[at] for at in places], restarts_s)
