"""What the participant's screen turned out to be."""

from controller.bus.messages.base import Event


class ScreenMeasured(Event, tag="display.measured"):
    screens: int
    width_px: int
    height_px: int
    flips_hz: float
