"""One finding about one device."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "warn", "fail"]
_ORDER = ("rig", "protocol", "line", "scanner", "buttons", "screen", "tracker")


@dataclass(frozen=True)
class Check:
    device: str  # "rig", "protocol", "line NAME", "scanner", "buttons", "screen" or "tracker"
    status: Status
    message: str
    fix: str = ""
    worker: str | None = None  # on a running rig, the one to start again after the fix


def finding(device: str, status: Status, problem: object, worker: str | None = None) -> Check:
    """From an error, whose first sentence is the cause and whose others are the remedy."""
    message, *fix = re.split(r"(?<=\.)\s+(?=[A-Z])(?![^(]*\))", str(problem), maxsplit=1)
    return Check(device, status, message, fix[0] if fix else "Check it, and try again.", worker)


def mocked(device: str) -> Check:
    return Check(
        device, "warn", "It is a mock, so all data is marked as simulated.",
        "For a participant, remove mock = true from the rig file.",
    )  # fmt: skip


def in_order(checks: Iterable[Check]) -> list[Check]:
    def place(check: Check) -> tuple[int, str]:
        kind = check.device.split()[0]
        return _ORDER.index(kind) if kind in _ORDER else len(_ORDER), check.device

    return sorted(checks, key=place)
