"""The shape of a head. Millimetres; x is to the right, y up from the eyes, z forward."""

from collections.abc import Sequence

import numpy as np

from paradigms.builtin.preconditioning.heads.features import Face, bump, ramp
from paradigms.builtin.preconditioning.heads.render import Grid, Surface, rows_between
from paradigms.builtin.preconditioning.heads.traits import Traits

_EVEN = np.linspace(0, 1, 150, dtype=np.float32)
_AROUND = 0.95 * _EVEN + 1.35 * _EVEN**4  # radians from the nose, closest where the detail is


def sculpt(traits: Traits) -> list[Surface]:
    chin = -114 - 6 * traits.chin_length - 2 * traits.nose_length
    half_width = 73 + 4 * traits.skull_width
    ears = [_ear(traits, half_width, side) for side in (-1, 1)]
    return [_neck(traits, chin), *ears, _head(traits, half_width, chin)]


def _head(traits: Traits, width: float, chin: float) -> Surface:
    crown = 103 + 8 * traits.forehead
    first_row, y = rows_between(crown, chin)
    dome = np.sqrt(1 - np.clip((y - 28) / (crown - 28), 0, 1) ** 2.3)
    tip = np.sqrt(1 - np.clip((chin + 19 - y) / 19, 0, 1) ** 2)
    jaw = width - 14 + 6 * traits.jaw_width
    cheek = width - 5 + 1.5 * traits.jaw_width + 2 * traits.jowls
    chin_half = 40 + 6 * traits.chin_width

    half_width = dome * np.sqrt(1 - np.clip((chin + 34 - y) / 34, 0, 1) ** 2) ** 0.9
    half_width *= _curve(
        y,
        (chin, chin + 12, chin + 42, -42, -12, 12, 45),
        (chin_half - 4, chin_half + 5, jaw, cheek, width - 1, width - 2, width + 2),
    )
    widest = _curve(y, (chin, chin + 14, chin + 45, -20, 40, crown), (58, 46, 12, 2, -4, -14))
    front = _curve(y, (chin, chin + 20, -60, -20, 20, 60, crown), (77, 80, 85, 81, 83, 81, 72))
    back = _curve(y, (chin, chin + 20, chin + 50, -25, 30), (30, 5, -35, -78, -100))
    squareness = _curve(y, (chin, -70, -20, 25, 80), (1.0, 1.02, 0.8, 0.8, 0.95))

    sin, cos = np.sin(_AROUND), np.cos(_AROUND)
    x = half_width * sin
    reach = np.where(cos > 0, front - widest, back - widest) * dome * tip
    z = widest + reach * np.abs(cos) ** np.where(cos > 0, squareness, 1)

    face = Face(traits, x, y, chin)
    facing = ramp(cos, 0.05, 0.45)
    z += face.relief * facing * tip
    albedo = 0.62 * (1 + (face.tone - 1) * ramp(cos, -0.1, 0.2))
    return Surface(
        first_row,
        np.hstack([-x[:, :0:-1], x]),
        _mirrored(z),
        _mirrored(albedo),
        _mirrored(face.gloss),
    )


def _neck(traits: Traits, chin: float) -> Surface:
    first_row, y = rows_between(-30, -190)
    around = np.linspace(-2.4, 2.4, 60, dtype=np.float32)
    radius = 50 + 3 * traits.jaw_width + 2 * traits.skull_width + 20 * ramp(-y, 135, 225)
    x = radius * np.sin(around)
    z = -12 + radius * np.cos(around) + 4 * bump(x, 10) * bump(y - chin + 22, 12)
    under_jaw = chin + 32 * np.minimum(np.abs(around), 1.6) ** 1.6 - y
    return Surface(first_row, x, z, 0.6 * (0.38 + 0.62 * ramp(under_jaw, -6, 34)), 0.02)


def _ear(traits: Traits, head_half_width: float, side: int) -> Surface:
    half_height = 28 + 3 * traits.ears
    first_row, y = rows_between(-17 + half_height, -17 - half_height)
    up = (y + 17) / half_height
    out = np.linspace(0, 1, 40, dtype=np.float32)
    outline = np.sqrt(1 - up**2) * (1 + 0.3 * up)
    from_centre = np.sqrt(up**2 + (1 - up**2) * out**2)
    groove = bump(from_centre - 0.72, 0.1) * ramp(up, -0.6, -0.2)
    bowl = bump(from_centre, 0.42)
    x = head_half_width - 4 + 2.5 * up + out * outline * (15 + 3 * traits.ears)
    z = 2 - 5 * up - 19 * out * outline - 2.5 * groove - 4 * bowl - 4 * ramp(from_centre, 0.88, 1)
    albedo = 0.62 * (1 - 0.4 * groove - 0.55 * bowl)
    return Surface(first_row, side * x[:, ::side], z[:, ::side], albedo[:, ::side], 0.03)


def _curve(y: Grid, heights: Sequence[float], values: Sequence[float]) -> Grid:
    """A line through the points, with its corners rounded."""
    nearby = np.linspace(-22, 22, 45)
    weights = np.exp(-((nearby / 11) ** 2))
    rounded = np.interp(y + nearby, heights, values) @ weights / weights.sum()
    return np.asarray(rounded, np.float32)[:, None]


def _mirrored(half: Grid) -> Grid:
    return np.hstack([half[:, :0:-1], half])
