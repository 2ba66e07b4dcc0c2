"""The operator's decisions about the course of a visit. Repeat, go on and keep are in `begin`."""

from collections.abc import Iterator, Sequence

from controller.bus.messages.base import ENGINE, JOURNAL
from controller.bus.messages.visit import Abort, Paused, PhaseLeftOut, PhaseRedone, RedoUndone
from controller.journal.history import History
from controller.visit.open_visit import OpenVisit
from controller.visit.operator_text import typed_text
from labfiles.errors import Refused
from paradigms.plan.steps import Run

_PAUSED = "Paused by the operator."


def redoable(opened: OpenVisit) -> list[int]:
    """The runs that are over or left out, and those other phases that can still be changed.

    Such a phase was left out, or it followed a run that has since been set aside. Once a later
    phase has begun it is too late: new answers would name other cues, or another juice, than
    those that were used.
    """
    history = opened.history
    runs = {attempt.start.phase for attempt in history.attempts if attempt.start.is_run}
    runs |= {index for index, out in history.left_out.items() if out.is_run}
    others = {*history.left_out, *_followed_unusable(history)} - runs
    return sorted(history.settled & (runs | {i for i in others if not history.built_on(i)}))


def _followed_unusable(history: History) -> Iterator[int]:
    for redone in history.redone:
        for attempt in history.attempts[: history.place_of(redone).attempts]:
            if attempt.start.phase > redone.phase and attempt.has_trials and not attempt.set_aside:
                yield attempt.start.phase


def redo(opened: OpenVisit, phase: int, reason: str) -> None:
    """Set a finished run aside as unusable and do it again, or put back a phase that was left out.

    What it gave still counts towards the visit's limit.
    """
    _require_ready(opened)
    if phase not in redoable(opened):
        if phase in opened.history.left_out:
            raise Refused(
                f"{_title(opened, phase)} cannot be put back: later phases were made without it.",
                "Go on without it.",
            )
        raise Refused(
            f"{_title(opened, phase)} is not a finished run.",
            "Another phase can be redone only after its run is set aside, and before the next.",
        )
    opened.supervisor.record(PhaseRedone(phase, typed_text(reason, "reason")))


def undoable(opened: OpenVisit) -> list[int]:
    """The phases that were set aside, and whose new attempt has not begun."""
    history = opened.history
    return sorted({one.phase for one in history.redone if history.redo_to_undo(one.phase) is one})


def undo_redo(opened: OpenVisit, phase: int) -> None:
    """Have a phase that was set aside count again, as if Redo had never been pressed."""
    _require_ready(opened)
    if phase not in undoable(opened):
        raise Refused(
            f"{_title(opened, phase)} has no redo to take back.",
            "That can be done only until the new attempt begins.",
        )
    opened.supervisor.record(RedoUndone(phase))


def not_begun(opened: OpenVisit) -> list[int]:
    """The phases that can be left out. A run that is to be redone is one of them."""
    history = opened.history
    return [
        index
        for index in range(history.finished, len(opened.course()))
        if index not in history.settled
        and not any(a.began and not a.set_aside for a in history.attempts_at(index))
    ]


def remaining_runs(opened: OpenVisit) -> list[int]:
    """The runs that have not begun, with the phases that share their numbers, such as ratings."""
    marks = [phase.phase for phase in opened.course()]
    open_ = not_begun(opened)
    runs = [index for index in open_ if isinstance(marks[index], Run)]
    staying = {m.number for i, m in enumerate(marks) if isinstance(m, Run) and i not in runs}
    numbers = {marks[index].number for index in runs} - staying - {None}

    def beside_its_run(index: int) -> bool:
        """Whether only phases of the same number lie between this one and one of `runs`."""
        spans = (marks[min(index, run) : max(index, run) + 1] for run in runs)
        return any(len({mark.number for mark in span}) == 1 for span in spans)

    return [i for i in open_ if i in runs or (marks[i].number in numbers and beside_its_run(i))]


def leave_out(opened: OpenVisit, phases: Sequence[int], reason: str) -> None:
    """Drop phases that have not begun. If one of them has, none is dropped."""
    _require_ready(opened)
    if not phases:
        raise Refused("There is nothing to leave out.")
    course, possible = opened.course(), not_begun(opened)
    for index in phases:
        if index not in possible:
            title = _title(opened, index)
            if index in opened.history.left_out:
                raise Refused(f"{title} is left out already.")
            raise Refused(f"{title} has begun.", "Skip the rest of a phase that was interrupted.")
    reason = typed_text(reason, "reason")
    for index in sorted(set(phases)):
        mark = course[index].phase
        is_run = isinstance(mark, Run)
        opened.supervisor.record(PhaseLeftOut(index, mark.name, mark.number, is_run, reason))


def can_pause(opened: OpenVisit) -> bool:
    attempt, phase = opened.history.current, opened.performing
    return bool(attempt and attempt.began and not attempt.paused and phase and not phase.gated)


def pause(opened: OpenVisit) -> None:
    """End the phase under way without STOP. It can then be gone on with, or skipped."""
    if not can_pause(opened):
        raise Refused(
            "Only a phase that is under way and gives no liquid can be paused.",
            "To end one with liquid, press STOP.",
        )
    opened.supervisor.emit(Paused())
    opened.supervisor.node.send(ENGINE, Abort(_PAUSED))


def _require_ready(opened: OpenVisit) -> None:
    opened.require_idle()
    if opened.disk_trouble or not opened.supervisor.working(JOURNAL):
        raise Refused("The journal cannot take a decision now.", "Mend what Preflight lists.")


def _title(opened: OpenVisit, phase: int) -> str:
    course = opened.course()
    if not 0 <= phase < len(course):
        raise Refused(f"This visit has no phase {phase}.", f"They are 0 to {len(course) - 1}.")
    return course[phase].title.capitalize()
