"""An attempt's events table, in scanner time."""

from controller.export.tsv import Row
from controller.session.history import Attempt, DoseRecord
from devices.display.scene import Picture
from devices.scanner.pulses import Timebase

FIRST_COLUMNS = ("onset", "duration", "trial_type", "trial", "planned_onset")


def event_rows(attempt: Attempt) -> list[Row]:
    if (timebase := attempt.timebase()) is None:
        return []
    doses = [row for dose in attempt.doses if (row := _dose_row(dose, timebase))]
    # A screen's event lasts until the next step: another screen, or a delivery.
    steps = [(f.planned_s, timebase.to_scanner(f.t), f) for f in attempt.flips]
    steps += [(row["planned_onset"], row["onset"], None) for row in doses]  # type: ignore[misc]
    steps.sort(key=lambda step: step[0])
    cut_s = timebase.to_scanner(attempt.end.t) if attempt.end else None
    rows = [row for row in doses if row["trial_type"]]
    for index, (planned_s, onset_s, flip) in enumerate(steps):
        if not (flip and flip.event):
            continue
        ends = [step[1] for step in steps[index + 1 : index + 2]] + (
            [] if cut_s is None else [cut_s]
        )
        pictures = flip.scene.find(Picture)
        rows.append(
            {
                "onset": onset_s,
                "duration": max(min(ends) - onset_s, 0) if ends else None,
                "trial_type": flip.event,
                "trial": flip.trial or None,
                "planned_onset": planned_s,
                "stim_file": f"{pictures[0].name}.png" if pictures else None,
                **flip.columns,
            }
        )
    return sorted(rows, key=lambda row: float(row["onset"] or 0))


def _dose_row(dose: DoseRecord, timebase: Timebase) -> Row | None:
    """A dose that was not seen to be sent stands at its planned time; a dropped one lasts 0 s."""
    if (queued := dose.queued) is None:
        return None
    sent_at = dose.sent.t + dose.intent.lag_s if dose.sent and dose.intent else None
    return {
        "onset": queued.planned_s if sent_at is None else timebase.to_scanner(sent_at),
        "duration": 0.0 if dose.outcome == "dropped" else queued.duration_s,
        "trial_type": queued.event,
        "trial": queued.trial or None,
        "planned_onset": queued.planned_s,
        **queued.columns,
        "volume_ml": queued.volume_ml,
        "counter_ml": dose.done.counter_ml if dose.done else None,
        "dose_status": dose.outcome,
    }
