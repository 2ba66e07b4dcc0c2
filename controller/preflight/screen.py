"""Measuring the participant's screen, and its test card."""

from dataclasses import replace
from pathlib import Path

from controller.bus.messages.findings import Check
from controller.bus.messages.screen import ScreenMeasured
from devices.clock import RealClock
from devices.display.scene import Box, Cross, Disc, Scene, Text
from devices.display.screen import Screen
from devices.display.window import WindowDisplay
from paradigms.wording import phrases
from paradigms.wording.phrases import ENGLISH, Wording

_USUAL_HZ = (24, 30, 50, 60, 75, 85, 100, 120, 144, 165, 240)
_SAME_RATE = 0.03
_SQUARE = 0.25  # the test card's, in screen heights
_shown: list[WindowDisplay] = []  # a window closes when nothing refers to it


def show_card(screen: Screen) -> ScreenMeasured:
    """Show the test card and measure the screen. It stays up until this process ends."""
    from controller.runtime.assembly import measured  # slow, and export needs only `judge`

    _shown.append(display := WindowDisplay(RealClock(), screen, Path(), simulated=False))
    display.draw(card(screen))
    display.flip()
    return measured(display)


def square_cm(screen: Screen) -> float:
    return _SQUARE * screen.height_px * screen.width_cm / screen.width_px


def card(screen: Screen, wording: Wording = ENGLISH) -> Scene:
    """Shows a cropped, stretched or wrongly mirrored picture, and a wrong width_cm."""
    aspect = screen.width_px / screen.height_px
    side = min(aspect / 2 - 0.15, 0.45)
    with wording.applied():
        words = (
            Text(phrases.CARD_QUESTION(), y=0.32),
            Text(phrases.CARD_LEFT(), x=-side),
            Text(phrases.CARD_RIGHT(), x=side),
            Text(phrases.CARD_SQUARE(width_cm=square_cm(screen)), y=-0.25),
        )
    return Scene(
        (
            Box(aspect - 0.02, 0.98, filled=False),
            Box(_SQUARE, _SQUARE, filled=False),
            Disc(_SQUARE * 0.9, "#606060"),
            Cross(),
            *words,
        )
    )


def judge(screen: Screen, found: ScreenMeasured) -> list[Check]:
    checks = []
    size = f"{found.width_px} × {found.height_px}"
    if screen.index >= found.screens:
        checks.append(Check(
            "screen", "fail",
            f"Screen {screen.index} is absent: there are {found.screens}, counted from 0.",
            "Switch it on and extend the desktop to it, or correct screen.index.",
        ))  # fmt: skip
    elif found.landed_on not in (screen.index, None):
        checks.append(Check(
            "screen", "fail",
            f"The window opened on screen {found.landed_on}, not on screen {screen.index}.",
            "Extend the desktop to that screen, and remove any window rule that moves pavctl.",
        ))  # fmt: skip
    elif (found.width_px, found.height_px) != (screen.width_px, screen.height_px):
        scale = screen.width_px / found.width_px
        scaled = scale > 1 and abs(screen.height_px / found.height_px - scale) < 0.01
        checks.append(Check(
            "screen", "fail",
            f"It has {size} pixels, not {screen.width_px} × {screen.height_px}"
            + (f", as if scaled to {100 * scale:.0f} %." if scaled else "."),
            "Set its scaling to 100 % and check its resolution, or correct width_px and height_px.",
        ))  # fmt: skip
    elif found.landed_on is None:
        checks.append(Check(
            "screen", "warn",
            f"The window does not lie within screen {screen.index}, or any other.",
            "Show the test card, and ask whether the participant sees its whole frame.",
        ))  # fmt: skip

    def runs_at(rate_hz: float) -> bool:
        return abs(found.flips_hz / rate_hz - 1) < _SAME_RATE

    if not runs_at(screen.refresh_hz):
        if screen.fullscreen and any(map(runs_at, _USUAL_HZ)):
            checks.append(Check(
                "screen", "fail",
                f"It refreshes at {found.flips_hz:.0f} Hz, not {screen.refresh_hz:g} Hz.",
                "Change the rate in the display settings, or correct refresh_hz.",
            ))  # fmt: skip
        else:
            checks.append(Check(
                "screen", "warn",
                f"Flips do not keep to {screen.refresh_hz:g} Hz ({found.flips_hz:.0f} a second): "
                "there is no vsync, so an onset may be a frame off.",
                "Switch vsync on in the graphics driver, and use fullscreen = true.",
                key="screen/no vsync", bench_waives=True,
            ))  # fmt: skip
    elif found.queued_swaps is None:
        checks.append(Check(
            "screen", "warn",
            "It cannot be told when a swapped picture appears, so an onset may be a frame off.",
            "Close other programs. Switch off triple buffering and any variable refresh rate.",
        ))  # fmt: skip
    # A failure may be overruled, for as long as the screen is found to be the same.
    usual_hz = screen.fullscreen and next(filter(runs_at, _USUAL_HZ), None)
    key = f"screen/{screen.index} of {found.screens}/{size}/{usual_hz}/on {found.landed_on}"
    checks = [
        replace(check, key=f"{key}/{number}") if check.status == "fail" else check
        for number, check in enumerate(checks)
    ]
    passed = f"{size} at {found.flips_hz:.1f} Hz, with vsync."
    if found.queued_swaps:
        passed += (
            " Swaps return early, which is allowed for: "
            f"a scene lasts at least {found.queued_swaps + 1} frames."
        )
    return checks or [Check("screen", "pass", passed)]
