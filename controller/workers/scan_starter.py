"""Sends a scanner the command that starts its scan, unless the run has been called off."""

from controller.bus.messages.doses import Stopped
from controller.bus.messages.inputs import ScanStarted, SendStart
from controller.bus.messages.visit import Abort, PhaseStart
from controller.bus.node import Node
from devices.clock import NEVER
from devices.ports import Port
from devices.scanner.sources import Start

_FRESH_S = 1.0  # the engine waits longer than this, so it never gives up on a command still to go


class ScanStarter:
    """The command needs the controller's `PhaseStart`, and a fresh order from the engine.

    A disarm or STOP comes here directly, so it counts even while the engine is held up.
    """

    def __init__(self, node: Node, start: Start, port: Port) -> None:
        self._node, self._command, self._port = node, start.command, port
        self._allowed: PhaseStart | None = None
        self._order: SendStart | None = None
        self._stopped_at = -NEVER
        node.on(PhaseStart, lambda phase: setattr(self, "_allowed", phase))
        node.on(Abort, lambda _: setattr(self, "_allowed", None))
        node.on(SendStart, lambda order: setattr(self, "_order", order))
        node.on(Stopped, lambda stop: self.stop(stop.t))

    def stop(self, t: float) -> None:
        """No run that was armed by this time gets its command."""
        self._stopped_at = max(self._stopped_at, t)

    def send_if_ordered(self) -> None:
        while self._order and self._node.attend(0):  # a disarm or STOP may be waiting behind it
            pass
        order, allowed, now = self._order, self._allowed, self._node.clock.now()
        if not order or now > order.t + _FRESH_S:
            self._order = None
            return
        if not allowed or (allowed.phase, allowed.arming) != (order.phase, order.arming):
            return
        self._order = self._allowed = None
        if allowed.t > self._stopped_at:
            self._port.write(self._command)
            self._node.emit(ScanStarted(self._node.clock.now() - now), now)

    def close(self) -> None:
        self._port.close()
