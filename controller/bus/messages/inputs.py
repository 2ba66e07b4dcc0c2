"""Scanner pulses and buttons, stamped on arrival."""

from controller.bus.messages.base import ENGINE, TRACKER, Event, Message


class Pulse(Event, tag="scanner.pulse"):
    to = (ENGINE, TRACKER)


class SendStart(Message, tag="send_start"):
    """The engine is ready for this attempt's scan, which the computer starts."""

    phase: int
    arming: int


class ScanStarted(Event, tag="scanner.started"):
    """The start command was written, between `t` and `took_s` later."""

    to = (ENGINE,)
    took_s: float


class Press(Event, tag="button.press"):
    to = (ENGINE,)
    button: int
    held: bool = False  # its box reports releases, so it is down until a `Lift`


class Lift(Event, tag="button.release"):
    to = (ENGINE,)
    button: int


class NextPhase(Message, tag="next_phase"):
    """The person who tries a protocol has seen enough of this phase."""


class StrayKey(Event, tag="input.stray"):
    """A key that the rig file does not name: often a box in the wrong mode."""

    key: str


class HeedEscape(Message, tag="heed_escape"):
    """Whether Escape on a keyboard is STOP. It is not while it ends the tracker's set-up."""

    heed: bool
