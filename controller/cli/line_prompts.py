"""The work between phases, as questions in a terminal: mouthpiece, reset, refill, prime."""

from calibration import priming
from controller.cli.prompts import Prompter
from controller.session import bench, feasibility
from controller.rig.launch import corrections
from controller.visit.open_visit import OpenVisit
from devices.pumps.gate import latch_message
from labfiles.errors import BadInput, Refused
from labfiles.numbers import parse_number
from paradigms.walk import Outline


class LinePrompts:
    def __init__(self, session: OpenVisit, prompter: Prompter) -> None:
        self._session, self._prompter = session, prompter
        self._asked_contents: set[str] = set()

    def make_ready(self, phase: Outline, inherited_stop: bool) -> None:
        """Ask for whatever stands between the lines and this phase."""
        session = self._session
        if latch_message(session.gate.state):
            self._reset(inherited_stop)
        applied = corrections(session.launch.calibrations)
        for line, needed_ml in feasibility.drawn_ml([phase], session.launch.rig, applied).items():
            self._supply(line, needed_ml)
        if phase.doses and not session.gate.state.mouthpiece_in:
            self._prompter.choose("Put the mouthpiece in.", ("done",), "done")
            session.set_mouthpiece(True)

    def mouthpiece_out(self) -> None:
        if self._session.gate.state.mouthpiece_in:
            self._prompter.choose("Take the mouthpiece out.", ("done",), "done")
            self._session.set_mouthpiece(False)

    def refill(self, line: str) -> None:
        self.mouthpiece_out()
        holds_ml = self._session.launch.rig.lines[line].holds_ml
        filled_ml = self._millilitres(f"Fill the syringe of {line}. It now holds", line, holds_ml)
        if filled_ml is None:
            raise Refused(f"Line {line} needs a refill, and its volume was not given.")
        self._session.refill(line, filled_ml)

    def prime(self, line: str) -> None:
        self.mouthpiece_out()
        session, ask = self._session, self._prompter.choose
        volume_ml = priming.prime_ml(bench.GatedLine(session, line))
        ask(f"Hold the tip of {line} over a waste cup, for {volume_ml:.1f} ml.", ("pump",), "pump")
        bench.prime(session, line, volume_ml)
        liquid = session.launch.rig.lines[line].liquid
        question = f"Does that tip give {liquid}, with no bubbles?"
        while (answer := ask(question, ("yes", "more", "wrong"), "yes")) == "more":
            bench.prime(session, line)
        if answer == "wrong":
            session.set_primed(line, False)
            raise Refused(f"Line {line} is not right. Check for swapped syringes, tubes or ports.")

    def _reset(self, inherited_stop: bool) -> None:
        """A STOP given in this launch was meant, so Enter alone does not lift it."""
        session, prompter = self._session, self._prompter
        latched = latch_message(session.gate.state) or ""
        if not (inherited_stop or prompter.attended):
            raise Refused(latched)
        prompter.say(latched, "bold red")
        if alarmed := " and ".join(session.gate.state.alarms):
            self.mouthpiece_out()
            prompter.choose(f"Clear line {alarmed} over a waste cup.", ("done",), "done")
        default = "reset" if inherited_stop else None
        if prompter.choose("Reset the pumps?", ("reset", "quit"), default) == "quit":
            raise Refused("The visit was paused.")
        session.reset()

    def _supply(self, line: str, needed_ml: float) -> None:
        session, gated = self._session, bench.GatedLine(self._session, line)
        unknown = gated.ledger().left_ml is None and line not in self._asked_contents
        if unknown and not session.gate.state.mouthpiece_in:
            self._asked_contents.add(line)
            if (
                left_ml := self._millilitres(f"The syringe of {line} holds", line, None)
            ) is not None:
                primed = gated.ledger().primed
                session.refill(line, left_ml)
                question = f"Is the tube of {line} full to its tip?"
                if primed and self._prompter.choose(question, ("yes", "no"), "yes") == "yes":
                    session.set_primed(line, True)

        def short_ml() -> float:
            ledger = gated.ledger()
            wanted_ml = needed_ml + (0 if ledger.primed else priming.prime_ml(gated))
            return 0 if ledger.left_ml is None else max(wanted_ml - ledger.left_ml - 1e-9, 0)

        if short_ml():
            self._prompter.say(f"Line {line} is {short_ml():.2f} ml short.", "yellow")
            self.refill(line)
        if not gated.ledger().primed:
            self.prime(line)
        if short_ml():  # the tube is full by now, so that a second fill goes further
            self._prompter.say(f"Line {line} is still {short_ml():.2f} ml short.", "yellow")
            self.refill(line)
            self.prime(line)

    def _millilitres(self, question: str, line: str, default: float | None) -> float | None:
        most_ml = self._session.launch.rig.lines[line].holds_ml or 500
        hint = "not known" if default is None else f"{default:g}"
        while answer := self._prompter.ask_digits(f"{question} how many ml? [Enter: {hint}]"):
            try:
                if (
                    0
                    <= (ml := parse_number(answer, "ml", "," if "," in answer else "."))
                    <= most_ml
                ):
                    return ml
                self._prompter.say(f"Give 0 to {most_ml:g} ml.")
            except BadInput as error:
                self._prompter.say(str(error))
        return default
