"""The engine's side of sound: each `Play` goes to the sound worker ahead of time."""

from controller.bus.messages.base import SOUND
from controller.bus.messages.sound import SoundEnded, SoundQueued
from controller.bus.messages.visit import Perform
from controller.bus.node import Node
from controller.engine.marking import Marking
from controller.engine.outputs import Outputs
from controller.engine.pacing import Interrupted
from controller.engine.schedule import ScheduledStep
from paradigms.plan.steps import Play


class Sounding(Outputs):
    kinds = (Play,)
    notice_s = 0.5  # covers the bus, the card's buffer and the delay to the ear

    def __init__(self, node: Node, order: Perform, marking: Marking) -> None:
        super().__init__(node.clock)
        self._node, self._order, self._marking = node, order, marking
        self._open: set[str] = set()
        self._asked = 0

    @property
    def pending(self) -> bool:
        return bool(self._open)

    def ended(self, ended: SoundEnded) -> None:
        self._open.discard(ended.id)

    def hand_over(self, scheduled: ScheduledStep, due: float) -> None:
        step = scheduled.step
        assert isinstance(step, Play)
        if not self._node.knows(SOUND):  # only rare answers lead here, so no preflight saw it
            raise Interrupted(
                f"The plan plays {step.sound}, and the visit was set up without sound. "
                "Have it play a sound with the expected answers too."
            )
        self._asked += 1
        name = f"{self._order.phase}.{self._order.attempt}.{self._asked}"
        self._open.add(name)
        code = self._marking.code(step)
        self._node.emit(
            SoundQueued(
                name, step.sound, due, scheduled.planned_s, scheduled.trial, step.event,
                scheduled.columns, code.value if code else None,
            )
        )  # fmt: skip
