"""The continuous recordings of a run: each eye, and the scanner's pulses."""

from collections.abc import Sequence

import numpy as np

from controller.export.eye.samples import Trace
from controller.export.source import Source
from controller.export.tables.sidecars import common
from controller.export.tsv import Files, Row, numbers_gz, rows_gz, to_json
from devices.scanner.pulses import PulseTrain, Timebase
from paradigms.plan.dropped import was_dropped
from paradigms.plan.steps import Cell

LONGEST_BLINK_S = 1.0
_KINDS = {
    "blink": f"No pupil for up to {LONGEST_BLINK_S:g} s",
    "no_pupil": "No pupil for longer",
    "gap": "No samples: the link or the tracker was down",
    "fixation": "By the tracker's parser, from an imported file",
    "saccade": "By the tracker's parser, from an imported file",
    "task": "An event of the events table, named in the message",
}


def _column(description: str, units: str) -> dict[str, str]:
    return {"Description": description, "Units": units}


def eye_files(source: Source, stem: str, trace: Trace, events: Sequence[Row]) -> Files:
    seen = "as the participant saw the screen, mirror or not"
    columns = {
        "timestamp": _column("The tracker's stamp, on the time line of the events table", "s"),
        "x_coordinate": _column(f"Gaze from the left edge, {seen}", "pixel"),
        "y_coordinate": _column("Gaze from the top edge", "pixel"),
        "pupil_size": _column(f"Pupil {trace.pupil_measure}; n/a if not seen", "arbitrary"),
    }
    sidecar = {
        **common(source),
        "PhysioType": "eyetrack",
        "Manufacturer": "SR Research",
        "RecordedEye": trace.eye,
        "SampleCoordinateSystem": "gaze-on-screen",
        "SamplingFrequency": round(trace.rate_hz, 6),
        "StartTime": round(trace.start_s, 6),
        "NominalSamplingFrequency": trace.nominal_hz,
        "TrackerStartMilliseconds": trace.start_ms,
        "FilledFromTrackerFile": bool(trace.imported),
        "Columns": list(columns),
        **columns,
    }
    whole = ((trace.pupil == np.rint(trace.pupil)) | np.isnan(trace.pupil)).all()
    samples = [(trace.times_s, 4), (trace.x, 1), (trace.y, 1), (trace.pupil, 0 if whole else 2)]
    return {
        f"{stem}_physio.tsv.gz": numbers_gz(samples),
        f"{stem}_physio.json": to_json(sidecar),
        f"{stem}_physioevents.tsv.gz": rows_gz(_eye_events(trace, events)),
        f"{stem}_physioevents.json": to_json(
            {
                **common(source),
                "Description": "Where the pupil or the samples are lacking, and the task's events",
                "OnsetSource": "timestamp",
                "Columns": ["onset", "duration", "trial_type", "message"],
                "onset": _column("On the time line of the events table", "s"),
                "duration": _column("How long it lasted", "s"),
                "trial_type": {"Description": "The kind of event", "Levels": _KINDS},
                "message": {"Description": "For a task event, its name and its trial"},
            }
        ),
    }


def _eye_events(trace: Trace, events: Sequence[Row]) -> list[tuple[Cell, ...]]:
    spans = [(*span, "gap") for span in trace.spans_s(~trace.sampled)]
    for onset_s, duration_s in trace.spans_s(trace.sampled & np.isnan(trace.pupil)):
        spans.append((onset_s, duration_s, "no_pupil" if duration_s > LONGEST_BLINK_S else "blink"))
    for event in trace.events:
        if event.kind != "blink":
            duration_s = (event.end_ms - event.start_ms) / 1000 + 1 / trace.rate_hz
            spans.append((trace.clock.scanner_s(event.start_ms), duration_s, event.kind))
    rows: list[tuple[Cell, ...]] = [(round(a, 4), round(b, 4), kind, None) for a, b, kind in spans]
    for row in events:
        trial = f", trial {row['trial']}" if row["trial"] else ""
        if not was_dropped(row):
            rows.append((row["onset"], row["duration"], "task", f"{row['trial_type']}{trial}"))
    return sorted(rows, key=lambda row: float(row[0] or 0))


def pulse_files(source: Source, stem: str, train: PulseTrain, timebase: Timebase) -> Files:
    """One row a TR, from the first pulse heard to the last."""
    heard = dict(zip(train.volumes, train.times, strict=True))
    volumes = range(min(heard), max(heard) + 1)
    rows = [
        (1, volume, round(timebase.to_scanner(heard[volume]), 5))
        if volume in heard
        else (0, volume, None)
        for volume in volumes
    ]
    columns = {
        "trigger": _column("1 if this volume's pulse arrived, 0 if it was lost", "arbitrary"),
        "volume": {"Description": "From 1 at the first stored volume; below 1 if skipped"},
        "arrival": _column("When the pulse arrived, on the time line of the events table", "s"),
    }
    sidecar = {
        **common(source),
        "PhysioType": "generic",
        "SamplingFrequency": 1 / train.tr_s,
        "StartTime": round((volumes[0] - 1) * train.tr_s, 6),
        "ClockDriftPPM": round(timebase.drift_ppm, 2),
        "ExtraPulses": train.extra,
        "Columns": list(columns),
        **columns,
    }
    return {f"{stem}_physio.tsv.gz": rows_gz(rows), f"{stem}_physio.json": to_json(sidecar)}
