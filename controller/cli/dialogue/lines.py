"""The work on the lines and the mouthpiece, as questions in a terminal."""

from calibration import priming
from calibration.line import typed_number
from controller.bus.messages.findings import Check
from controller.cli.dialogue.offers import Guide
from controller.cli.prompts import Paused, Prompter
from controller.delivery.lines import UNKNOWN_LIQUID
from controller.visit.actions.lines import (
    Dispense,
    Flush,
    Mouthpiece,
    NameTip,
    NewTube,
    Practice,
    Prime,
    Refill,
    Weigh,
)
from controller.visit.actions.rig import Reset
from controller.visit.checks.steps import leaving_steps
from controller.visit.open_visit import OpenVisit
from devices.pumps.ledger import WATER
from labfiles.errors import BadInput


class LinePrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter) -> None:
        self._opened, self._prompter = opened, prompter
        self.may_stay_in = False  # the mouthpiece, since the visit is only paused

    def guides(self) -> dict[type, Guide]:
        return {
            Mouthpiece: self._mouthpiece,
            Reset: self._reset_if_it_bars,
            Refill: self._load,
            Prime: lambda one, finding: (self._prime if finding else self.prime)(one.line),
            NameTip: lambda one, _: self.name_tip(one.line),
            Dispense: lambda one, _: self.weigh(one.line),
            Weigh: lambda one, _: self.weigh(one.line),
            Flush: self._flush,
            NewTube: self._renew_tube,
            Practice: self._practise,
        }

    def _mouthpiece(self, action: Mouthpiece, finding: Check | None) -> None:
        opened, choose, if_piped = self._opened, self._prompter.choose, self._prompter.if_piped
        if finding and finding.step == "locate_mouthpiece":
            usual = "in" if opened.gate.state.in_mouth_of(opened.launch.person) else "out"
            answer = choose(f"{finding.message} Where is it?", ("in", "out"), if_piped(usual))
            opened.set_mouthpiece(answer == "in")
        elif action.inserted:
            choose("Put the mouthpiece in.", ("done",), "done")
            opened.set_mouthpiece(True)
        else:
            self.mouthpiece_out()

    def mouthpiece_out(self) -> None:
        if self._opened.gate.state.mouthpiece_in:
            words = ("done", "stay") if self.may_stay_in else ("done",)
            if self._prompter.choose("Take the mouthpiece out.", words, "done") == "done":
                self._opened.set_mouthpiece(False)

    def _load(self, action: Refill, finding: Check | None) -> None:
        if finding:
            self._prompter.say(str(finding), "yellow")
        self.refill(action.line)

    def _flush(self, action: Flush, finding: Check | None) -> None:
        opened, line = self._opened, action.line
        if finding and finding.bars:
            self._ask_in_words(finding, "Is that put right?", "flush")
        elif finding:  # on leaving
            if opened.gate.state.mouthpiece_in:
                return
            usual = "flush" if self._prompter.on_terminal else "later"  # a pipe cannot load water
            question = f"Flush line {line} with water now, or is a new tube fitted?"
            if (
                answer := self._prompter.choose(question, ("flush", "new", "later"), usual)
            ) == "new":
                opened.line(line).replace_tube()
            if answer != "flush":
                return
            for step in leaving_steps(opened):
                if step.step == "reset":
                    self._reset(step)
        self.flush(line)

    def refill(self, line: str, liquid: str | None = None) -> None:
        self.mouthpiece_out()
        gated, supply = self._opened.line(line), self._opened.supplies().get(line)
        least_ml = priming.flush_ml(gated) if liquid or not supply else supply.load_ml
        least_ml, liquid = min(least_ml, gated.capacity_ml or least_ml), liquid or gated.liquid
        question = (
            f"Fill the syringe of {line} with at least {least_ml:g} ml of {liquid}. "
            f"Line {line} holds how many ml now? [Enter: {least_ml:g}]"
        )
        while answer := self._prompter.ask_digits(question):
            try:
                return gated.refill(typed_number(answer, "ml"), liquid)
            except BadInput as error:
                self._prompter.say(str(error))
        gated.refill(least_ml, liquid)

    def prime(self, line: str) -> None:
        self._prime(line)
        self.name_tip(line)

    def flush(self, line: str) -> None:
        gated = self._opened.line(line)
        self.refill(line, WATER)
        question = f"Hold the tip of {line} over a waste cup, for {priming.flush_ml(gated):.1f} ml."
        self._prompter.choose(question, ("pump",), "pump")
        gated.flush()

    def name_tip(self, line: str) -> None:
        gated, choose = self._opened.line(line), self._prompter.choose
        outlet = gated.ledger().outlet
        question = f"Does the {outlet} of {line} give {gated.liquid}, with no bubbles?"
        # Enter alone lifts no bar.
        usual = self._prompter.if_piped("quit" if gated.ledger().wrong else "yes")
        while (answer := choose(question, ("yes", "more", "wrong", "quit"), usual)) == "more":
            self._prime(line)
        if answer == "quit":
            raise Paused("The visit was paused.")
        lines = self._opened.launch.rig.lines.values()
        liquids = {name.lower(): name for name in (*(one.liquid for one in lines), WATER)}
        found = gated.liquid if answer == "yes" else UNKNOWN_LIQUID
        try:
            if answer == "wrong":  # naming the right one here takes a slip back
                found = liquids.get(
                    choose("What does it give?", (*liquids, "other"), "other"), found
                )
        finally:
            gated.name_tip(found)
        if outlet == "tap":
            choose(f"Turn the tap of {line} back to the tube.", ("done",), "done")

    def weigh(self, line: str) -> None:
        self.mouthpiece_out()
        gated = self._opened.line(line)
        self._prompter.choose(f"Hold the tip of {line} over a tared cup.", ("pump",), "pump")
        gated.dispense(self._opened.usual_dose(gated))
        while answer := self._prompter.ask_digits("How many grams? [Enter: do not judge it]"):
            try:
                result = gated.weigh(typed_number(answer, "g"))
                return self._prompter.say(result.words, "" if result.passed else "bold red")
            except BadInput as error:
                self._prompter.say(str(error))

    def _practise(self, action: Practice, _: Check | None) -> None:
        gated = self._opened.line(action.line)
        dose = self._opened.usual_dose(gated)
        question = f"Give {dose.volume_ml:g} ml of {gated.liquid} in the mouth now?"
        if self._prompter.choose(question, ("give", "cancel"), "cancel") == "give":
            self._prompter.say(action.carry_out(self._opened))

    def _renew_tube(self, action: NewTube, finding: Check | None) -> None:
        """Ask for a new tube or an approved flush. Enter alone never calls a used tube new."""
        self.mouthpiece_out()
        gated, prompter = self._opened.line(action.line), self._prompter
        words = ("new", "flush", "quit") if gated.flush_approved else ("new", "quit")
        answer = prompter.choose(
            f"{finding} Type new once it is fitted.", words, prompter.no_default
        )
        if answer == "quit":
            raise Paused(f"The visit was paused. {finding}")
        if answer == "new":
            gated.replace_tube()
        else:
            self.flush(gated.name)

    def _prime(self, line: str) -> None:
        self.mouthpiece_out()
        gated = self._opened.line(line)
        question = (
            f"Hold the {'open tap' if gated.ledger().at_tap else 'tip'} of {line} over a waste "
            f"cup, for {priming.prime_ml(gated):.1f} ml. Or have you pushed that much of this "
            "load through by hand?"
        )
        if self._prompter.choose(question, ("pump", "hand"), "pump") == "pump":
            gated.prime()
        else:
            gated.set_primed(True)

    def _reset_if_it_bars(self, _: Reset, finding: Check | None) -> None:
        """One that only a flush needs is asked for with that flush."""
        if finding and finding.bars:
            self._reset(finding)

    def _reset(self, finding: Check) -> None:
        """A STOP given in this launch was meant, so Enter alone does not lift it."""
        opened, asked_at = self._opened, self._opened.clock.now()
        if alarmed := " and ".join(opened.gate.state.alarms):
            self._prompter.say(finding.message, "bold red")
            self._prompter.choose(f"Clear line {alarmed} over a waste cup.", ("done",), "done")
        if opened.stopped_in_this_launch:
            self._ask_in_words(finding, "Reset and go on?", "reset")
        elif (
            self._prompter.choose(f"{finding.message} Reset?", ("reset", "quit"), "reset") == "quit"
        ):
            raise Paused("The visit was paused.")
        opened.reset(asked_at)

    def _ask_in_words(self, finding: Check, question: str, word: str) -> None:
        """A question that a stream of Enters cannot answer."""
        self._prompter.say(str(finding), "bold red")
        if self._prompter.choose(question, (word, "quit"), "quit") == "quit":
            raise Paused(f"The visit was paused. {finding}")
