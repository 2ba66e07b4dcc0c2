"""Actions on the lines and the mouthpiece."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from calibration import priming
from calibration.line import typed_number
from controller.bus.messages.findings import Check
from controller.delivery.lines import GatedLine
from controller.visit.actions.base import Action, Field, Offer, Typed
from controller.visit.actions.practice import practise
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from devices.gate.doses import latch_message
from devices.pumps.ledger import WATER
from labfiles.errors import Refused


def lines_to_work_on(opened: OpenVisit) -> list[str]:
    """The rig's lines, but none for a protocol without liquid, unless a pump has an alarm."""
    return list(opened.launch.rig.lines) if opened.lines_in_use or opened.gate.state.alarms else []


def _can_pump(opened: OpenVisit) -> bool:
    return not (opened.gate.state.mouthpiece_in or latch_message(opened.gate.state))


def _next_step(opened: OpenVisit, line: GatedLine) -> str | None:
    return unready.step if (unready := opened.unready(line.name)) else None


def _calls_for_flush(opened: OpenVisit, finding: Check) -> GatedLine | None:
    """The line that a flush with water would put right."""
    line = opened.line(finding.line) if finding.line else None
    instead_of_tube = line and line.flush_approved and finding.step == "new_tube"
    return line if finding.step == "flush" or instead_of_tube else None


def _holds_a_flush(line: GatedLine) -> bool:
    ledger = line.ledger()
    return ledger.liquid == WATER and (ledger.left_ml or 0) >= priming.flush_ml(line)


class Mouthpiece(Action, tag="mouthpiece", frozen=True):
    doing = "Noting the mouthpiece"
    inserted: bool

    def carry_out(self, opened: OpenVisit) -> None:
        opened.set_mouthpiece(self.inserted)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if lines_to_work_on(opened):
            inserted = opened.gate.state.mouthpiece_in
            known = not any(check.step == "locate_mouthpiece" for check in readiness(opened))
            yield Offer("Out", cls(False), "out", pressed=known and not inserted)
            yield Offer("In", cls(True), pressed=known and inserted)

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        usual = finding.step != "locate_mouthpiece"
        if finding.step in ("locate_mouthpiece", "mouthpiece_out"):
            yield Offer("It is out", cls(False), "out", usual=usual)
        if finding.step in ("locate_mouthpiece", "mouthpiece_in"):
            yield Offer("It is in", cls(True), "in", usual=usual)


class LineAction(Action, frozen=True):
    """An action on one line, which is offered for each."""

    which = "Which line?"
    line: Typed

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for name in lines_to_work_on(opened):
            yield from (replace(one, about=name) for one in cls.on_line(opened, opened.line(name)))

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterable[Offer]:
        return ()


class Refill(LineAction, tag="refill", frozen=True):
    doing = "Noting the refill"
    ml: Typed
    liquid: Typed | None = None  # the line's own, or water; by default water only after the visit

    def carry_out(self, opened: OpenVisit) -> None:
        opened.line(self.line).refill(typed_number(self.ml, "ml"), self.liquid)

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        rinsing = not opened.ahead() or _next_step(opened, line) == "flush"
        liquids = dict.fromkeys((WATER, line.liquid) if rinsing else (line.liquid, WATER))
        offer = cls._form(opened, line)
        offer.fields += (Field("liquid", f"Liquid in {line.name}", choices=tuple(liquids)),)
        yield offer

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        if finding.step == "load" and finding.line:
            supply = opened.supplies().get(finding.line)
            effect = f"at least {supply.load_ml:g} ml" if supply else ""
            yield replace(cls._form(opened, opened.line(finding.line)), usual=True, amount=effect)
        elif (line := _calls_for_flush(opened, finding)) and not _holds_a_flush(line):
            volume_ml, needed = priming.flush_ml(line), finding.step == "flush"
            yield Offer(
                f"Water is in {line.name}", cls(line.name, str(volume_ml), WATER),
                enabled=not opened.gate.state.mouthpiece_in, usual=needed, quiet=not needed,
                amount=f"{volume_ml:.1f} ml",
            )  # fmt: skip

    @classmethod
    def _form(cls, opened: OpenVisit, line: GatedLine) -> Offer:
        volume = Field("ml", f"Millilitres in {line.name}", "ml", numeric=True)
        action, enabled = cls(line.name, "", line.liquid), not opened.gate.state.mouthpiece_in
        return Offer("Loaded", action, "refill", fields=(volume,), enabled=enabled)


class Prime(LineAction, tag="prime", frozen=True):
    doing, mends = "Priming", ("prime",)

    def carry_out(self, opened: OpenVisit) -> None:
        opened.line(self.line).prime()

    def doing_in(self, opened: OpenVisit) -> str:
        return f"Priming {self.line} with {priming.prime_ml(opened.line(self.line)):.1f} ml"

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        loaded = _next_step(opened, line) in (None, "prime", "name_tip")
        supply = None if loaded else opened.supplies().get(line.name)
        volume_ml = supply.prime_ml if supply else priming.prime_ml(line)
        enabled, amount = loaded and _can_pump(opened), f"{volume_ml:.1f} ml"
        yield Offer("Prime", cls(line.name), "prime", enabled=enabled, amount=amount)


class NameTip(LineAction, tag="tip", frozen=True):
    doing = "Noting the liquid"
    liquid: Typed

    def carry_out(self, opened: OpenVisit) -> None:
        opened.line(self.line).name_tip(self.liquid)

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        step, others = _next_step(opened, line), opened.launch.rig.lines.values()
        for liquid in dict.fromkeys((*(other.liquid for other in others), WATER)):
            offer = Offer(liquid, cls(line.name, liquid), pressed=False)
            if liquid == line.liquid:
                offer.word, offer.pressed = "tip", step is None
                offer.enabled = step in (None, "name_tip") and _can_pump(opened)
            else:
                offer.enabled = step in (None, "name_tip", "prime")  # a wrong one may show early
                offer.query = (
                    f"Line {line.name} should give {line.liquid}. Does it give {liquid}? "
                    "It is then barred until it is flushed."
                )
            yield offer

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterable[Offer]:
        """No liquid is highlighted, since only a look at the tip can tell."""
        asked = finding.step == "name_tip" and finding.line
        return cls.on_line(opened, opened.line(asked)) if asked else ()


class Dispense(LineAction, tag="dispense", frozen=True):
    doing, mends = "Dispensing to weigh", ("weigh",)

    def carry_out(self, opened: OpenVisit) -> str:
        moved_ml = (line := opened.line(self.line)).dispense(opened.usual_dose(line))
        return f"Pump {line.name} dispensed {moved_ml:g} ml. Enter its weight in grams."

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        ledger = line.ledger()
        ready = ledger.primed and not ledger.used_by_other(opened.launch.person)
        if not line.to_weigh_ml:
            enabled = ready and line.name in opened.lines_in_use and _can_pump(opened)
            yield Offer("Dispense", cls(line.name), "weigh", enabled=enabled)


class Weigh(LineAction, tag="weigh", frozen=True):
    doing, mends = "Noting the weight", ("weigh",)
    grams: Typed

    def carry_out(self, opened: OpenVisit) -> str:
        if not (result := opened.line(self.line).weigh(typed_number(self.grams, "g"))).passed:
            raise Refused(result.words)
        return result.words

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        if line.to_weigh_ml:
            grams = Field("grams", f"Grams from {line.name}", "g", numeric=True)
            yield Offer("Weighed", cls(line.name, ""), "weigh", fields=(grams,))


class Flush(LineAction, tag="flush", frozen=True):
    doing = "Flushing"

    def carry_out(self, opened: OpenVisit) -> None:
        opened.line(self.line).flush()

    def doing_in(self, opened: OpenVisit) -> str:
        return f"Flushing {self.line} with {priming.flush_ml(opened.line(self.line)):.1f} ml"

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        amount, held = f"{priming.flush_ml(line):.1f} ml", line.ledger().liquid
        offer = Offer("Flush", cls(line.name), "flush", enabled=_can_pump(opened), amount=amount)
        if held != WATER:
            offer.query = (
                f"Flush {line.name} with {amount} of {held or 'what its syringe holds'}? "
                "To rinse it, load water first."
            )
        yield offer

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        if line := _calls_for_flush(opened, finding):
            (offer,), needed = cls.on_line(opened, line), finding.step == "flush"
            enabled, label = offer.enabled and _holds_a_flush(line), f"Flush {line.name}"
            yield replace(offer, label=label, enabled=enabled, usual=needed, quiet=not needed)


class NewTube(LineAction, tag="new_tube", frozen=True):
    doing = "Noting the new tube"

    def carry_out(self, opened: OpenVisit) -> None:
        opened.line(self.line).replace_tube()

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        action, enabled = cls(finding.line or ""), not opened.gate.state.mouthpiece_in
        if finding.step == "new_tube":
            yield Offer("A new tube is fitted", action, "new", enabled=enabled, usual=True)
        elif finding.step == "flush" and not finding.bars:
            query = f"Is a new tube fitted to line {finding.line}?"
            yield Offer("New tube instead", action, "new", enabled=enabled, quiet=True, query=query)


class Practice(LineAction, tag="practice", frozen=True):
    doing, row = "Giving a practice dose", "Practice"

    def carry_out(self, opened: OpenVisit) -> str:
        given_ml = practise(opened, line := opened.line(self.line))
        return f"Pump {line.name} completed a practice dose of {given_ml:g} ml."

    @classmethod
    def on_line(cls, opened: OpenVisit, line: GatedLine) -> Iterator[Offer]:
        if line.name in opened.lines_in_use:
            label = f"{opened.usual_dose(line).volume_ml:g} ml {line.name}"
            enabled = opened.gate.state.mouthpiece_in and not _next_step(opened, line)
            yield Offer(label, cls(line.name), "dose", enabled=enabled)
