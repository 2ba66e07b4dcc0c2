"""Filling, priming and flushing a line, in steps that each end by themselves."""

import itertools
import math
from collections.abc import Callable

from calibration.line import Line, Operator, ask_number, typed_number
from devices.gate.doses import LARGEST_SYRINGE_ML
from devices.pumps.ledger import SHED_ML
from labfiles.errors import BadInput, Refused

_FLUSH_TUBINGS = 3
_SMALLEST_ML = 0.05
_USUAL_SYRINGE_ML = 60.0

Say = Callable[[str], object]


def prime_ml(line: Line) -> float:
    """Enough for the current load to come out. Once it has, a little more, to clear a bubble."""
    return max(line.unreached_ml(), SHED_ML)


def _filling_ml(line: Line) -> float:
    """The volume to pump before weighing. A tube full of that liquid needs only a top-up."""
    ledger = line.ledger()
    return SHED_ML if ledger.tube and ledger.tube == ledger.liquid else prime_ml(line)


def flush_ml(line: Line) -> float:
    return _FLUSH_TUBINGS * line.tube_ml


def prime(line: Line, volume_ml: float, say: Say) -> None:
    _require_enough(line, volume_ml)
    _push(line, volume_ml, "Priming", say)
    line.end_priming()


def flush(line: Line, volume_ml: float, say: Say) -> None:
    """Rinse the tubing with what the syringe holds. The line then needs priming again."""
    _require_room(line, volume_ml, "Flushing")
    line.begin_flushing()  # first, since half a flush leaves rinse water in the tube too
    _push(line, volume_ml, "Flushing", say)


def _require_enough(line: Line, volume_ml: float) -> None:
    """Refuse a prime that leaves another liquid in the tube, which nobody could see."""
    ledger = line.ledger()
    if ledger.tube not in (None, ledger.liquid) and 0 < volume_ml < line.tubing_ml:
        raise BadInput(
            f"The tube of line {line.name} holds {line.tubing_ml:g} ml of {ledger.tube}.",
            "Prime it with at least that much.",
        )


def _most_ml(line: Line) -> float:
    return line.capacity_ml or _USUAL_SYRINGE_ML


def _require_room(line: Line, volume_ml: float, doing: str) -> None:
    if not _SMALLEST_ML <= volume_ml <= _most_ml(line):
        raise BadInput(
            f"{doing} line {line.name} with {volume_ml:g} ml is not possible. "
            f"Give {_SMALLEST_ML:g} to {_most_ml(line):g} ml."
        )
    if (left_ml := line.ledger().left_ml) is not None and volume_ml > left_ml + 1e-6:
        raise Refused(
            f"{doing} line {line.name} takes {volume_ml:.1f} ml, and its syringe holds "
            f"{left_ml:.1f} ml.",
            "Refill it first.",
        )


def _push(line: Line, volume_ml: float, doing: str, say: Say) -> None:
    _require_room(line, volume_ml, doing)
    # In whole hundredths, which every pump can be set to, so that the steps add up to the volume.
    steps = math.ceil(volume_ml / (math.floor(100 * line.step_ml) / 100 or line.step_ml) - 1e-9)
    ends_ml = [round(volume_ml * step / steps, 2) for step in range(steps + 1)]
    for start_ml, end_ml in itertools.pairwise(ends_ml):
        step_ml, left_ml = round(end_ml - start_ml, 2), line.ledger().left_ml
        short = left_ml is not None and left_ml < step_ml - 1e-9  # by rounding, at the very end
        line.push((left_ml or 0) - 0.005 if short else step_ml)
        say(f"{doing} {line.name}: {end_ml:.1f} of {volume_ml:.1f} ml")


def ask_volume(line: Line, operator: Operator, doing: str, usual_ml: float) -> float:
    outlet = line.ledger().outlet if doing == "prime" else "tip"
    question = f"Hold the {outlet} of {line.name} over a waste cup. Millilitres to {doing} with:"
    most_ml = _most_ml(line)
    return ask_number(operator, question, "ml", _SMALLEST_ML, most_ml, min(usual_ml, most_ml))


def guide_priming(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    """Fill the tubing, and go on until the operator sees liquid at the tip."""
    if volume_ml is None:
        volume_ml = ask_volume(line, operator, "prime", prime_ml(line))
    _require_enough(line, volume_ml)
    _push(line, volume_ml, "Priming", operator.say)
    question = "Press Enter if the tube is full and free of bubbles, or type how many ml more:"
    while (answer := operator.ask(question).strip().lower()) not in ("", "0", "y", "yes"):
        try:
            more_ml = SHED_ML if answer in ("n", "no") else typed_number(answer, "ml")
            _push(line, more_ml, "Priming", operator.say)
        except BadInput as error:
            operator.say(str(error))
    line.end_priming()


def ask_load(line: Line, operator: Operator) -> float:
    question = f"Millilitres in the syringe of {line.name} now:"
    most_ml = line.capacity_ml or LARGEST_SYRINGE_ML
    return ask_number(operator, question, "ml", 0, most_ml, line.capacity_ml)


def refill(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    line.refill(ask_load(line, operator) if volume_ml is None else volume_ml)


def make_ready(
    line: Line, operator: Operator, needed_ml: float, *, always_prime: bool = False
) -> None:
    """Leave the line primed with `needed_ml` to give, or with all that its syringe can hold."""
    left_ml = line.ledger().left_ml
    if left_ml is None or left_ml < needed_ml + _filling_ml(line):
        wanted_ml = math.ceil(needed_ml + line.tube_ml + SHED_ML)
        if left_ml is not None:
            operator.say(f"The syringe of {line.name} has {left_ml:.1f} ml left.")
        operator.say(f"Fill the syringe with {min(wanted_ml, _most_ml(line)):g} ml or more.")
        refill(line, operator)
    if always_prime or not line.ledger().primed:
        guide_priming(line, operator, ask_volume(line, operator, "prime", _filling_ml(line)))
