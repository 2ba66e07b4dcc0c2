"""Filling, priming and flushing a line, in steps that each end by themselves."""

import math

from calibration.line import Line, Operator, ask_number, confirm
from labfiles.errors import BadInput, Refused

PRIME_MARGIN_ML = 0.5  # past the tubing's volume, so that the first drops are shed
FLUSH_TUBINGS = 3


def push(line: Line, operator: Operator, volume_ml: float, doing: str) -> None:
    """Move `volume_ml` through the line, or none of it if the syringe holds less."""
    left_ml = line.contents().left_ml
    if volume_ml > left_ml + 1e-9:
        raise Refused(
            f"{doing} line {line.name} takes {volume_ml:.1f} ml, and its syringe holds "
            f"{left_ml:.1f} ml. Fill it, then run: pavctl pump refill {line.name}"
        )
    steps = math.ceil(volume_ml / line.step_ml - 1e-9)
    for step in range(1, steps + 1):
        line.push(volume_ml / steps)
        operator.say(f"{doing} {line.name}: {volume_ml * step / steps:.1f} of {volume_ml:.1f} ml")


def prime_ml(line: Line) -> float:
    contents = line.contents()
    return PRIME_MARGIN_ML + (0 if contents.primed else contents.tubing_ml)


def prime(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    """Fill the tubing, and go on in small steps until the operator sees liquid at the tip."""
    volume_ml = prime_ml(line) if volume_ml is None else volume_ml
    operator.ask(f"Hold the tip of {line.name} over a waste cup. Enter pumps {volume_ml:.1f} ml.")
    push(line, operator, volume_ml, "Priming")
    question = f"Is the tube full to the tip, with no bubbles? n pumps {PRIME_MARGIN_ML:g} ml more."
    while not confirm(operator, question, default=True):
        push(line, operator, PRIME_MARGIN_ML, "Priming")
    line.set_primed(True)


def flush(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    """Rinse the tubing with what the syringe holds. The line then needs priming again."""
    if volume_ml is None:
        volume_ml = max(FLUSH_TUBINGS * line.contents().tubing_ml, PRIME_MARGIN_ML)
    operator.ask(f"Hold the tip of {line.name} over a waste cup. Enter pumps {volume_ml:.1f} ml.")
    line.set_primed(False)  # first, since half a flush leaves rinse water in the tube too
    push(line, operator, volume_ml, "Flushing")


def refill(line: Line, operator: Operator, volume_ml: float | None = None) -> None:
    if volume_ml is None:
        question = f"How many ml does the syringe of {line.name} hold now?"
        volume_ml = ask_number(operator, question, "ml", 0, line.capacity_ml, line.capacity_ml)
    if not 0 <= volume_ml <= line.capacity_ml:
        raise BadInput(
            f"The syringe of line {line.name} cannot hold {volume_ml:g} ml. Give 0 to "
            f"{line.capacity_ml:g} ml, or correct its size in the rig file."
        )
    line.refill(volume_ml)


def make_ready(line: Line, operator: Operator, needed_ml: float) -> None:
    """Leave the line primed with `needed_ml` to give, or with all that a syringe can hold."""
    contents = line.contents()
    if contents.left_ml < needed_ml + (0 if contents.primed else prime_ml(line)):
        wanted_ml = math.ceil(needed_ml + contents.tubing_ml + PRIME_MARGIN_ML)
        operator.say(
            f"The syringe of {line.name} holds {contents.left_ml:.1f} ml by the ledger. "
            f"Fill it with {min(wanted_ml, line.capacity_ml):g} ml or more, and clamp it in."
        )
        refill(line, operator)
    if not line.contents().primed:
        prime(line, operator)
