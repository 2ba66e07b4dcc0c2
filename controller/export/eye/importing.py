"""Filling a run from the tracker's own file, once it is sure that the file is that run's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controller.export.eye.imported import keep_import
from controller.export.eye.samples import during, eye_traces, link_samples, tracker_clock
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.folders import VisitFolder
from controller.journal.selection import select_visits
from devices.tracker.files.reader import read_tracker_file
from devices.tracker.files.recording import Recording
from labfiles.errors import BadInput

_PROOF_SAMPLES = 100  # that a file without pavctl's message must share with the link
_LEAST_AGREEMENT = 0.5
# The tracker filters its file more than its link, so the two differ a little.
_PUPIL_TOLERANCE, _GAZE_TOLERANCE_PX = 0.02, 15.0


@dataclass(frozen=True)
class Filled:
    subject: str
    phase: str
    eyes: list[str]
    samples_added: int
    samples_lacking: int
    session: str | None = None


def import_eye_file(
    path: Path,
    out: Path,
    subject_id: str | None = None,
    run: int | None = None,
    session: str | None = None,
) -> Filled:
    """Keep the file in the sourcedata of its run. An export then includes it."""
    folders = [visit.path for visit in select_visits(out, subject_id, session)]
    recording = read_tracker_file(path)
    if not recording.rows:
        raise BadInput(f"{path} holds no samples. Convert the EDF again, with samples as well.")
    source, attempt = _find_run(path, recording, folders)
    where = f"{source.visit.name}, {source.name_of(attempt)}"
    if run is not None and (attempt.start.number or 1) != run:
        raise BadInput(f"{path} is from {where}, not from run {run}. Check the file, or --run.")
    edf = _check(path, recording, source, attempt, where)
    before = _sampled(source, attempt)[0]
    keep_import(source.folder, edf, path, recording)
    after, rows = _sampled(source, attempt)
    visit, eyes = source.visit, list(recording.samples)
    return Filled(
        visit.subject, source.name_of(attempt), eyes, after - before, rows - after, visit.session
    )


def _sampled(source: Source, attempt: Attempt) -> tuple[int, int]:
    """Rows with a sample, and all rows, of the first eye."""
    first = eye_traces(source, attempt)[:1]
    return sum(int(t.sampled.sum()) for t in first), sum(len(t.sampled) for t in first)


def _find_run(path: Path, recording: Recording, folders: list[Path]) -> tuple[Source, Attempt]:
    name, unread = recording.pavctl_name, ""
    for folder in folders:
        try:
            source = Source.open(folder)
        except BadInput as error:
            unread += f"\n{error}"
            continue
        for attempt in source.attempts:
            if name and name == (attempt.start.edf or "").upper():
                return source, attempt
            if not name:
                shared, agreement = _compare(recording, source, attempt)
                if shared >= _PROOF_SAMPLES and agreement > 0.95:
                    return source, attempt
    among = VisitFolder(folders[0]).name if len(folders) == 1 else "this dataset"
    clue = f"it was recorded as {name}" if name else "it has no PAVCTL message, nor a run's samples"
    raise BadInput(
        f"{path} is from no run of {among}: {clue}. Each run's file is named in "
        f"its visit's _attempts.tsv in derivatives/pavctl, under tracker_file.{unread}"
    )


def _compare(recording: Recording, source: Source, attempt: Attempt) -> tuple[int, float]:
    """How many samples with a pupil the link has too, and the share of them that agree."""
    theirs = recording.samples.get(attempt.recording.eye) if attempt.recording else None
    if theirs is None:
        return 0, 0.0
    ours = link_samples(source, attempt)
    ours = ours[np.isfinite(ours["pupil"])]
    _, a, b = np.intersect1d(ours["tracker_ms"], theirs["tracker_ms"], return_indices=True)
    ours, theirs = ours[a], theirs[b]
    same = np.abs(theirs["pupil"] / ours["pupil"] - 1) <= _PUPIL_TOLERANCE
    same &= np.hypot(theirs["x"] - ours["x"], theirs["y"] - ours["y"]) <= _GAZE_TOLERANCE_PX
    return len(same), float(same.mean()) if len(same) else 0.0


def _check(path: Path, recording: Recording, source: Source, attempt: Attempt, where: str) -> str:
    """Refuse a recording that is not this run's. Returns the run's EDF name."""
    started, clock = attempt.recording, tracker_clock(source, attempt)
    if not (started and clock):
        raise BadInput(
            f"{path} is from {where}, which never began or has no reading of the tracker's clock. "
            "Its samples cannot be put on the scanner's time line."
        )
    shared, agreement = _compare(recording, source, attempt)
    samples = recording.samples.get(started.eye)
    if recording.rates_hz != [started.rate_hz]:
        rates = " and ".join(map(str, recording.rates_hz))
        problem = f"it has {rates} Hz, and the run {started.rate_hz} Hz"
    elif samples is None:
        problem = f"it lacks the {started.eye} eye, which the run recorded"
    elif not len(during(samples, attempt, clock)):
        problem = "its timestamps are from another time"
    elif shared and agreement < _LEAST_AGREEMENT:
        problem = "its samples differ from those that came over the link"
    else:
        return started.edf
    raise BadInput(
        f"{path} names {where}, but is from another run: {problem}. "
        f"Get {started.edf} with `pavctl eye fetch`, and convert it without resampling."
    )
