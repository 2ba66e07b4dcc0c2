"""The participant's presses and clicks, and which of them answers a question."""

import bisect
from collections.abc import Iterator

from controller.bus.messages.inputs import Press
from controller.bus.messages.visit import Click
from devices.display.scene import Scale
from paradigms.plan.steps import Answer


class Responses:
    """Each counts by the time that it was made, however late it is heard."""

    def __init__(self) -> None:
        self._made: list[Press | Click] = []

    def add(self, response: Press | Click) -> None:
        bisect.insort(self._made, response, key=lambda made: made.t)

    def first(self, wanted: tuple[int, ...] | Scale, since: float, until: float) -> Answer | None:
        """The first press of one of these keys, or the first click on this scale."""
        return next(self.every(wanted, since, until), None)

    def every(
        self, wanted: tuple[int, ...] | Scale, since: float, until: float
    ) -> Iterator[Answer]:
        start = bisect.bisect_left(self._made, since, key=lambda made: made.t)
        for made in (made for made in self._made[start:] if made.t <= until):
            rt_s = round(made.t - since, 4)
            if not isinstance(wanted, Scale):
                if isinstance(made, Press) and made.button in wanted:
                    yield Answer(made.button, rt_s)
            elif isinstance(made, Click) and (place := wanted.place_of(made.x, made.y)) is not None:
                yield Answer(None, rt_s, place)
