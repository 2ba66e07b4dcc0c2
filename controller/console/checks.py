"""Preflight's findings as the page lists them."""

from collections.abc import Iterable
from typing import Any

from controller.console.background import for_the_page
from controller.preflight import Check
from controller.preflight.findings import mocked

_LEVELS = {"pass": "ok", "warn": "warning", "fail": "failed"}


def check_rows(checks: Iterable[Check], training: bool) -> list[dict[str, Any]]:
    """What is said of several devices alike is said once. That a training rig is a mock, never."""
    devices: dict[tuple[str, str, str, str | None], list[str]] = {}
    for check in checks:
        if not (training and check == mocked(check.device)):
            key = (_LEVELS[check.status], check.message, for_the_page(check.fix), check.worker)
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
