"""The engine's side of signals: asking for their samples, and keeping gauges up with them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from controller.bus.messages.base import SIGNALS, TRACKER
from controller.bus.messages.signals import Follow, Sampled
from controller.bus.node import Node
from controller.engine.stage import Stage
from controller.engine.watch import Watch
from devices.clock import NEVER
from devices.display.scene import Gauge, Scene
from devices.signals.source import is_fresh
from paradigms.plan.conditions import Condition, Look
from paradigms.plan.steps import Measure, Step, Until, signals_of

StandIn = Callable[[Step, float], Iterable[Sampled]]  # the samples for the shown step, as of now
_STAND_IN_S = 0.01
_STEPS = 1000  # of a gauge's height; a smaller change is not worth a frame


class Signals:
    """The engine's view of the signals that a screen follows.

    With a `stand_in`, such as the mouse, the rig's own samples are not asked for.
    """

    def __init__(self, node: Node, heights_per_degree: float) -> None:
        self._node, self._heights_per_degree = node, heights_per_degree
        self.stand_in: StandIn | None = None
        self._step: Step | None = None  # on the screen
        self._followed: list[str] = []
        self._latest: dict[str, tuple[float, float]] = {}  # each value, and when it goes stale
        self._watch: Watch | None = None
        self._drawn_at = -NEVER  # of the latest frame that only moved a gauge
        node.on(Sampled, self._hear)

    def follow(self, step: Step, coming: Iterable[Scene]) -> None:
        """Follow the signals of a screen as it appears.

        A `coming` gauge needs a value for its first frame.
        """
        ahead = (gauge.signal for scene in coming for gauge in scene.find(Gauge))
        names = sorted(signals_of(step).union(ahead))
        if (names or self._followed) and not self.stand_in:
            for worker in (SIGNALS, TRACKER):
                self._node.send(worker, Follow(names))
        self._step, self._followed = step, names

    def conditions_of(self, step: Step) -> tuple[Condition, ...]:
        """The step's conditions, with their places in screen heights."""
        return tuple(map(self._in_heights, step.each_condition)) if isinstance(step, Until) else ()

    @contextmanager
    def watching(self, step: Until | Measure, since: float, until: float) -> Iterator[Watch]:
        self._watch = Watch(step.watched, self.conditions_of(step), since, until)
        try:
            yield self._watch
        finally:
            self._watch = None

    def poll(self) -> float:
        """Take the stand-in's samples, if there is one. Returns when to call again."""
        if not (self.stand_in and self._step and self._followed):
            return NEVER
        for sampled in self.stand_in(self._step, now := self._node.clock.now()):
            self._hear(sampled)
        return now + _STAND_IN_S

    def levels(self) -> dict[str, float]:
        """The value of each signal that has a fresh one."""
        now = self._node.clock.now()
        return {name: value for name, (value, stale_at) in self._latest.items() if now < stale_at}

    def move_gauges(self, stage: Stage, free_until: float) -> float:
        """Show a frame if a gauge has moved, and that holds nothing up. Returns when to call again.

        The frame is drawn as late as is safe, so that it has the newest sample.
        """
        display, now = stage.display, self._node.clock.now()
        takes_s = (1 + (display.swaps.queue or 0)) * stage.frame_s
        if not (gauges := stage.scene.find(Gauge)) or now + takes_s > free_until:
            return NEVER
        if _fills(gauges, levels := self.levels()) == _fills(gauges, display.levels):
            return min((self._latest[name][1] for name in levels), default=NEVER)
        if display.swaps.vsync and now < (
            draw_at := self._drawn_at + stage.frame_s - display.lead_s
        ):
            return draw_at
        display.levels = levels
        self._drawn_at = display.refresh()
        return now

    def _hear(self, sampled: Sampled) -> None:
        now, (t, value) = self._node.clock.now(), sampled.samples[-1]
        if isinstance(value, float) and is_fresh(t, now, sampled.stale_s):
            self._latest[sampled.name] = (value, t + sampled.stale_s)
        else:
            self._latest.pop(sampled.name, None)
        if self._watch:
            self._watch.hear(sampled, now)

    def _in_heights(self, one: Condition) -> Condition:
        if not (isinstance(one, Look) and one.degrees):
            return one
        x, y, radius = (self._heights_per_degree * part for part in (one.x, one.y, one.radius))
        return replace(one, x=x, y=y, radius=radius, degrees=False)


def _fills(gauges: Sequence[Gauge], levels: dict[str, float]) -> list[int]:
    return [round(_STEPS * gauge.share(levels)) for gauge in gauges]
