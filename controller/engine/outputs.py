"""The engine's side of doses, stimuli and sounds: each goes to its device ahead of time."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping

from controller.bus.messages.base import PUMPS, Event, Message
from controller.bus.messages.doses import Lease, Prepared, StandBy
from controller.bus.messages.stimuli import TrainPrepared
from controller.bus.messages.visit import Perform
from controller.bus.node import Node
from controller.engine.marking import Marking
from controller.engine.pacing import Interrupted
from controller.engine.schedule import ScheduledStep
from controller.outputs.kinds import KIND_OF_STEP
from controller.outputs.record import Ended, Kind, Slot
from devices.clock import NEVER
from devices.scanner.pulses import Timebase
from paradigms.plan.steps import Deliver, Output, Ready, output_name
from paradigms.walking.walk import OPENING_S

_RENEW_S = 0.1
_STAND_BY_S = 0.7


def _output_of(scheduled: ScheduledStep) -> Output | None:
    step = scheduled.step.output if isinstance(scheduled.step, Ready) else scheduled.step
    return step if isinstance(step, Output) else None


class Outputs:
    """Asks for each output, and vouches for those behind the gate until they are due."""

    def __init__(
        self, node: Node, order: Perform, lines: Mapping[str, str], marking: Marking
    ) -> None:
        self._node, self._order, self._lines, self._marking = node, order, lines, marking
        self._coming = defaultdict[float, deque[ScheduledStep]](deque)  # by their notice
        self._open: dict[str, tuple[Output, float]] = {}  # asked for and not done, and when due
        self.preparing: set[str] = set()  # prepared outputs that are not ready yet
        self._held: dict[ScheduledStep, Slot] = {}  # by their Ready, until called for
        self._refused: dict[str, Ended] = {}  # of those. It matters only if one is called for
        self._asked = self._dropped_in_a_row = 0
        self._renewed_at, self._stand_by_at = -NEVER, NEVER

    @property
    def pending(self) -> bool:
        """Whether something has been handed over and is not done yet. A phase waits for it."""
        return bool(self._open)

    def expect(self, coming: Iterable[ScheduledStep]) -> None:
        for one in coming:
            if output := _output_of(one):
                self._coming[KIND_OF_STEP[type(output)].notice_s].append(one)

    def prepare_opening(self) -> None:
        """Ask for the prepared outputs that the phase opens with, before it begins."""
        for coming in self._coming.values():
            while coming and isinstance(coming[0].step, Ready) and coming[0].planned_s < OPENING_S:
                self._hand_over(coming.popleft(), NEVER)

    def hurry(self, since: float) -> None:
        """Hand over what directly follows the answer, or the phase's start, that came `since`."""
        for coming in self._coming.values():
            while coming and coming[0].at_once:
                self._hand_over(coming.popleft(), since)

    def attend(self, timebase: Timebase, trusted: bool) -> float:
        """Hand over the steps that are near, and renew their lease. Returns when to call again.

        `trusted` is False while the scanner's time is in doubt.
        """
        again, clock = NEVER, self._node.clock
        for notice_s, coming in self._coming.items():
            while coming:
                due = timebase.to_clock(coming[0].planned_s)
                if due - notice_s > clock.now():
                    again = min(again, due - notice_s)
                    break
                self._hand_over(coming.popleft(), due)
        now = clock.now()
        if not (self._held or any(step.gated and due > now for step, due in self._open.values())):
            return again
        if now >= self._stand_by_at:
            self.stand_by()
        if now >= self._renewed_at + _RENEW_S:
            self._renewed_at = now
            if trusted:
                self._node.send(PUMPS, Lease())
        return min(again, self._renewed_at + _RENEW_S)

    def lapse(self, readies: Iterable[ScheduledStep]) -> None:
        for ready in readies:
            assert isinstance(ready.step, Ready)
            kind = KIND_OF_STEP[type(ready.step.output)]
            if slot := self._held.pop(ready, None):
                self._send(kind, [kind.lapse(ready.step.output, slot)])
            else:
                self._coming[kind.notice_s].remove(ready)

    def stand_by(self, ends_at: float = -NEVER) -> None:
        """A question has just appeared, so an answer may soon call for a prepared dose.

        If its end is known, the pumps are told again shortly before, so that no poll falls on it.
        """
        self._stand_by_at = ends_at - _STAND_BY_S
        if self._stand_by_at < self._node.clock.now() + _STAND_BY_S:
            self._stand_by_at = NEVER
        if self._held:
            self._node.send(PUMPS, StandBy())

    def prepared(self, prepared: Prepared | TrainPrepared) -> None:
        self.preparing.discard(prepared.id)

    def done(self, done: Ended) -> None:
        self.preparing.discard(done.id)
        if any(done.id == slot.id for slot in self._held.values()):
            self._refused[done.id] = done
        step, _ = self._open.pop(done.id, (None, None))
        if not (step and step.gated):  # a worker without a gate gives its own warnings
            return
        which = f"A {step.noun} of {output_name(step)}"
        self._dropped_in_a_row = self._dropped_in_a_row + 1 if done.outcome == "dropped" else 0
        if self._dropped_in_a_row > 1:
            many = KIND_OF_STEP[type(step)].plural
            raise Interrupted(f"Two {many} in a row were dropped. {done.reason}")
        if done.outcome == "dropped":
            self._node.warn(f"{which} was dropped. {done.reason}")
        elif done.outcome != "completed" and not isinstance(step, Deliver):  # a pump has an alarm
            self._node.warn(f"{which} is {done.outcome}. {done.reason}")

    def _hand_over(self, scheduled: ScheduledStep, due: float) -> None:
        step, prepared = _output_of(scheduled), isinstance(scheduled.step, Ready)
        assert step
        kind = KIND_OF_STEP[type(step)]
        self._require_device(step, kind)
        self._asked += not scheduled.ready
        name = f"{self._order.phase}.{self._order.arming}.{self._asked}"
        slot = Slot(
            self._held.pop(scheduled.ready).id if scheduled.ready else name,
            self._order.phase, scheduled.trial, scheduled.planned_s, due, scheduled.columns,
            self._marking.code(scheduled.step), self._lines, prepared,
        )  # fmt: skip
        if prepared:
            self._held[scheduled] = slot
            self.preparing.add(slot.id)
        else:
            self._open[slot.id] = step, due
        if scheduled.ready:
            self._send(kind, kind.release(step, slot, scheduled.known_at))
            if refusal := self._refused.pop(slot.id, None):
                self.done(refusal)
        else:
            self._send(kind, kind.order(step, slot))

    def _require_device(self, step: Output, kind: Kind) -> None:
        """End the phase if the rig lacks the step's device.

        Only rare answers lead to that, so no preflight saw it.
        """
        if isinstance(step, Deliver):
            if step.liquid not in self._lines:
                raise Interrupted(
                    f"The protocol gives {step.liquid}. Add a line with it to the rig."
                )
        elif not self._node.knows(kind.worker):
            raise Interrupted(
                f"The plan asks for {output_name(step)}, and the visit was set up without "
                f"{step.noun}. Have it ask for a {step.noun} with the expected answers too."
            )

    def _send(self, kind: Kind, messages: Iterable[Message]) -> None:
        for message in messages:
            if isinstance(message, Event):
                self._node.emit(message)
            else:
                self._node.send(kind.worker, message)
