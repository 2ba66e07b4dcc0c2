"""One visit's folder in sourcedata, read for export."""

from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from controller.bus.messages.base import Event
from controller.bus.messages.eye import Sync
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Header
from controller.bus.messages.visit import PhaseEnd, PhaseStart
from controller.journal.attempt import Attempt
from controller.journal.folders import VisitFolder
from controller.journal.history import History, Place
from devices.display.screen import Screen
from devices.scanner.pulses import Timebase
from labfiles.layout import bids_label

E = TypeVar("E", bound=Event)


class Source(History):
    """A history that also knows the place of each event."""

    folder: Path

    def __init__(self) -> None:
        super().__init__()
        self.log: list[tuple[Event, Place]] = []  # without pulses and syncs, which attempts hold
        self._last_heard: dict[int, float] = {}  # by the id of the launch's header
        self._logs: dict[int, list[tuple[Event, Place]]] = defaultdict(list)  # by the attempt's id
        self.task_name: str | None = None  # for the sidecars, if its images have another label
        self.lost_events = 0  # by the gaps in each source's sequence numbers
        self._index: dict[int, int] = {}  # into `log`, by the event's id
        self._last_seq: dict[str, int] = {}
        self._launch_of: dict[int, Header] = {}
        self._timebases: dict[int, Timebase | None] = {}

    @classmethod
    def open(cls, folder: Path) -> "Source":
        source = cls.read(folder)
        assert isinstance(source, cls)
        source.folder = folder
        return source

    def _add(self, event: Event) -> None:
        if isinstance(event, Header) and not (event.continues and self.launches):
            self._last_seq.clear()
        self.lost_events += max(event.seq - self._last_seq.get(event.source, 0) - 1, 0)
        self._last_seq[event.source] = event.seq
        super()._add(event)
        if not self.launches:
            return
        self._last_heard[id(self.launches[-1])] = event.t
        if isinstance(event, Pulse | Sync):
            return
        place = self.place_now()
        self._index[id(event)] = len(self.log)
        self.log.append(entry := (event, place))
        self._logs[id(place.attempt)].append(entry)
        if isinstance(event, PhaseStart):
            self._launch_of[id(event)] = place.launch

    @property
    def visit(self) -> VisitFolder:
        return VisitFolder(self.folder)

    @property
    def subject(self) -> str:
        """The person's label with its prefix, such as `sub-01`."""
        return f"sub-{self.visit.subject}"

    @property
    def header(self) -> Header:
        return self.headers[-1]

    @property
    def task(self) -> str:
        """The BIDS label that it was recorded with."""
        return bids_label(self.header.task or "")

    @property
    def simulated(self) -> bool:
        return any(header.simulated for header in self.headers)

    def launch_of(self, attempt: Attempt) -> Header:
        return self._launch_of.get(id(attempt.start), self.header)

    def length_s(self, launch: Header) -> float:
        return self._last_heard[id(launch)] - launch.t

    def screen_of(self, attempt: Attempt) -> Screen:
        return Screen.model_construct(**self.launch_of(attempt).rig["screen"])

    def timebase(self, attempt: Attempt) -> Timebase | None:
        """The final fit, made once."""
        if id(attempt) not in self._timebases:
            self._timebases[id(attempt)] = attempt.timebase()
        return self._timebases[id(attempt)]

    def counts(self, attempt: Attempt) -> bool:
        """Whether it has trials that no later attempt has replaced."""
        return any(attempt is one for one in self.account(attempt.start.phase).attempts)

    def name_of(self, attempt: Attempt) -> str:
        """The attempt's name, such as "run 3", or "run 3, attempt 2" where there were several."""
        begun = sum(one.got_under_way for one in self.attempts_at(attempt.start.phase))
        number = attempt.start.attempt
        several = attempt.got_under_way and max(begun, number) > 1
        return attempt.title + f", attempt {number}" * several

    def index_of(self, event: Event) -> int:
        """An event's place in `log`."""
        return self._index[id(event)]

    def log_of(self, attempt: Attempt | None) -> list[tuple[Event, Place]]:
        """The part of `log` in that attempt, or else between the attempts."""
        return self._logs[id(attempt)]

    def latest(self, kind: type[E], before: Event) -> E | None:
        earlier = (self.log[index][0] for index in range(self.index_of(before) - 1, -1, -1))
        return next((event for event in earlier if isinstance(event, kind)), None)

    def near(self, event: Event, within_s: float) -> list[Event]:
        """The other events of its launch from that long before it to that long after."""
        launch = self.log[self.index_of(event)][1].launch
        return [
            other
            for other, place in self.log
            if abs(other.t - event.t) < within_s and other is not event and place.is_in(launch)
        ]

    def ended_near(self, event: Event, within_s: float = 1.0) -> bool:
        """Whether a phase broke off at about the same time."""
        return any(isinstance(e, PhaseEnd) and e.problem for e in self.near(event, within_s))

    @property
    def working_launches(self) -> list[Header]:
        """The launches in which a phase began, unlike those that only set up or reopened it."""
        begun = [self.log[self.index_of(a.start)][1] for a in self.attempts if a.began]
        return [one for one in self.launches if any(place.is_in(one) for place in begun)]

    def in_visit(self, place: Place) -> bool:
        """Whether a place is past the set-up, in a launch that did more than reopen the visit."""
        started = place.attempt or place.after
        return started is not None and any(map(place.is_in, self.working_launches))

    def time_of(self, place: Place, t: float) -> str:
        """The time of day, with the date if that is not the one on which the visit was opened."""
        when = place.wall_time(t)
        same_day = when.date() == datetime.fromisoformat(self.launches[0].started).date()
        return f"{when:%H:%M:%S}" if same_day else f"{when:%Y-%m-%d %H:%M:%S}"

    def where(self, place: Place) -> str:
        """A place in words, such as "run 3, trial 12", or "after run 3"."""
        if place.attempt:
            return self.name_of(place.attempt) + f", trial {place.trial}" * (place.trial > 0)
        return f"after {self.name_of(place.after)}" if place.after else "setting up"
