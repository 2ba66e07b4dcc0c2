"""The readiness of signals. One that a phase follows bars that phase until it can be trusted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from controller.bus.messages.base import SIGNALS
from controller.bus.messages.findings import Check
from controller.visit.state import VisitState
from paradigms.plan.conditions import GAZE
from paradigms.walking.walk import Outline


def followed(opened: VisitState, phase: Outline | None) -> set[str]:
    """The signals that the phase follows, with typical answers or with others."""
    if not phase:
        return set()
    others = (one for branch in opened.visit.protocol.branches for one in branch)
    return phase.signals.union(*(one.signals for one in others if one.title == phase.title))


def signal_checks(opened: VisitState, phase: Outline | None) -> Iterator[Check]:
    needed = followed(opened, phase)
    for name, signal in opened.launch.rig.signals.items():
        device, state, bars = f"signal {name}", opened.signals.state(name), name in needed
        if not opened.supervisor.working(SIGNALS):
            return
        if state is None:
            yield Check(device, "warn", "It is being opened.", "Wait.", step="wait", bars=bars)
        elif state.cause:
            yield Check(
                device, "fail" if bars else "warn", state.cause, state.remedy, SIGNALS, "retry",
                bars=bars, affects_data=True,
            )  # fmt: skip
        else:
            yield Check(device, "pass", f"{signal.device} sends samples.")


def strict_about_gaze(
    opened: VisitState, phase: Outline | None, tracker_checks: Iterable[Check]
) -> Iterator[Check]:
    """The tracker's findings. Where a look has consequences, a doubtful calibration bars.

    The operator may accept a fair or poor one, but not a failed or missing one.
    """
    made, strict = opened.tracker_calibration, GAZE in followed(opened, phase)
    for check in tracker_checks:
        if strict and check.step == "calibrate_tracker":
            usable = made and made.verdict in ("good", "fair", "poor")
            yield replace(
                check, status="fail", message=f"{check.message} This run follows the gaze.",
                bars=True, key=f"gaze/{check.message}" if usable else None,
            )  # fmt: skip
        else:
            yield check
