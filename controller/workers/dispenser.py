"""The task that works one serial port's pumps. A port that hangs holds up no other."""

import functools
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Protocol

from controller.bus.messages.doses import (
    Acknowledged,
    Connected,
    Done,
    Intent,
    Lapse,
    Prepared,
    Release,
    Request,
    Sent,
)
from controller.bus.node import Node
from controller.workers.watched_port import GaveWay, WatchedPort
from devices.clock import wait_for
from devices.errors import DeviceError, Problem
from devices.gate.doses import LATEST_S, Dose, Gate
from devices.ports import PortOpener
from devices.pumps.families import FAMILIES
from devices.pumps.line import Line
from devices.pumps.pump import Load, NoReply, Pump
from devices.triggers.codes import Code
from labfiles.errors import Refused

_KEEP_ALIVE_S = 1.0
# A poll holds the port for some milliseconds, so with a prepared dose they are as rare as the
# pumps' watchdogs allow, and made just after a question appears, when no answer is likely.
_KEEP_ALIVE_HELD_S = 3.0
_STAND_BY_S = 0.5  # a pump that was polled this recently is left alone then
_QUIET_BEFORE_S = 0.9  # no other traffic this close to a run command
FINAL_WAIT_S = 0.02
_LONGEST_LEAD_S = 0.0004
_POLL_S = 0.25
_OVERRUN_S = 0.5
UNHURRIED_S = 3.0  # for a dose that has no set time


class PumpWorker(Protocol):
    """The pump worker, as its dispensers see it."""

    node: Node
    gate: Gate

    def store(self, intent: Intent) -> Callable[[], bool]:
        """Start writing the intent and the ledger. The result tells when both are on disk."""

    def heard_at(self, source: str) -> float: ...
    def mark(self, code: Code, onset: float) -> None: ...
    def changed(self) -> None: ...
    def alarm(self, line: str, problem: str) -> None: ...
    def stopped(self, line: str, problem: str | None) -> None: ...


class Dispenser:
    def __init__(
        self, worker: PumpWorker, lines: Mapping[str, Line], open_port: PortOpener
    ) -> None:
        self._worker, self.lines, self._open_port = worker, lines, open_port
        self._node, self._clock, self._gate = worker.node, worker.node.clock, worker.gate
        self.news = self._clock.signal()
        self._port: WatchedPort | None = None
        self._pumps: dict[str, Pump] = {}
        self._polled_at: dict[str, float] = {}  # of the pumps that are in working order
        self._doses: deque[Request | Release | Lapse] = deque()
        self._held: dict[str, tuple[Request, Load]] = {}  # the prepared dose in each line's pump
        self._jobs: deque[Callable[[], object]] = deque()
        self._stop_wanted = False
        self._moving: str | None = None
        self.busy = False  # with a dose
        # From waking to the write takes this computer a while, so it wakes that much earlier.
        self._lead_s = self._woke_at = 0.0
        self._due = 0.0  # of the latest run command

    def queue(self, request: Request | Release | Lapse) -> None:
        self._doses.append(request)
        self.news.notify()

    def stand_by(self) -> None:
        if self._held:
            self.do(lambda: self._keep_alive(_STAND_BY_S))

    def do(self, chore: Callable[[], object]) -> None:
        self._jobs.append(chore)
        self.news.notify()

    def want_stop(self) -> None:
        self._stop_wanted = True
        self.news.notify()

    def look_for_hang(self) -> None:
        """See from another task whether the port hangs. Closing it may free this task."""
        if (port := self._port) and port.has_just_hung():
            for name in self.lines:
                self._worker.alarm(
                    name, f"Port {port.name} hangs. Unplug it, and plug it in again."
                )
            self._clock.spawn(port.close, "close")

    def work(self) -> None:
        while True:
            if self._stop_wanted:
                self._stop_all()
            elif fallen := self._fallen():
                self._let_go(fallen, "The pumps were stopped or disarmed.")
            elif self._doses:
                self.busy = True
                self._carry_out(self._doses.popleft())
                self.busy = False
            elif self._jobs:
                self._jobs.popleft()()
            elif (next_poll := self._keep_alive()) > self._clock.now() and not (
                self._stop_wanted or self._doses or self._jobs or self._fallen()
            ):
                self.news.wait(next_poll)

    def connect(self, trials: Mapping[str, list[Load]]) -> list[Problem]:
        """Open the port afresh, set each pump up, and try its doses dry. Returns the problems."""
        problems = []
        self._close_port()
        for name, line in self.lines.items():
            model = None
            try:
                model = self._pump(name).connect(line.bore_mm)
                for load in trials.get(name, ()):
                    self._pump(name).load(load.volume_ml, load.rate_ml_min)
            except DeviceError as error:
                problems.append(Problem(f"line {name}", error.cause, error.remedy))
                if model is not None:  # leave it usable by the lab's other programs
                    with suppress(DeviceError):
                        self._pumps[name].release()
            else:
                self._polled_at[name] = self._clock.now()
                self._node.emit(Connected(name, model, self._pump(name).cautions))
        return problems

    def shut_down(self) -> None:
        for name in self._polled_at:
            with suppress(DeviceError):
                self._pumps[name].stop()
                self._pumps[name].release()
        self._close_port()

    def _pump(self, name: str) -> Pump:
        if name not in self._pumps:
            line = self.lines[name]
            self._port = self._port or WatchedPort(
                self._clock, self._open_port(line.port, line.framing)
            )
            self._pumps[name] = FAMILIES[line.pump].driver(self._clock, self._port, line.address)
        return self._pumps[name]

    def _close_port(self) -> None:
        if self._port:
            self._port.close()
        self._port, self._pumps, self._polled_at = None, {}, {}

    def _stop_all(self) -> None:
        self._stop_wanted = False
        if self._port and self._port.lost:  # it may be back by now
            self._close_port()
        for name in sorted(self.lines, key=lambda name: name != self._moving):
            try:
                self._pump(name).stop()
            except DeviceError as error:
                self._fail(name, error)
                self._worker.stopped(name, str(error))
            else:
                self._worker.stopped(name, None)

    def _fail(self, name: str, problem: object) -> None:
        self._polled_at.pop(name, None)
        self._worker.alarm(name, str(problem))

    def _keep_alive(self, every_s: float | None = None) -> float:
        """Poll the idle pumps: it feeds their watchdogs, and finds a fault before a dose does."""
        every_s = every_s or (_KEEP_ALIVE_HELD_S if self._held else _KEEP_ALIVE_S)
        for name in [name for name in self._polled_at if name != self._moving]:
            if self._clock.now() >= self._polled_at[name] + every_s and not self._stop_wanted:
                self._polled_at[name] = self._clock.now()
                self._poll(name)
        idle = (at for name, at in self._polled_at.items() if name != self._moving)
        return min(idle, default=self._clock.now()) + every_s

    def _poll(self, name: str) -> None:
        """STOP does not wait for the retries of a silent pump."""
        assert self._port
        self._port.give_way = lambda: self._stop_wanted
        try:
            if self._pumps[name].read().running:
                self._worker.alarm(name, "The pump was started from its keypad.")
        except GaveWay:
            pass
        except DeviceError as error:
            self._fail(name, error)
        finally:
            self._port.give_way = None

    def _wait(self, until: float, quiet_from: float) -> None:
        """Sleep, but wake for STOP, and keep the other pumps alive."""
        while not self._stop_wanted and (now := self._clock.now()) < until:
            wake = min(until, self._keep_alive()) if now < quiet_from else until
            if not self._stop_wanted:
                self.news.wait(wake)

    def _fallen(self) -> str | None:
        """A line whose prepared dose can no longer be given."""
        stands = self._gate.stands
        return next((n for n, (request, _) in self._held.items() if not stands(request.dose)), None)

    def _let_go(self, line: str, reason: str) -> None:
        """The dose stays in the pump, where the next load replaces it."""
        self._drop(self._held.pop(line)[0].dose, Refused(reason))
        self._worker.changed()

    def _drop(self, dose: Dose, error: Refused | DeviceError) -> None:
        self._gate.refund(dose)
        if isinstance(error, DeviceError):
            self._fail(dose.line, error)
        self._node.emit(Done(dose.id, dose.line, "dropped", reason=str(error)))

    def _carry_out(self, order: Request | Release | Lapse) -> None:
        if isinstance(order, Request):
            if order.dose.line in self._held:
                self._let_go(order.dose.line, "Another dose took its place.")
            self._dispense(order.dose, functools.partial(self._prepare, order), order.marker)
        elif order.line in self._held and self._held[order.line][0].dose.id == order.id:
            if isinstance(order, Lapse):
                self._let_go(order.line, "It was not called for.")
            else:
                request, load = self._held.pop(order.line)
                call = functools.partial(self._call, request, load, order)
                self._dispense(request.dose, call, order.marker)

    def _dispense(
        self, dose: Dose, prepare: Callable[[], Load | None], marker: Code | None
    ) -> None:
        """`prepare` ends at the moment for the run command, or gives None if that is to wait."""
        try:
            if not (load := prepare()):
                return
        except (Refused, DeviceError) as error:
            self._drop(dose, error)
        else:
            self._moving = dose.line
            self._node.emit(self._deliver(dose, load, marker))
            self._moving = None
        self._worker.changed()

    def _prepare(self, request: Request) -> Load | None:
        dose, clock = request.dose, self._clock
        wanted, lag_s = self._gate.admit(dose), self._gate.correction(dose).lag_s
        if dose.line not in self._polled_at:
            raise Refused(f"The pump of line {dose.line} is not set up. Reset the pumps.")
        load = self._pumps[dose.line].load(wanted.volume_ml, wanted.rate_ml_min)
        self._polled_at[dose.line] = clock.now()
        due = clock.now() if request.due is None else request.due - lag_s
        counted_ml = self._gate.amend(dose, load)
        on_disk = self._worker.store(
            Intent(
                dose,
                due,
                load.volume_ml,
                load.rate_ml_min,
                counted_ml,
                lag_s,
                request.phase,
                request.trial,
            )
        )
        patience_s = UNHURRIED_S if request.due is None else LATEST_S
        wait_for(clock, self.news, lambda: on_disk() or self._stop_wanted, due + patience_s)
        if not (on_disk() or self._stop_wanted):
            raise Refused("Its intent was not on the disk in time.")
        if request.prepared and not self._stop_wanted:
            self._held[dose.line] = (request, load)
            self._node.emit(Prepared(dose.id))
            return None
        self._await_release(request, clock.now() if request.due is None else due)
        return load

    def _call(self, request: Request, load: Load, release: Release) -> Load:
        due = release.due - self._gate.correction(request.dose).lag_s
        self._await_release(
            request, due if release.known_at is None else max(due, release.known_at)
        )
        return load

    def _await_release(self, request: Request, due: float) -> None:
        clock, self._due = self._clock, due
        self._wait(due - FINAL_WAIT_S, quiet_from=due - _QUIET_BEFORE_S)
        if not self._stop_wanted:
            self._woke_at = max(due - self._lead_s, clock.now())
            clock.sleep_until(self._woke_at, precise=True)
        if self._stop_wanted:
            raise Refused("The pumps were stopped.")
        self._gate.release(request.dose, due, self._worker.heard_at(request.source), clock.now())

    def _deliver(self, dose: Dose, load: Load, marker: Code | None) -> Done:
        pump, started = self._pumps[dose.line], self._clock.now() + self._lead_s
        port = self._port
        assert port
        if marker:
            port.after_write = functools.partial(self._worker.mark, marker, started)
        try:
            try:
                pump.start()
            except NoReply:  # it may be running all the same: never resend, ask the counter
                acknowledged = False
            else:
                acknowledged = True
            finally:
                port.after_write = None
                self._node.emit(Sent(dose.id, dose.line, self._due), started)
            self._learn_lead()
            if acknowledged:
                self._node.emit(Acknowledged(dose.id))
            else:
                self._node.warn(
                    f"Pump {dose.line} did not answer the run command, which is never sent twice. "
                    "Its counter decides what the dose was. Check its cable."
                )
            counter_ml = self._follow(pump, started + load.duration_s)
        except DeviceError as error:
            self._fail(dose.line, error)
            counter_ml = None
            problem = str(error)
        else:
            problem = "The pumps were stopped."
        if counter_ml is None:
            counter_ml = self._stop_and_read(pump)
        elif not _agrees(counter_ml, load):
            problem = f"The pump counted {counter_ml:.3f} ml of {load.volume_ml:.3f} ml."
            self._worker.alarm(dose.line, problem)
        if counter_ml is not None and _agrees(counter_ml, load):
            return Done(dose.id, dose.line, "completed", counter_ml)
        if counter_ml is not None and counter_ml > load.volume_ml:
            self._gate.overran(dose, counter_ml - load.volume_ml)
        # A counter at zero proves nothing: a power cut clears it.
        short = counter_ml is not None and 0 < counter_ml < load.volume_ml
        return Done(dose.id, dose.line, "partial" if short else "unknown", counter_ml, problem)

    def _learn_lead(self) -> None:
        if self._port:
            took_s = min(self._port.written_at - self._woke_at, _LONGEST_LEAD_S)
            self._lead_s += (took_s - self._lead_s) / 4

    def _follow(self, pump: Pump, end: float) -> float | None:
        """The counter once the pump has ended by itself; None if it was told to stop."""
        while True:
            now = self._clock.now()
            self._wait(min(now + _POLL_S, max(end, now) + FINAL_WAIT_S), quiet_from=end)
            if self._stop_wanted:
                return None
            reading = pump.read()
            if not reading.running:
                return reading.counter_ml
            if self._clock.now() > end + _OVERRUN_S:
                raise DeviceError("The pump ran on past the end of its dose.")

    def _stop_and_read(self, pump: Pump) -> float | None:
        """Stop all on this port, which discards the remainder, and see how far the dose got."""
        self._stop_all()
        try:
            return pump.read().counter_ml
        except DeviceError:
            return None


def _agrees(counter_ml: float, load: Load) -> bool:
    return abs(counter_ml - load.volume_ml) <= max(0.01 * load.volume_ml, 0.0011)
