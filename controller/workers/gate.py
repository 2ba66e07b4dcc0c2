"""The worker that holds the gate. Its main task touches no port or disk, so STOP is heard."""

import functools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from controller.bus.messages.doses import (
    Alarm,
    Done,
    GateOrder,
    GateState,
    Intent,
    Lapse,
    Lease,
    PumpStopped,
    Release,
    Request,
    StandBy,
    Stopped,
)
from controller.bus.messages.lifecycle import OnDisk
from controller.bus.messages.markers import Mark, Unmark
from controller.bus.messages.stimuli import (
    TrainDone,
    TrainIntent,
    TrainLapse,
    TrainRelease,
    TrainRequest,
)
from controller.bus.messages.stop import Stop, without_secret
from controller.bus.node import Node
from controller.bus.wiring import Outbox
from controller.bus.worker import Worker
from controller.workers.dispenser import Dispenser
from controller.workers.stimulation import Stimulation
from controller.workers.trigger_port import TriggerPorts
from devices.clock import NEVER, SuspendWatch, wait_for
from devices.errors import DevicesFailed, Problem
from devices.gate.doses import Gate
from devices.gate.stimuli import StimulusGate
from devices.ports import PortOpener
from devices.pumps.line import Line
from devices.pumps.pump import Load
from devices.pumps.records import PumpRecords
from devices.pumps.state import encode_state, save_state
from devices.triggers.codes import Code
from devices.triggers.settings import PortPlan
from labfiles.errors import ExplainedError, Refused

CONNECT_S = 20.0
LONGEST_REASON = 200
_CLOSE_S = 5.0
_SAVE_S = 2.0
_LOOK_S = 0.5
_PORTS_FIRST_S = 0.0002  # the stop commands go out before anyone is told
T = TypeVar("T")


class Pumps(Worker):
    """`trials` are the doses that each line will be asked for, to be tried dry beforehand."""

    def __init__(
        self,
        node: Node,
        gate: Gate,
        lines: Mapping[str, Line],
        trials: Mapping[str, list[Load]],
        open_port: PortOpener,
        state_folder: Path,
        trigger_ports: Iterable[PortPlan] = (),
        stimuli: StimulusGate | None = None,
        durable: bool = True,
    ) -> None:
        super().__init__(node)
        self.gate, self._trials, self._state_folder = gate, trials, state_folder
        self._dispensers = [
            Dispenser(self, {n: line for n, line in lines.items() if line.port == port}, open_port)
            for port in dict.fromkeys(line.port for line in lines.values())
        ]
        self.triggers = TriggerPorts(self, trigger_ports, open_port)
        self.stimuli = stimuli or StimulusGate(gate, {}, {}, self.clock.now())
        self._stimulations = {name: Stimulation(self, name) for name in self.stimuli.stimulators}
        self._dispenser_of = {name: one for one in self._dispensers for name in one.lines}
        self._records, self._durable = PumpRecords(lines), durable
        self._heard: dict[str, tuple[float, SuspendWatch]] = {}  # by source
        self._changes = self._saved = 0
        self._halted_at = -NEVER  # by the latest STOP or alarm
        self._look_at = 0.0
        self._progress = self.clock.signal()
        self._stop_caller: Outbox | None = None
        node.on(Stop, self._stop)
        node.on(Request, self._request)
        node.on(TrainRequest, self._request_train)
        node.on(Release, self._pass_on)
        node.on(Lapse, self._pass_on)
        node.on(TrainRelease, self._call_train)
        node.on(TrainLapse, self._call_train)
        node.on(StandBy, self._stand_by)
        node.on(Lease, self._hear_from)
        node.on(OnDisk, lambda _: self._wake_ports())
        node.on(GateOrder, self._order)
        node.on(Mark, lambda mark: self.triggers.mark_at(mark.code, mark.t, mark.held))
        node.on(Unmark, lambda _: self.triggers.unmark())

    def open(self) -> None:
        self.spawn(self._save_changes, "ledger")
        for dispenser in self._dispensers:
            self.spawn(dispenser.work, "port")
        for stimulation in self._stimulations.values():
            self.spawn(stimulation.work, "stimulator")
        self.triggers.start()
        self._connect()
        self.triggers.await_open()
        self.changed()

    def tick(self) -> float:
        if self.clock.now() >= self._look_at:
            self._look_at = self.clock.now() + _LOOK_S
            for dispenser in self._dispensers:
                dispenser.look_for_hang()
            self.triggers.look_for_hang()
        return self._look_at

    def close(self) -> None:
        self.gate.disarm()
        self._wake_ports()
        for dispenser in self._dispensers:
            if dispenser.busy:
                dispenser.want_stop()
        self._on_every_port(Dispenser.shut_down, _CLOSE_S)
        self.triggers.close()
        self._await_saved()

    def store(self, intent: Intent | TrainIntent) -> Callable[[], bool]:
        seq = self.node.emit(intent)
        self.changed()  # so that the controller's total has this dose, should this process die
        change = self._changes
        return lambda: self.node.stored_seq >= seq and self._saved >= change

    def heard_at(self, source: str) -> float:
        """The last time that process vouched for its orders. A sleep of the computer voids it."""
        t, since = self._heard[source]
        return -NEVER if since.slept_s else t

    def _hear_from(self, message: Lease | Request | TrainRequest) -> None:
        self._heard[message.source] = message.t, SuspendWatch(self.clock)

    def mark(self, code: Code, onset: float) -> None:
        self.triggers.mark(code, onset)

    def changed(self, order: GateOrder | None = None, refusal: str | None = None) -> None:
        self._save()
        if not self.gate.armed:
            self._wake_ports()  # to let go of their prepared doses
        action, number = (order.action, order.order) if order else (None, None)
        state = GateState(
            self.gate.state, self.gate.armed, self.gate.total_ml, action, number, refusal
        )
        state.electrodes_on = sorted(self.stimuli.electrodes_on)
        state.stimuli = dict(self.stimuli.given)
        self.node.emit(state)

    def alarm(self, line: str, problem: str) -> None:
        new = line not in self.gate.state.alarms
        self.gate.alarm(line, problem)
        if new:
            self._halt_all()
            self.node.emit(Alarm(line, problem))
            self.changed()

    def stopped(self, line: str, problem: str | None) -> None:
        self.node.emit(result := PumpStopped(line, problem is None, problem))
        if self._stop_caller:
            self._stop_caller(without_secret(result))

    def _halt_all(self) -> None:
        self._halted_at = self.clock.now()
        for dispenser in self._dispensers:
            dispenser.want_stop()
        for stimulation in self._stimulations.values():
            stimulation.port.end_pulse()
        self.triggers.unmark()

    def _stop(self, stop: Stop) -> None:
        self.gate.stop(reason := stop.reason[:LONGEST_REASON])
        self._halt_all()
        heard_at = self.clock.now()
        self.clock.sleep_until(heard_at + _PORTS_FIRST_S)
        self.node.emit(stopped := Stopped(reason), heard_at)
        self.changed()
        if stop.reply_to:
            with suppress(ValueError, KeyError):
                self._stop_caller = self.node.wiring.outbox(stop.reply_to)
                self._stop_caller(without_secret(stopped))

    def _request(self, request: Request) -> None:
        self._hear_from(request)
        dose = request.dose
        if dispenser := self._dispenser_of.get(dose.line):
            return dispenser.queue(request)
        self.node.emit(Done(dose.id, dose.line, "dropped", reason="The rig has no such line."))

    def _request_train(self, request: TrainRequest) -> None:
        self._hear_from(request)
        train = request.train
        if stimulation := self._stimulations.get(train.name):
            return stimulation.queue(request)
        reason = "The rig has no such stimulator."
        self.node.emit(TrainDone(train.id, train.name, "dropped", reason=reason))

    def _pass_on(self, order: Release | Lapse) -> None:
        if dispenser := self._dispenser_of.get(order.line):
            dispenser.queue(order)

    def _call_train(self, order: TrainRelease | TrainLapse) -> None:
        if stimulation := self._stimulations.get(order.name):
            stimulation.call(order)

    def _stand_by(self, _: StandBy) -> None:
        for dispenser in self._dispensers:
            dispenser.stand_by()

    def _wake_ports(self) -> None:
        for dispenser in self._dispensers:
            dispenser.news.notify()
        for stimulation in self._stimulations.values():
            stimulation.news.notify()

    def _order(self, order: GateOrder) -> None:
        if order.action in ("arm", "disarm"):
            self._carry_out(order)
        else:  # it waits for the pumps or the disk, and this task must stay free
            self.spawn(functools.partial(self._carry_out, order), order.action)

    def _carry_out(self, order: GateOrder) -> None:
        try:
            match order.action:
                case "arm":
                    self.gate.arm()
                case "disarm":
                    self.gate.disarm()
                case "mouthpiece_in" | "mouthpiece_out":
                    if order.action == "mouthpiece_in" and any(d.busy for d in self._dispensers):
                        raise Refused("A pump is running. Wait for it, or press STOP.")
                    self.gate.set_mouthpiece(order.action == "mouthpiece_in")
                case "electrodes_on":
                    self.stimuli.put_on(order.line)
                case "electrodes_off":
                    self.stimuli.take_off(order.line)
                    self._reopen_trigger_ports()
                case "ledger" if order.change:
                    self.gate.change_line(order.line, order.change)
                case "reset":
                    self._reset(order.t)
            if order.action not in ("arm", "disarm") and not self._await_saved():
                cause = f"The state in {self._state_folder} could not be saved in time."
                raise Refused(cause, "Check that disk's free space and permissions.")
        except ExplainedError as error:
            self.changed(order, str(error))
        else:
            self.changed(order)

    def _reset(self, asked_at: float) -> None:
        self.gate.check_reset()
        self._reopen_trigger_ports()
        self._connect()
        if self._halted_at >= asked_at:
            raise Refused("The pumps were stopped again during the reset.", "Reset once more.")
        self.gate.reset()

    def _reopen_trigger_ports(self) -> None:
        if not self.stimuli.electrodes_on:  # a box that restarts may raise its lines
            self.triggers.reopen()

    def _connect(self) -> None:
        results = self._on_every_port(lambda port: port.connect(self._trials), CONNECT_S)
        problems = [problem for found in results.values() for problem in found]
        hung = (name for port in self._dispensers if port not in results for name in port.lines)
        problems += [Problem(f"line {name}", "Its port hangs.", "Replug it.") for name in hung]
        if problems:
            raise DevicesFailed(problems)

    def _on_every_port(self, job: Callable[[Dispenser], T], limit_s: float) -> dict[Dispenser, T]:
        results: dict[Dispenser, T] = {}

        def run(dispenser: Dispenser) -> None:
            results[dispenser] = job(dispenser)
            self._progress.notify()

        for dispenser in self._dispensers:
            dispenser.do(functools.partial(run, dispenser))
        deadline = self.clock.now() + limit_s
        wait_for(
            self.clock, self._progress, lambda: len(results) == len(self._dispensers), deadline
        )
        return results

    def _await_saved(self) -> bool:
        """An order is answered only once a restart would remember it."""
        change, deadline = self._save(), self.clock.now() + _SAVE_S
        return wait_for(self.clock, self._progress, lambda: self._saved >= change, deadline)

    def _save(self) -> int:
        """Start writing the state. It is on the disk once `_saved` reaches the result."""
        self._changes += 1
        self._progress.notify()
        return self._changes

    def _save_changes(self) -> None:
        written, complained = b"", False
        while True:
            wait_for(self.clock, self._progress, lambda: self._saved < self._changes)
            change, encoded = self._changes, encode_state(self.gate.state)
            try:
                if encoded != written:
                    with self.clock.blocking():
                        self._records.save(encoded)
                        save_state(self._state_folder, encoded, durable=self._durable)
            except OSError as error:
                if not complained:
                    self._stop(Stop(f"{error.filename} cannot be written: {error.strerror}"))
                complained = True
                self.clock.sleep_until(self.clock.now() + 0.5)
            else:
                written, self._saved, complained = encoded, change, False
                self._progress.notify()
                self._wake_ports()
