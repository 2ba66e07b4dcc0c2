"""A stimulator's trains in the tables."""

from controller.bus.messages.visit import Columns
from controller.journal.stimuli import TrainRecord
from devices.scanner.pulses import Timebase

STATUS = {
    "completed": "Every trigger pulse was written",
    "partial": "The train was cut short",
    "unknown": "Trigger pulses may have gone out",
    "dropped": "No trigger pulse went out",
}
COLUMNS = {
    "stimulator": "Its name in the rig",
    "level": "The stimulator's strength, as the operator typed it",
    "pulses": "Trigger pulses that were asked for",
    "pulses_sent": "Trigger pulses that were written",
    "stimulus_status": "What was written to the port. Whether the device fired, it cannot tell",
}


def train_onset_s(record: TrainRecord, timebase: Timebase) -> float | None:
    return round(timebase.to_scanner(record.sent.t), 4) if record.sent else None


def train_duration_s(record: TrainRecord) -> float:
    """From its first pulse to its last."""
    pulses = record.done.pulses if record.done else record.train.pulses
    return 0.0 if record.outcome == "dropped" else (pulses - 1) * record.train.interval_s


def train_columns(record: TrainRecord) -> Columns:
    return {
        "stimulator": record.train.name,
        "level": record.level,
        "pulses": record.train.pulses,
        "pulses_sent": record.done.pulses if record.done else None,
        "stimulus_status": record.outcome,
    }
