"""The part of the view that follows a phase under way."""

from typing import Any

from controller.console.view.recent import TRACE_S, Watch
from controller.journal.attempt import Attempt
from controller.visit.actions.decisions import can_pause
from controller.visit.open_visit import OpenVisit
from paradigms.walking.walk import Outline

_SILENT_S = 1.5  # the tracker reports ten times a second
_OVERDUE_TRS = 1.6


def live_view(opened: OpenVisit, watch: Watch) -> dict[str, Any] | None:
    attempt, phase, now = opened.history.current, opened.performing, opened.clock.now()
    if not (attempt and phase):
        return None
    train = attempt.train
    return {
        "is_run": attempt.start.is_run,
        "exact": phase.exact,
        "duration_s": phase.duration_s,
        "armed_s": round(now - attempt.start.t, 1),
        "elapsed_s": round(now - attempt.began.t, 1) if attempt.began else None,
        "tr_s": attempt.start.tr_s,
        "volumes": phase.volumes if attempt.start.tr_s else None,
        "volume": max(train.volume, 0) if train else None,
        "missed": train.missed[-50:] if train else [],
        "extra_pulses": train.extra if train else 0,
        "series": attempt.series,
        "can_pause": can_pause(opened),
        "silent": bool(train and now > opened.last_pulse_at + _OVERDUE_TRS * train.tr_s)
        and not (train and train.volume >= (phase.volumes or 0)),
        "trial": max(attempt.trial, attempt.start.first_trial - 1),
        "trials": phase.last_trial,
        "doses": _doses(attempt, phase),
        "stimuli": _stimuli(attempt, phase),
        "eye": _eye(opened, watch) if attempt.recording else None,
    }


def _doses(attempt: Attempt, phase: Outline) -> list[dict[str, Any]]:
    """Those asked for so far, then the rest of the plan's."""
    asked = [(dose.queued, dose.done) for dose in attempt.doses if dose.queued]
    rows = [(q.planned_s, q.liquid, done.outcome if done else None) for q, done in asked]
    rows += [(onset_s, dose.liquid, None) for onset_s, dose in phase.given[len(asked) :]]
    return [{"at_s": round(s, 1), "liquid": liquid, "outcome": how} for s, liquid, how in rows]


def _stimuli(attempt: Attempt, phase: Outline) -> list[dict[str, Any]]:
    """As `_doses`."""
    asked = [(one.queued, one.done) for one in attempt.trains if one.queued]
    rows = [(q.planned_s, q.train.name, done.outcome if done else None) for q, done in asked]
    rows += [(onset_s, step.name, None) for onset_s, step in phase.trains[len(asked) :]]
    return [{"at_s": round(s, 1), "name": name, "outcome": how} for s, name, how in rows]


def _eye(opened: OpenVisit, watch: Watch) -> dict[str, Any]:
    now, screen = opened.clock.now(), opened.launch.rig.screen
    latest = watch.gazes[-1] if watch.gazes else None
    silent_s = now - (latest.t if latest else watch.pupil_at)
    place = None
    if latest and silent_s < _SILENT_S and latest.x_px is not None and latest.y_px is not None:
        place = [round(latest.x_px / screen.width_px, 3), round(latest.y_px / screen.height_px, 3)]
    return {
        "gaze": place,
        "silent_s": round(silent_s, 1) if silent_s >= _SILENT_S else None,
        "lost_s": round(now - watch.pupil_at, 1),
        "window_s": TRACE_S,
        "samples": [
            (round(now - gaze.t, 2), gaze.pupil and round(gaze.pupil, 1))
            for gaze in watch.gazes
            if now - gaze.t < TRACE_S
        ],
        "marks": [(round(now - t, 2), *rest) for t, *rest in watch.marks if now - t < TRACE_S],
    }
