"""Scanner pulses and buttons, stamped on arrival."""

from controller.bus.messages.base import ENGINE, TRACKER, Event


class Pulse(Event, tag="scanner.pulse"):
    to = (ENGINE, TRACKER)


class Press(Event, tag="button.press"):
    to = (ENGINE,)
    button: int


class StrayKey(Event, tag="input.stray"):
    """A key that the rig file does not name: often a box in the wrong mode."""

    key: str
