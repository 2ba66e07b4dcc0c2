"""Actions on the electrodes and in the work-up. `work_up.py` has the work-up's rules."""

from collections.abc import Iterator

from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.visit.actions.base import REASON, Action, Field, Offer, Typed
from controller.visit.actions.work_up import (
    LONGEST_LEVEL,
    can_rate,
    choose_level,
    rate_level,
    require_turn,
    step_to_try,
    try_level,
    turn,
    why_no_try,
)
from controller.visit.open_visit import OpenVisit
from controller.visit.stimulus_level import tried_levels


class Electrodes(Action, tag="electrodes", frozen=True):
    doing = "Noting the electrodes"
    stimulator: Typed
    on: bool

    def carry_out(self, opened: OpenVisit) -> None:
        opened.set_electrodes(self.stimulator, self.on)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        """Neither is pressed while nobody has said where they are."""
        for name in opened.stimulators_worn:
            maybe_on, on = name in opened.electrodes_maybe_on, name in opened.gate.electrodes_on
            yield Offer("Off", cls(name, False), "off" * maybe_on, name, pressed=not maybe_on)
            yield Offer("On", cls(name, True), "", name, pressed=on)

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        name, usual = finding.stimulator or "", finding.step != "locate_electrodes"
        if finding.step in ("locate_electrodes", "electrodes_on"):
            yield Offer("They are on", cls(name, True), "on", usual=usual)
        if finding.step in ("locate_electrodes", "electrodes_off"):
            label = "They are off" if usual else "They stay off"
            yield Offer(label, cls(name, False), "off", usual=usual)


class WorkUpAction(Action, frozen=True):
    stimulator: Typed
    turn: str  # as `turn` gave it, so that a second click or page gives no second stimulus


class TryLevel(WorkUpAction, tag="try_level", frozen=True):
    doing, mends = "Giving one stimulus", ("work_up",)
    level: Typed

    def carry_out(self, opened: OpenVisit) -> None:
        require_turn(opened, self.turn)
        try_level(opened, self.stimulator, self.level)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for name in opened.stimulators_in_use:
            pulses = step_to_try(opened, name).pulses
            train = f", of {pulses} pulses" * (pulses > 1)
            yield Offer(
                "Give one stimulus…", cls(name, turn(opened), ""), "workup", name,
                (_typed("level", f"Level to try of {name}"),), not why_no_try(opened, name),
                query=f"Is {name} set to {{level}}? Yes gives one stimulus now{train}.",
            )  # fmt: skip


class RateLevel(WorkUpAction, tag="rate_level", frozen=True):
    doing = "Noting the rating"
    rating: Typed

    def carry_out(self, opened: OpenVisit) -> None:
        require_turn(opened, self.turn)
        rate_level(opened, self.stimulator, self.rating)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for name in opened.stimulators_in_use:
            rating = _typed("rating", f"Rating of {name}", "what they said")
            action, enabled = cls(name, turn(opened), ""), can_rate(opened, name)
            yield Offer("Note the rating", action, "", name, (rating,), enabled)


class ChooseLevel(WorkUpAction, tag="choose_level", frozen=True):
    doing = "Noting the level"
    level: Typed
    reason: str = ""  # needed for a level that was not tried

    def carry_out(self, opened: OpenVisit) -> None:
        require_turn(opened, self.turn)
        choose_level(opened, self.stimulator, self.level, self.reason)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        for name in opened.stimulators_in_use:
            for level in tried_levels(opened, name):
                action, query = cls(name, turn(opened), level), f"Is {name} set to “{level}” now?"
                yield Offer(f"Use {level}…", action, "", name, query=query)
            why = replace(
                REASON, label=f"Reason for an untried level of {name}", placeholder="reason"
            )
            yield Offer(
                "Use this level…", cls(name, turn(opened), ""), "", name,
                (_typed("level", f"Untried level of {name}"), why), quiet=True,
                query=f"Is {name} set to {{level}}? The participant has not felt that level.",
            )  # fmt: skip


def _typed(name: str, label: str, placeholder: str = "level, as set") -> Field:
    return Field(name, label, placeholder, longest=LONGEST_LEVEL)
