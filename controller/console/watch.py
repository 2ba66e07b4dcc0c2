"""What the page shows of the recent past, which the session has no need to keep."""

from collections import Counter, deque
from dataclasses import dataclass

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Alarm, Sent
from controller.bus.messages.eye import Gaze
from controller.bus.messages.findings import Overruled
from controller.bus.messages.inputs import Press, Pulse, StrayKey
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.visit import Flip, Note, PhaseEnd, PhaseStart, RunOver
from controller.journal.scan_start import start_command
from controller.visit.open_visit import OpenVisit
from devices.clock import wall_time

TRACE_S = 30
_LOG_ENTRIES = 60


@dataclass
class Entry:
    id: int
    time: str
    where: str
    level: str  # "note", "ok", "info", "warning" or "error"
    text: str
    seen: bool


class Watch:
    def __init__(self, session: OpenVisit) -> None:
        self._session = session
        self.log: deque[Entry] = deque(maxlen=_LOG_ENTRIES)
        self.gazes: deque[Gaze] = deque(maxlen=20 * TRACE_S)
        self.marks: deque[tuple[float, str, bool, int]] = deque(maxlen=60)  # t, label, dose, row
        self.pupil_at = 0.0
        self.presses: Counter[int] = Counter()
        self.pressed_at: dict[int, float] = {}
        self.pulses = 0
        self.stray: str | None = None
        self.run_over = False
        self._entries = self._cues = 0
        for note in session.history.notes:
            self._entries += 1
            self.log.append(Entry(self._entries, "", "before the restart", "note", note.text, True))
        session.supervisor.listeners.append(self._hear)
        session.supervisor.node.on(Gaze, self._gaze)

    def tell(self, level: str, text: str) -> None:
        self._entries += 1
        seen = level not in ("warning", "error")
        time = f"{wall_time():%H:%M:%S}"
        self.log.append(Entry(self._entries, time, self._where(), level, text, seen))

    def seen(self, number: int) -> None:
        for entry in self.log:
            entry.seen |= entry.id == number

    def _where(self) -> str:
        if not (attempt := self._session.history.current):
            return ""
        return f"{attempt.title}, trial {attempt.trial}" if attempt.trial else attempt.title

    def _gaze(self, gaze: Gaze) -> None:
        self.gazes.append(gaze)
        if gaze.pupil is not None:
            self.pupil_at = gaze.t

    def _hear(self, event: Event) -> None:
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
            case Sent():
                self.marks.append((event.t, event.line, True, 0))
            case PhaseStart():
                for entry in self.log:  # whoever goes on has dealt with them
                    entry.seen = True
                self.gazes.clear()
                self.marks.clear()
                self.pupil_at, self.run_over = event.t, False
            case RunOver():
                self.run_over = True
                self.tell("warning", "The run is over. Stop the scanner.")
            case PhaseEnd() if self._session.history.attempts:
                attempt = self._session.history.attempts[-1]
                title = attempt.title.capitalize()
                if event.problem and (attempt.began or start_command(attempt)):
                    scan = " Stop the scanner." if attempt.start.tr_s else ""
                    self.tell("warning", f"{title} ended early. {event.problem}{scan}")
                elif event.problem:
                    self.tell("info", f"{title} did not begin. {event.problem}")
                elif attempt.start.is_run:
                    self.tell("ok", f"{title} is complete.")
            case Alarm() if not self._session.history.current:  # or its end will say so
                self.tell("error", f"Line {event.line}: {event.problem}")
            case Alert():
                self.tell(event.level, event.text)
            case Overruled():
                self.tell("note", f"Overruled: {event.message} Reason: {event.reason}")
            case Note():
                self.tell("note", event.text)
