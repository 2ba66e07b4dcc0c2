"""The part of the view that lists a visit's phases and scans, and what may be decided of each."""

from typing import Literal

from msgspec import Struct

from controller.console.view.offers import Decision, of_kind
from controller.journal.summary import RunSummary, summarise
from controller.visit.actions.base import Offer
from controller.visit.actions.course import LeaveOut, LeaveOutRuns, Redo
from controller.visit.actions.notes import NoteScan, RemoveScan, SetSeries
from controller.visit.open_visit import OpenVisit
from controller.visit.series import scanned
from paradigms.plan.steps import Run

PhaseStatus = Literal["done", "skipped", "left_out", "current", "later"]
_STATUS: dict[str, PhaseStatus] = {
    "done": "done", "partly_done": "skipped", "skipped": "skipped", "left_out": "left_out",
}  # fmt: skip


class PhaseRow(Struct):
    title: str
    status: PhaseStatus
    is_run: bool
    exact: bool
    duration_s: float
    volumes: int | None
    reason: str | None
    remark: str  # shown in place of its length
    can_redo: bool
    can_leave_out: bool
    decision: Decision | None


class RunRow(Struct):
    phase: int
    attempt: int
    series: int | None
    summary: RunSummary
    remark: str
    reason: str | None
    save: Offer


class ScanRow(Struct):
    scan: int
    name: str
    series: int | None
    save: Offer
    decision: Decision


def phase_rows(opened: OpenVisit, offers: list[Offer]) -> list[PhaseRow]:
    """A row for each phase. This walks the plan, which is too slow while a phase is under way."""
    history, has_scanner, rows = opened.history, opened.launch.rig.scanner.present, []
    for index, phase in enumerate(opened.course()):
        account, to_come = history.account(index), index == history.finished
        status = _STATUS.get(account.outcome, "current" if to_come else "later")
        remark = status.replace("_", " ") if status in ("skipped", "left_out") else ""
        if status == "current" and (broken := opened.interrupted):
            remark = "paused" if broken.paused else "interrupted"
        redo, leave_out = (of_kind(offers, kind, phase=index) for kind in (Redo, LeaveOut))
        decision = None
        for offer in [*redo, *leave_out][:1]:
            title = f"{offer.label} {phase.title}"
            decision = Decision(f"phase {index}", f"{title}…", title, offer.effect, [offer])
        rows.append(
            PhaseRow(
                phase.title, status, isinstance(phase.phase, Run), phase.exact, phase.duration_s,
                phase.volumes if has_scanner else None, account.reason, remark, bool(redo),
                bool(leave_out), decision,
            )
        )  # fmt: skip
    return rows


def leaving_out_runs(offers: list[Offer]) -> Decision | None:
    for offer in of_kind(offers, LeaveOutRuns):
        opener, title = "Leave out remaining runs…", "Leave out the remaining runs"
        return Decision("runs", opener, title, offer.effect, [offer])
    return None


def run_rows(opened: OpenVisit) -> list[RunRow]:
    rows = []
    for attempt in scanned(opened.history):
        if attempt is not opened.history.current:
            summary, start, aside = summarise(attempt), attempt.start, attempt.set_aside
            remark = "kept" if attempt.kept else "ended early" if summary.problem else ""
            rows.append(
                RunRow(
                    start.phase, start.attempt, attempt.series, summary,
                    "set aside" if aside else remark, aside.reason if aside else summary.problem,
                    SetSeries.of(attempt),
                )
            )  # fmt: skip
    return rows


def scan_rows(opened: OpenVisit) -> list[ScanRow]:
    offers, rows = [*NoteScan.offers(opened), *RemoveScan.offers(opened)], []
    for scan in opened.history.scans.values():
        save, *changes = of_kind(offers, NoteScan, RemoveScan, scan=scan.scan)
        title = f"Rename or remove {scan.name}"
        decision = Decision(f"scan {scan.scan}", f"{title}…", title, "", changes)
        rows.append(ScanRow(scan.scan, scan.name, scan.series, save, decision))
    return rows
