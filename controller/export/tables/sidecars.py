"""What the columns mean, and a table together with its sidecar."""

from collections.abc import Mapping, Sequence

from controller.export.source import Source
from controller.export.tables import markers, ratings, readings
from controller.export.tables.columns import current_name
from controller.export.tsv import Files, Row, cell, columns_of, to_json, to_tsv
from controller.journal.attempt import Attempt
from controller.outputs.kinds import KINDS
from devices.display.scene import Text

COLUMNS = {
    "onset": "The screen's flip, the sound's start, or the run command plus the line's calibrated "
    "lag, from time zero",
    "duration": "How long an event was on the screen, a sound was played, or a dose was pumped",
    "trial_type": "The kind of event, as the paradigm names it",
    "trial": "The trial's number in its phase, from 1",
    "planned_onset": "When the event was due, from time zero",
    "stim_file": "The picture or sound, in stimuli/",
    "response_time": "From the question to the answer",
    **{name: text for kind in KINDS for name, text in kind.meanings.items()},
    **ratings.MEANINGS,
    **readings.MEANINGS,
    "simulated": "1: a mock device took part, and these are not measurements",
}
_LEVELS = {f"{kind.step.noun}_status": kind.outcomes for kind in KINDS}
_SECONDS = ("onset", "duration", "planned_onset", "response_time")
_UNITS = {"_ml": "mL", "_s": "s", "_ms": "ms", "_px": "pixel", "_usd": "USD"}


def common(source: Source) -> dict[str, object]:
    """What every sidecar starts with."""
    return {"TaskName": source.task_name or source.header.task, "Simulated": source.simulated}


def task_metadata(source: Source, attempt: Attempt) -> dict[str, object]:
    """The design in words, what was read before the first trial, and the attempt's place."""
    first = source.attempts_at(attempt.start.phase)[0]
    pages = (flip.scene.find(Text) for flip in first.flips if not flip.trial)
    read = "\n\n".join(dict.fromkeys(item.text for page in pages for item in page))
    return {
        "TaskDescription": source.header.methods or "n/a",
        "Instructions": read or "n/a",
        "Order": next(at for at, one in enumerate(source.attempts, 1) if one is attempt),
    }


def table_files(
    source: Source,
    stem: str,
    rows: Sequence[Row],
    first: Sequence[str],
    metadata: Mapping[str, object] | None = None,
    meanings: Mapping[str, str] | None = None,
    marked: bool = False,
) -> Files:
    """`meanings` are the paradigm's unless given. Unless `marked`, so is a `marker` column."""
    if source.simulated:
        rows = [{**row, "simulated": 1} for row in rows]
    columns = sorted(columns_of(rows, first), key=lambda name: name == "simulated")
    theirs = source.header.columns if meanings is None else meanings
    described = COLUMNS | {current_name(name, columns): text for name, text in theirs.items()}
    sidecar = {cell(name): _describe(name, described) for name in columns}
    if marked:
        sidecar |= {name: {"Description": text} for name, text in markers.MEANINGS.items()}
        sidecar["marker"]["Levels"], sidecar["marker_onset"]["Units"] = markers.levels(rows), "s"
    return {
        f"{stem}.tsv": to_tsv(rows, columns),
        f"{stem}.json": to_json({**common(source), **(metadata or {}), **sidecar}),
    }


def _describe(name: str, meanings: Mapping[str, str]) -> dict[str, object]:
    entry: dict[str, object] = {"Description": meanings.get(name, "Recorded by the paradigm")}
    if unit := "s" if name in _SECONDS else _UNITS.get(name[name.rfind("_") :]):
        entry["Units"] = unit
    if name in _LEVELS:
        entry["Levels"] = _LEVELS[name]
    return entry


def presentation(source: Source, attempt: Attempt) -> dict[str, object]:
    screen, software = source.screen_of(attempt), source.launch_of(attempt).software
    width_m = screen.width_cm / 100
    return {
        "OperatingSystem": software.get("system", "n/a"),
        "SoftwareName": "pavctl",
        "SoftwareVersion": software.get("pavctl", "n/a"),
        "ScreenDistance": round(screen.distance_cm / 100, 4),
        "ScreenOrigin": ["top", "left"],
        "ScreenRefreshRate": screen.refresh_hz,
        "ScreenResolution": [screen.width_px, screen.height_px],
        "ScreenSize": [round(width_m, 4), round(width_m * screen.height_px / screen.width_px, 4)],
        "ScreenMirrored": screen.mirror,
    }
