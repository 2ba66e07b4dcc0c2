"""Seeing STOP through: every pump ends up confirmed stopped, or the operator is told it is not."""

from collections.abc import Callable

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS, SOUND, Event
from controller.bus.messages.doses import Alarm, GateState, PumpStopped, Stopped
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.stop import Stop, without_secret
from controller.bus.messages.visit import Abort
from controller.bus.wiring import Outbox
from controller.delivery.emergency import ANSWER_S, CONFIRM_S, NO_WORD, latch_stop, stop_directly
from controller.rig.folder_lock import LockHolder
from controller.rig.launch import Launch
from controller.rig.lock import RigLock
from controller.runtime.supervisor import Supervisor
from controller.workers.gate import LONGEST_REASON

LONGEST_STOP_S = ANSWER_S + 2 * CONFIRM_S


class Stopper:
    """`gate` gives the gate's last known state, which is needed once its process is gone."""

    def __init__(
        self, supervisor: Supervisor, launch: Launch, lock: RigLock, gate: Callable[[], GateState]
    ) -> None:
        self._supervisor, self.launch, self._lock, self._gate = supervisor, launch, lock, gate
        self.results: dict[str, PumpStopped] = {}  # each line's answer to the latest STOP
        self.latched = 0  # how many STOPs this launch has had
        self.under_way = 0
        self._pending = self._ports_taken = False
        self._panic: str | None = None
        self._hotline: Outbox = lambda data: None
        supervisor.listeners.append(self._hear)
        supervisor.on_watch = self._watch
        supervisor.node.on(Stop, lambda stop: self.stop_soon(stop.reason[:LONGEST_REASON]))

    def connect(self) -> None:
        """Let signal handlers and `pavctl pump stop` reach a new pump process."""
        if address := self._supervisor.health[PUMPS].address:
            self._hotline = self._supervisor.host.wiring.hotline(address)
            self._advertise()
        if reason := self._lock.take_stop_request():
            self.stop(reason)

    def end_worker(self) -> None:
        """Make way for a new pump process. The old one may not have saved its latest latch."""
        working, launch = self._supervisor.working(PUMPS), self.launch
        self._supervisor.end_for_restart(PUMPS)
        if working and ((known := self._gate().state).stopped or known.alarms):
            latch_stop(launch.state_folder, known.stopped, known, launch.rig.lines)

    def panic(self, reason: str) -> None:
        self._hotline(without_secret(Stop(reason)))
        self._panic = reason

    def stop(self, reason: str) -> None:
        self.under_way += 1
        self._finish(lambda: self._stop(reason))

    def stop_soon(self, reason: str) -> None:
        """Give STOP from another task, since the one that hears the bus must not wait."""

        def stop() -> None:
            self._stop(reason)
            self._pending = False

        if not (self._pending or self._supervisor.closing):
            self._pending = True
            self._soon(stop)

    def _soon(self, stopping: Callable[[], object]) -> None:
        self.under_way += 1
        self._supervisor.clock.spawn(lambda: self._finish(stopping), "stop")

    def _finish(self, stopping: Callable[[], object]) -> None:
        try:
            stopping()
        finally:
            self.under_way -= 1
            self._supervisor.changed.notify()

    def _stop(self, reason: str) -> None:
        supervisor, latched = self._supervisor, self.latched
        self.results = {}
        supervisor.node.send(PUMPS, Stop(reason))
        for name in (SOUND, INPUTS, ENGINE):
            supervisor.node.send(name, Abort(f"STOP: {reason}."))
        supervisor.wait(lambda: self.latched > latched or not supervisor.working(PUMPS), ANSWER_S)
        if self.latched == latched and PUMPS in supervisor.health:
            supervisor.fail(PUMPS, "The pumps process did not answer STOP, and was ended.")
        self._confirm(reason)

    def _confirm(self, reason: str) -> None:
        supervisor, lines = self._supervisor, self.launch.rig.lines
        supervisor.wait(
            lambda: len(self.results) == len(lines) or not supervisor.working(PUMPS), CONFIRM_S
        )
        if self._ports_taken:  # by another STOP, whose result will do for this one
            supervisor.wait(lambda: not self._ports_taken)
        elif not supervisor.working(PUMPS):
            self._stop_without_worker(reason)
        for line in lines:
            if line not in self.results:
                supervisor.emit(PumpStopped(line, False, NO_WORD))

    def _stop_without_worker(self, reason: str) -> None:
        supervisor, launch = self._supervisor, self.launch
        self._ports_taken = True
        try:
            supervisor.host.kill(PUMPS)  # half-working, it might still hold the ports
            self._advertise()
            results = stop_directly(
                supervisor.clock, launch.rig.lines, supervisor.host.port_opener(supervisor.node)
            )
            state = latch_stop(launch.state_folder, reason, self._gate().state, launch.rig.lines)
        finally:
            self._ports_taken = False
        supervisor.emit(Stopped(reason))
        gate = self._gate()
        supervisor.emit(GateState(state, False, gate.total_ml, stimuli=gate.stimuli))
        for line, problem in results.items():
            supervisor.emit(PumpStopped(line, problem is None, problem))

    def _advertise(self) -> None:
        supervisor = self._supervisor
        if (pumps := supervisor.health.get(PUMPS)) and pumps.address:
            session, pid = supervisor.node.inbox.address, supervisor.host.pid(PUMPS)
            ports, lines = supervisor.node.ports, self._lock.lines
            self._lock.advertise(LockHolder(pumps.address, session, pid, ports, lines))

    def _watch(self) -> None:
        if reason := self._panic:
            self._panic = None
            self.stop_soon(reason)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Stopped):
            self.latched += 1
        elif isinstance(event, Alarm) and not (self.under_way or self._supervisor.closing):
            self.results, reason = {}, f"an alarm on line {event.line}"
            self._soon(lambda: self._confirm(reason))
        elif isinstance(event, PumpStopped):
            before, self.results[event.line] = self.results.get(event.line), event
            if not event.confirmed and (before is None or before.confirmed):
                text = f"Pump {event.line} is NOT confirmed stopped: cut its power."
                self._supervisor.emit(Alert("error", text))
