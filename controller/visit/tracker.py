"""The eye tracker during a visit: its calibration, its files, and what follows when it is lost."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from controller.bus.messages.base import INPUTS, TRACKER, Event
from controller.bus.messages.eye import (
    Calibrate,
    Calibrated,
    Fetch,
    Fetched,
    Fetching,
    Gap,
)
from controller.bus.messages.inputs import HeedEscape
from controller.bus.messages.lifecycle import Failed
from controller.bus.messages.visit import PhaseStart
from controller.journal.history import History
from labfiles.errors import Refused

if TYPE_CHECKING:
    from controller.visit.open_visit import OpenVisit

_GRACE_S = 1.0  # for a transfer that is under way when the next run is armed


def last_calibration(history: History) -> Calibrated | None:
    return next((e for e in reversed(history.others) if isinstance(e, Calibrated)), None)


def outstanding_edfs(history: History, folder: Path | None = None) -> list[str]:
    """The ended recordings whose EDF is only on the tracker's disk.

    Given the visit's folder, a file that came there after the visit counts as fetched.
    """
    ended = (a.recording.edf for a in history.attempts if a.recording and a is not history.current)
    if folder:
        return [edf for edf in ended if not (folder / edf).is_file()]
    return [edf for edf in ended if edf not in history.edfs or history.edfs[edf].problem]


def calibrate_tracker(session: OpenVisit) -> str:
    """Lend the screen to the tracker's set-up until the operator leaves it. STOP ends it too."""
    supervisor, before, stopped = (
        session.supervisor,
        last_calibration(session.history),
        session.gate.state.stopped,
    )
    _require_idle_tracker(session)

    def result() -> Calibrated | None:
        return made if (made := last_calibration(session.history)) is not before else None

    def stopped_anew() -> bool:
        return bool(session.gate.state.stopped and not stopped)

    supervisor.node.send(INPUTS, HeedEscape(False))
    try:
        with session.screen_lent():
            supervisor.node.send(TRACKER, Calibrate())
            supervisor.wait(lambda: result() or stopped_anew() or not supervisor.working(TRACKER))
            if not result() and supervisor.working(TRACKER):
                supervisor.fail(TRACKER, "STOP ended the eye tracker's set-up.")  # it has the screen
    finally:
        supervisor.node.send(INPUTS, HeedEscape(True))
    if made := result():
        return made.words
    raise Refused(f"{supervisor.health[TRACKER].problem} Start the tracker again.")


def fetch_edfs(session: OpenVisit) -> list[str]:
    """Try each outstanding file once, and return those that still are."""
    supervisor, history = session.supervisor, session.history
    if outstanding_edfs(history):
        _require_idle_tracker(session)
    for edf in outstanding_edfs(history):
        before = history.edfs.get(edf)
        supervisor.node.send(TRACKER, Fetch(edf))

        def answered(edf: str = edf, before: Fetched | None = before) -> bool:
            return history.edfs.get(edf) is not before or not supervisor.working(TRACKER)

        supervisor.wait(answered)
    return outstanding_edfs(history)


def _require_idle_tracker(session: OpenVisit) -> None:
    if not session.launch.rig.tracker.present:
        raise Refused("This rig has no eye tracker.")
    if session.history.current:
        raise Refused("Wait for the end of this phase.")
    if not session.supervisor.working(TRACKER):
        session.retry(TRACKER)


class TrackerRecovery:
    """Marks the gap when the tracker is lost, and lets no transfer cost the next run its data."""

    def __init__(self, session: OpenVisit) -> None:
        self._session, self._supervisor = session, session.supervisor
        self._fetching: str | None = None
        session.supervisor.listeners.append(self._hear)

    def _hear(self, event: Event) -> None:
        clock = self._session.clock
        if isinstance(event, Fetching):
            self._fetching = event.edf
        elif isinstance(event, Fetched):
            self._fetching = None
            if event.problem:
                text = f"{event.edf} is still on the tracker, to be fetched later. {event.problem}"
                clock.spawn(lambda: self._session.alert("warning", text), "eye")
        elif isinstance(event, PhaseStart) and event.edf:
            clock.spawn(lambda: self._clear_the_way(event), "eye")
        elif isinstance(event, Failed) and event.worker == TRACKER:
            clock.spawn(lambda: self._lost(event), "eye")

    def _clear_the_way(self, start: PhaseStart) -> None:
        attempt, supervisor = self._session.history.attempts[-1], self._supervisor
        while not supervisor.wait(lambda: attempt.recording or attempt.end, _GRACE_S):
            if not supervisor.working(TRACKER):
                return
            if self._fetching:
                supervisor.emit(Fetched(self._fetching, "The next run could not wait for it."))
                if self._restart() and not attempt.end:
                    supervisor.node.send(TRACKER, replace(start))  # sending stamps it anew
                return

    def _lost(self, failure: Failed) -> None:
        attempt = self._session.history.current
        if edf := self._fetching:
            self._supervisor.emit(Fetched(edf, "Its transfer did not end in time."))
            if not attempt and self._restart():
                self._session.alert("warning", "The eye tracker is connected again.")
        elif attempt and attempt.start.edf and not any(map(_open_gap, attempt.others)):
            last_good = attempt.syncs[-1].t if attempt.syncs else attempt.start.t
            self._supervisor.emit(Gap(failure.problem, last_good))

    def _restart(self) -> bool:
        if problem := self._supervisor.start([TRACKER], self._session.launch).get(TRACKER):
            self._session.alert("warning", f"{problem} There is no eye data until it is retried.")
        return not problem


def _open_gap(event: Event) -> bool:
    return isinstance(event, Gap) and event.until is None
