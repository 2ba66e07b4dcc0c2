"""The mouse as gaze and grip, for trying a protocol. A visit's samples never come this way."""

from collections.abc import Iterator

from controller.bus.messages.signals import Sampled
from devices.display.scene import Gauge
from devices.display.window import WindowDisplay
from devices.signals.emulator import Effort
from paradigms.plan.conditions import GAZE, Above
from paradigms.plan.steps import Screen, Step, Until, signals_of

_STALE_S = 0.5
_SQUEEZE_S = 1.0  # from rest to full force
_PAST = 1.25  # full force is this far past a level


class MouseSignals:
    """The pointer is the gaze. Holding a button down squeezes, harder and harder."""

    def __init__(self, display: WindowDisplay, peak: float) -> None:
        self._display, self._peak = display, peak
        self._effort = Effort(_SQUEEZE_S)

    def __call__(self, step: Step, now: float) -> Iterator[Sampled]:
        place, held = self._display.mouse()
        self._effort.move(now, float(held))
        for name in signals_of(step):
            value = place if name == GAZE else self._effort.at(now) * self._full(step, name)
            yield Sampled(name, _STALE_S, [(now, value)])

    def _full(self, step: Step, name: str) -> float:
        """Enough to fill the step's gauges and pass its levels, whatever their units."""
        gauges = step.first_scene.find(Gauge) if isinstance(step, Screen) else []
        conditions = step.each_condition if isinstance(step, Until) else ()
        tops = [one.high or 0 for one in gauges if one.signal == name]
        tops += [
            _PAST * (c.level or 0) for c in conditions if isinstance(c, Above) and c.signal == name
        ]
        return max(tops, default=0) or self._peak
