"""An attempt's events table, in scanner time."""

from controller.bus.messages.visit import Columns, Rated
from controller.export.source import Source
from controller.export.tables.columns import set_apart
from controller.export.tables.markers import MarkerColumns
from controller.export.tables.ratings import rating_columns
from controller.export.tables.readings import reading_columns
from controller.export.tables.sidecars import presentation, task_metadata
from controller.journal.attempt import Attempt
from controller.outputs.kinds import KINDS
from controller.outputs.record import AnyOutput
from controller.outputs.sound import SoundRecord
from devices.display.scene import Picture
from devices.scanner.pulses import Timebase

FIRST_COLUMNS = ("onset", "duration", "trial_type", "trial", "planned_onset")
# A paradigm may fill these where we cannot, as for a scene with two pictures, or a liquid's cue.
_SHARED = ("stim_file", "liquid")


def has_timeline(source: Source, attempt: Attempt) -> bool:
    """Whether it gets an events table. Outside a run, a taste alone does not earn one."""
    timed = attempt.start.is_run or attempt.of(SoundRecord) or any(f.event for f in attempt.flips)
    return bool(attempt.began and source.timebase(attempt) and timed)


def event_rows(attempt: Attempt, timebase: Timebase) -> list[Columns]:
    markers = MarkerColumns(attempt, timebase)
    outputs = [one for kind in KINDS for one in attempt.of(kind) if one.queued]
    ours = [_output_row(one, timebase) | markers.of(one.queued) for one in outputs]
    theirs = [one.queued.columns for one in outputs if one.queued]
    questions = (flip for flip in attempt.flips if flip.asks or flip.duration_s is None)
    asked = {flip.trial: flip for flip in questions if flip.event}
    ratings = {one.onset: one for one in attempt.others if isinstance(one, Rated)}
    for flip, end in attempt.shown_events():
        assert flip.event
        onset_s = timebase.to_scanner(flip.t)
        duration_s = None if end is None else max(timebase.to_scanner(end) - onset_s, 0.0)
        pictures = flip.scene.find(Picture)
        # A model of the images needs the answer beside its question.
        answer = attempt.records.get(flip.trial, {}) if asked.get(flip.trial) is flip else {}
        row = _row(onset_s, duration_s, flip.event, flip.trial, flip.planned_s) | markers.of(flip)
        row |= rating_columns(ratings[flip.t]) if flip.t in ratings else {}
        row |= reading_columns(attempt, flip)
        ours.append(row | {"stim_file": f"{pictures[0].name}.png" if len(pictures) == 1 else None})
        theirs.append(answer | flip.columns)
    return sorted(_joined(ours, theirs), key=lambda row: float(row["onset"] or 0))


def _joined(ours: list[Columns], theirs: list[Columns]) -> list[Columns]:
    """Each of our rows with the paradigm's columns for it. Neither overwrites the other."""
    names = {"simulated", *(name for row in ours for name in row)}
    for name in _SHARED:
        cells = ((a.get(name), b.get(name)) for a, b in zip(ours, theirs, strict=True))
        if not any(one and other and one != other for one, other in cells):
            names.discard(name)
    return [
        {name: None for name in row if name == "stim_file"}  # for its place among the columns
        | own
        | {name: cell for name, cell in row.items() if cell is not None or name not in own}
        for row, own in zip(ours, set_apart(theirs, names), strict=True)
    ]


def _row(
    onset_s: float, duration_s: float | None, event: str, trial: int, planned_s: float
) -> Columns:
    return {
        "onset": round(onset_s, 4),
        "duration": None if duration_s is None else round(duration_s, 4),
        "trial_type": event,
        "trial": trial or None,
        "planned_onset": round(planned_s, 4),
    }


def _output_row(output: AnyOutput, timebase: Timebase) -> Columns:
    """An output that was not seen to be sent stands at its planned time."""
    queued, onset_s = output.queued, output.onset_s(timebase)
    assert queued
    return (
        _row(
            queued.planned_s if onset_s is None else onset_s,
            output.duration_s,
            queued.event or output.step.noun,
            queued.trial,
            queued.planned_s,
        )
        | output.columns()
    )


def event_metadata(source: Source, attempt: Attempt) -> dict[str, object]:
    """Every key is always there: an unfinished attempt would inherit its run's otherwise."""
    start = attempt.start
    timing = {"RepetitionTime": start.tr_s, "SeriesNumber": attempt.series or "n/a"}
    timing |= {"TimeZeroFrom": start.scan.time_zero, "DriftCorrected": attempt.train is not None}
    return {
        **task_metadata(source, attempt),
        "Phase": start.name,
        "Run": start.number or "n/a",  # a file that is named after its image may say another
        "Attempt": start.attempt,
        "Completed": attempt.completed,
        "Status": attempt.status,
        "Counts": source.counts(attempt),
        "FirstTrial": start.first_trial,
        "TimeZero": "The first stored volume" if start.tr_s else "The first screen of the phase",
        **(timing if start.tr_s else {}),
        "StimulusPresentation": presentation(source, attempt),
    }
