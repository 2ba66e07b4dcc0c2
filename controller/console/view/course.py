"""The part of the view that lists a visit's phases and scans, and what may be decided of each."""

from typing import Any

from controller.journal.history import History
from controller.journal.log import crash_words, crashed_in, in_doubt
from controller.journal.summary import summarise
from controller.visit.actions import decisions
from controller.visit.open_visit import OpenVisit
from controller.visit.series import doubled_series, scanned
from paradigms.plan.steps import Run

_STATUS = {"done": "done", "partly_done": "skipped", "skipped": "skipped", "left_out": "left_out"}


def course_view(opened: OpenVisit) -> dict[str, Any]:
    """It walks the plan, so it is not for the time when a phase is under way."""
    history, has_scanner = opened.history, opened.launch.rig.scanner.present
    redoable, not_begun = decisions.redoable(opened), decisions.not_begun(opened)
    phases = []
    for index, phase in enumerate(opened.course()):
        account, to_come = history.account(index), index == history.finished
        phases.append(
            {
                "title": phase.title,
                "status": _STATUS.get(account.outcome, "current" if to_come else "later"),
                "is_run": isinstance(phase.phase, Run),
                "exact": phase.exact,
                "duration_s": phase.duration_s,
                "volumes": phase.volumes if has_scanner else None,
                "reason": account.reason,
                "can_redo": index in redoable,
                "can_leave_out": index in not_begun,
            }
        )
    last = history.attempts[-1] if history.attempts else None
    crashed = crashed_in(history) if last and last.start.phase not in history.settled else None
    return {
        "phases": phases,
        "remaining_runs": decisions.remaining_runs(opened),
        "crash": crashed and crash_words(crashed),
        "unknown_doses": in_doubt(history),
    }


def scans_view(history: History) -> dict[str, Any]:
    doubled = doubled_series(history)
    runs = [
        vars(summarise(attempt))
        | {
            "phase": attempt.start.phase,
            "kept": attempt.kept,
            "reason": attempt.set_aside and attempt.set_aside.reason,
            "series": attempt.series,
        }
        for attempt in scanned(history)
        if attempt is not history.current
    ]
    scans = [{"scan": s.scan, "name": s.name, "series": s.series} for s in history.scans.values()]
    return {"runs": runs, "scans": scans, "doubled_series": sorted(doubled)}
