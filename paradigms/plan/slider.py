"""A marker on a scale, and how buttons move it. Places run from 0 at the left end to 1."""

from msgspec import Struct

from devices.display.scene import Marker, Scale, Scene

LINE_STEPS = 20  # presses from one end of a continuous line to the other
_CONFIRMED = "#60c060"


class Slider(Struct, frozen=True):
    """`moves` are the buttons for left and right. A single one goes right, and then around.

    Without any, the mouse drags the marker, and letting go of it confirms.
    """

    scale: Scale
    start: float
    moves: tuple[int, ...]
    confirms: bool = True  # else the marker's last place counts, if it was moved
    confirm_key: int | None = None

    @property
    def keys(self) -> tuple[int, ...]:
        return (*self.moves, self.confirm_key) if self.confirm_key else self.moves

    @property
    def steps(self) -> int:
        return len(self.scale.labels) - 1 if self.scale.labels else LINE_STEPS

    def direction(self, key: int) -> int:
        return 1 if key == self.moves[-1] else -1

    def pressed(self, place: float, key: int) -> float:
        """The place after one press of a button that moves the marker."""
        if len(self.moves) == 1 and place >= 1:
            return 0.0
        return self.nearest(place + self.direction(key) / self.steps)

    def nearest(self, place: float) -> float:
        """The closest place that the scale admits."""
        place = min(max(place, 0.0), 1.0)
        return round(place * self.steps) / self.steps if self.scale.labels else round(place, 4)

    def value(self, place: float) -> float:
        """The index of the tick, or on a line the place itself."""
        return round(place * self.steps) if self.scale.labels else round(place, 4)

    def drawn(self, place: float, confirmed: bool = False) -> Scene:
        x, y = self.scale.x_at(place), self.scale.y + 0.02
        return self.scale + (Marker(x=x, y=y, colour=_CONFIRMED) if confirmed else Marker(x=x, y=y))
