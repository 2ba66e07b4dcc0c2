"""An operator who works down the readiness list, and errs on the way."""

import random
from contextlib import suppress

from controller.bus.messages.base import JOURNAL
from controller.preflight.findings import Check
from controller.visit import decisions
from controller.visit.open_visit import Choice, OpenVisit
from devices.clock import sleep
from labfiles.errors import BadInput, Refused
from testbed.campaign.actions import Actions
from testbed.campaign.lab import Lab
from testbed.campaign.mistakes import MISTAKES, WEIGHTS
from testbed.campaign.setups import LINES

_LONGEST_RUN_S = 30.0
_MOST_STEPS = 40
_CHOICES: tuple[Choice, ...] = ("continue", "continue", "continue", "repeat", "skip")


class RandomOperator:
    """`done` is set once the participant's visit is over.

    A `careful` one makes no mistake, and fills the tubes early and by hand.
    """

    mistakes, weights = MISTAKES, WEIGHTS

    def __init__(self, lab: Lab, rng: random.Random, careful: bool = False) -> None:
        self._lab, self._rng, self._careful = lab, rng, careful
        self._unsure: set[str] = set()
        self.done = False

    def operate(self, session: OpenVisit) -> None:
        """One launch. It may end before the visit does, to start the program again."""
        do = Actions(self._lab, session, self._unsure)
        while session.upcoming():
            try:
                self.recover(session)
                if session.supervisor.health[JOURNAL].problem:
                    return
                if self._at_the_limit(session):
                    break
                self._perform(do)
            except Refused as refusal:
                self._lab.note("refused", str(refusal))
                sleep(session.clock, 1)
            if self._chance(0.4 if session.disk_trouble else 0.07):
                return
            if self._chance(0.02):
                self._lab.note("participant-leaves")
                break
        self.done = True
        with suppress(Refused):
            self._clear_up(do)

    def recover(self, session: OpenVisit) -> None:
        """Put right all that bars the next phase and can be put right."""
        do = Actions(self._lab, session, self._unsure)
        for name, health in list(session.supervisor.health.items()):
            if health.problem and name != JOURNAL:
                with suppress(Refused):
                    do.retry(name)
        do.settle_loads()
        dosing = (phase for phase in session.ahead() if phase.doses)
        phase = next(dosing, None) if self._careful else None
        for _ in range(_MOST_STEPS):
            if self._chance(0.14):
                self._err(do)
            if not any(self._mend(do, blocker) for blocker in session.blockers(phase)):
                return

    def _chance(self, share: float) -> bool:
        return not self._careful and self._rng.random() < share

    def _at_the_limit(self, session: OpenVisit) -> bool:
        return any(check.step == "fewer_doses" for check in session.blockers())

    def _perform(self, do: Actions) -> None:
        session, rng = do.session, self._rng
        choice = rng.choice(_CHOICES) if session.interrupted else "continue"
        session.begin("keep" if session.keepable and self._chance(0.5) else choice)
        if self._chance(0.25):
            session.await_end(rng.uniform(0, 6))
            if decisions.can_pause(session):
                self._lab.note("mistake", "pauses")
                decisions.pause(session)
            self._err(do)
        self._await_end(session)
        if self._chance(0.07) and (phases := decisions.redoable(session)):
            self._lab.note("mistake", "redoes")
            do.redo(rng.choice(phases))

    def _await_end(self, session: OpenVisit) -> None:
        if not session.await_end(_LONGEST_RUN_S):  # the scan ended before its first pulse
            session.disarm()
            session.await_end()

    def _err(self, do: Actions) -> None:
        weights = [self.weights.get(name, 1) for name in self.mistakes]
        (name,), line = self._rng.choices(list(self.mistakes), weights), self._rng.choice(LINES)
        self._lab.note("mistake", name, line)
        try:
            self.mistakes[name](do, line, self._rng)
        except (Refused, BadInput) as refusal:
            self._lab.note("refused", str(refusal))
        self._await_end(do.session)
        do.settle_loads()

    def _mend(self, do: Actions, blocker: Check) -> bool:
        """False for what is not the operator's to put right."""
        session, line = do.session, blocker.line or ""
        match blocker.step:
            case "locate_mouthpiece":  # it may go straight into the next participant's mouth
                do.mouthpiece(do.in_mouth or self._chance(0.3))
            case "mouthpiece_out" | "mouthpiece_in":
                do.mouthpiece(blocker.step == "mouthpiece_in")
            case "reset":
                do.reset()
            case "flush":
                do.rinse(line)
            case "load":
                do.load(line, line)
                if session.ledger(line).unrinsed(session.launch.person) and self._chance(0.4):
                    do.replace_tube(line)
            case "prime" if self._careful or self._chance(0.3):
                do.fill_by_hand(line)
            case "prime":
                session.line(line).prime()
            case "name_tip":
                do.name_tip(line)
            case "weigh" if self._chance(0.5):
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
