"""Rebuilds a BIDS dataset from its journals."""

import json
from collections.abc import Iterator
from pathlib import Path

from controller.export.events import FIRST_COLUMNS, event_rows
from controller.export.tsv import to_tsv
from controller.session.history import History
from controller.session.visit import subject_folders
from labfiles.errors import BadInput
from labfiles.saving import save
from paradigms.steps import Cell


def export(out: Path, subject_id: str | None = None) -> list[Path]:
    """Write the files of every subject, or of one, and return their paths."""
    folders = subject_folders(out)
    if not folders:
        raise BadInput(
            f"{out} has no journals under sourcedata. Give the folder of a visit's --out."
        )
    written = []
    for name, folder in folders.items():
        if subject_id in (None, name):
            for relative, content in _files(History.read(folder), folder):
                save(out / relative, content)
                written.append(out / relative)
    return written


def _files(history: History, folder: Path) -> Iterator[tuple[str, str | bytes]]:
    if not history.headers:
        return
    header = history.headers[-1]
    subject = f"sub-{header.subject}"
    stem = f"{subject}_task-{header.task}"
    name = f"{header.task}{' (simulated)' if header.simulated else ''}"
    yield "dataset_description.json", json.dumps({"Name": name, "BIDSVersion": "1.11.1"}, indent=2)
    for picture in sorted((folder / "stimuli").glob("*.png")):
        yield f"stimuli/{picture.name}", picture.read_bytes()
    tables: dict[str, dict[int, dict[str, Cell]]] = {}
    for attempt in history.attempts:
        start = attempt.start
        run = f"_run-{start.number}" if start.number else ""
        if start.is_run and attempt.began:
            acq = "" if attempt.completed else f"_acq-attempt{start.attempt}"
            yield (
                f"{subject}/func/{stem}{acq}{run}_events.tsv",
                to_tsv(event_rows(attempt), FIRST_COLUMNS),
            )
        rows = tables.setdefault(f"{subject}/beh/{stem}_acq-{start.name}{run}_beh.tsv", {})
        for trial, columns in attempt.records.items():
            rows[trial] = rows.get(trial, {"trial": trial}) | columns
    for path, rows in tables.items():
        if rows:
            yield path, to_tsv([rows[trial] for trial in sorted(rows)])
