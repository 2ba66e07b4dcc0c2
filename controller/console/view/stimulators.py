"""The part of the view that shows each stimulator that may be worn, and its work-up."""

from typing import Literal

from msgspec import Struct

from controller.console.view.offers import OfferRow, of_kind
from controller.visit.actions import work_up
from controller.visit.actions.base import Offer
from controller.visit.actions.stimulators import ChooseLevel, Electrodes, RateLevel, TryLevel
from controller.visit.checks.limits import stimuli_left
from controller.visit.open_visit import OpenVisit
from controller.visit.stimulus_level import choice_in_force, recent_tries, try_status


class TryRow(Struct):
    level: str | None
    rating: str | None
    outcome: str


class WorkUp(Struct):
    tries: list[TryRow]
    tries_left: int
    hindrance: str | None  # to another try
    rows: list[OfferRow]


class StimulatorRow(Struct):
    name: str
    electrodes: Literal["on", "off"] | None  # None while nobody has said
    switch: list[Offer]
    given: int | None = None  # None if this visit never fires it
    limit: int | None = None
    level: str | None = None
    level_tried: bool = False
    work_up: WorkUp | None = None  # between phases


def stimulator_rows(opened: OpenVisit, offers: list[Offer]) -> list[StimulatorRow]:
    return [_stimulator(opened, name, offers) for name in opened.stimulators_worn]


def _stimulator(opened: OpenVisit, name: str, offers: list[Offer]) -> StimulatorRow:
    maybe_on, on = name in opened.electrodes_maybe_on, name in opened.gate.electrodes_on
    switch = of_kind(offers, Electrodes, stimulator=name)
    row = StimulatorRow(name, "on" if on else None if maybe_on else "off", switch)
    if name in opened.stimulators_in_use:
        row.limit = opened.launch.rig.stimulators[name].max_per_visit
        row.given = row.limit - stimuli_left(opened, name)
        if choice := choice_in_force(opened, name):
            row.level, row.level_tried = choice.event.level, bool(choice.tried)
        row.work_up = None if opened.history.current else _work_up(opened, name, offers)
    return row


def _work_up(opened: OpenVisit, name: str, offers: list[Offer]) -> WorkUp:
    *tried, untried = of_kind(offers, ChooseLevel, stimulator=name)
    rows = [
        OfferRow("1. Try", of_kind(offers, TryLevel, stimulator=name)),
        OfferRow("2. Rate", of_kind(offers, RateLevel, stimulator=name)),
        OfferRow("3. Choose", tried),
        OfferRow("Or, untried", [untried]),
    ]
    tries = [TryRow(one.level, one.rating, try_status(one)) for one in recent_tries(opened, name)]
    return WorkUp(tries, work_up.tries_left(opened, name), work_up.why_no_try(opened, name), rows)
