"""The engine's side of a dose: asking ahead of time, and vouching for it until it is due."""

from collections import deque
from collections.abc import Iterable, Mapping

from controller.bus.messages.base import PUMPS
from controller.bus.messages.doses import Done, Lease, Request
from controller.bus.messages.visit import DoseQueued, Perform
from controller.bus.node import Node
from controller.engine.pacing import Interrupted
from controller.engine.schedule import ScheduledStep
from devices.clock import NEVER
from devices.pumps.gate import Dose
from devices.scanner.pulses import Timebase
from paradigms.steps import Deliver

NOTICE_S = 2.0  # covers loading the pump, the disk, and a line's lag
_RENEW_S = 0.1


class Dosing:
    def __init__(self, node: Node, order: Perform, lines: Mapping[str, str]) -> None:
        self._node, self._order, self._lines = node, order, lines
        self._coming: deque[tuple[ScheduledStep, Deliver]] = deque()
        self.open: dict[str, float] = {}  # asked for, and not yet done: when each is due
        self._asked = self._dropped_in_a_row = 0
        self._renewed_at = -NEVER

    def expect(self, coming: Iterable[ScheduledStep]) -> None:
        self._coming += [
            (scheduled, scheduled.step)
            for scheduled in coming
            if isinstance(scheduled.step, Deliver)
        ]

    def attend(self, timebase: Timebase, trusted: bool) -> float:
        """Ask for the doses that are near, and renew their lease. Returns when to call again."""
        now, again = self._node.clock.now(), NEVER
        while self._coming:
            again = timebase.to_clock(self._coming[0][0].planned_s) - NOTICE_S
            if again > now:
                break
            self._ask(*self._coming.popleft(), due=again + NOTICE_S)
            again = NEVER
        if not any(due > now for due in self.open.values()):
            return again
        if now >= self._renewed_at + _RENEW_S:
            self._renewed_at = now
            if trusted:
                self._node.send(PUMPS, Lease())
        return min(again, self._renewed_at + _RENEW_S)

    def done(self, done: Done) -> None:
        if self.open.pop(done.id, None) is None:
            return
        self._dropped_in_a_row = self._dropped_in_a_row + 1 if done.outcome == "dropped" else 0
        if self._dropped_in_a_row > 1:
            raise Interrupted(f"Two doses in a row were dropped. {done.reason}")
        if done.outcome == "dropped":
            self._node.warn(f"A dose of {done.line} was dropped. {done.reason}")

    def _ask(self, scheduled: ScheduledStep, step: Deliver, due: float) -> None:
        if step.liquid not in self._lines:  # only some answers lead here, so no preflight saw it
            raise Interrupted(f"The protocol gives {step.liquid}. Add a line with it to the rig.")
        self._asked += 1
        order = self._order
        name = f"{order.phase}.{order.attempt}.{self._asked}"
        dose = Dose(name, self._lines[step.liquid], step.volume_ml, step.rate_ml_min, "trial")
        self.open[name] = due
        self._node.emit(
            DoseQueued(
                name, step.liquid, step.volume_ml, scheduled.planned_s, step.duration_s,
                scheduled.trial, step.event, scheduled.columns,
            )
        )  # fmt: skip
        self._node.send(PUMPS, Request(dose, due, order.phase, scheduled.trial))
