"""Actions that begin, end, redo or leave out a phase. `decisions.py` has their rules."""

from collections.abc import Iterator

from controller.bus.messages.base import TRACKER
from controller.bus.messages.findings import Check
from controller.preflight.findings import barring
from controller.visit.actions import decisions
from controller.visit.actions.base import REASON, Action, Offer
from controller.visit.checks.readiness import advised, readiness
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from labfiles.errors import Refused
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_DECIDING = "Noting the decision"


def ways_on(opened: OpenVisit) -> dict[Choice, Outline]:
    """The next phase as it would be after each choice. Only an interrupted run has two."""
    if not (phases := opened.upcoming()):
        return {}
    ways: dict[Choice, Outline] = {"continue": phases[0]}
    if opened.interrupted and isinstance(phases[0].phase, Run):
        ways["repeat"] = opened.upcoming("repeat")[0]
    return ways


class Begin(Action, tag="begin", frozen=True):
    doing = "Getting ready"
    turn: str  # so that a second click or page cannot start a further phase
    choice: Choice = "continue"

    def carry_out(self, opened: OpenVisit) -> None:
        opened.require_idle()
        if self.turn != opened.turn:
            raise Refused("The visit has moved on.", "Look at what is next, and try again.")
        opened.begin(self.choice)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        ways, keepable = ways_on(opened), bool(opened.keepable)
        if "repeat" in ways:
            if keepable:
                yield Offer("Keep the run", cls(opened.turn, "keep"), usual=True)
            onward = ways["continue"].trials > 0
            if onward:
                yield cls._arming(opened, "Arm to go on", "continue", usual=not keepable)
            yield cls._arming(opened, "Arm to repeat", "repeat", usual=not (keepable or onward))
        elif phase := ways.get("continue"):
            is_run, trial = isinstance(phase.phase, Run), opened.first_trial("continue")
            label = f"{'Arm' if is_run else 'Start'} {phase.title}"
            label = f"Go on from trial {trial}" if trial > 1 and phase.trials else label
            yield cls._arming(opened, label, "continue", usual=True)
        if opened.interrupted:
            yield Offer(
                "Skip…" if "repeat" in ways else "Skip the rest…", cls(opened.turn, "skip"), "skip",
                query="Skip the rest of it? What was recorded stays, as unfinished.",
                confirm="Skip for good",
            )  # fmt: skip

    @classmethod
    def _arming(cls, opened: OpenVisit, label: str, choice: Choice, *, usual: bool) -> Offer:
        findings = readiness(opened, phase := opened.upcoming(choice)[0])
        usual &= not any(map(_about_the_tracker, advised(findings, phase)))
        return Offer(label, cls(opened.turn, choice), enabled=not barring(findings), usual=usual)


def _about_the_tracker(finding: Check) -> bool:
    return finding.step == "calibrate_tracker" or finding.worker == TRACKER


class Disarm(Action, tag="disarm", frozen=True):
    def carry_out(self, opened: OpenVisit) -> None:
        opened.disarm()

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if opened.state == "ARMED":
            yield Offer("Disarm", cls())


class Pause(Action, tag="pause", frozen=True):
    def carry_out(self, opened: OpenVisit) -> None:
        decisions.pause(opened)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if decisions.can_pause(opened) and (attempt := opened.history.current):
            query = "This ends the scan. Pause the run?" if attempt.start.tr_s else None
            yield Offer("Pause", cls(), query=query)


class Redo(Action, tag="redo", frozen=True):
    """Sets a run aside to be done again, or puts back a phase that was left out."""

    doing = _DECIDING
    phase: int  # its index in the visit
    reason: str

    def carry_out(self, opened: OpenVisit) -> None:
        decisions.redo(opened, self.phase, self.reason)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for phase, title in _titles(opened, decisions.redoable(opened)).items():
            label, effect = "Put back", "It takes its place in the visit again."
            if phase not in opened.history.left_out:
                label = "Redo"
                effect = (
                    "What was recorded is kept, marked as unusable, and it is done again from its "
                    "start. Any liquid still counts towards the limit."
                )
            yield Offer(label, cls(phase, ""), "redo", title, (REASON,), effect=effect)


class UndoRedo(Action, tag="undo_redo", frozen=True):
    doing = _DECIDING
    phase: int

    def carry_out(self, opened: OpenVisit) -> None:
        decisions.undo_redo(opened, self.phase)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for phase, title in _titles(opened, decisions.undoable(opened)).items():
            query = f"Have the recorded {title} count again, and not redo it?"
            yield Offer("Take the redo back", cls(phase), "undo", title, query=query)


class LeaveOut(Action, tag="leave_out", frozen=True):
    doing = _DECIDING
    phase: int
    reason: str

    def carry_out(self, opened: OpenVisit) -> None:
        decisions.leave_out(opened, [self.phase], self.reason)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        effect = "The visit goes on without it. You can put it back."
        for phase, title in _titles(opened, decisions.not_begun(opened)).items():
            yield Offer("Leave out", cls(phase, ""), "omit", title, (REASON,), effect=effect)


class LeaveOutRuns(Action, tag="leave_out_runs", frozen=True):
    doing, which = _DECIDING, "Leave out which?"
    reason: str

    def carry_out(self, opened: OpenVisit) -> None:
        decisions.leave_out(opened, decisions.remaining_runs(opened), self.reason)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if not (runs := decisions.remaining_runs(opened)):
            return
        to_come = set(range(len(opened.course()))) - opened.history.settled - set(runs)
        titles, rest = (", ".join(_titles(opened, p).values()) for p in (runs, sorted(to_come)))
        then = f"Still to come: {rest}." if rest else "That ends the visit."
        about, effect = f"all remaining runs ({titles})", f"This leaves out {titles}. {then}"
        yield Offer("Leave them out", cls(""), "omit", about, (REASON,), effect=effect)


def _titles(opened: OpenVisit, phases: list[int]) -> dict[int, str]:
    """The title of each, with its place in the visit if another of them has the same."""
    course = opened.course()
    titles = [course[index].title for index in phases]
    return {
        index: title if titles.count(title) == 1 else f"{title} (phase {index + 1})"
        for index, title in zip(phases, titles, strict=True)
    }
