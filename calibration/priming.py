"""Filling, priming and flushing a line, in steps that each end by themselves."""

import math
from collections.abc import Callable

from calibration.line import Line, Operator, ask_number, typed_number
from labfiles.errors import BadInput, Refused

_SHED_ML = 0.5  # past the tubing's volume: takes up the plunger's slack, and sheds the first drops
_UNKNOWN_TUBING_ML = 1.5
_FLUSH_TUBINGS = 3
_SMALLEST_ML = 0.05
_USUAL_SYRINGE_ML = 60.0
_LARGEST_SYRINGE_ML = 500.0

Say = Callable[[str], object]


def prime_ml(line: Line) -> float:
    ledger = line.ledger()
    full = ledger.primed and ledger.left_ml is not None
    return _SHED_ML + (0 if full else line.tubing_ml or _UNKNOWN_TUBING_ML)


def flush_ml(line: Line) -> float:
    return _FLUSH_TUBINGS * (line.tubing_ml or _UNKNOWN_TUBING_ML)


def prime(line: Line, volume_ml: float, say: Say) -> None:
    _push(line, volume_ml, "Priming", say)
    line.set_primed(True)


def flush(line: Line, volume_ml: float, say: Say) -> None:
    """Rinse the tubing with what the syringe holds. The line then needs priming again."""
    _require_room(line, volume_ml, "Flushing")
    line.set_primed(False)  # first, since half a flush leaves rinse water in the tube too
    _push(line, volume_ml, "Flushing", say)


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
            f"{left_ml:.1f} ml. Fill it, then run: pavctl pump refill {line.name}"
        )


def _push(line: Line, volume_ml: float, doing: str, say: Say) -> None:
    _require_room(line, volume_ml, doing)
    steps = math.ceil(volume_ml / line.step_ml - 1e-9)
    for step in range(1, steps + 1):
        left_ml = line.ledger().left_ml
        # The pump rounds each step, so the last one of a whole syringe may be a little short.
        short = left_ml is not None and left_ml < volume_ml / steps + 0.001
        line.push((left_ml or 0) - 0.005 if short else volume_ml / steps)
        say(f"{doing} {line.name}: {volume_ml * step / steps:.1f} of {volume_ml:.1f} ml")


def ask_volume(line: Line, operator: Operator, doing: str, usual_ml: float) -> float:
    question = f"Hold the tip of {line.name} over a waste cup. Millilitres to {doing} with:"
    most_ml = _most_ml(line)
    return ask_number(operator, question, "ml", _SMALLEST_ML, most_ml, min(usual_ml, most_ml))


def guide_priming(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    """Fill the tubing, and go on until the operator sees liquid at the tip."""
    if volume_ml is None:
        volume_ml = ask_volume(line, operator, "prime", prime_ml(line))
    _push(line, volume_ml, "Priming", operator.say)
    question = "Press Enter if the tube is full and free of bubbles, or type how many ml more:"
    while (answer := operator.ask(question).strip().lower()) not in ("", "0", "y", "yes"):
        try:
            more_ml = _SHED_ML if answer in ("n", "no") else typed_number(answer, "ml")
            _push(line, more_ml, "Priming", operator.say)
        except BadInput as error:
            operator.say(str(error))
    line.set_primed(True)


def refill(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    most_ml = line.capacity_ml or _LARGEST_SYRINGE_ML
    if volume_ml is None:
        question = f"Millilitres in the syringe of {line.name} now:"
        volume_ml = ask_number(operator, question, "ml", 0, most_ml, line.capacity_ml)
    if not 0 <= volume_ml <= most_ml:
        raise BadInput(
            f"The syringe of line {line.name} cannot hold {volume_ml:g} ml. "
            f"Give 0 to {most_ml:g} ml, or correct its size in the rig file."
        )
    line.refill(volume_ml)


def make_ready(
    line: Line, operator: Operator, needed_ml: float, *, always_prime: bool = False
) -> None:
    """Leave the line primed with `needed_ml` to give, or with all that its syringe can hold."""
    left_ml = line.ledger().left_ml
    if left_ml is None or left_ml < needed_ml + prime_ml(line):
        wanted_ml = math.ceil(needed_ml + (line.tubing_ml or _UNKNOWN_TUBING_ML) + _SHED_ML)
        if left_ml is not None:
            operator.say(f"The syringe of {line.name} has {left_ml:.1f} ml left.")
        operator.say(f"Fill the syringe with {min(wanted_ml, _most_ml(line)):g} ml or more.")
        refill(line, operator)
    if always_prime or not line.ledger().primed:
        guide_priming(line, operator)
