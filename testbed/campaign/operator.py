"""An operator who takes what pavctl offers, and slips on the way."""

import random
from contextlib import suppress

from msgspec.structs import replace

from controller.bus.messages.base import JOURNAL
from controller.bus.messages.findings import Check
from controller.preflight.findings import barring
from controller.visit.actions import decisions
from controller.visit.actions.base import Command, Offer
from controller.visit.actions.course import Begin, Redo, UndoRedo
from controller.visit.actions.lines import LineAction, Practice, Prime, Refill
from controller.visit.actions.table import mending
from controller.visit.checks.readiness import advised, readiness
from controller.visit.checks.steps import leaving_steps, recovery_steps, wrap_up_steps
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from labfiles.errors import BadInput, Refused
from testbed.campaign.actions import FILL_ML, Actions
from testbed.campaign.lab import Lab
from testbed.campaign.mistakes import MISTAKES, WEIGHTS, other_liquid
from testbed.campaign.setups import LINES
from testbed.campaign.tubes import WATER

_LONGEST_RUN_S = 30.0
_MOST_STEPS = 50


class RandomOperator:
    """`done` is set once the participant's visit is over.

    Any operator mixes up syringes, quits and forgets to clear up. An `obedient` one otherwise takes
    just the usual offer. A `careful` one makes no slip, and fills the tubes early and by hand.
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
        self.done = self._conduct(do)
        with suppress(Refused):
            self._clear_up(do)

    def recover(self, opened: OpenVisit) -> None:
        """Put right all that bars the next phase and can be put right."""
        do, taken = Actions(self._lab, opened, self._unsure), list[Check]()
        for _ in range(_MOST_STEPS):
            if self._strays(0.12):
                self._err(do)
            steps = (step for step in self._next_steps(opened) if step.bars or step not in taken)
            if not (step := next((step for step in steps if self._mend(do, step)), None)):
                return do.settle_loads()
            taken.append(step)

    def _conduct(self, do: Actions) -> bool:
        """Whether the visit is over."""
        opened = do.opened
        while opened.upcoming():
            try:
                self.recover(opened)
                if self._chance(0.12):  # with all set up
                    return False
                if self._lab.booking.backs_out:
                    with suppress(Refused):
                        do.take(Practice(self._rng.choice(LINES)))
                    return True
                if not self._perform(do):
                    return True
            except Refused as refusal:
                self._lab.note("refused", str(refusal))
                sleep(opened.clock, 1)
            in_trouble = opened.disk_trouble or opened.supervisor.health[JOURNAL].problem
            if self._chance(0.4 if in_trouble else 0.07):
                return False
            if self._chance(0.02):
                self._lab.note("participant-leaves")
                break
        return True

    def _next_steps(self, opened: OpenVisit) -> list[Check]:
        """As the console's card lists them."""
        ahead = opened.ahead()
        phases = [phase for phase in ahead if phase.doses and self._careful] or ahead
        findings = readiness(opened, phases[0]) if phases else []
        advice = advised(findings, phases[0]) if phases else []
        advice = [one for one in advice if one.step != "calibrate_tracker" or not self._careful]
        return [*recovery_steps(opened), *barring(findings), *advice]

    def _offers(self, opened: OpenVisit, step: Check) -> list[Offer]:
        return mending(opened, step)

    def _mend(self, do: Actions, step: Check) -> bool:
        """Take the usual offer, or else give the true answer. False if nothing is on offer."""
        offers = [offer for offer in self._offers(do.opened, step) if offer.enabled]
        offers = [offer for offer in offers if offer.usual or do.is_true(offer.action)]
        if not offers:
            if step.step == "name_tip" and step.line:  # nothing has come out
                do.name_tip(step.line)
            return step.step == "name_tip"
        offer = self._rng.choice(offers) if self._strays(0.3) else _usual(offers)
        typed = {field.name: self._typed(do, offer.action, field.name) for field in offer.fields}
        match action := replace(offer.action, **typed):
            case Refill(line, ml, liquid) if liquid == line and self._mixes_up(line):
                self._lab.note("mistake", "mixes-up-syringes", line)
                really = self._rng.choice((other_liquid(line), WATER))
                do.load(line, line, float(ml), really)
            case Prime(line) if self._careful or self._strays(0.3):
                do.fill_by_hand(line)
            case _:
                do.take(action)
        return True

    def _typed(self, do: Actions, action: Command, field: str) -> str:
        """What it types into a field of an offer's form."""
        line = action.line if isinstance(action, LineAction) else ""
        match field:
            case "ml":
                asked = do.opened.supplies().get(line)
                if self._careful or not asked:
                    return str(FILL_ML)
                return str(self._rng.choice((asked.load_ml, FILL_ML)))
            case "grams":
                return f"{do.grams_in_cup(line):.4f}"
            case "level":
                return f"{self._rng.randint(1, 99)} mA"
            case "number":
                return str(self._rng.randint(1, 30))
        return "It will do."

    def _mixes_up(self, line: str) -> bool:
        """Most often where it is hardest to see: behind a tube of the right liquid."""
        return self._chance(0.4 if self._lab.tubes()[line].at_tip == line else 0.08)

    def _chance(self, share: float) -> bool:
        return not self._careful and self._rng.random() < share

    def _strays(self, share: float) -> bool:
        """Whether to do something that was not offered as the usual thing."""
        return not self._obedient and self._chance(share)

    def _perform(self, do: Actions) -> bool:
        """Begin what is next, and see it to its end. False if the person's limit forbids that."""
        opened, rng = do.opened, self._rng
        offers = list(Begin.offers(opened))
        if not (ready := [offer for offer in offers if offer.enabled and not offer.query]):
            if any(check.step == "fewer_doses" for check in opened.blockers()):
                return False
            if not self._strays(0.5):
                raise Refused("; ".join(map(str, opened.blockers())))
        if ready and not self._strays(0.5):
            do.take(_usual(ready).action)
        elif offers:
            do.take(rng.choice(offers).action)
        if self._strays(0.25):
            opened.await_end(rng.uniform(0, 6))
            if decisions.can_pause(opened):
                self._lab.note("mistake", "pauses")
                decisions.pause(opened)
            self._err(do)
        self._await_end(opened)
        if self._strays(0.09) and (phases := decisions.redoable(opened)):
            self._lab.note("mistake", "redoes")
            do.take(Redo(phase := rng.choice(phases), "The participant slept."))
            if self._chance(0.3):
                self._lab.note("mistake", "takes-a-redo-back")
                do.take(UndoRedo(phase))
        return True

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

    def _clear_up(self, do: Actions) -> None:
        """Often forgotten, in part or altogether."""
        steps, forgets = (wrap_up_steps, 0.3) if self.done else (leaving_steps, 0.6)
        for _ in range(_MOST_STEPS):
            if self._chance(forgets) or not any(self._mend(do, one) for one in steps(do.opened)):
                return


def _usual(offers: list[Offer]) -> Offer:
    """The highlighted one, or else the first."""
    return max(offers, key=lambda offer: offer.usual)
