"""The electrodes and the work-up, as questions in a terminal. Enter alone gives no stimulus."""

from controller.bus.messages.findings import Check
from controller.cli.prompts import Ended, Paused, Prompter
from controller.visit.actions import work_up
from controller.visit.checks.stimulators import connected
from controller.visit.open_visit import OpenVisit
from devices.gate.doses import latch_message
from labfiles.errors import Refused


class StimulatorPrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter) -> None:
        self._opened, self._prompter = opened, prompter

    def mend(self, finding: Check) -> bool:
        """Ask for the step that puts a finding right. False if it is none of these."""
        match finding.step, finding.stimulator:
            case "electrodes_on", str(name):
                self._insist(str(finding), "on")
                self._opened.set_electrodes(name, True)
            case "locate_electrodes", str(name):
                self._opened.set_electrodes(name, self._insist(str(finding), "on", "off") == "on")
            case "electrodes_off", _:
                self.electrodes_off()
            case "work_up", str(name):
                self._work_up(name)
            case _:
                return False
        return True

    def electrodes_off(self) -> None:
        for name in sorted(self._opened.electrodes_maybe_on):
            self._insist(f"Take the electrodes of {name} off.", "off")
            self._opened.set_electrodes(name, False)

    def work_up_again(self) -> None:
        names = {name.lower(): name for name in self._opened.stimulators_in_use}
        first, *others = names
        name = names[self._prompter.choose("Which one?", list(names), None) if others else first]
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
        """Returns once a level is chosen, or the readiness list has something that comes first."""
        opened, stimuli, say = self._opened, self._opened.history.stimuli, self._prompter.say
        say(f"Set each level of {name} by hand on the device, starting low.", "bold")
        while not latch_message(opened.gate.state):
            tries, left = list(stimuli.tries(name)), work_up.tries_left(opened, name)
            if tries:
                say("So far: " + "; ".join(f"{t.level} rated {t.rating or '-'}" for t in tries))
            words = ["try"] * bool(left) + ["rate"] * bool(tries) + ["choose"]
            words += ["back"] * (name in stimuli.chosen)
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
        if self._prompter.choose(f"One stimulus at {level}?", ("give", "back"), "back") == "give":
            work_up.try_level(self._opened, name, level)
            self._rate(name)

    def _rate(self, name: str) -> None:
        if rating := self._prompter.ask_digits("The participant's rating? [Enter: none]"):
            work_up.rate_level(self._opened, name, rating)

    def _choose(self, name: str) -> bool:
        question = f"Set {name} for the visit. Its level now? [Enter: back]"
        if not (level := self._prompter.ask_digits(question)):
            return False
        if not self._opened.history.stimuli.was_tried(name, level):
            question = f"{level} was never tried, and the report will say so."
            if self._prompter.choose(question, ("use", "back"), "back") == "back":
                return False
        work_up.choose_level(self._opened, name, level)
        return True
