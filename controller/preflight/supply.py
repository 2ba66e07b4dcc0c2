"""How much to load into a line's syringe, and before which phases it must be refilled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from calibration import priming
from controller.delivery.lines import CHECK_DOSES, usual_dose
from controller.rig.launch import Launch, corrections
from devices.gate.doses import Correction
from devices.pumps.ledger import Ledger
from paradigms.walking.walk import Outline

TRY_OUT_DOSES = CHECK_DOSES + 1  # a weigh-check, and one for practice


@dataclass(frozen=True)
class Supply:
    needed_ml: float  # all that is still to come from the syringe, with priming and try-outs
    load_ml: float  # what a load now should bring the syringe to, as far as it holds that
    next_ml: float  # for the doses of the first of the phases
    prime_ml: float  # 0 once it is primed
    refill_before: list[str]  # titles of phases
    chosen_in: str | None  # the phase, still to come, in which the participant picks the liquid


def plan_supply(
    launch: Launch, name: str, ledger: Ledger, phases: Sequence[Outline], try_outs: int
) -> Supply | None:
    """For `try_outs` usual doses and then these phases. None if they give nothing from the line."""
    line, line_of = launch.rig.lines[name], launch.rig.line_of
    correction = corrections(launch.calibrations).get(name, Correction())

    def drawn_ml(volume_ml: float) -> float:  # rounded up, as a pump may round it
        return _up(correction.command(volume_ml, 1).volume_ml, 3)

    by_phase = [
        sum(drawn_ml(dose.volume_ml) for _, dose in phase.doses if line_of.get(dose.liquid) == name)
        for phase in phases
    ]
    if not any(by_phase):
        return None
    unready = ledger.unready(name, line, launch.person)
    loaded = not (unready and unready.step in ("flush", "load"))
    full = ledger.tube == line.liquid and not ledger.used_by_other(launch.person)
    prime_ml = (
        0.0
        if not unready or unready.step == "name_tip"
        else priming.filling_ml(line.tubing_ml, full=full)
    )
    first_ml = prime_ml + try_outs * drawn_ml(usual_dose(phases, line.liquid).volume_ml)
    needed_ml, holds_ml = _up(first_ml + sum(by_phase), 2), line.holds_ml or math.inf
    top_up_ml = priming.filling_ml(line.tubing_ml, full=True)  # which follows every load
    load_ml = min(_up(needed_ml + (0 if prime_ml else top_up_ml), 1), holds_ml)

    left_ml, refill_before = ((ledger.left_ml or 0) if loaded else load_ml) - first_ml, []
    for phase, phase_ml in zip(phases, by_phase, strict=True):
        if phase_ml and phase_ml > left_ml + 1e-6:
            refill_before.append(phase.title)
            left_ml = holds_ml - top_up_ml
        left_ml -= phase_ml
    choosing = (p.title for p in phases if name in map(line_of.get, p.phase.chooses))
    return Supply(needed_ml, load_ml, by_phase[0], prime_ml, refill_before, next(choosing, None))


def _up(value: float, digits: int) -> float:
    return math.ceil(round(value * 10.0**digits, 6)) / 10.0**digits
