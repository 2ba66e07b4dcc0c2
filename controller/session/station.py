"""A running rig: its crew of workers, the gate's orders, single doses and STOP."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from types import TracebackType
from typing import Literal, Self

from controller.bus.journal import next_journal
from controller.bus.messages.base import ENGINE, JOURNAL, PUMPS, TRACKER, Event
from controller.bus.messages.doses import (
    Alarm,
    Done,
    GateOrder,
    GateState,
    Lease,
    PumpStopped,
    Request,
    Stop,
    Stopped,
)
from controller.bus.messages.lifecycle import Alert, DiskTrouble
from controller.bus.messages.visit import Abort
from controller.bus.node import without_secret
from controller.bus.wiring import Outbox
from controller.session.crew import Crew
from controller.session.emergency import ANSWER_S, CONFIRM_S, NO_WORD, latch_stop, stop_directly
from controller.session.host import Host
from controller.session.launch import Launch
from controller.session.occupancy import Occupancy, Occupant
from controller.workers.pumps import CONNECT_S, LONGEST_REASON
from devices.errors import DeviceError
from devices.pumps.gate import Correction, Dose, Purpose, check_size
from devices.pumps.state import load_state
from labfiles.errors import Refused

_ORDER_S = 5.0
_LEASE_S = 0.1
_NEW_JOURNAL_S = 30.0
_CRASHED = "The controller crashed. Start it again."


class Station:
    """Its methods may wait, so they are called from a task of the host's clock."""

    def __init__(self, launch: Launch, host: Host) -> None:
        self.launch, self.host, self.clock = launch, host, host.clock
        self.crew = Crew(host)
        self.inherited = load_state(launch.state_folder)  # as the previous launch left it
        self.gate = GateState(self.inherited, False, launch.total_ml)
        self.stops: dict[str, PumpStopped] = {}  # each line's answer to the latest STOP
        self.disk_trouble: str | None = None
        self.crashed = False
        self._occupancy = Occupancy(launch.state_folder)
        self._orders, self._doses = itertools.count(1), itertools.count(1)
        self._answers: dict[int | str, Event | None] = {}
        self._dose_prefix = ""
        self._stop_pending = self._ports_taken = self._new_journal = False
        self._stops_heard = self._stopping = 0
        self._panic: str | None = None
        self._hotline: Outbox = lambda data: None
        self.crew.listeners.append(self._hear)
        self.crew.on_failure, self.crew.on_watch = self._lost, self._watch
        self.crew.node.on(DiskTrouble, self._disk)
        self.crew.node.on(Stop, lambda stop: self._stop_soon(stop.reason[:LONGEST_REASON]))

    def __enter__(self) -> Self:
        try:
            if problems := self.open():
                raise DeviceError("\n".join(problems.values()))
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def open(self) -> dict[str, str]:
        """Start every worker, and return the problems of all that fail."""
        self._occupy()
        self._dose_prefix = next_journal(self.launch.folder).stem
        return self._start(self.launch.workers, self.launch)

    def retry(self, name: str, total_ml: float | None = None) -> None:
        """Start a worker afresh. New pumps need the visit's `total_ml` so far."""
        if name not in self.launch.workers:
            raise Refused(f"This rig has no {name}.")
        self.crew.wait(lambda: not self._stopping)  # STOP may have the ports open
        if self.crew.closing:
            raise Refused(_CRASHED if self.crashed else "The controller is closed.")
        total_ml = max(total_ml or 0, self.gate.total_ml)
        if problems := self._start([name], replace(self.launch, total_ml=total_ml)):
            raise Refused(problems[name])

    def close(self) -> None:
        crew = self.crew
        try:
            crew.wait(lambda: not self._stopping, ANSWER_S + 2 * CONFIRM_S)
            crew.wait(lambda: not self._new_journal, _NEW_JOURNAL_S)
            working = crew.working(PUMPS)
            crew.dismiss([PUMPS])
            if working and not crew.health[PUMPS].closed and crew.working(JOURNAL):
                self.stop("the pumps process did not close")
            crew.close()
        finally:
            self._occupancy.leave()

    def crash(self) -> None:
        """For practice: every worker dies unwarned, and this launch can only be closed."""
        self.crashed = True
        self.crew.abandon(_CRASHED)

    def alert(self, level: Literal["warning", "error"], text: str) -> None:
        self.crew.emit(Alert(level, text))

    def panic(self, reason: str) -> None:
        """STOP from a signal handler, or any other thread. It never waits."""
        self._hotline(without_secret(Stop(reason)))
        self._panic = reason

    def stop(self, reason: str) -> dict[str, PumpStopped]:
        """STOP, whatever is stuck. A line that is not confirmed must have its power cut."""
        self._stopping += 1
        try:
            self._stop(reason)
        finally:
            self._stopping -= 1
            self.crew.changed.notify()
        return dict(self.stops)

    def reset(self) -> None:
        """Set the pumps up afresh, and lift STOP and the alarms."""
        self.crew.wait(lambda: not self._stopping)
        self._order(GateOrder(0, "reset"), CONNECT_S + _ORDER_S)
        self.stops = {}

    def arm(self) -> None:
        self._order(GateOrder(0, "arm"))

    def set_mouthpiece(self, inserted: bool) -> None:
        self._order(GateOrder(0, "mouthpiece_in" if inserted else "mouthpiece_out"))

    def refill(self, line: str, filled_ml: float) -> None:
        """Note what the syringe now holds. The line then needs priming."""
        if not math.isfinite(filled_ml):  # on the bus it would become "no refill"
            raise Refused(f"A syringe cannot hold {filled_ml} ml.")
        self._order(GateOrder(0, "ledger", line, filled_ml, primed=False))

    def set_primed(self, line: str, primed: bool) -> None:
        self._order(GateOrder(0, "ledger", line, None, primed))

    def dose(
        self,
        line: str,
        volume_ml: float,
        rate_ml_min: float,
        purpose: Purpose,
        calibrated: bool = True,
    ) -> Done:
        """One dose through the gate, now. Returns at its end; raises `Refused` if dropped."""
        self._require_pumps()
        check_size(self.launch.rig.limits, Correction(), volume_ml, rate_ml_min)  # JSON has no NaN
        name = f"{self._dose_prefix}.{next(self._doses)}"
        self._answers[name] = None
        self.crew.node.send(
            PUMPS, Request(Dose(name, line, volume_ml, rate_ml_min, purpose, calibrated))
        )
        limit_s = 60 * volume_ml / rate_ml_min
        give_up = self.clock.now() + limit_s + CONNECT_S
        while self.crew.working(PUMPS) and self.clock.now() < give_up:
            if self.crew.wait(lambda: self._answers[name], _LEASE_S):
                break
            self.crew.node.send(PUMPS, Lease())
        if not isinstance(done := self._answers.pop(name), Done):
            self.stop("a dose was not accounted for")
            return Done(name, line, "unknown", reason="The pump gave no account of the dose.")
        if done.outcome == "dropped":
            raise Refused(done.reason)
        return done

    def _occupy(self) -> None:
        try:
            self._occupancy.take()
            self.launch.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refused(
                f"{error.filename} cannot be written ({error.strerror}). "
                "Check the folder's permissions and free space."
            ) from None

    def _start(self, names: list[str], launch: Launch) -> dict[str, str]:
        problems = self.crew.start(names, launch)
        if PUMPS in names and (address := self.crew.health[PUMPS].address):
            self._hotline = self.host.wiring.hotline(address)
            self._advertise()
        return problems

    def _advertise(self) -> None:
        if (pumps := self.crew.health.get(PUMPS)) and pumps.address:
            node = self.crew.node
            occupant = Occupant(pumps.address, node.inbox.address, self.host.pid(PUMPS), node.ports)
            self._occupancy.advertise(occupant)

    def _require_pumps(self) -> None:
        if not self.crew.working(PUMPS):
            raise Refused(f"{self.crew.health[PUMPS].problem} Start the pumps again.")

    def _order(self, order: GateOrder, limit_s: float = _ORDER_S) -> None:
        self._require_pumps()
        order.order = next(self._orders)
        self._answers[order.order] = None
        self.crew.node.send(PUMPS, order)
        self.crew.wait(lambda: self._answers[order.order] or not self.crew.working(PUMPS), limit_s)
        if not isinstance(answer := self._answers.pop(order.order), GateState):
            raise Refused("The pumps process did not answer. Press STOP, then start it again.")
        if answer.refusal:
            raise Refused(answer.refusal)

    def _stop(self, reason: str) -> None:
        crew, heard = self.crew, self._stops_heard
        self.stops = {}
        crew.node.send(PUMPS, Stop(reason))
        crew.node.send(ENGINE, Abort(f"STOP: {reason}."))
        crew.wait(lambda: self._stops_heard > heard or not crew.working(PUMPS), ANSWER_S)
        if self._stops_heard == heard and PUMPS in crew.health:
            crew.fail(PUMPS, "The pumps process did not answer STOP, and was ended.")
        self._confirm(reason)

    def _confirm(self, reason: str) -> None:
        """See every line stopped, or tell the operator which is not."""
        crew, lines = self.crew, self.launch.rig.lines
        crew.wait(lambda: len(self.stops) == len(lines) or not crew.working(PUMPS), CONFIRM_S)
        if not crew.working(PUMPS):
            self._stop_without_worker(reason)
        for line in lines:
            if line not in self.stops:
                self._report_stop(line, NO_WORD)

    def _stop_without_worker(self, reason: str) -> None:
        if self._ports_taken:  # by another STOP, whose result will do for this one
            self.crew.wait(lambda: not self._ports_taken)
            return
        self._ports_taken = True
        try:
            self.host.kill(PUMPS)  # half-working, it might still hold the ports
            self._advertise()
            open_port = self.host.port_opener(self.crew.node)
            results = stop_directly(self.clock, self.launch.rig.lines, open_port)
            state = latch_stop(self.launch.state_folder, reason, self.gate.state)
        finally:
            self._ports_taken = False
        self.crew.emit(Stopped(reason))
        self.crew.emit(GateState(state, False, self.gate.total_ml))
        for line, problem in results.items():
            self._report_stop(line, problem)

    def _report_stop(self, line: str, problem: str | None) -> None:
        self.crew.emit(PumpStopped(line, problem is None, problem))

    def _soon(self, stopping: Callable[[], object]) -> None:
        """Stopping waits for messages, so the task that hears them must not do it."""
        self._stopping += 1

        def run() -> None:
            try:
                stopping()
            finally:
                self._stopping -= 1
                self.crew.changed.notify()

        self.clock.spawn(run, "stop")

    def _stop_soon(self, reason: str) -> None:
        if not (self._stop_pending or self.crashed):
            self._stop_pending = True

            def stop() -> None:
                try:
                    self._stop(reason)
                finally:
                    self._stop_pending = False

            self._soon(stop)

    def _watch(self) -> None:
        if reason := self._panic:
            self._panic = None
            self._stop_soon(reason)

    def _disk(self, disk: DiskTrouble) -> None:
        self.disk_trouble = disk.problem
        if disk.problem:
            self.alert("error", disk.problem)
            self._stop_soon("the disk is full, or cannot be written")

    def _lost(self, name: str) -> None:
        problem = self.crew.health[name].problem
        if name == TRACKER:
            self.alert("warning", f"{problem} The visit goes on without eye data.")
            return
        self.alert("error", f"{problem} Dosing has stopped.")
        self._stop_soon(f"the {name} process failed")
        if name == JOURNAL:
            self._new_journal = True
            self.clock.spawn(self._restart_journal, "journal")

    def _restart_journal(self) -> None:
        self.disk_trouble = None  # the new one finds that out for itself
        self.crew.start([JOURNAL], self.launch)
        self._new_journal = False
        self.crew.changed.notify()

    def _hear(self, event: Event) -> None:
        key: int | str | None = None
        if isinstance(event, GateState):
            self.gate, key = event, event.order
        elif isinstance(event, Done):
            key = event.id
        elif isinstance(event, Stopped):
            self._stops_heard += 1
        elif isinstance(event, Alarm) and not self._stopping:
            self.stops, reason = {}, f"an alarm on line {event.line}"
            self._soon(lambda: self._confirm(reason))
        elif isinstance(event, PumpStopped):
            before, self.stops[event.line] = self.stops.get(event.line), event
            if not event.confirmed and (before is None or before.confirmed):
                self.alert("error", f"Pump {event.line} is NOT confirmed stopped: cut its power.")
        if key is not None and key in self._answers:
            self._answers[key] = event
