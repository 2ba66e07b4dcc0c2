"""The engine's side of the gate: asking for doses and stimuli, and vouching until each is due."""

from collections.abc import Iterable, Mapping

from controller.bus.messages.base import PUMPS
from controller.bus.messages.doses import (
    Done,
    Lapse,
    Lease,
    Prepared,
    Release,
    Request,
    StandBy,
)
from controller.bus.messages.stimuli import TrainDone, TrainQueued, TrainRequest
from controller.bus.messages.visit import DoseQueued, Perform
from controller.bus.node import Node
from controller.engine.marking import Marking
from controller.engine.outputs import Outputs
from controller.engine.pacing import Interrupted
from controller.engine.schedule import ScheduledStep
from devices.clock import NEVER
from devices.gate.doses import Dose, Train
from devices.scanner.pulses import Timebase
from paradigms.plan.steps import Deliver, Ready, Stimulate
from paradigms.walking.walk import OPENING_S

NOTICE_S = 2.0  # covers loading the pump, the disk, and a line's lag
_RENEW_S = 0.1


class Dosing(Outputs):
    kinds = (Ready, Deliver, Stimulate)
    notice_s = NOTICE_S

    def __init__(
        self, node: Node, order: Perform, lines: Mapping[str, str], marking: Marking
    ) -> None:
        super().__init__(node.clock)
        self._node, self._order, self._lines, self._marking = node, order, lines, marking
        self.open: dict[str, float] = {}  # asked for, and not yet done: when each is due
        self.preparing: set[str] = set()  # prepared doses whose pump is not loaded yet
        self._held: dict[ScheduledStep, Dose] = {}  # by their Ready, until they are called for
        self._refused: dict[str, Done] = {}  # of those. It matters only if one is called for
        self._asked = self._dropped_in_a_row = 0
        self._renewed_at = -NEVER

    @property
    def pending(self) -> bool:
        return bool(self.open)

    def prepare_opening(self) -> None:
        """Before the phase begins, ask for the prepared doses that it opens with."""
        while self._coming and isinstance((first := self._coming[0]).step, Ready):
            if first.planned_s >= OPENING_S:
                return
            self.hand_over(self._coming.popleft(), NEVER)

    def lapse(self, readies: Iterable[ScheduledStep]) -> None:
        for ready in readies:
            if dose := self._held.pop(ready, None):
                self._node.send(PUMPS, Lapse(dose.id, dose.line))
            else:
                self._coming.remove(ready)

    def stand_by(self) -> None:
        """A question has just appeared, so an answer may soon call for a prepared dose."""
        if self._held:
            self._node.send(PUMPS, StandBy())

    def attend(self, timebase: Timebase, trusted: bool) -> float:
        """Ask for the doses that are near, and renew their lease. Returns when to call again."""
        again, now = super().attend(timebase, trusted), self._clock.now()
        if not (self._held or any(due > now for due in self.open.values())):
            return again
        if now >= self._renewed_at + _RENEW_S:
            self._renewed_at = now
            if trusted:
                self._node.send(PUMPS, Lease())
        return min(again, self._renewed_at + _RENEW_S)

    def prepared(self, prepared: Prepared) -> None:
        self.preparing.discard(prepared.id)

    def done(self, done: Done | TrainDone) -> None:
        self.preparing.discard(done.id)
        if isinstance(done, Done) and any(dose.id == done.id for dose in self._held.values()):
            self._refused[done.id] = done
        if self.open.pop(done.id, None) is None:
            return
        self._dropped_in_a_row = self._dropped_in_a_row + 1 if done.outcome == "dropped" else 0
        if self._dropped_in_a_row > 1:
            many = "doses" if isinstance(done, Done) else "stimuli"
            raise Interrupted(f"Two {many} in a row were dropped. {done.reason}")
        if done.outcome == "dropped":
            one = f"dose of {done.line}" if isinstance(done, Done) else f"stimulus of {done.name}"
            self._node.warn(f"A {one} was dropped. {done.reason}")
        elif isinstance(done, TrainDone) and done.outcome != "completed":
            self._node.warn(f"A stimulus of {done.name} is {done.outcome}. {done.reason}")

    def hand_over(self, scheduled: ScheduledStep, due: float) -> None:
        step, phase, trial = scheduled.step, self._order.phase, scheduled.trial
        code = self._marking.code(step)
        value = code.value if code else None
        if isinstance(step, Stimulate):
            train = Train(self._new_id(), step.name, step.pulses, step.interval_s, "trial")
            self.open[train.id] = due
            self._node.emit(
                TrainQueued(train, scheduled.planned_s, trial, step.event, scheduled.columns, value)
            )
            self._node.send(PUMPS, TrainRequest(train, due, phase, trial, code))
        elif scheduled.ready:
            dose = self._held.pop(scheduled.ready)
            self.open[dose.id] = due
            self._node.send(PUMPS, Release(dose.id, dose.line, due, scheduled.known_at, code))
            self._announce(dose, scheduled, value)
            if refusal := self._refused.pop(dose.id, None):
                self.done(refusal)
        elif isinstance(step, Ready):
            dose = self._held[scheduled] = self._new_dose(step)
            self.preparing.add(dose.id)
            self._announce(dose, scheduled)
            self._node.send(PUMPS, Request(dose, None, phase, trial, prepared=True))
        elif isinstance(step, Deliver):
            dose = self._new_dose(step)
            self.open[dose.id] = due
            self._announce(dose, scheduled, value)
            self._node.send(PUMPS, Request(dose, due, phase, trial, marker=code))

    def _new_id(self) -> str:
        self._asked += 1
        return f"{self._order.phase}.{self._order.attempt}.{self._asked}"

    def _new_dose(self, step: Ready | Deliver) -> Dose:
        if step.liquid not in self._lines:  # only some answers lead here, so no preflight saw it
            raise Interrupted(f"The protocol gives {step.liquid}. Add a line with it to the rig.")
        line = self._lines[step.liquid]
        return Dose(self._new_id(), line, step.volume_ml, step.rate_ml_min, "trial")

    def _announce(self, dose: Dose, scheduled: ScheduledStep, marker: int | None = None) -> None:
        step = scheduled.step
        assert isinstance(step, Ready | Deliver)
        self._node.emit(
            DoseQueued(
                dose.id, step.liquid, step.volume_ml, scheduled.planned_s, step.duration_s,
                scheduled.trial, step.event if isinstance(step, Deliver) else None,
                scheduled.columns, prepared=isinstance(step, Ready), marker=marker,
            )
        )  # fmt: skip
