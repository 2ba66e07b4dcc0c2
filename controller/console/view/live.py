"""The part of the view that follows a phase under way."""

from msgspec import Struct

from controller.console.view.recent import TRACE_S, Watch
from controller.console.view.signals import TracePoint
from controller.journal.attempt import Attempt
from controller.journal.performance import PhasePerformance
from controller.outputs.kinds import KINDS
from controller.outputs.record import Kind
from controller.visit.actions.base import Offer
from controller.visit.actions.course import Disarm, Pause
from controller.visit.actions.notes import SetSeries
from controller.visit.open_visit import OpenVisit
from paradigms.plan.steps import output_name
from paradigms.walking.walk import Outline

_SILENT_S = 1.5  # the tracker reports ten times a second
_OVERDUE_TRS = 1.6


class OutputMark(Struct):
    at_s: float
    name: str
    outcome: str | None  # None while it is only planned


class Outputs(Struct):
    """A phase's outputs of one kind."""

    plural: str
    marks: list[OutputMark]


class TraceMark(Struct):
    ago_s: float
    label: str
    is_output: bool
    row: int


class Place(Struct):
    """A point, in shares of the screen's width and height from its top left."""

    x: float
    y: float


class Eye(Struct):
    gaze: Place | None
    silent_s: float | None
    lost_s: float
    window_s: float
    samples: list[TracePoint]  # of the pupil
    marks: list[TraceMark]


class Live(Struct):
    is_run: bool
    exact: bool
    duration_s: float
    armed_s: float
    elapsed_s: float | None
    tr_s: float | None
    volumes: int | None
    volume: int | None
    missed: list[int]
    extra_pulses: int
    silent: bool  # a pulse is overdue
    series: int | None
    save_series: Offer | None
    trial: int
    trials: int
    outputs: list[Outputs]
    eye: Eye | None
    performance: PhasePerformance | None
    offers: list[Offer]


def live_view(opened: OpenVisit, watch: Watch) -> Live | None:
    attempt, phase, now = opened.history.current, opened.performing, opened.clock.now()
    if not (attempt and phase):
        return None
    train, start = attempt.train, attempt.start
    overdue = bool(train and now > opened.last_pulse_at + _OVERDUE_TRS * train.tr_s)
    outputs = (Outputs(kind.plural, _marks(attempt, phase, kind)) for kind in KINDS)
    return Live(
        is_run=start.is_run,
        exact=phase.exact,
        duration_s=phase.duration_s,
        armed_s=round(now - start.t, 1),
        elapsed_s=round(now - attempt.began.t, 1) if attempt.began else None,
        tr_s=start.tr_s,
        volumes=phase.volumes if start.tr_s else None,
        volume=max(train.volume, 0) if train else None,
        missed=train.missed[-50:] if train else [],
        extra_pulses=train.extra if train else 0,
        silent=overdue and not (train and train.volume >= (phase.volumes or 0)),
        series=attempt.series,
        save_series=SetSeries.of(attempt) if start.tr_s and attempt.began else None,
        trial=max(attempt.trial, start.first_trial - 1),
        trials=phase.last_trial,
        outputs=[one for one in outputs if one.marks],
        eye=_eye(opened, watch) if attempt.recording else None,
        performance=watch.performance(),
        offers=[*Disarm.offers(opened), *Pause.offers(opened)],
    )


def _marks(attempt: Attempt, phase: Outline, kind: Kind) -> list[OutputMark]:
    """The outputs that were asked for so far, then the rest of the plan's."""
    marks = [
        OutputMark(round(one.queued.planned_s, 1), one.asked_for, one.outcome if one.done else None)
        for one in attempt.of(kind)
        if one.queued and one.queued.planned_s is not None
    ]
    planned = phase.outputs.get(kind.step, [])[len(marks) :]
    return marks + [OutputMark(round(s, 1), output_name(step), None) for s, step in planned]


def _eye(opened: OpenVisit, watch: Watch) -> Eye:
    now, screen = opened.clock.now(), opened.launch.rig.screen
    latest = watch.gazes[-1] if watch.gazes else None
    silent_s = now - (latest.t if latest else watch.pupil_at)
    gaze = None
    if latest and silent_s < _SILENT_S and latest.x_px is not None and latest.y_px is not None:
        x, y = latest.x_px / screen.width_px, latest.y_px / screen.height_px
        gaze = Place(round(x, 3), round(y, 3))
    recent = (one for one in watch.gazes if now - one.t < TRACE_S)
    return Eye(
        gaze,
        round(silent_s, 1) if silent_s >= _SILENT_S else None,
        round(now - watch.pupil_at, 1),
        TRACE_S,
        [TracePoint(round(now - one.t, 2), one.pupil and round(one.pupil, 1)) for one in recent],
        [
            TraceMark(round(now - t, 2), label, is_output, row)
            for t, label, is_output, row in watch.marks
            if now - t < TRACE_S
        ],
    )
