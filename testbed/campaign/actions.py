"""What an operator does: each action tells pavctl, does its part in the room, and logs that.

The operator may do the wrong thing, but reports truly what anyone could see: where the mouthpiece
is, and what is at a tip.
"""

from controller.bus.messages.base import ENGINE, PUMPS
from controller.visit.actions.base import Action, Command
from controller.visit.actions.course import Begin, Redo
from controller.visit.actions.lines import Dispense, Mouthpiece, NameTip, NewTube, Refill, Weigh
from controller.visit.actions.rig import Overrule, Reset, Retry
from controller.visit.actions.sound import ConfirmLevel
from controller.visit.actions.stimulators import ChooseLevel, Electrodes, TryLevel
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

    def take(self, action: Command) -> None:
        """Carry out any action of pavctl's table, together with its part in the room."""
        match action:
            case Mouthpiece(inserted):
                self.mouthpiece(inserted)
            case Refill(line, ml, liquid):
                self.load(line, liquid or line, float(ml))
            case NewTube(line):
                self._replace_tube(line)
            case Action():
                self._prepare(action)
                action.carry_out(self.opened)
                if action == Retry(ENGINE):  # a refused retry brings no engine back
                    self.lab.note("engine-retried")
            case _:
                raise TypeError(f"{action} does not act on an open visit.")

    def _prepare(self, action: Action) -> None:
        """What happens in the room just before pavctl is told."""
        note = self.lab.note
        match action:
            case Begin() if self.lab.booking.backs_out:
                raise Refused("The participant will not go on.")
            case Dispense(line):
                note("empty-cup", line=line)
            case Reset():
                note("reset")
            case Overrule():
                note("overrule")
            case Redo(phase):
                note("repeat", amount=phase)
            case Retry(worker) if worker == PUMPS:
                note("pumps-retried")
            case ConfirmLevel():
                note("sound-checked")
            case Electrodes(_, on):
                self.opened.require_idle()  # they are handled only between phases
                note("electrodes-on" if on else "electrodes-off")
            case TryLevel(level=level) | ChooseLevel(level=level) if level.strip():
                self.opened.require_idle()
                note("dial", level)

    def is_true(self, action: Command) -> bool:
        """For an answer to a question about the room, whether it is so."""
        match action:
            case Mouthpiece(inserted):
                return inserted == self.in_mouth
            case NameTip(line, liquid):
                return liquid == self.lab.tubes()[line].at_tip
        return True

    def begin(self, choice: Choice = "continue") -> None:
        self.take(Begin(self.opened.turn, choice))

    def mouthpiece(self, inserted: bool) -> None:
        """It is taken out before pavctl is told, and put in after."""
        if inserted:
            self.settle_loads()
        else:
            self.lab.note("mouthpiece-out")
        Mouthpiece(inserted).carry_out(self.opened)
        if inserted:
            self.lab.note("mouthpiece-in", self.lab.booking.person)

    def load(self, line: str, liquid: str, ml: float = FILL_ML, really: str | None = None) -> None:
        """Fit a fresh syringe that is said to hold `liquid`, and may `really` hold another."""
        if not self.in_mouth:  # or it is sure to be refused
            self._unsure.add(line)
        self.lab.note("loading", line=line)
        Refill(line, str(ml), liquid).carry_out(self.opened)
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

    def _replace_tube(self, line: str) -> None:
        was_sure = line not in self._unsure
        if not self.in_mouth:
            self.lab.note("new-tube", line=line)
            self._unsure.add(line)
        NewTube(line).carry_out(self.opened)
        if was_sure:
            self._unsure.discard(line)

    def rinse(self, line: str) -> None:
        self.load(line, WATER)
        self.opened.line(line).flush()

    def name_tip(self, line: str) -> None:
        """Where nothing has reached the tip, it primes some more."""
        if (liquid := self.lab.tubes()[line].at_tip) != AIR:
            self.take(NameTip(line, liquid))
        else:
            self.mouthpiece(False)
            self.opened.line(line).prime()

    def grams_in_cup(self, line: str) -> float:
        """What the line has given since a cup was last put under it."""
        since = max(e.t for e in self.lab.log if (e.what, e.line) == ("empty-cup", line))
        strokes = self.lab.hardware.pumps[line].motor.strokes
        density_g_ml = 1.04 if line == "juice" and not self.lab.setup.gain else 1.0
        return density_g_ml * sum(one.liquid_ml for one in strokes if one.start >= since)

    def weigh(self, line: str, error: float = 0.0) -> None:
        self.take(Dispense(line))
        self.take(Weigh(line, f"{(1 + error) * self.grams_in_cup(line):.4f}"))
