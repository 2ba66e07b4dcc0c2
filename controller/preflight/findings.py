"""Making findings, and putting them in order."""

from collections.abc import Iterable
from typing import get_args

from controller.bus.messages.findings import Check, Remedy, Status
from devices.errors import Problem
from labfiles.errors import ExplainedError

_ORDER = (
    "rig", "protocol", "line", "stimulator", "scanner", "buttons", "screen", "sound", "tracker",
    "signal",
)  # fmt: skip


def finding(device: str, status: Status, problem: object, worker: str | None = None) -> Check:
    """Make a finding of an error or a `Problem`. Anything else is a cause without a remedy."""
    if not isinstance(problem, ExplainedError | Problem):
        problem = Problem(device, str(problem))
    return Check(
        device, status, problem.cause, problem.remedy or "Check it, and try again.", worker
    )


def mocked(device: str) -> Check:
    return Check(
        device, "warn", "It is a mock, so all data is marked as simulated.",
        "For a participant, remove mock = true from the rig file.",
    )  # fmt: skip


def in_order(checks: Iterable[Check]) -> list[Check]:
    """What bars comes first, and then the devices in turn. A finding with a key is listed once."""

    def place(check: Check) -> tuple[bool, int, str]:
        kind = check.device.split()[0]
        return not check.bars, _ORDER.index(kind) if kind in _ORDER else len(_ORDER), check.device

    once: dict[str | int, Check] = {}
    for index, check in enumerate(checks):
        once.setdefault(check.key or index, check)
    return sorted(once.values(), key=place)


def barring(checks: Iterable[Check]) -> list[Check]:
    """The findings that bar the next phase, in the order in which to put them right."""
    steps = get_args(Remedy)
    return sorted((check for check in checks if check.bars), key=lambda c: steps.index(c.step))
