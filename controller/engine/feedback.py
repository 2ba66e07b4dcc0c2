"""What a step's screen shows in reply to the participant. Each kind only reads the responses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from controller.bus.messages.inputs import Lift, Press
from controller.bus.messages.visit import Click, Drag
from controller.engine.responses import Responses
from devices.clock import NEVER
from devices.display.scene import Item, Scene
from paradigms.plan.slider import Slider
from paradigms.plan.steps import Answer, as_scene

HOLD_S = 0.3  # a button that is down for longer makes a marker glide
GLIDE_PER_S = 0.5  # of the scale's length


class Feedback(Protocol):
    def at(self, now: float) -> tuple[Scene, float]:
        """The scene for this moment, and when it may change without a further response."""


@dataclass
class Flashes:
    """A key's scene for a while after each press."""

    scene: Scene
    then: Mapping[int, Scene | Item]
    then_s: float
    responses: Responses
    since: float

    def at(self, now: float) -> tuple[Scene, float]:
        for made in reversed(self.responses.between(max(self.since, now - self.then_s), now)):
            if isinstance(made, Press) and made.button in self.then and made.t + self.then_s > now:
                return as_scene(self.then[made.button]), made.t + self.then_s
        return self.scene, NEVER


class Sliding:
    """A slider's marker. Its place is worked out from the responses' own times, not the frames'."""

    def __init__(
        self, scene: Scene, slider: Slider, responses: Responses, since: float, frame_s: float
    ) -> None:
        self._scene, self._slider, self._responses = scene, slider, responses
        self._since, self._frame_s = since, frame_s
        self.path: list[tuple[float, float]] = []  # as of `at`: seconds since the start, and place
        self.confirmed_s: float | None = None
        self._holding: Press | Click | None = None

    def at(self, now: float) -> tuple[Scene, float]:
        self.path, self.confirmed_s, self._holding = [(0.0, self._slider.start)], None, None
        for made in self._responses.between(self._since, now):
            if self.confirmed_s is None:
                self._heed(made)
        changes_at = NEVER
        if isinstance(held := self._holding, Press) and self.confirmed_s is None:
            self._glide(now)
            changes_at = max(held.t + HOLD_S, now) + self._frame_s / 2
        drawn = self._slider.drawn(self.path[-1][1], self.confirmed_s is not None)
        return self._scene + drawn, changes_at

    def answer(self) -> Answer:
        """The slider's answer as it stood at the latest call of `at`."""
        moved_s, place = self.path[-1]
        if self._slider.confirms:
            return Answer() if self.confirmed_s is None else Answer(None, self.confirmed_s, place)
        return Answer(None, moved_s, place) if len(self.path) > 1 else Answer()

    def _heed(self, made: Press | Lift | Click | Drag) -> None:
        slider, held = self._slider, self._holding
        match made:
            case Press() if made.button in slider.keys:
                self._glide(made.t)
                self._holding = made if made.held else None
                if made.button == slider.confirm_key:
                    self.confirmed_s = round(made.t - self._since, 4)
                else:
                    self._move(made.t, slider.pressed(self.path[-1][1], made.button))
            case Lift() if isinstance(held, Press) and made.button == held.button:
                self._glide(made.t)
                self._holding = None
            case Click() if not slider.moves:
                if (place := slider.scale.place_of(made.x, made.y)) is not None:
                    self._holding = made
                    self._move(made.t, slider.nearest(place))
            case Drag() if isinstance(held, Click):
                place = (made.x - slider.scale.x) / slider.scale.width + 0.5
                if slider.nearest(place) != self.path[-1][1]:
                    self._move(made.t, slider.nearest(place))
                if made.ended:
                    self._holding = None
                    self.confirmed_s = round(made.t - self._since, 4) if slider.confirms else None

    def _glide(self, until: float) -> None:
        """The path gets both ends of the held button's glide."""
        if not (isinstance(held := self._holding, Press) and until > held.t + HOLD_S):
            return
        start, began = self.path[-1][1], held.t + HOLD_S
        direction = self._slider.direction(held.button)
        took_s = min(until - began, (1 - start if direction > 0 else start) / GLIDE_PER_S)
        if (place := self._slider.nearest(start + direction * GLIDE_PER_S * took_s)) != start:
            self._move(began, start)
            self._move(began + took_s, place)

    def _move(self, t: float, place: float) -> None:
        self.path.append((round(t - self._since, 4), place))
