"""The participant's presses and clicks, and which of them answers a question."""

import bisect
from collections.abc import Iterator

from controller.bus.messages.inputs import Lift, Press
from controller.bus.messages.visit import Click, Drag
from devices.display.scene import Box, Scale
from paradigms.plan.steps import Answer

Response = Press | Lift | Click | Drag
Wanted = tuple[int, ...] | Scale | list[Box]  # buttons, or what can be clicked


class Responses:
    """Each counts by the time that it was made, however late it is heard."""

    def __init__(self) -> None:
        self._made: list[Response] = []

    def add(self, response: Response) -> None:
        bisect.insort(self._made, response, key=lambda made: made.t)

    def between(self, since: float, until: float) -> list[Response]:
        start = bisect.bisect_left(self._made, since, key=lambda made: made.t)
        return [made for made in self._made[start:] if made.t <= until]

    def first(self, wanted: Wanted, since: float, until: float) -> Answer | None:
        return next(self.every(wanted, since, until), None)

    def every(self, wanted: Wanted, since: float, until: float) -> Iterator[Answer]:
        for made in self.between(since, until):
            rt_s = round(made.t - since, 4)
            if isinstance(wanted, tuple):
                if isinstance(made, Press) and made.button in wanted:
                    yield Answer(made.button, rt_s)
            elif not isinstance(made, Click):
                continue
            elif isinstance(wanted, Scale):
                if (place := wanted.place_of(made.x, made.y)) is not None:
                    yield Answer(None, rt_s, place)
            elif hit := [number for number, area in enumerate(wanted, 1) if _is_in(made, area)]:
                yield Answer(hit[-1], rt_s)  # the one that lies on top


def _is_in(click: Click, area: Box) -> bool:
    return abs(click.x - area.x) <= area.width / 2 and abs(click.y - area.y) <= area.height / 2
