"""Every kind of output. The engine, history, tables, report and stream loop over these."""

from controller.outputs.dose import DoseRecord
from controller.outputs.record import Kind
from controller.outputs.sound import SoundRecord
from controller.outputs.stimulus import TrainRecord

KINDS: tuple[Kind, ...] = (DoseRecord, TrainRecord, SoundRecord)
KIND_OF_STEP: dict[type, Kind] = {kind.step: kind for kind in KINDS}
KIND_OF_EVENT: dict[type, Kind] = {event: kind for kind in KINDS for event in kind.stages}
