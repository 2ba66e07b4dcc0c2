"""Released functions whose work is now done elsewhere. `labfiles.aliases` leads here."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from controller.bus.messages.doses import GateState
from controller.cli.line_prompts import LinePrompts
from controller.journal.history import History
from controller.preflight.findings import Check
from controller.preflight.liquid_checks import liquid_checks
from controller.preflight.supply import Supply
from controller.pumping.lines import GatedLine
from controller.pumping.running_rig import RunningRig
from controller.rig.launch import Launch
from controller.rig.settings import Rig
from controller.visit.open_visit import OpenVisit
from devices.pumps.pump import Load
from devices.pumps.state import RigState
from paradigms.steps import Deliver
from paradigms.walk import Outline


def prime(station: RunningRig, line: str, volume_ml: float | None = None) -> None:
    GatedLine(station, line).prime(volume_ml)


def flush(station: RunningRig, line: str, volume_ml: float | None = None) -> None:
    GatedLine(station, line).flush(volume_ml)


def name_tip(station: RunningRig, line: str, liquid: str) -> None:
    GatedLine(station, line).name_tip(liquid)


def weigh_check(station: RunningRig, line: str, volume_ml: float, rate_ml_min: float) -> float:
    return GatedLine(station, line).dispense(Load(volume_ml, rate_ml_min))


def judge_weight(station: RunningRig, line: str, expected_ml: float, grams: float) -> str:
    gated = GatedLine(station, line)
    gated.to_weigh_ml = expected_ml
    return gated.weigh(grams).words


def confirmed_tips(history: History) -> set[str]:
    states = [event.state for event in history.others if isinstance(event, GateState)]
    return {name for state in states[-1:] for name in state.lines if state.lines[name].tip_named_on}


def ledger(rig: Rig, state: RigState, needed_ml: Mapping[str, float]) -> Iterator[Check]:
    needs = {name: needed_ml.get(name, 0) for name in rig.lines}
    supplies = {name: Supply(ml, ml, ml, 0, [], None) for name, ml in needs.items()}
    return iter(liquid_checks(Launch(rig, Path(), Path()), state, supplies))


def hindrances(self: OpenVisit, phase: Outline) -> Iterator[str]:
    return map(str, self.blockers(phase))


def make_ready(self: LinePrompts, phase: Outline, inherited_stop: bool) -> None:
    while (blockers := self._session.blockers(phase)) and self.mend(blockers[0]):
        pass


def turn(session: OpenVisit) -> str:
    return session.turn


def usual_dose(session: OpenVisit, line: str) -> Deliver | None:
    if line not in session.lines_in_use:
        return None
    dose = session.usual_dose(gated := session.line(line))
    return Deliver(gated.liquid, dose.volume_ml, dose.rate_ml_min)


def for_the_page(remedy: str) -> str:
    return remedy  # remedies no longer name a face
