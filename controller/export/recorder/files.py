"""An attempt's imported recordings, as BIDS files and boiled down for the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controller.bus.messages.visit import Columns
from controller.export.means import mean_of_known
from controller.export.physio import Channel, physio_files
from controller.export.recorder.stored import (
    Column,
    Import,
    Run,
    Values,
    read_values,
    standing_imports,
)
from controller.export.source import Source
from controller.export.tables.sidecars import common
from controller.export.tsv import Array, Files
from controller.journal.attempt import Attempt

BODY_EPOCH_S = np.arange(-10, 101) / 10  # long enough for a response of skin conductance


@dataclass(frozen=True)
class Recorded:
    """A run's part of an imported recording."""

    imported: Import
    run: Run
    epochs: dict[str, Array]  # by channel: event × BODY_EPOCH_S, less the second before


def recorder_files(
    source: Source, attempt: Attempt, stem: str, events: Sequence[Columns]
) -> tuple[Files, list[Recorded]]:
    """No sample is changed: the drift goes into the rate. Raises if an import is damaged."""
    files, recorded = Files(), []
    onsets_s = np.array([row["onset"] for row in events], dtype=np.float64)
    for folder, imported in standing_imports(source.folder).items():
        for run in imported.runs:
            if (run.phase, run.arming) == (attempt.start.phase, attempt.start.arming):
                recorded.append(Recorded(imported, run, {}))
                for rate_hz in dict.fromkeys(one.rate_hz for one in run.columns):
                    files |= _at_rate(source, folder, recorded[-1], rate_hz, stem, onsets_s)
    return files, recorded


def _at_rate(
    source: Source, folder: Path, recorded: Recorded, stated_hz: float, stem: str, onsets_s: Array
) -> Files:
    """The files of the channels with one rate. Their epochs are added to `recorded`."""
    imported, run = recorded.imported, recorded.run
    columns = [one for one in run.columns if one.rate_hz == stated_hz]
    start_s = (columns[0].first_sample / stated_hz - run.zero_s) / run.stretch
    rate_hz = stated_hz * run.stretch
    metadata = common(source) | _alignment(imported, run, stated_hz)
    values = [read_values(folder, one) for one in columns]
    rows, channels = min(map(len, values)), {}
    for column, part in zip(columns, values, strict=True):
        about = "As the recorder stored it"
        channels[column.name] = Channel(part[:rows], column.units or "arbitrary", about)
        if column.name not in imported.sync:
            recorded.epochs[_title(column)] = _epochs(part, (onsets_s - start_s), rate_hz)
    fastest = stated_hz == max(one.rate_hz for one in run.columns)
    label = imported.name + ("" if fastest else f"{stated_hz:g}hz".replace(".", "p"))
    return physio_files(stem, label, start_s, rate_hz, channels, metadata)


def _title(column: Column) -> str:
    return column.name if column.units in column.name else f"{column.name} ({column.units})"


def _alignment(imported: Import, run: Run, stated_hz: float) -> dict[str, object]:
    return {
        "NominalSamplingFrequency": stated_hz,
        "AlignedBy": imported.by,
        "AlignmentMarksFound": run.found,
        "AlignmentMarksSent": run.sent,
        "AlignmentResidual": round(run.residual_ms / 1000, 6),
    }


def _epochs(values: Values, onsets_s: Array, rate_hz: float) -> Array:
    """Event × BODY_EPOCH_S: the mean around each moment, less that before the event."""
    step_s = BODY_EPOCH_S[1] - BODY_EPOCH_S[0]
    width = max(round(step_s * rate_hz), 1)
    firsts = np.rint((onsets_s[:, None] + BODY_EPOCH_S) * rate_hz - width / 2).astype(np.intp)
    means = np.full(firsts.shape, np.nan)
    if len(values) >= width:
        windows = np.lib.stride_tricks.sliding_window_view(values, width)
        for mean, rows in zip(means, firsts, strict=True):
            inside = (rows >= 0) & (rows < len(windows))
            mean[inside] = mean_of_known(windows[rows[inside]].T.astype(np.float64))
    change: Array = means - mean_of_known(means[:, BODY_EPOCH_S < 0].T)[:, None]
    return change
