"""Finding and reading the eye recordings that belong to a table of trials."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from labfiles import bids
from labfiles.errors import BadInput
from paradigms.analysis.pupil.trace import Recording, read_recording
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE

_RECORDING = "recording-eye*_physio.tsv.gz"


class EyeInRun(NamedTuple):
    table: str
    """The `FILE` of the trials that it holds."""
    eye: str
    recording: Recording


def recorded(
    dataset: Dataset, trials: pd.DataFrame, notes: list[str]
) -> Iterator[tuple[str, Iterable[EyeInRun]]]:
    """Each subject with their recordings, which are read one at a time."""
    for subject in dataset.each_subject("Reading eye recordings"):
        own = trials[trials["subject"] == subject]
        runs = dict(zip(own[FILE], own["run"], strict=True))
        paths = {table: _recordings(dataset, subject, Path(table)) for table in runs}
        if lacking := set(runs.values()) - {runs[table] for table in runs if paths[table]}:
            which = ", ".join(str(run) or "n/a" for run in sorted(lacking))
            some = f" of run {which}" if any(paths.values()) else ""
            notes.append(f"sub-{subject} has no eye recording{some}.")
        eyes = (
            EyeInRun(table, eye, read_recording(path, dataset.root))
            for table, by_eye in paths.items()
            for eye, path in by_eye.items()
        )
        yield subject, eyes


def _recordings(dataset: Dataset, subject: str, table: Path) -> dict[str, Path]:
    """An events table's recordings by eye: those named like it, or else those of its run."""
    paths = dataset.recordings_of(table, _RECORDING)
    if not paths and not dataset.is_unfinished(table):
        tables = dataset.files(subject, "events.tsv")
        tables += dataset.files(subject, "events.tsv", unfinished=True)
        taken = {path for one in tables for path in dataset.recordings_of(one, _RECORDING)}
        paths = [
            path
            for path in dataset.files(subject, _RECORDING)
            if path not in taken and _scan_of(path) == _scan_of(table)
        ]
    found: dict[str, Path] = {}
    for path in paths:
        if (other := found.setdefault(bids.entities(path)["recording"], path)) != path:
            raise BadInput(f"{other} and {path} both hold one run.", "Move one of them away.")
    return found


def _scan_of(path: Path) -> tuple[str | None, int]:
    return bids.entities(path).get("ses"), bids.run_or_first(bids.run_number(path))
