"""The task that triggers one stimulator, a train at a time."""

from collections import deque
from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from controller.bus.messages.doses import Outcome
from controller.bus.messages.stimuli import (
    TrainDone,
    TrainIntent,
    TrainLapse,
    TrainPrepared,
    TrainRelease,
    TrainRequest,
    TrainSent,
)
from controller.bus.node import Node
from controller.workers.dispenser import FINAL_WAIT_S
from controller.workers.trigger_port import Pulse, TriggerPorts
from devices.clock import SuspendWatch, wait_for
from devices.gate.doses import LATEST_S, Train
from devices.gate.stimuli import StimulusGate
from labfiles.errors import Refused

_PREPARE_S = 5.0  # for the disk to take the intent of a prepared train
_WORK_UP_S = 1.0  # after the operator's order; by then the participant no longer expects it


class GateWorker(Protocol):
    """The worker that holds the gate, as a stimulator's task sees it."""

    node: Node
    stimuli: StimulusGate
    triggers: TriggerPorts

    def store(self, intent: TrainIntent) -> Callable[[], bool]: ...
    def heard_at(self, source: str) -> float: ...
    def changed(self) -> None: ...


class Stimulation:
    def __init__(self, worker: GateWorker, name: str) -> None:
        self._worker, self._node, self._clock = worker, worker.node, worker.node.clock
        self._gate, self._stimulator = worker.stimuli, worker.stimuli.stimulators[name]
        self.port = worker.triggers.ports[self._stimulator.port]
        self.news = self._clock.signal()
        self.requests: deque[TrainRequest] = deque()  # the first is under way
        self._calls: dict[str, TrainRelease | TrainLapse] = {}  # by the id of a prepared train

    def queue(self, request: TrainRequest) -> None:
        self.requests.append(request)
        self.news.notify()

    def call(self, order: TrainRelease | TrainLapse) -> None:
        if any(request.train.id == order.id for request in self.requests):
            self._calls.setdefault(order.id, order)
            self.news.notify()

    def work(self) -> None:
        while True:
            wait_for(self._clock, self.news, lambda: self.requests)
            self._node.emit(self._give(self.requests[0]))
            self._calls.pop(self.requests.popleft().train.id, None)
            self._worker.changed()

    def _give(self, request: TrainRequest) -> TrainDone:
        train, pulses, reason = request.train, list[Pulse](), None
        try:
            self._gate.admit(train)
            due = self._store_intent(request)
            if request.prepared:
                release = self._await_call(train)
                request, due = replace(request, marker=release.marker), release.due
            while len(pulses) < train.pulses and not reason:
                pulses.append(pulse := self._pulse(request, due, first=not pulses))
                if len(pulses) == 1:
                    self._node.emit(TrainSent(train.id, train.name, due), pulse.t)
                # From the real time, so that a late pulse never shortens the next interval.
                due, reason = pulse.t + train.interval_s, pulse.problem
        except Refused as refusal:
            reason = str(refusal)
        # A train that was cut short may have had a pulse held up in the port until now.
        self._gate.end(train, (self._clock.now() if reason else pulses[-1].t) if pulses else None)
        if pulses and not reason:  # it is done once its line is low again
            self._clock.sleep_until(pulses[-1].t + self._stimulator.width_ms / 1000)
        return TrainDone(train.id, train.name, _outcome(train, pulses), len(pulses), reason)

    def _store_intent(self, request: TrainRequest) -> float:
        """Put the train's intent on disk. Returns the time at which its first pulse is due."""
        clock, train = self._clock, request.train
        due = clock.now() if request.due is None else request.due
        on_disk = self._worker.store(TrainIntent(train, due, request.phase, request.trial))
        give_up = request.t + _WORK_UP_S if request.due is None else due + LATEST_S
        if request.prepared:
            give_up = due + _PREPARE_S
        wait_for(clock, self.news, lambda: on_disk() or not self._gate.stands(train), give_up)
        if not on_disk() and self._gate.stands(train):
            raise Refused("Its intent was not on the disk in time.")
        return min(clock.now(), give_up) if request.due is None else due

    def _await_call(self, train: Train) -> TrainRelease:
        """Hold a prepared train until the plan calls for it. Raises `Refused` if it does not."""

        def over() -> bool:
            return train.id in self._calls or len(self.requests) > 1 or not self._gate.stands(train)

        self._node.emit(TrainPrepared(train.id))
        wait_for(self._clock, self.news, over)
        if not isinstance(call := self._calls.get(train.id), TrainRelease):
            stands = self._gate.stands(train)
            raise Refused(
                "It was not called for." if stands else "The rig was stopped or disarmed."
            )
        return call

    def _pulse(self, request: TrainRequest, due: float, first: bool) -> Pulse:
        """Give one pulse. Raises `Refused` if it is certain that nothing was written."""
        clock, gate, train, one = self._clock, self._gate, request.train, self._stimulator

        suspend = SuspendWatch(clock)

        def release() -> bool:
            if suspend.slept_s:
                raise Refused("The computer slept.")
            if first:
                gate.release(train, due, self._worker.heard_at(request.source), clock.now())
            else:
                gate.release_next(train, due, clock.now())
            return True

        if not wait_for(clock, self.news, lambda: not gate.stands(train), due - FINAL_WAIT_S):
            clock.sleep_until(due, precise=True)
        marker = request.marker if first else None
        pulse = self._worker.triggers.pulse(one.port, one.bit, one.width_ms / 1000, marker, release)
        if pulse.written == "no":
            raise Refused(str(pulse.problem))
        return pulse


def _outcome(train: Train, pulses: list[Pulse]) -> Outcome:
    if not pulses:
        return "dropped"
    if pulses[-1].written == "unknown":
        return "unknown"
    return "completed" if len(pulses) == train.pulses else "partial"
