"""The part of the view that shows each line: what it holds and needs, and the work on it."""

from msgspec import Struct

from calibration import priming
from controller.console.view.offers import of_kind
from controller.preflight.supply import Supply
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit.actions.base import Offer
from controller.visit.actions.lines import (
    Dispense,
    Flush,
    NameTip,
    Prime,
    Refill,
    Weigh,
    lines_to_work_on,
)
from controller.visit.open_visit import OpenVisit
from devices.pumps.ledger import Weighed
from paradigms.walking.walk import Outline

_COLUMNS = ((Refill,), (Prime, Flush), (NameTip,), (Dispense, Weigh))
_TO_DO = {
    "measure_tube": "tube not measured", "new_tube": "used tube", "load": "not loaded",
    "prime": "not primed", "name_tip": "tip not named",
}  # fmt: skip


class LineRow(Struct):
    name: str
    liquid: str
    holds: str | None  # None if that is not known, or it is another participant's
    left_ml: float | None
    holds_ml: float | None
    needed_ml: float
    load_ml: float | None  # how much to load
    prime_ml: float
    refill_before: list[str]
    chosen_in: str | None  # the phase in which the participant picks its liquid
    step: str | None
    to_do: str | None  # that step in words, if it is due
    barred: str | None
    alarm: str | None
    tip_named: bool
    rinsed: bool
    outlet: str
    weighed: Weighed | None
    work: list[list[Offer]]  # to load, to prime or flush, to name the tip, and to weigh


def line_rows(opened: OpenVisit, offers: list[Offer], ahead: list[Outline]) -> list[LineRow]:
    """A row for each line. During a phase the plan is not walked, and `ahead` stands in."""
    current = opened.history.current
    supplies = {} if current else opened.supplies()
    needed = {name: supply.needed_ml for name, supply in supplies.items()}
    if current:
        applied = corrections(opened.launch.calibrations)
        needed = feasibility.drawn_ml(ahead, opened.launch.rig, applied)
        for dose in current.doses:  # these are off the ledger already
            if dose.intent and dose.outcome != "dropped":
                line = dose.intent.dose.line
                needed[line] = max(needed.get(line, 0) - dose.intent.commanded_ml, 0)
    return [
        _line(opened, name, supplies.get(name), needed.get(name, 0), offers)
        for name in lines_to_work_on(opened)
    ]


def _line(
    opened: OpenVisit, name: str, supply: Supply | None, needed_ml: float, offers: list[Offer]
) -> LineRow:
    line, ledger, unready = opened.launch.rig.lines[name], opened.ledger(name), opened.unready(name)
    others = ledger.used_by_other(opened.launch.person) and ledger.liquid == line.liquid
    short = not unready and supply and supply.next_ml > (ledger.left_ml or 0) + 1e-6
    step = "load" if short else unready.step if unready else None
    chosen_in = supply.chosen_in if supply and not ledger.wrong else None
    unloaded = bool(unready and unready.needs_load)
    return LineRow(
        name=name,
        liquid=line.liquid,
        holds=None if others else ledger.liquid,
        left_ml=ledger.left_ml,
        holds_ml=line.holds_ml or ledger.filled_ml,
        needed_ml=round(needed_ml, 2),
        load_ml=supply.load_ml if supply else None,
        prime_ml=supply.prime_ml if supply and unloaded else priming.prime_ml(opened.line(name)),
        refill_before=list(supply.refill_before) if supply else [],
        chosen_in=chosen_in,
        step=step,
        to_do=_TO_DO.get(step or "") if needed_ml > 0 and not chosen_in else None,
        barred=unready.cause if unready and ledger.wrong else None,
        alarm=opened.gate.state.alarms.get(name),
        tip_named=ledger.tip_named(line) and not unloaded,
        rinsed=ledger.rinsed,
        outlet=ledger.outlet,
        weighed=_weighed(opened, name),
        work=[of_kind(offers, *kinds, line=name) for kinds in _COLUMNS],
    )


def _weighed(opened: OpenVisit, name: str) -> Weighed | None:
    """The latest weigh-check, unless it passed before this launch: that tick is not today's."""
    weighed, before = opened.ledger(name).weighed, opened.inherited.lines.get(name)
    return None if weighed and weighed.passed and before and before.weighed == weighed else weighed
