"""What an open visit knows of its signals just now: whether each is usable, and its trace."""

from collections import defaultdict, deque

from controller.bus.messages.base import SIGNALS, Event
from controller.bus.messages.signals import Sampled, SignalState
from controller.runtime.supervisor import Supervisor

TRACE_S = 10.0
_SENT_EVERY_S = 0.1
_MOST_POINTS = round(2 * TRACE_S / _SENT_EVERY_S)


class LiveSignals:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._states: dict[tuple[str, str], SignalState] = {}  # by the process and the name
        self._traces = defaultdict[str, deque[tuple[float, float | None]]](
            lambda: deque(maxlen=_MOST_POINTS)
        )
        supervisor.listeners.append(self._hear)
        supervisor.node.on(Sampled, self._trace)

    def state(self, name: str) -> SignalState | None:
        """A signal's state. None until the present process has told it."""
        health = self._supervisor.health.get(SIGNALS)
        return self._states.get((health.source, name)) if health else None

    def trace(self, name: str) -> list[tuple[float, float | None]]:
        """The age and the value of the latest samples, oldest first. None stands for a lapse."""
        now = self._supervisor.clock.now()
        return [(now - t, value) for t, value in self._traces[name] if now - t <= TRACE_S]

    def _hear(self, event: Event) -> None:
        if isinstance(event, SignalState):
            self._states[event.source, event.name] = event

    def _trace(self, sampled: Sampled) -> None:
        t, value = sampled.samples[-1]
        trace = self._traces[sampled.name]
        if trace and t - trace[-1][0] > sampled.stale_s + _SENT_EVERY_S:
            trace.append((t, None))
        trace.append((t, value if isinstance(value, float) else None))
