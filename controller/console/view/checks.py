"""Preflight's findings as the page lists them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from controller.bus.messages.findings import Check
from controller.preflight.findings import mocked

_LEVELS = {"pass": "ok", "warn": "warning", "fail": "failed"}


def check_rows(checks: Iterable[Check], training: bool) -> list[dict[str, Any]]:
    """One row for a finding that several devices share. A training rig's mocks go unmentioned."""
    devices: dict[Check, list[str]] = {}
    for check in checks:
        if not (training and check == mocked(check.device)):
            shared = replace(check, device="", line=check.step and check.line)
            devices.setdefault(shared, []).append(check.device)
    return [
        vars(check) | {"device": ", ".join(names), "status": _LEVELS[check.status]}
        for check, names in devices.items()
    ]
