"""What an operator does: each action tells pavctl, does its part in the room, and logs that.

The operator may do the wrong thing, but reports truly what anyone could see: where the mouthpiece
is, and what is at a tip.
"""

from controller.bus.messages.base import ENGINE, PUMPS
from controller.visit.actions import decisions
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from labfiles.errors import Refused
from testbed.campaign.lab import Lab
from testbed.campaign.tubes import AIR, WATER

FILL_ML = 20.0


def press_stop(lab: Lab, opened: OpenVisit) -> None:
    lab.note("stop")
    for line, stop in opened.stop("the campaign").items():
        if stop.confirmed:
            lab.note("confirmed-stopped", line=line)


class Actions:
    """For one launch. `unsure` outlasts it: the lines whose last work got no clear answer."""

    def __init__(self, lab: Lab, opened: OpenVisit, unsure: set[str]) -> None:
        self.lab, self.opened, self._unsure = lab, opened, unsure

    @property
    def in_mouth(self) -> bool:
        return bool(self.lab.log.mouth_at(self.lab.clock.now()))

    def mouthpiece(self, inserted: bool) -> None:
        """It is taken out before pavctl is told, and put in after."""
        if inserted:
            self.settle_loads()
        else:
            self.lab.note("mouthpiece-out")
        self.opened.set_mouthpiece(inserted)
        if inserted:
            self.lab.note("mouthpiece-in", self.lab.booking.person)

    def load(self, line: str, liquid: str, ml: float = FILL_ML, really: str | None = None) -> None:
        """Fit a fresh syringe that is said to hold `liquid`, and may `really` hold another."""
        if not self.in_mouth:  # or it is sure to be refused
            self._unsure.add(line)
        self.lab.note("loading", line=line)
        self.opened.line(line).refill(ml, liquid)
        self.lab.note("load", really or liquid, line, ml)
        self._unsure.discard(line)

    def settle_loads(self) -> None:
        for line in sorted(self._unsure):
            self.mouthpiece(False)
            self.load(line, line)

    def fill_by_hand(self, line: str) -> None:
        self.settle_loads()
        if not self.in_mouth:
            self.lab.note("fill-by-hand", line=line)
        self.opened.line(line).set_primed(True)

    def replace_tube(self, line: str) -> None:
        was_sure = line not in self._unsure
        if not self.in_mouth:
            self.lab.note("new-tube", line=line)
            self._unsure.add(line)
        self.opened.line(line).replace_tube()
        if was_sure:
            self._unsure.discard(line)

    def rinse(self, line: str) -> None:
        self.load(line, WATER)
        self.opened.line(line).flush()

    def name_tip(self, line: str) -> None:
        """Where nothing has reached the tip, it primes some more."""
        if (liquid := self.lab.tubes()[line].at_tip) != AIR:
            self.opened.line(line).name_tip(liquid)
        else:
            self.mouthpiece(False)
            self.opened.line(line).prime()

    def weigh(self, line: str, error: float = 0.0) -> None:
        gated, strokes = self.opened.line(line), self.lab.hardware.pumps[line].motor.strokes
        before = len(strokes)
        gated.dispense(self.opened.usual_dose(gated))
        density_g_ml = 1.04 if line == "juice" and not self.lab.setup.gain else 1.0
        gated.weigh((1 + error) * density_g_ml * sum(s.liquid_ml for s in strokes[before:]))

    def begin(self, choice: Choice = "continue") -> None:
        if self.lab.booking.backs_out:
            raise Refused("The participant will not go on.")
        self.opened.begin(choice)

    def reset(self) -> None:
        self.lab.note("reset")
        self.opened.reset()

    def overrule(self, key: str | None) -> None:
        self.lab.note("overrule")
        self.opened.overrule(key or "", "It will do.")

    def redo(self, phase: int) -> None:
        self.lab.note("repeat", amount=phase)
        decisions.redo(self.opened, phase, "The participant slept.")

    def retry(self, worker: str) -> None:
        if worker == PUMPS:
            self.lab.note("pumps-retried")
        self.opened.retry(worker)
        if worker == ENGINE:  # a refused retry brings no engine back
            self.lab.note("engine-retried")
