"""The settings that an EyeLink is given at each connection, since it keeps its last user's."""

from typing import Any

from devices.clock import Clock, sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker.settings import Tracker

PUPIL_DIAMETER = "pupil_size_diameter = YES"
_REPLY_S = 0.1


def corners(screen: Screen) -> str:
    return f"0 0 {screen.width_px - 1} {screen.height_px - 1}"


def configure(clock: Clock, link: Any, settings: Tracker, screen: Screen) -> list[str]:
    """Send every setting. Returns those that the host refused and a recording can do without."""
    commands = ["lock_active_eye = NO"]  # and it stays so, for the operator to choose
    # These may discard a calibration, so they are sent only if the host's differ.
    for name, value in (
        ("binocular_enabled", "NO"),
        ("active_eye", settings.eye.upper()),
        ("calibration_type", settings.calibration.upper()),
    ):
        if _read(clock, link, name) != value:
            commands.append(f"{name} = {value}")
    commands += [*_geometry(settings, screen), *_RECORDING]
    refused = [command for command in commands if _refusal(link, command)]
    _set_rate(clock, link, settings.rate_hz)
    for command in settings.commands:
        if refusal := _refusal(link, command):
            raise DeviceError(
                f"The eye tracker refused '{command}' ({refusal}).",
                "Correct it in tracker.commands, or take it out.",
            )
    return refused


_RECORDING = (
    PUPIL_DIAMETER,
    "heuristic_filter = 1 2",
    "auto_calibration_messages = YES",  # the grades go into the EDF
    "driftcorrect_cr_disable = AUTO",  # a drift check measures, and does not correct
    "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
    "file_sample_data = LEFT,RIGHT,GAZE,HREF,RAW,AREA,GAZERES,STATUS,INPUT",
    "link_event_filter = LEFT,RIGHT,BLINK",
    "link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS",
)


def _geometry(settings: Tracker, screen: Screen) -> list[str]:
    """The host needs millimetres to turn pixels into degrees, and so to find saccades."""
    x_mm = 10 * screen.width_cm / 2
    y_mm = x_mm * screen.height_px / screen.width_px
    commands = [
        f"screen_pixel_coords = {corners(screen)}",
        f"screen_phys_coords = {-x_mm:.1f}, {y_mm:.1f}, {x_mm:.1f}, {-y_mm:.1f}",
        f"screen_distance = {10 * screen.distance_cm:.0f}",
    ]
    if area := settings.calibration_area:
        for step in ("calibration", "validation"):
            commands.append(f"{step}_area_proportion = {area[0]:g} {area[1]:g}")
    return commands


def _set_rate(clock: Clock, link: Any, rate_hz: int) -> None:
    if _read(clock, link, "sample_rate") == str(rate_hz):
        return
    refusal = _refusal(link, f"sample_rate = {rate_hz}")
    taken = _read(clock, link, "sample_rate")
    if refusal or (taken.isdecimal() and int(taken) != rate_hz):
        raise DeviceError(
            f"The eye tracker cannot sample at {rate_hz} Hz.", "Choose another tracker.rate_hz."
        )


def _refusal(link: Any, command: str) -> str | None:
    """Send a command, and tell why the host refused it. A lost link is raised."""
    try:
        return f"error {code}" if (code := link.sendCommand(command)) else None
    except RuntimeError as error:
        if not link.isConnected():
            raise
        return str(error) or "no reason given"


def _read(clock: Clock, link: Any, name: str) -> str:
    """The host's value of a setting; empty if it does not answer."""
    link.readRequest(name)
    deadline = clock.now() + _REPLY_S
    while not (reply := link.readReply()) and clock.now() < deadline:
        sleep(clock, 0.002)
    return str(reply or "").strip().upper()
