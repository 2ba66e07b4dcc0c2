"""An attempt's events table, in scanner time."""

from collections.abc import Sequence

from controller.bus.messages.stimuli import TrainQueued
from controller.bus.messages.visit import Columns, DoseQueued
from controller.export.source import Source
from controller.export.tables.columns import set_apart
from controller.export.tables.markers import MarkerColumns
from controller.export.tables.sidecars import presentation, task_metadata
from controller.export.tables.stimulation import train_columns, train_duration_s, train_onset_s
from controller.journal.attempt import Attempt, DoseRecord
from controller.journal.sounds import SoundRecord
from controller.journal.stimuli import TrainRecord
from devices.display.scene import Picture
from devices.scanner.pulses import Timebase

FIRST_COLUMNS = ("onset", "duration", "trial_type", "trial", "planned_onset")


def event_rows(
    attempt: Attempt, timebase: Timebase, sounds: Sequence[SoundRecord] = ()
) -> list[Columns]:
    queued = [(dose, dose.queued) for dose in attempt.doses if dose.queued]
    markers = MarkerColumns(attempt, timebase)
    doses = [_dose_row(dose, asked, timebase) | markers.of(asked) for dose, asked in queued]
    onsets_s = [timebase.to_scanner(flip.t) for flip in attempt.flips]
    cut_s = [timebase.to_scanner(attempt.end.t)] if attempt.end else []
    asked = {flip.trial: flip for flip in attempt.flips if flip.event and flip.duration_s is None}
    ours, theirs = list(doses), [dose.columns for _, dose in queued]
    for train in attempt.trains:
        if train.queued:
            ours.append(_train_row(train, train.queued, timebase) | markers.of(train.queued))
            theirs.append(train.queued.columns)
    ours += [_sound_row(sound, timebase) | markers.of(sound.queued) for sound in sounds]
    theirs += [sound.queued.columns for sound in sounds]
    for index, (onset_s, flip) in enumerate(zip(onsets_s, attempt.flips, strict=True)):
        if not flip.event:
            continue
        ends = onsets_s[index + 1 : index + 2] + cut_s  # a screen stays through a delivery
        duration_s = max(min(ends) - onset_s, 0.0) if ends else None
        pictures = flip.scene.find(Picture)
        # A model of the images needs the answer beside its question.
        answer = attempt.records.get(flip.trial, {}) if asked.get(flip.trial) is flip else {}
        row = _row(onset_s, duration_s, flip.event, flip.trial, flip.planned_s) | markers.of(flip)
        ours.append(row | {"stim_file": f"{pictures[0].name}.png" if len(pictures) == 1 else None})
        theirs.append(answer | flip.columns)
    return sorted(_joined(ours, theirs), key=lambda row: float(row["onset"] or 0))


def _joined(ours: list[Columns], theirs: list[Columns]) -> list[Columns]:
    """Each of our rows with the paradigm's columns for it. Neither overwrites the other."""
    names = {"simulated", *(name for row in ours for name in row)}
    # A paradigm may name the picture where we cannot, as in a scene with two.
    pictures = ((a.get("stim_file"), b.get("stim_file")) for a, b in zip(ours, theirs, strict=True))
    if not any(one and other and one != other for one, other in pictures):
        names.discard("stim_file")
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


def dose_onset_s(dose: DoseRecord, timebase: Timebase) -> float | None:
    if not (dose.sent and dose.intent):
        return None
    return round(timebase.to_scanner(dose.sent.t + dose.intent.lag_s), 4)


def dose_columns(dose: DoseRecord) -> Columns:
    asked = dose.queued or (dose.intent and dose.intent.dose)
    return {
        "volume_ml": asked.volume_ml if asked else None,
        "counter_ml": dose.done.counter_ml if dose.done else None,
        "dose_status": dose.outcome,
        "commanded_ml": round(dose.intent.commanded_ml, 4) if dose.intent else None,
    }


def _dose_row(dose: DoseRecord, queued: DoseQueued, timebase: Timebase) -> Columns:
    """A dose that was not seen to be sent stands at its planned time; a dropped one lasts 0 s."""
    share = 0.0 if dose.outcome == "dropped" else 1.0
    if dose.outcome == "partial" and dose.intent and dose.done and dose.done.counter_ml is not None:
        share = min(dose.done.counter_ml / dose.intent.commanded_ml, 1.0)
    onset_s = dose_onset_s(dose, timebase)
    return _row(
        queued.planned_s if onset_s is None else onset_s,
        share * queued.duration_s,
        queued.event or "dose",
        queued.trial,
        queued.planned_s,
    ) | dose_columns(dose)


def _train_row(train: TrainRecord, queued: TrainQueued, timebase: Timebase) -> Columns:
    """A train that was not seen to be sent stands at its planned time."""
    onset_s = train_onset_s(train, timebase)
    return _row(
        queued.planned_s if onset_s is None else onset_s,
        train_duration_s(train),
        queued.event or "stimulus",
        queued.trial,
        queued.planned_s,
    ) | train_columns(train)


def _sound_row(sound: SoundRecord, timebase: Timebase) -> Columns:
    """A sound that was not seen to start stands at its planned time."""
    queued, planned_s = sound.queued, sound.queued.planned_s or 0.0
    return _row(
        timebase.to_scanner(sound.started.t) if sound.started else planned_s,
        sound.ended.played_s if sound.ended else None,
        queued.event or "sound",
        queued.trial,
        planned_s,
    ) | {"stim_file": f"{queued.sound}.wav", "sound_status": sound.outcome}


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
        "Counts": any(attempt is one for one in source.account(start.phase).attempts),
        "FirstTrial": start.first_trial,
        "TimeZero": "The first stored volume" if start.tr_s else "The first screen of the phase",
        **(timing if start.tr_s else {}),
        "StimulusPresentation": presentation(source, attempt),
    }
