"""The findings of the readiness list, and the operator's overruling of one."""

from dataclasses import dataclass
from typing import Literal

from controller.bus.messages.base import Event

Status = Literal["pass", "warn", "fail"]
# What puts a finding right, in the order in which an operator should go about it.
Remedy = Literal[
    "electrodes_off", "confirm_labels",
    "retry", "free_disk", "restore_journal", "mend_paradigm", "locate_mouthpiece",
    "mouthpiece_out", "reset", "fewer_doses", "mend_screen", "set_latency", "measure_tube",
    "calibrate", "new_tube", "flush", "load", "prime", "name_tip", "weigh",
    "locate_electrodes", "electrodes_on", "work_up", "check_level", "mouthpiece_in", "wait",
    "calibrate_tracker", "fetch_edfs", "series",
]  # fmt: skip


@dataclass(frozen=True)
class Check:
    """One finding about one device."""

    device: str  # "rig", "protocol", "line NAME", "scanner", "buttons", "screen" or "tracker"
    status: Status
    message: str
    fix: str = ""
    worker: str | None = None  # on a running rig, the one to start again after the fix
    step: Remedy | None = None
    line: str | None = None
    bars: bool = False  # the next phase cannot begin
    key: str | None = None  # only one that may be overruled has a key, which changes with it
    overruled: str | None = None  # the operator's reason
    affects_data: bool = False  # a warning that the report lists as a deviation
    stimulator: str | None = None
    bench_waives: bool = False  # it bars a participant's phase, but not a bench test's

    def __str__(self) -> str:
        """The message and the fix, after the device's name unless the message has it."""
        named = self.device == "rig" or self.device.casefold() in self.message.casefold()
        device = "" if named else f"{self.device[:1].upper()}{self.device[1:]}: "
        return f"{device}{self.message} {self.fix}".rstrip()


class Overruled(Event, tag="operator.overrule"):
    """The operator chose to go on in spite of a finding, for the rest of the visit."""

    durable = True
    finding: str  # its key
    device: str
    message: str
    reason: str
