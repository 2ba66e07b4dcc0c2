"""Taking the answer to a screen from buttons or the mouse, and showing feedback meanwhile."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from controller.bus.messages.visit import Rated
from controller.bus.node import Node
from controller.engine.feedback import Feedback, Flashes, Sliding
from controller.engine.responses import Responses, Wanted
from controller.engine.stage import Stage
from devices.clock import NEVER
from devices.display.scene import Box, Scale, Scene
from paradigms.plan.steps import Answer, Ask, Count, Point, Presses, Slide, as_scene

Asking = Ask | Point | Count | Slide
Moment = Callable[[], float]  # asked again and again, since a planned time moves with each pulse
_ROUNDING_S = 0.0001  # of a response time
_POINTER_ABOVE = 0.06


class Questions:
    """Follows a phase's timed steps, since presses and flashes can carry over between two."""

    def __init__(
        self,
        node: Node,
        stage: Stage,
        responses: Responses,
        attend_until: Callable[[Moment], None],
        show: Callable[[Scene], None],
    ) -> None:
        """`attend_until` does the engine's other work. `show` flips a scene of feedback."""
        self._node, self._clock, self._stage = node, node.clock, stage
        self._responses, self._attend_until, self._show = responses, attend_until, show
        self._heard: tuple[Ask | Count, float] | None = None  # the latest step, and until when
        self._flashes: Flashes | None = None  # of a Count, while its scene stays

    def opening_scene(self, scene: Scene, step: object) -> Scene:
        """The step's own, unless a flash of the Count before it is still on."""
        if self._flashes and isinstance(step, Ask | Count) and scene == self._flashes.scene:
            return self._flashes.at(self._clock.now())[0]
        self._flashes = None
        return scene

    def answer(
        self, step: Asking, trial: int, shown_at: float, end: Moment
    ) -> tuple[Answer, Scene | None]:
        """Wait for it. Also gives the scene that a step which stays on has from then on."""
        since, self._heard = self._heard_since(step, shown_at), None
        if isinstance(step, Count):
            return self._count(step, shown_at, since, end), None
        if isinstance(step, Slide):
            return self._slide(step, trial, shown_at, end)
        return self._ask(step, shown_at, since, end)

    def pass_over(self) -> None:
        """Forget what was heard, as any other step that takes time begins."""
        self._heard = None

    def reply(self, scene: Scene, end: float) -> None:
        """Show feedback with the next frame, unless waiting for that would delay the step's end."""
        if scene != self._stage.scene and self._clock.now() <= end - self._stage.frame_s:
            self._show(scene)

    def areas(self, step: Point) -> list[Box]:
        return [self._stage.display.area(item) for item in step.targets]

    def _heard_since(self, step: Asking, shown_at: float) -> float:
        """A Count takes over from the screen before it, or hands over, so no press is missed."""
        if not (self._heard and isinstance(step, Ask | Count)):
            return shown_at
        before, until = self._heard
        counts = isinstance(before, Count) + isinstance(step, Count)
        joined = counts == 2 or (counts == 1 and before.scene == step.scene)
        return math.nextafter(until, NEVER) if joined else shown_at

    def _ask(
        self, step: Ask | Point, shown_at: float, since: float, end: Moment
    ) -> tuple[Answer, Scene | None]:
        wanted: Wanted = tuple(step.keys)
        pointer = None
        if isinstance(step, Point):
            wanted = step.scale if isinstance(step.scale, Scale) else self.areas(step)
            pointer = _pointer_start(wanted)

        def given() -> Answer | None:
            return self._responses.first(wanted, since, end())

        with self._pointer_at(pointer):
            self._follow(self._flashes, end, given)
        answer, scene = given() or Answer(), None
        if isinstance(step, Ask) and not step.stay:
            until = end() if answer.rt_s is None else since + answer.rt_s + _ROUNDING_S
            self._heard = step, until
        elif isinstance(step, Ask) and answer.key:
            self._flashes, scene = None, as_scene(step.then.get(answer.key, step.scene))
        return _counted_from(answer, since, shown_at), scene

    def _count(self, step: Count, shown_at: float, since: float, end: Moment) -> Presses:
        if step.then:
            then_s = max(step.then_s, self._stage.frame_s)
            began = self._flashes.since if self._flashes else since
            self._flashes = Flashes(step.whole_scene, step.then, then_s, self._responses, began)
        self._follow(self._flashes, end)
        self._heard = step, (until := min(end(), self._clock.now()))
        each = self._responses.every(tuple(step.keys), since, until)
        return Presses.of([_counted_from(press, since, shown_at) for press in each])

    def _slide(
        self, step: Slide, trial: int, shown_at: float, end: Moment
    ) -> tuple[Answer, Scene | None]:
        slider = step.slider
        sliding = Sliding(step.whole_scene, slider, self._responses, shown_at, self._stage.frame_s)

        def scene() -> Scene:
            return sliding.at(min(self._clock.now(), end()))[0]

        with self._pointer_at(None if slider.moves else _pointer_start(slider.scale)):
            self._follow(sliding, end, lambda: scene() and sliding.confirmed_s)
        last_scene, answer, confirmed = scene(), sliding.answer(), sliding.confirmed_s is not None
        path = [(after_s, slider.value(place)) for after_s, place in sliding.path]
        self._node.emit(Rated(trial, shown_at, path, answer.rt_s, confirmed))
        return answer, last_scene if step.stay else None

    def _follow(
        self,
        feedback: Feedback | None,
        end: Moment,
        given: Callable[[], object] = lambda: None,
    ) -> None:
        """Keep the screen as `feedback` has it, until the `end` or until an answer is `given`."""
        frame_s = self._stage.frame_s

        def wake_at() -> float:
            now = self._clock.now()
            if given() is not None:
                return -NEVER
            if not feedback or now > end() - frame_s:
                return end()
            scene, changes_at = feedback.at(now)
            return min(changes_at, end()) if scene == self._stage.scene else now - frame_s

        while True:
            self._attend_until(wake_at)
            if given() is not None or self._clock.now() >= end():
                return
            if feedback:
                self.reply(feedback.at(self._clock.now())[0], end())

    @contextmanager
    def _pointer_at(self, start: tuple[float, float] | None) -> Iterator[None]:
        if start:
            self._stage.display.show_pointer(start)
        try:
            yield
        finally:
            if start:
                self._stage.display.show_pointer(None)


def _pointer_start(wanted: Scale | list[Box]) -> tuple[float, float]:
    """Off what can be clicked, so that a double click is not an answer."""
    if isinstance(wanted, Scale):
        return wanted.x, wanted.y + _POINTER_ABOVE
    below = min(area.y - area.height / 2 for area in wanted) - _POINTER_ABOVE
    return sum(area.x for area in wanted) / len(wanted), max(below, -0.49)


def _counted_from(answer: Answer, since: float, shown_at: float) -> Answer:
    """The answer with its time from the flip, where listening began a moment before that."""
    if answer.rt_s is None or since == shown_at:
        return answer
    return Answer(answer.key, max(round(since + answer.rt_s - shown_at, 4), 0.0))
