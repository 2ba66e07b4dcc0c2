"""Findings and steps as the page lists them, each with the offers that put it right."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from controller.bus.messages.findings import Check, Remedy
from controller.preflight.findings import mocked
from controller.visit.actions.base import Offer

Level = Literal["failed", "todo", "warning", "ok"]  # red is a fault, and "todo" a routine step
Tab = Literal["Preflight", "Lines", "Participant", "Work-up", "Runs"]
Mending = Callable[[Check], list[Offer]]
_STATUS = {"pass": "ok", "warn": "warning", "fail": "failed"}
_WORST_FIRST = ("failed", "todo", "warning", "ok")


class Link(Struct):
    """A button that opens a tab."""

    label: str
    tab: Tab
    usual: bool = False


# These take several offers, which have a tab of their own.
_LINKS: dict[Remedy | None, Link] = {
    "work_up": Link("Show the work-up", "Work-up", usual=True),
    "series": Link("Show the runs", "Runs"),
}


class CheckRow(Struct):
    device: str
    status: str
    level: Level
    message: str
    fix: str
    step: Remedy | None
    line: str | None
    bars: bool
    key: str | None
    overruled: str | None
    offers: list[Offer]
    link: Link | None


def finding_row(check: Check, mending: Mending = lambda _: []) -> CheckRow:
    link = _LINKS.get(check.step)
    level: Level = "ok" if check.status == "pass" else "warning"
    if not check.overruled and (check.status == "fail" or check.bars):
        level = "failed" if check.status == "fail" else "todo"
    return CheckRow(
        check.device, _STATUS[check.status], level, check.message, check.fix, check.step,
        check.line, check.bars, check.key, check.overruled, [] if link else mending(check), link,
    )  # fmt: skip


def check_rows(
    checks: Iterable[Check], training: bool, mending: Mending = lambda _: []
) -> list[CheckRow]:
    """The readiness list, with one row for a finding that several devices share.

    A training rig's mocks go unmentioned.
    """
    devices: dict[Check, list[str]] = {}
    for check in checks:
        if not (training and check == mocked(check.device)):
            shared = dataclasses.replace(check, device="", line=check.step and check.line)
            devices.setdefault(shared, []).append(check.device)
    rows = [
        _plain(replace(finding_row(check, mending), device=", ".join(names)))
        for check, names in devices.items()
    ]
    return sorted(rows, key=lambda row: (not row.bars, _WORST_FIRST.index(row.level)))


def in_turn(steps: list[CheckRow]) -> list[CheckRow]:
    """The steps, with a highlight only in the first that calls for an answer."""
    first = next((step for step in steps if _calls_for_an_answer(step)), None)
    return [step if step is first else _plain(step) for step in steps]


def _calls_for_an_answer(step: CheckRow) -> bool:
    usual = any(offer.usual for offer in step.offers) or (step.link and step.link.usual)
    return bool(usual or (step.offers and step.bars))


def _plain(row: CheckRow) -> CheckRow:
    offers = [replace(offer, usual=False) for offer in row.offers]
    return replace(row, offers=offers, link=row.link and replace(row.link, usual=False))
