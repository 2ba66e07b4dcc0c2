"""Dose and weigh, one dose at a time, with weights typed or read from a balance."""

import re
import statistics

from calibration.density import ml_per_g
from calibration.draft import Draft, Slot
from calibration.line import Line, Operator, Scale, typed_number
from calibration.priming import make_ready
from calibration.records import Stage
from devices.gate.doses import Correction
from labfiles.errors import BadInput

_FROM_TARGET = 0.25  # how far a first dose may lie from its target before it is queried
_FROM_OTHERS = 0.12  # and a later one from the doses before it
_REDO = re.compile(r"r(?:edo)? *(\d{0,4})")


class Weigher:
    def __init__(self, line: Line, operator: Operator, scale: Scale | None, draft: Draft) -> None:
        self._line, self._operator, self._scale, self._draft = line, operator, scale, draft
        self._ml_per_g = ml_per_g(draft.series.setup.density_g_ml)
        self._shown_g = 0.0  # what the display last showed, by the operator's word
        self._types_totals = False
        self._stage: Stage = "fit"

    def begin(self) -> None:
        say = self._operator.say
        self._shown_g = 0.0
        if not self._operator.unattended:
            say("\nStand a cup on the balance. Fix the tip above it, clear of cup and liquid.")
        if self._scale:
            self._operator.ask("Press Enter to start. The balance is tared and read for you.")
            self._scale.tare()
        else:
            say("After each dose: type its mass, tare, and press Enter, which gives the next dose.")
            say("Type r instead to repeat that dose, or r 7 to weigh dose 7 again.")
            self._operator.ask("Tare the balance, then press Enter for the first dose.")

    def weigh_stage(self, stage: Stage, correction: Correction) -> None:
        """Fill the stage's empty slots, then let the operator redo any of them."""
        self._stage = stage
        while True:
            while pending := self._draft.pending(stage):
                self._weigh(pending[0], correction)
            self._summarise()
            answer = self._operator.ask("Press Enter to go on, or type a dose's number to redo it.")
            if not answer.strip():
                return
            self._discard(answer.strip().lower().removeprefix("redo").lstrip("r "))

    def _summarise(self) -> None:
        kept = [weighing for weighing in self._draft.kept() if weighing.stage == self._stage]
        for target_ml in sorted({weighing.target_ml for weighing in kept}):
            alike = [weighing for weighing in kept if weighing.target_ml == target_ml]
            usual_g = statistics.median(weighing.mass_g for weighing in alike)
            farthest = max((abs(w.mass_g - usual_g), w.dose, w.mass_g) for w in alike)
            self._operator.say(
                f"At {target_ml:g} ml the median is {usual_g:.3f} g. "
                f"Dose {farthest[1]} lies farthest from it, at {farthest[2]:.3f} g."
            )

    def _weigh(self, slot: Slot, correction: Correction) -> None:
        label = f"Dose {slot.dose} of {len(self._draft.series.slots())}, {slot.target_ml:g} ml"
        rate_ml_min, left_ml = self._draft.series.setup.rate_ml_min, self._line.ledger().left_ml
        if left_ml is not None and left_ml < correction.command(slot.target_ml, 1).volume_ml + 0.01:
            still_ml = sum(pending.target_ml for pending in self._draft.pending())
            make_ready(self._line, self._operator, still_ml + 2 * slot.target_ml)
            self.begin()
        before_g = self._scale.weigh() if self._scale else 0.0
        self._line.dose(slot.target_ml, rate_ml_min, correction)
        if self._scale:
            mass_g = round(self._scale.weigh() - before_g, 6)
            self._operator.say(f"{label}: {mass_g:.3f} g")
            if self._plausible(slot, mass_g):
                self._draft.add(slot, mass_g)
            else:
                self._query(slot, mass_g)
        else:
            self._take_typed(slot, label)
            if slot in self._draft.pending():
                self._operator.ask("Tare the balance, then press Enter to repeat the dose.")
                self._shown_g = 0.0

    def _take_typed(self, slot: Slot, label: str) -> None:
        while True:
            answer = self._operator.ask(f"{label}. Mass in g:").strip().lower()
            if redo := _REDO.fullmatch(answer):
                if not redo[1] or int(redo[1]) == slot.dose:
                    return
                self._discard(redo[1])  # this dose is in the cup, so its mass is still wanted
                continue
            try:
                shown_g = typed_number(answer, "g")
            except BadInput as error:
                self._operator.say(str(error) if answer else "Type the mass, or r to repeat.")
                continue
            if self._settle(slot, shown_g):
                self._shown_g = shown_g
                return

    def _settle(self, slot: Slot, shown_g: float) -> bool:
        """Deal with a typed weight. False if it is to be typed again."""
        gain_g = round(shown_g - self._shown_g, 6)
        is_total = self._shown_g > 0 and self._plausible(slot, gain_g)
        if self._plausible(slot, shown_g):
            self._draft.add(slot, shown_g)
            return True
        if is_total and not self._types_totals:
            question = f"Not tared? The rise is {gain_g:g} g. Use the rise, now and later? [y/N]"
            self._types_totals = self._operator.ask(question).strip().lower() in ("y", "yes")
        if is_total and self._types_totals:
            self._draft.add(slot, gain_g)
            return True
        return self._query(slot, shown_g)

    def _query(self, slot: Slot, mass_g: float) -> bool:
        """Let the operator keep or repeat an implausible dose. False to type its mass again."""
        expected_g = self._expected_g(slot)[0]
        self._operator.say(f"{mass_g:g} g is implausible: about {expected_g:.3g} g was expected.")
        keepable = 0 <= mass_g <= 3 * expected_g
        if self._operator.unattended:
            self._draft.add(slot, mass_g)
            return True
        choices = "Enter to repeat the dose" if self._scale else "Enter to type it again"
        choices += "" if self._scale else ", r to repeat the dose"
        choices += ", k to keep it" if keepable else ""
        while True:
            answer = self._operator.ask(f"Press {choices}.").strip().lower()
            if answer == "k" and keepable:
                self._draft.add(slot, mass_g)
                return True
            if answer == "r" or (self._scale and not answer):
                self._draft.add(slot, mass_g, discarded=True)
                return True
            if not answer:
                return False

    def _plausible(self, slot: Slot, mass_g: float) -> bool:
        expected_g, fraction = self._expected_g(slot)
        return abs(mass_g - expected_g) <= fraction * expected_g

    def _expected_g(self, slot: Slot) -> tuple[float, float]:
        """A pump that is far off, but steadily so, is queried only for its first doses."""
        alike = [
            weighing.mass_g
            for weighing in self._draft.kept()
            if (weighing.stage, weighing.target_ml) == (slot.stage, slot.target_ml)
        ]
        if len(alike) >= 3 and statistics.median(alike) > 0:
            return statistics.median(alike), _FROM_OTHERS
        return slot.target_ml / self._ml_per_g, _FROM_TARGET

    def _discard(self, typed: str) -> None:
        # Verification rests on the fit, so the fit's doses are closed once it has begun.
        doses = [w.dose for w in self._draft.kept() if w.stage == self._stage]
        if typed in map(str, doses):
            self._draft.discard(int(typed))
            self._operator.say(f"Dose {typed} will be given and weighed again.")
        elif doses:
            self._operator.say(f"Only doses {min(doses)} to {max(doses)} can be redone now.")
        else:
            self._operator.say("No dose can be redone yet.")
