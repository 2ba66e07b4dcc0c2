"""An operator who works down the readiness list, and errs on the way."""

import random
from contextlib import suppress

from controller.bus.messages.base import JOURNAL
from controller.bus.messages.findings import Check
from controller.visit.actions import decisions
from controller.visit.actions.practice import practise
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from devices.clock import sleep
from labfiles.errors import BadInput, Refused
from paradigms.walking.walk import Outline
from testbed.campaign.actions import Actions
from testbed.campaign.lab import Lab
from testbed.campaign.mistakes import MISTAKES, WEIGHTS, other_liquid
from testbed.campaign.setups import LINES
from testbed.campaign.tubes import WATER

_LONGEST_RUN_S = 30.0
_MOST_STEPS = 40
_CHOICES: tuple[Choice, ...] = ("continue", "continue", "continue", "repeat", "skip")


def _to_do(opened: OpenVisit, phase: Outline | None) -> list[Check]:
    return [c for c in readiness(opened, phase) if c.bars or c.step == "locate_mouthpiece"]


class RandomOperator:
    """`done` is set once the participant's visit is over.

    Any operator mixes up syringes, quits and forgets to clear up. An `obedient` one otherwise takes
    just what is offered. A `careful` one makes no slip, and fills the tubes early and by hand.
    """

    mistakes, weights = MISTAKES, WEIGHTS

    def __init__(
        self, lab: Lab, rng: random.Random, careful: bool = False, obedient: bool = False
    ) -> None:
        self._lab, self._rng, self._careful, self._obedient = lab, rng, careful, obedient
        self._unsure: set[str] = set()
        self.done = False

    def operate(self, opened: OpenVisit) -> None:
        """One launch. It may end before the visit does, to start the program again."""
        do = Actions(self._lab, opened, self._unsure)
        while opened.upcoming():
            try:
                self.recover(opened)
                if opened.supervisor.health[JOURNAL].problem:
                    return
                if self._chance(0.12):  # with all set up
                    return
                if self._at_the_limit(opened):
                    break
                if self._lab.booking.backs_out:
                    self._practise(do)
                    break
                self._perform(do)
            except Refused as refusal:
                self._lab.note("refused", str(refusal))
                sleep(opened.clock, 1)
            if self._chance(0.4 if opened.disk_trouble else 0.07):
                return
            if self._chance(0.02):
                self._lab.note("participant-leaves")
                break
        self.done = True
        with suppress(Refused):
            self._clear_up(do)

    def recover(self, opened: OpenVisit) -> None:
        """Put right all that bars the next phase and can be put right."""
        do = Actions(self._lab, opened, self._unsure)
        for name, health in list(opened.supervisor.health.items()):
            if health.problem and name != JOURNAL:
                with suppress(Refused):
                    do.retry(name)
        do.settle_loads()
        dosing = (phase for phase in opened.ahead() if phase.doses)
        phase = next(dosing, None) if self._careful else None
        for _ in range(_MOST_STEPS):
            if self._strays(0.14):
                self._err(do)
            if not any(self._mend(do, check) for check in _to_do(opened, phase)):
                return

    def _chance(self, share: float) -> bool:
        return not self._careful and self._rng.random() < share

    def _strays(self, share: float) -> bool:
        """Whether to do something that was not offered."""
        return not self._obedient and self._chance(share)

    def _practise(self, do: Actions) -> None:
        with suppress(Refused):
            practise(do.opened, do.opened.line(self._rng.choice(LINES)))

    def _at_the_limit(self, opened: OpenVisit) -> bool:
        return any(check.step == "fewer_doses" for check in opened.blockers())

    def _perform(self, do: Actions) -> None:
        opened, rng = do.opened, self._rng
        choice: Choice = "keep" if opened.keepable else "continue"
        do.begin(rng.choice(_CHOICES) if opened.interrupted and self._strays(0.7) else choice)
        if self._strays(0.25):
            opened.await_end(rng.uniform(0, 6))
            if decisions.can_pause(opened):
                self._lab.note("mistake", "pauses")
                decisions.pause(opened)
            self._err(do)
        self._await_end(opened)
        if self._strays(0.09) and (phases := decisions.redoable(opened)):
            self._lab.note("mistake", "redoes")
            do.redo(phase := rng.choice(phases))
            if self._chance(0.3):
                self._lab.note("mistake", "takes-a-redo-back")
                decisions.undo_redo(opened, phase)

    def _await_end(self, opened: OpenVisit) -> None:
        if not opened.await_end(_LONGEST_RUN_S):  # the scan ended before its first pulse
            opened.disarm()
            opened.await_end()

    def _err(self, do: Actions) -> None:
        weights = [self.weights.get(name, 1) for name in self.mistakes]
        (name,), line = self._rng.choices(list(self.mistakes), weights), self._rng.choice(LINES)
        self._lab.note("mistake", name, line)
        try:
            self.mistakes[name](do, line, self._rng)
        except (Refused, BadInput) as refusal:
            self._lab.note("refused", str(refusal))
        self._await_end(do.opened)
        do.settle_loads()

    def _mend(self, do: Actions, blocker: Check) -> bool:
        """False for what is not the operator's to put right."""
        opened, line = do.opened, blocker.line or ""
        match blocker.step:
            case "locate_mouthpiece":  # it may go straight into the next participant's mouth
                do.mouthpiece(do.in_mouth or self._strays(0.3))
            case "mouthpiece_out" | "mouthpiece_in":
                do.mouthpiece(blocker.step == "mouthpiece_in")
            case "reset":
                do.reset()
            case "flush":
                do.rinse(line)
            case "load" if self._chance(0.1):
                self._lab.note("mistake", "mixes-up-syringes", line)
                do.load(line, line, really=self._rng.choice((other_liquid(line), WATER)))
            case "load":
                do.load(line, line)
            case "new_tube":
                do.replace_tube(line)
            case "prime" if self._careful or self._strays(0.3):
                do.fill_by_hand(line)
            case "prime":
                opened.line(line).prime()
            case "name_tip":
                do.name_tip(line)
            case "weigh" if not (self._careful or self._strays(0.5)):
                do.mouthpiece(False)
                do.weigh(line)
            case "weigh" | "restore_journal":
                do.overrule(blocker.key)
            case _:
                return False
        return True

    def _clear_up(self, do: Actions) -> None:
        """Often forgotten, in part or altogether."""
        if self._chance(0.6):
            do.mouthpiece(False)
            if self._chance(0.25):
                do.rinse(self._rng.choice(LINES))
