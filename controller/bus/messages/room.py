"""The simulated room's messages."""

from controller.bus.messages.base import Event, Message


class Glance(Message, tag="glance"):
    """Moves the simulated eye, which lives in the tracker's process."""

    place: tuple[float, float] | None
    arousal: float


class Pumped(Event, tag="emulator.pumped"):
    """An emulated pump's own record of one stroke, which owes nothing to the driver's."""

    line: str
    start: float
    travel_ml: float
    liquid_ml: float
