"""Scanner pulses and buttons, stamped on arrival."""

from controller.bus.messages.base import ENGINE, TRACKER, Event, Message


class Pulse(Event, tag="scanner.pulse"):
    to = (ENGINE, TRACKER)


class Press(Event, tag="button.press"):
    to = (ENGINE,)
    button: int


class StrayKey(Event, tag="input.stray"):
    """A key that the rig file does not name: often a box in the wrong mode."""

    key: str


class HeedEscape(Message, tag="heed_escape"):
    """Whether Escape on a keyboard is STOP. It is not while it ends the tracker's set-up."""

    heed: bool
