"""Whether this computer keeps time well enough to scan: `pavctl check --timing`."""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from controller.bus.messages.base import ENGINE, PUMPS
from controller.bus.messages.findings import Check, Status
from controller.preflight.findings import finding
from controller.runtime.isolated import IsolatedCall
from controller.runtime.priority import raise_priority
from devices.clock import RealClock
from devices.display.scene import Box, Cross
from devices.display.screen import Screen
from devices.display.window import WindowDisplay
from devices.errors import DeviceError
from devices.gate.doses import LATEST_S
from labfiles.saving import write_remedy

_WAKE_UPS, _SYNCS, _FRAMES = 300, 50, 300
_LIMIT_S = 90.0


def timing_checks(screen: Screen, folder: Path) -> list[Check]:
    """Measure the clock, wake-ups, frames and the disk of `folder`, in about ten seconds."""
    trials: list[tuple[str, Callable[[], Any], Callable[[Any], Check]]] = [
        ("clock", _clock_steps, judge_clock),
        ("wake-up", _wake_ups, lambda found: judge_wake_ups(*found)),
        ("disk", partial(_syncs, folder), judge_disk),
    ]
    if not screen.mock:
        trials.append(("frames", partial(_frames, screen), partial(judge_frames, screen)))
    checks, clock = [], RealClock()
    for name, measure, judge in trials:
        try:
            with IsolatedCall(clock, measure) as isolated:
                checks.append(judge(isolated.result(_LIMIT_S, "The measurement did not end.")))
        except DeviceError as error:
            checks.append(finding(f"timing: {name}", "fail", error))
    return [*checks, verdict(checks)]


def verdict(checks: Sequence[Check]) -> Check:
    statuses = {check.status for check in checks}
    if "fail" in statuses:
        return Check("timing: verdict", "fail", "This computer is not fit to scan.", "See above.")
    if "warn" in statuses:
        return Check(
            "timing: verdict",
            "warn",
            "This computer is fit to scan, with reservations.",
            "See above.",
        )
    return Check("timing: verdict", "pass", "This computer is fit to scan.")


def judge_clock(steps_s: Sequence[float]) -> Check:
    tick_s = min((step for step in steps_s if step > 0), default=1.0)
    backwards = min(steps_s) < 0
    message = "It ran backwards." if backwards else f"It ticks every {1e6 * tick_s:.2f} µs or less."
    fix = "Update the system's firmware, and do not use a virtual machine."
    return _graded("clock", backwards or tick_s > 1e-3, tick_s > 1e-4, message, fix)


def judge_wake_ups(late_s: Sequence[float], priority: str) -> Check:
    usual_s, worst_s = float(np.percentile(late_s, 99)), max(late_s)
    message = (
        f"99 % of {len(late_s)} waits end within {1000 * usual_s:.2f} ms, and the worst within "
        f"{1000 * worst_s:.2f} ms, at {priority} priority."
    )
    fix = "Close other programs, choose the performance power plan, and allow real-time priority."
    return _graded("wake-up", worst_s > LATEST_S or usual_s > 0.01, usual_s > 0.001, message, fix)


def judge_disk(syncs_s: Sequence[float]) -> Check:
    """A dose waits for three synced writes, and has about 1.5 s for them."""
    worst_s = max(syncs_s)
    message = f"A write is on the disk within {1000 * worst_s:.1f} ms (worst of {len(syncs_s)})."
    fix = "Keep the rig file and the data on a local SSD, outside any synced or scanned folder."
    return _graded("disk", worst_s > 0.5, worst_s > 0.1, message, fix)


def judge_frames(screen: Screen, intervals_s: Sequence[float]) -> Check:
    frames = np.array(intervals_s) / screen.frame_s
    if np.median(frames) < 0.9:
        message = f"Flips do not wait for a {screen.refresh_hz:g} Hz refresh."
        return _graded("frames", True, True, message, "Switch vsync on, or correct refresh_hz.")
    late = int(np.sum(frames > 1.5))
    message = f"{late} of {len(frames)} frames were late."
    fix = "Use full screen, close other programs, and update the graphics driver."
    return _graded("frames", late > 0.02 * len(frames), late > 0, message, fix)


def _graded(name: str, failed: bool, doubtful: bool, message: str, fix: str) -> Check:
    status: Status = "fail" if failed else "warn" if doubtful else "pass"
    return Check(f"timing: {name}", status, message, "" if status == "pass" else fix)


def _clock_steps() -> list[float]:
    clock = RealClock()
    return list(np.diff([clock.now() for _ in range(100_000)]).tolist())


def _wake_ups() -> tuple[list[float], str]:
    clock, priority, late_s = RealClock(), raise_priority(PUMPS), []
    for _ in range(_WAKE_UPS):
        clock.sleep_until(due := clock.now() + 0.01, precise=True)
        late_s.append(clock.now() - due)
    return late_s, priority


def _syncs(folder: Path) -> list[float]:
    clock, taken_s = RealClock(), []
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            for _ in range(_SYNCS):
                before = clock.now()
                file.write(b"x" * 400)
                os.fsync(file.fileno())
                taken_s.append(clock.now() - before)
    except OSError as error:
        raise DeviceError(
            f"{folder} cannot be written ({error.strerror}).",
            write_remedy(error),
        ) from None
    return taken_s


def _frames(screen: Screen) -> list[float]:
    display, flips = WindowDisplay(RealClock(), screen, Path(), simulated=False), []
    raise_priority(ENGINE)
    for frame in range(_FRAMES + 1):
        display.draw(Cross() + Box(0.24, 0.24, x=frame / _FRAMES - 0.5, y=0.3))
        flips.append(display.swaps.swap())  # a flip would repeat the picture through a queue
    return list(np.diff(flips).tolist())
