"""Draws surfaces that turn about the vertical axis.

Seen from afar, such a turn keeps every point in its own row of the picture. So a surface is a
stack of contours, one a row, and hiding what lies behind is a running maximum along each.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Grid = NDArray[Any]  # float32, which is enough and twice as quick

WIDTH_PX, HEIGHT_PX = 350, 600
MM_PER_PX = 0.56
ROW_MM = (140 - MM_PER_PX * np.arange(HEIGHT_PX, dtype=np.float32))[:, None]
"""The height of each row above the eyes."""

_FINE = 2  # samples a pixel, across, for smooth outlines
_COLUMN_MM = (np.arange(WIDTH_PX * _FINE) + 0.5 - WIDTH_PX * _FINE / 2) * MM_PER_PX / _FINE
_KEY_LIGHT = np.array([-0.30, 0.42, 0.857], np.float32)
_FILL_LIGHT = np.array([0.60, 0.0, 0.80], np.float32)
_HALFWAY = np.array([-0.156, 0.218, 0.963], np.float32)


@dataclass(frozen=True)
class Surface:
    """Contours from left to right, in millimetres; z points at the viewer."""

    first_row: int
    x: Grid
    z: Grid
    albedo: Grid
    gloss: Grid | float = 0.07


def rows_between(top_mm: float, bottom_mm: float) -> tuple[int, Grid]:
    """The first of the rows that lie strictly between two heights, and the heights of all."""
    rows = np.flatnonzero((ROW_MM[:, 0] < top_mm) & (ROW_MM[:, 0] > bottom_mm))
    return int(rows[0]), ROW_MM[rows]


def render(surfaces: Sequence[Surface], turn_deg: float) -> Image.Image:
    """Grey with transparency. A positive turn points the nose to the viewer's right."""
    shade = np.zeros((HEIGHT_PX, len(_COLUMN_MM)), np.float32)
    nearest = np.full(shade.shape, -np.inf, np.float32)
    cos, sin = math.cos(math.radians(turn_deg)), math.sin(math.radians(turn_deg))
    for surface in surfaces:
        x, z = cos * surface.x + sin * surface.z, cos * surface.z - sin * surface.x
        light = _light(x, z, surface)
        flip = -1 if sin < 0 else 1  # walk from the near cheek, which hides the far one
        x, z, light = flip * x[:, ::flip], z[:, ::flip], light[:, ::flip]
        begun = np.arange(x.shape[1]) >= x.argmin(axis=1)[:, None]
        seen = begun & (x >= np.maximum.accumulate(np.where(begun, x, -np.inf), axis=1))
        columns = flip * _COLUMN_MM[::flip]
        inside = (columns >= x.min(axis=1)[:, None]) & (columns <= x.max(axis=1)[:, None])
        # Rows laid end to end, a metre apart, need only one interpolation.
        offset = 1000.0 * np.arange(len(x))[:, None]
        wanted, known = (columns + offset)[inside], (x + offset)[seen]
        rows = slice(surface.first_row, surface.first_row + len(x))
        found = np.interp(wanted, known, z[seen] + 1j * light[seen])
        depths, shades = nearest[rows, ::flip], shade[rows, ::flip]
        in_front = found.real > depths[inside]
        inside[inside] = in_front
        depths[inside], shades[inside] = found.real[in_front], found.imag[in_front]

    neck_fade = np.clip((ROW_MM + 186) / 40, 0, 1)
    alpha = np.isfinite(nearest) * neck_fade**2 * (3 - 2 * neck_fade)
    pixels = np.dstack([shade.clip(0, 1) ** (1 / 1.9), alpha])
    fine = Image.fromarray((pixels * 255).round().astype(np.uint8))
    return fine.resize((WIDTH_PX, HEIGHT_PX), Image.Resampling.BOX)


def _light(x: Grid, z: Grid, surface: Surface) -> Grid:
    (x_down, x_along), (z_down, z_along) = np.gradient(x), np.gradient(z)
    normal = np.dstack([-z_along, (z_down * x_along - x_down * z_along) / MM_PER_PX, x_along])
    normal /= np.sqrt(np.einsum("ijk,ijk->ij", normal, normal))[:, :, None] + 1e-9
    # Skin lets light wrap a little past the edge of the shadow.
    key = np.maximum((normal @ _KEY_LIGHT + 0.15) / 1.15, 0) ** 1.5
    diffuse = 0.07 + 0.72 * key + 0.2 * np.maximum(normal @ _FILL_LIGHT, 0)
    shine = np.maximum(normal @ _HALFWAY, 0.3) ** 28
    lit: Grid = surface.albedo * diffuse + surface.gloss * shine
    return lit
