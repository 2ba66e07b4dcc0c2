"""The engine's side of the markers. The pump worker owns their port."""

from controller.bus.messages.base import PUMPS
from controller.bus.messages.markers import Mark, Unmark
from controller.bus.node import Node
from devices.triggers.codes import Code, Codebook
from paradigms.plan.steps import Step, Timed, event_name


class Marking:
    def __init__(self, node: Node, codebook: Codebook) -> None:
        self._node, self._codebook = node, codebook
        self._holding = False

    def code(self, step: Step) -> Code | None:
        """An output's code goes with its order, since only its worker knows the real onset."""
        if not isinstance(step, Timed):
            return None
        return self._codebook.code(event_name(step), step.marker)

    def send(self, code: Code, onset: float, held: bool = False) -> None:
        self._holding = held
        self._node.send(PUMPS, Mark(code, held), onset)

    def end_event(self) -> None:
        if self._holding:
            self._holding = False
            self._node.send(PUMPS, Unmark())
