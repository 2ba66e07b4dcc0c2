"""What the page shows of the recent past, which the visit has no need to keep."""

from collections import Counter, deque
from typing import cast

from msgspec import Struct

from controller.bus.messages.base import Event
from controller.bus.messages.eye import Gaze
from controller.bus.messages.inputs import Press, Pulse, StrayKey
from controller.bus.messages.visit import Flip, PhaseStart, RunOver
from controller.console.commands import Seen
from controller.journal.log import Logged, read_log, where_in_visit
from controller.journal.performance import PhasePerformance, performance
from controller.outputs.kinds import KIND_OF_EVENT
from controller.outputs.record import Ended
from controller.visit.actions.base import Offer
from controller.visit.open_visit import OpenVisit

TRACE_S = 30
_SEEN_ENTRIES = 60  # of those that need no attention; an unseen alert is never dropped


class Entry(Struct):
    id: int
    time: str
    where: str
    level: str  # "note", "ok", "info", "warning" or "error"
    text: str
    seen: bool
    offer: Offer | None  # to mark it as seen
    times: int = 1  # an unseen alert that comes again is counted, not listed again


class Watch:
    def __init__(self, opened: OpenVisit) -> None:
        self._opened = opened
        self._logged: list[Logged] = []
        self._read = 0  # how much of `History.logged`
        self.gazes: deque[Gaze] = deque(maxlen=20 * TRACE_S)
        self.marks: deque[tuple[float, str, bool, int]] = deque(maxlen=60)  # as `TraceMark`
        self.pupil_at = 0.0
        self.presses: Counter[int] = Counter()
        self.pressed_at: dict[int, float] = {}
        self.pulses = 0
        self.stray: str | None = None
        self.run_over = False
        self.events = 0  # heard so far
        self._cues = 0
        self._performance: tuple[object, PhasePerformance | None] = (None, None)
        opened.supervisor.listeners.append(self._hear)
        opened.supervisor.node.on(Gaze, self._gaze)

    @property
    def log(self) -> list[Entry]:
        """Every unseen alert, errors first, and then the latest of the rest."""
        self._catch_up()
        unseen: dict[str, Entry] = {}
        rest: list[Entry] = []
        for number, logged in reversed(list(enumerate(self._logged, 1))):
            seen = logged.seen(self._opened.history)
            offer = None if seen else Offer("Seen", Seen(number))
            entry = Entry(number, logged.time, logged.where, logged.level, logged.text, seen, offer)
            if not seen and unseen.setdefault(entry.text, entry) is not entry:
                unseen[entry.text].times += 1
            elif seen and len(rest) < _SEEN_ENTRIES:
                rest.append(entry)
        return [*sorted(unseen.values(), key=lambda entry: entry.level != "error"), *rest]

    def performance(self) -> PhasePerformance | None:
        """How the participant is doing in the phase under way, if it calls for answers."""
        history = self._opened.history
        if not (attempt := history.current):
            return None
        key = len(history.attempts), attempt.trial, len(attempt.answers), len(attempt.records)
        if self._performance[0] != key:
            phases = performance(history, attempt.start.phase).phases
            self._performance = key, next((p for p in phases if p.asked or p.responses), None)
        return self._performance[1]

    def tell(self, level: str, text: str) -> None:
        """Add a command's result. Unlike the rest of the log, it does not outlast a restart."""
        self._catch_up()
        place, now = self._opened.history.place_now(), self._opened.clock.now()
        time, where = f"{place.wall_time(now):%H:%M:%S}", where_in_visit(place)
        key = f"{place.launches}/console/{len(self._logged)}"
        self._logged.append(Logged(key, time, where, level, text, False, 0))

    def seen(self, number: int) -> None:
        """Mark an entry of the log as seen, with the earlier ones that it stands for."""
        self._catch_up()
        history, so_far = self._opened.history, self._logged[: max(number, 0)]
        if 0 < number <= len(self._logged):
            same = (logged for logged in so_far if logged.text == so_far[-1].text)
            if keys := [logged.key for logged in same if not logged.seen(history)]:
                self._opened.acknowledge(keys)

    def _catch_up(self) -> None:
        history = self._opened.history
        self._logged += read_log(history, self._read)
        self._read = len(history.logged)

    def _gaze(self, gaze: Gaze) -> None:
        self.gazes.append(gaze)
        if gaze.pupil is not None:
            self.pupil_at = gaze.t

    def _hear(self, event: Event) -> None:
        self.events += 1
        if (kind := KIND_OF_EVENT.get(type(event))) and kind.stages[type(event)] == "sent":
            sent = self._opened.history.of(kind).get(cast(Ended, event).id)
            self.marks.append((event.t, sent.name if sent else "", True, 0))
        match event:
            case Pulse():
                self.pulses += 1
            case Press():
                self.presses[event.button] += 1
                self.pressed_at[event.button], self.stray = event.t, None
            case StrayKey():
                self.stray = event.key
            case Flip(event=str(name)):
                self._cues += 1  # labels take turns on three rows, or close ones would collide
                self.marks.append((event.t, name, False, self._cues % 3))
            case PhaseStart():
                self.gazes.clear()
                self.marks.clear()
                self.pupil_at, self.run_over = event.t, False
            case RunOver():
                self.run_over = True
