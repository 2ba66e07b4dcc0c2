"""Which attempts and answers count, after the operator's skips, redos and other decisions."""

from dataclasses import dataclass
from itertools import count
from typing import Literal

from controller.bus.messages.eye import RecordingStart
from controller.bus.messages.visit import (
    PhaseKept,
    PhaseLeftOut,
    PhaseRedone,
    PhaseSkipped,
    PhaseStart,
    RedoUndone,
    SeriesNoted,
)
from controller.journal.attempt import Attempt
from paradigms.plan.steps import Answer

PhaseOutcome = Literal["to_come", "done", "partly_done", "skipped", "left_out"]
Answers = dict[tuple[int, int], list[Answer]]  # by phase and trial


@dataclass(frozen=True)
class PhaseAccount:
    """What has come of one phase."""

    outcome: PhaseOutcome
    attempts: list[Attempt]  # those that count, in order: several if it went on after a break
    trials: frozenset[int]  # begun in them, the one that a break fell in included
    reason: str | None = None  # why it was left out, or is to be done again


class Phases:
    """What has come of a visit's phases. `History` feeds it from the events."""

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self.answers: Answers = {}  # what a replay of the plan is fed
        self.settled: set[int] = set()  # phases that are completed, skipped or left out
        self.skipped: list[int] = []
        self.left_out: dict[int, PhaseLeftOut] = {}
        self.redone: list[PhaseRedone] = []
        self.decisions = 0  # phases skipped, kept, left out or redone
        self._old_answers: dict[int, Answers] = {}  # by redone phase; see `_redo`
        self._replacing = False  # the latest attempt has yet to replace any answers

    @property
    def finished(self) -> int:
        """The index of the next phase. After a redo, later ones may be settled already."""
        return next(phase for phase in count() if phase not in self.settled)

    def account(self, phase: int) -> PhaseAccount:
        """Which attempts at a phase count, and what has come of it.

        It is `to_come` until it is settled, also while it is under way, broken off or to be
        redone. `partly_done` was given up after some trials, and `skipped` before any.
        """
        counting: list[Attempt] = []
        for attempt in self.attempts_at(phase):
            if attempt.has_trials and not attempt.set_aside:
                first = attempt.start.first_trial + attempt.start.mid_trial
                counting = [*(a for a in counting if a.start.first_trial < first), attempt]
        trials = frozenset(t for a in counting for t in range(a.start.first_trial, a.trial + 1))
        if phase in self.left_out:
            return PhaseAccount("left_out", counting, trials, self.left_out[phase].reason)
        if phase not in self.settled:
            reasons = [redone.reason for redone in self.redone if redone.phase == phase]
            return PhaseAccount("to_come", counting, trials, reasons[-1] if reasons else None)
        if phase not in self.skipped:
            return PhaseAccount("done", counting, trials)
        return PhaseAccount("partly_done" if counting else "skipped", counting, trials)

    def built_on(self, phase: int) -> bool:
        """Whether a later phase has begun and still counts. It was made from this one's answers."""
        return any(
            a.has_trials and not a.set_aside and a.start.phase > phase for a in self.attempts
        )

    def attempts_at(self, phase: int) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.start.phase == phase]

    def next_attempt(self, phase: int) -> int:
        earlier = self.attempts_at(phase)
        return max((one.start.attempt + one.got_under_way for one in earlier), default=1)

    def lived(self, phase: int) -> set[int]:
        """The trials that the participant went through, also in attempts that were set aside."""
        return {trial for attempt in self.attempts_at(phase) for trial in attempt.trials_lived}

    def redo_to_undo(self, phase: int) -> PhaseRedone | None:
        """The decision that set the phase's latest attempt aside, if there is one."""
        attempts = [attempt for attempt in self.attempts_at(phase) if attempt.got_under_way]
        return attempts[-1].set_aside if attempts else None

    def _armed(self, event: SeriesNoted | PhaseKept | RecordingStart) -> list[Attempt]:
        """The attempt that the event names; none if the journal has lost it."""
        named = [one for one in self.attempts_at(event.phase) if one.start.arming == event.arming]
        return named[-1:]

    def _start(self, start: PhaseStart) -> Attempt:
        # Older journals store no number. A stored one holds even if earlier attempts are lost.
        start.attempt = max(start.attempt, self.next_attempt(start.phase))
        self._replacing = True
        self.attempts.append(Attempt(start))
        self.settled.update(range(start.phase))  # in case a line of the journal is damaged
        return self.attempts[-1]

    def _decide(
        self, event: PhaseSkipped | PhaseKept | PhaseLeftOut | PhaseRedone | RedoUndone
    ) -> None:
        match event:
            case PhaseRedone():
                return self._redo(event)
            case RedoUndone():
                self._undo_redo(event.phase)
            case PhaseSkipped():
                self.settled.update(range(event.phase))
                self.skipped.append(event.phase)
            case PhaseLeftOut():
                self.left_out[event.phase] = event
            case PhaseKept():
                for attempt in self._armed(event):
                    attempt.kept = True
        self._settle(event.phase)

    def _redo(self, event: PhaseRedone) -> None:
        """Open a phase again. Its new answers replace the old, unless a later phase has begun.

        That one was made from the old answers, and a replay must make it the same again. So
        they come back once the redo is over, as they do if it never takes place.
        """
        phase = event.phase
        old = {key: self.answers.pop(key) for key in list(self.answers) if key[0] == phase}
        self._old_answers[phase] = old
        for attempt in self.attempts_at(phase):
            if attempt.began and not attempt.set_aside:
                attempt.set_aside = event
        if not self.left_out.pop(phase, None):
            self.redone.append(event)
        self.skipped = [skipped for skipped in self.skipped if skipped != phase]
        self.settled.discard(phase)

    def _undo_redo(self, phase: int) -> None:
        if not (undone := self.redo_to_undo(phase)):
            return
        restored = [one for one in self.attempts_at(phase) if one.set_aside is undone]
        for attempt in restored:
            attempt.set_aside = None
        self.redone = [other for other in self.redone if other is not undone]
        self.left_out.pop(phase, None)
        self.skipped += [] if restored[-1].completed else [phase]
        self._settle(phase, restore=True)

    def _settle(self, phase: int, restore: bool = False) -> None:
        self.settled.add(phase)
        old = self._old_answers.pop(phase, None)
        if old is not None and (restore or phase in self.left_out or self.built_on(phase)):
            self.answers = {k: given for k, given in self.answers.items() if k[0] != phase} | old

    def _replace_answers(self, start: PhaseStart) -> None:
        """Drop the answers that this attempt gives anew.

        That waits for its first trial, so a mistaken repeat costs nothing.
        """
        for phase, trial in list(self.answers) if self._replacing else ():
            if phase == start.phase and not 0 < trial < start.first_trial:
                del self.answers[phase, trial][start.answers_given * (trial == start.first_trial) :]
                if not self.answers[phase, trial]:
                    del self.answers[phase, trial]
        self._replacing = False
