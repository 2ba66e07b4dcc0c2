"""Preflight's findings as the page lists them."""

import re
from collections.abc import Iterable
from typing import Any

from controller.session.preflight import Check
from controller.session.preflight.result import mocked

_LEVELS = {"pass": "ok", "warn": "warning", "fail": "failed"}
# A command line cannot have the rig while a visit is open, and the page has controls for these.
_ON_THE_PAGE = re.compile(r"pavctl pump (refill|prime)")
_UNDER_LINES = {
    "refill": "Fill it, and enter the volume under Lines.",
    "prime": "Prime it under Lines.",
}


def check_rows(checks: Iterable[Check], training: bool) -> list[dict[str, Any]]:
    """What is said of several devices alike is said once. That a training rig is a mock, never."""
    devices: dict[tuple[str, str, str, str | None], list[str]] = {}
    for check in checks:
        if not (training and check == mocked(check.device)):
            found = _ON_THE_PAGE.search(check.fix)
            fix = _UNDER_LINES[found[1]] if found else check.fix
            key = (_LEVELS[check.status], check.message, fix, check.worker)
            devices.setdefault(key, []).append(check.device)
    return [
        {
            "device": ", ".join(names),
            "status": status,
            "message": text,
            "fix": fix,
            "worker": worker,
        }
        for (status, text, fix, worker), names in devices.items()
    ]
