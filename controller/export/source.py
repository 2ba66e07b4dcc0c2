"""One participant's folder in sourcedata, read for export."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Intent
from controller.bus.messages.lifecycle import Header, RigReread
from controller.bus.messages.visit import PhaseStart
from controller.journal.history import Attempt, History
from devices.display.screen import Screen
from devices.scanner.pulses import Timebase


@dataclass(frozen=True)
class Context:
    """Where an event belongs. Clock times, and even the rig, differ from launch to launch."""

    launch: Header
    attempt: Attempt | None

    def wall_time(self, t: float) -> datetime:
        return datetime.fromisoformat(self.launch.started) + timedelta(seconds=t - self.launch.t)


class Source(History):
    """A history that also knows the context of each event."""

    folder: Path

    def __init__(self) -> None:
        super().__init__()
        self.launches: list[Header] = []
        self.log: list[tuple[Event, Context]] = []
        self.dose_context: dict[str, Context] = {}
        self.lost_events = 0  # by the gaps in each source's sequence numbers
        self._last_seq: dict[str, int] = {}
        self._launch_of: dict[int, Header] = {}
        self._timebases: dict[int, Timebase | None] = {}

    @classmethod
    def open(cls, folder: Path) -> "Source":
        source = cls.read(folder)
        assert isinstance(source, cls)
        source.folder = folder
        return source

    def add(self, event: Event) -> None:
        if isinstance(event, Header) and not (event.continues and self.launches):
            self.launches.append(event)
            self._last_seq.clear()
        self.lost_events += max(event.seq - self._last_seq.get(event.source, 0) - 1, 0)
        self._last_seq[event.source] = event.seq
        super().add(event)
        if not self.launches:
            return
        if isinstance(event, RigReread):
            self.launches[-1] = replace(self.launches[-1], rig=event.rig)
        context = Context(self.launches[-1], self.current)
        self.log.append((event, context))
        if isinstance(event, PhaseStart):
            self._launch_of[id(event)] = context.launch
        elif isinstance(event, Intent):
            self.dose_context[event.dose.id] = context

    @property
    def subject(self) -> str:
        """The folder's name, so that renaming it mends a mistyped ID."""
        return self.folder.name

    @property
    def header(self) -> Header:
        return self.headers[-1]

    @property
    def simulated(self) -> bool:
        return any(header.simulated for header in self.headers)

    def launch_of(self, attempt: Attempt) -> Header:
        return self._launch_of.get(id(attempt.start), self.header)

    def screen_of(self, attempt: Attempt) -> Screen:
        return Screen.model_construct(**self.launch_of(attempt).rig["screen"])

    def timebase(self, attempt: Attempt) -> Timebase | None:
        """The final fit, made once."""
        if id(attempt) not in self._timebases:
            self._timebases[id(attempt)] = attempt.timebase()
        return self._timebases[id(attempt)]

    def name_of(self, attempt: Attempt) -> str:
        """Such as "run 3", or "run 3, attempt 2" where there were several."""
        several = len(self.attempts_at(attempt.start.phase)) > 1
        return attempt.title + (f", attempt {attempt.start.attempt}" if several else "")
