"""How much to load into a line's syringe, and before which phases it must be refilled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from controller.delivery.lines import CHECK_DOSES, PUSH_ML, usual_dose
from controller.rig.launch import Launch, corrections
from devices.gate.doses import Correction
from devices.pumps.ledger import SHED_ML, Ledger, reach_ml
from paradigms.walking.walk import Outline

TRY_OUT_DOSES = CHECK_DOSES + 1  # a weigh-check, and one for practice
MARGIN_ML = PUSH_ML + 4 * SHED_ML  # a step that a test of STOP cuts short, and primes for a bubble


@dataclass(frozen=True)
class Supply:
    needed_ml: float  # all that is still to come from the syringe, with priming and try-outs
    load_ml: float  # what a load now should bring the syringe to, with a margin, if it holds that
    next_ml: float  # for the doses of the first of the phases
    prime_ml: float  # 0 once it is primed
    refill_before: list[str]  # titles of phases
    chosen_in: str | None  # the phase, still to come, in which the participant picks the liquid


def plan_supply(
    launch: Launch,
    name: str,
    ledger: Ledger,
    phases: Sequence[Outline],
    try_outs: int,
    now: datetime,
) -> Supply | None:
    """What the line needs for `try_outs` usual doses and then these phases.

    None if they give nothing from it.
    """
    line, line_of = launch.rig.lines[name], launch.rig.line_of
    correction = corrections(launch.calibrations).get(name, Correction())

    def drawn_ml(volume_ml: float) -> float:  # rounded up, as a pump may round it
        return _up(correction.command(volume_ml, 1).volume_ml, 3)

    by_phase = [
        sum(
            count * drawn_ml(dose.volume_ml)
            for dose, count in phase.dose_counts().items()
            if line_of.get(dose.liquid) == name
        )
        for phase in phases
    ]
    if not any(by_phase):
        return None
    unready = ledger.unready(name, line, launch.person, now)
    loaded = not (unready and unready.needs_load)
    reload_ml = ledger.next_reach_ml(line, launch.person, now)  # the prime after a load
    prime_ml = 0.0 if loaded else reload_ml
    if unready and unready.step == "prime":
        prime_ml = max(ledger.unreached_ml(line), SHED_ML)
    tries_ml = try_outs * drawn_ml(usual_dose(phases, line.liquid).volume_ml)
    first_ml, holds_ml = prime_ml + tries_ml, line.holds_ml or math.inf
    needed_ml = _up(first_ml + sum(by_phase), 2)
    load_ml = min(_up(reload_ml + tries_ml + sum(by_phase) + MARGIN_ML, 1), holds_ml)

    left_ml, refill_before = ((ledger.left_ml or 0) if loaded else load_ml) - first_ml, []
    for phase, phase_ml in zip(phases, by_phase, strict=True):
        if phase_ml and phase_ml > left_ml + 1e-6:
            refill_before.append(phase.title)
            left_ml = holds_ml - reach_ml(line, at_tap=True)
        left_ml -= phase_ml
    choosing = (p.title for p in phases if name in map(line_of.get, p.phase.chooses))
    return Supply(needed_ml, load_ml, by_phase[0], prime_ml, refill_before, next(choosing, None))


def _up(value: float, digits: int) -> float:
    return math.ceil(round(value * 10.0**digits, 6)) / 10.0**digits
