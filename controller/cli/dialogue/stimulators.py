"""The electrodes and the work-up, as questions in a terminal. Enter alone gives no stimulus."""

from controller.bus.messages.findings import Check
from controller.cli.dialogue.offers import Guide
from controller.cli.prompts import Ended, Paused, Prompter
from controller.outputs.stimulus import TrainRecord
from controller.visit.actions import work_up
from controller.visit.actions.stimulators import Electrodes, TryLevel
from controller.visit.checks.stimulators import connected
from controller.visit.open_visit import OpenVisit
from controller.visit.stimulus_level import choice_in_force, recent_tries, tried_levels, try_status
from devices.gate.doses import latch_message
from labfiles.errors import Refused


class StimulatorPrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter) -> None:
        self._opened, self._prompter = opened, prompter

    def guides(self) -> dict[type, Guide]:
        return {Electrodes: self._electrodes, TryLevel: self._begin_work_up}

    def _electrodes(self, action: Electrodes, finding: Check | None) -> None:
        name = action.stimulator
        if finding and action.on:
            words = ("on", "off") if finding.step == "locate_electrodes" else ("on",)
            self._opened.set_electrodes(name, self._insist(str(finding), *words) == "on")
        else:
            self._insist(f"Take the electrodes of {name} off.", "off")
            self._opened.set_electrodes(name, False)

    def electrodes_off(self) -> None:
        for name in sorted(self._opened.electrodes_maybe_on):
            self._electrodes(Electrodes(name, False), None)

    def _begin_work_up(self, action: TryLevel, _: Check | None) -> None:
        name = action.stimulator
        if name not in self._opened.gate.electrodes_on:
            self._insist(f"Put the electrodes of {name} on.", "on")
            self._opened.set_electrodes(name, True)
        self._work_up(name)

    def _insist(self, question: str, *words: str) -> str:
        """One of these words, for which Enter will not do."""
        usual = self._prompter.no_default
        if (answer := self._prompter.choose(question, (*words, "quit"), usual)) == "quit":
            raise Paused("The visit was paused.")
        return answer

    def _work_up(self, name: str) -> None:
        """Lead through the work-up until a level is chosen, or another finding comes first."""
        opened, say = self._opened, self._prompter.say
        say(f"Set each level of {name} by hand on the device, starting low.", "bold")
        while not latch_message(opened.gate.state):
            tries, left = recent_tries(opened, name), work_up.tries_left(opened, name)
            if tries:
                say("So far: " + "; ".join(map(_try_words, tries)))
            words = ["try"] * bool(left) + ["rate"] * work_up.can_rate(opened, name) + ["choose"]
            words += ["back"] * bool(choice_in_force(opened, name))
            answer = self._insist(f"Work-up of {name}: {len(tries)} tried, {left} left.", *words)
            try:
                if answer == "try":
                    self._try_level(name)
                elif answer == "rate":
                    self._rate(name)
                elif answer == "back" or self._choose(name):
                    return
            except Ended:
                raise
            except Refused as refusal:
                if not connected(opened, name):
                    raise
                say(str(refusal), "yellow")

    def _try_level(self, name: str) -> None:
        if not (level := self._prompter.ask_digits(f"Set {name}. Its level now? [Enter: back]")):
            return
        turn = work_up.turn(self._opened)
        if self._prompter.choose(f"One stimulus at {level}?", ("give", "back"), "back") == "give":
            work_up.require_turn(self._opened, turn)
            work_up.try_level(self._opened, name, level)
            self._rate(name)

    def _rate(self, name: str) -> None:
        if rating := self._prompter.ask_digits("The participant's rating? [Enter: none]"):
            work_up.rate_level(self._opened, name, rating)

    def _choose(self, name: str) -> bool:
        opened, reason = self._opened, ""
        tried = f"Tried: {', '.join(tried_levels(opened, name)) or 'none'}."
        question = f"Set {name} for the visit. {tried} Its level now? [Enter: back]"
        if not (level := self._prompter.ask_digits(question)):
            return False
        if work_up.needs_reason(opened, name, level):
            question = f"{level} was never tried. Your reason to use it? [Enter: back]"
            reason = self._prompter.ask(question)
            if not reason or self._prompter.box_could_type(reason):
                return False
        work_up.choose_level(opened, name, level, reason)
        return True


def _try_words(one: TrainRecord) -> str:
    status = "" if one.outcome == "completed" else f" ({try_status(one)})"
    return f"{one.level}{status}" + (f" rated {one.rating}" if one.rating else "")
