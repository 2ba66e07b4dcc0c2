"""Starting, watching and ending workers, and the journal's own messages."""

from datetime import datetime, timedelta
from typing import Any, Literal

from controller.bus.messages.base import SESSION, Event, Message
from devices.errors import Problem
from paradigms.plan.earlier import EarlierVisit
from paradigms.plan.overview import Overview


class Hello(Message, tag="hello"):
    name: str
    address: str
    ports: dict[str, str] = {}  # the room's emulated ports: rig name to real name


class Directory(Message, tag="directory"):
    addresses: dict[str, str]
    ports: dict[str, str]


class Heartbeat(Message, tag="heartbeat"):
    grace_s: float = 0.0  # the worker is about to block for up to this long


class Quit(Message, tag="quit"):
    pass


class OnDisk(Message, tag="stored"):
    """A durable event, and all before it from the same source, is on the disk."""

    of: str  # a restarted worker must not take its predecessor's receipt for its own
    seq: int


class DiskTrouble(Message, tag="disk_trouble"):
    problem: str | None  # None once the journal has caught up again
    vanished: str | None = None  # what was said when the journal vanished, if it ever did


class Header(Event, tag="journal.header"):
    """The first line of every journal."""

    format: int
    started: str
    simulated: bool
    rig: dict[str, Any]
    calibrations: dict[str, Any]
    software: dict[str, str]
    continues: bool = False  # the previous journal's process died, and its launch goes on here
    # The rest is None in a journal of bench work.
    subject: str | None = None
    seed: int | None = None
    task: str | None = None
    paradigm: str | None = None
    settings: dict[str, Any] | None = None
    columns: dict[str, str] = {}
    methods: str = ""
    preset: str | None = None  # a named variant of the task, such as "smoke"
    code: str | None = None  # the text of a lab's own paradigm, as this launch runs it
    code_file: str | None = None  # its copy: paradigm.py, or paradigm-2.py once it was mended
    wording: dict[str, str] = {}  # what a wording file replaced, by "table.key"
    two_buttons: bool = False  # instructions and scales were worked with two buttons
    session: str | None = None
    groups: int | None = None  # how many the plan tells apart with `Subject.group`
    factors: tuple[str, ...] = ()  # the settings that the paradigm says a study may vary
    earlier: tuple[EarlierVisit, ...] = ()  # the person's other visits, as the plan may read them
    started_t: float | None = None  # the clock's time at `started`; None in older journals
    overview: Overview | None = None  # None in older journals
    sessions: list[str] = []  # the labels that the paradigm lists
    usual_task: str | None = None  # the paradigm's name, if the protocol gave another `task`
    inputs: dict[str, str] = {}  # each file that the plan reads, and the visit's copy of it

    @property
    def launch(self) -> tuple[str, float | None]:
        """The launch's identity, which is the same in all of its journals."""
        return self.started, self.started_t

    def wall_time(self, t: float) -> datetime:
        """The time of day at a clock time of this launch."""
        zero = self.t if self.started_t is None else self.started_t
        return datetime.fromisoformat(self.started) + timedelta(seconds=t - zero)


class RigReread(Event, tag="rig.reread"):
    """The rig file was corrected during a launch. This replaces the header's `rig`."""

    durable = True
    rig: dict[str, Any]


class Ready(Event, tag="worker.ready"):
    to = (SESSION,)
    worker: str


class Failed(Event, tag="worker.failed"):
    to = (SESSION,)
    worker: str
    problem: str
    traceback: str | None = None
    problems: list[Problem] = []  # the same by device, if the worker could tell


class Closed(Event, tag="worker.closed"):
    """A worker's last event."""

    worker: str


class Alert(Event, tag="alert"):
    """A message that tells the operator what is wrong, and what to do."""

    level: Literal["warning", "error"]
    text: str
    traceback: str | None = None  # if pavctl itself is at fault
