"""Keeping a visit going when the eye tracker is lost, or is busy with a transfer."""

from msgspec.structs import replace

from controller.bus.messages.base import TRACKER, Event
from controller.bus.messages.eye import Fetched, Fetching, Gap
from controller.bus.messages.lifecycle import Failed
from controller.bus.messages.visit import PhaseStart
from controller.visit.state import VisitState

_GRACE_S = 1.0  # for a transfer that is under way when the next run is armed


class TrackerRecovery:
    """Marks the gap when the tracker is lost, and lets no transfer cost the next run its data."""

    def __init__(self, opened: VisitState) -> None:
        self._opened, self._supervisor = opened, opened.supervisor
        self._fetching: str | None = None
        opened.supervisor.listeners.append(self._hear)

    def _hear(self, event: Event) -> None:
        clock = self._opened.clock
        if isinstance(event, Fetching):
            self._fetching = event.edf
        elif isinstance(event, Fetched):
            self._fetching = None
            if event.problem:
                text = f"{event.edf} is still on the tracker, to be fetched later. {event.problem}"
                clock.spawn(lambda: self._opened.alert("warning", text), "eye")
        elif isinstance(event, PhaseStart) and event.edf:
            clock.spawn(lambda: self._end_transfer(event), "eye")
        elif isinstance(event, Failed) and event.worker == TRACKER:
            clock.spawn(lambda: self._lost(event), "eye")

    def _end_transfer(self, start: PhaseStart) -> None:
        attempt, supervisor = self._opened.history.attempts[-1], self._supervisor
        while not supervisor.wait(lambda: attempt.recording or attempt.end, _GRACE_S):
            if not supervisor.working(TRACKER):
                return
            if self._fetching:
                supervisor.emit(Fetched(self._fetching, "The next run could not wait for it."))
                if self._restart() and not attempt.end:
                    supervisor.node.send(TRACKER, replace(start))  # sending stamps it anew
                return

    def _lost(self, failure: Failed) -> None:
        attempt = self._opened.history.current
        if edf := self._fetching:
            self._supervisor.emit(Fetched(edf, "Its transfer did not end in time."))
            if not attempt and self._restart():
                self._opened.alert("warning", "The eye tracker is connected again.")
        elif attempt and attempt.start.edf and not any(map(_open_gap, attempt.others)):
            last_good = attempt.syncs[-1].t if attempt.syncs else attempt.start.t
            self._supervisor.emit(Gap(failure.problem, last_good))

    def _restart(self) -> bool:
        if problem := self._supervisor.start([TRACKER], self._opened.launch).get(TRACKER):
            self._opened.alert("warning", f"{problem} There is no eye data until it is retried.")
        return not problem


def _open_gap(event: Event) -> bool:
    return isinstance(event, Gap) and event.until is None
