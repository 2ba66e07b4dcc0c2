"""What makes one stand-in differ from the next."""

from typing import NamedTuple


class Traits(NamedTuple):
    """Each from -1 to 1, with 0 the average head."""

    skull_width: float
    forehead: float
    jaw_width: float
    chin_length: float
    chin_width: float
    cheekbones: float
    brow_ridge: float
    brow_height: float
    brow_weight: float
    brow_slant: float
    eye_spacing: float
    eye_opening: float
    eye_slant: float
    iris: float
    nose_length: float
    nose_width: float
    nose_reach: float
    mouth_width: float
    lips: float
    ears: float
    stubble: float
    age: float
    jowls: float


def traits_of(identity: int) -> Traits:
    """The signs are a row of Paley's Hadamard matrix, so that any two of the 24 heads lie on
    opposite sides of the average in 12 of the 23 traits."""
    count = len(Traits._fields)
    squares = {number * number % count for number in range(count)}
    values = []
    for trait in range(count):
        sign = 1 if identity < count and (trait - identity) % count in squares else -1
        values.append(sign * (0.45 + 0.55 * ((identity + 3) * (trait + 5) * 0.618034 % 1)))
    return Traits(*values)
