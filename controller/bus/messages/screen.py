"""What the participant's screen turned out to be."""

from controller.bus.messages.base import Event


class ScreenMeasured(Event, tag="display.measured"):
    screens: int
    width_px: int
    height_px: int
    flips_hz: float
    # Both are None if they could not be told, and in journals from before they were measured.
    landed_on: int | None = None  # the index of the screen that the window is on
    queued_swaps: int | None = None  # how many return before their picture appears
