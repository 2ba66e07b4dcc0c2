"""The participant's presses and clicks, and which of them answers a question."""

from collections import deque

from controller.bus.messages.inputs import Press
from controller.bus.messages.visit import Click
from devices.display.scene import Scale
from paradigms.steps import Answer

_KEPT = 256


class Responses:
    """Each counts by the time that it was made, however late it is heard."""

    def __init__(self) -> None:
        self._made: deque[Press | Click] = deque(maxlen=_KEPT)

    def add(self, response: Press | Click) -> None:
        self._made.append(response)

    def first(self, wanted: tuple[int, ...] | Scale, since: float, until: float) -> Answer | None:
        """The first press of one of these keys, or the first click on this scale."""
        for made in (made for made in self._made if since <= made.t <= until):
            rt_s = round(made.t - since, 4)
            if not isinstance(wanted, Scale):
                if isinstance(made, Press) and made.button in wanted:
                    return Answer(made.button, rt_s)
            elif isinstance(made, Click) and (place := wanted.place_of(made.x, made.y)) is not None:
                return Answer(None, rt_s, place)
        return None
