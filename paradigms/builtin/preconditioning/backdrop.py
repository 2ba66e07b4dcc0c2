"""Finding the plain wall behind a head, however it is shaded."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Mask = NDArray[np.bool_]

_LEAST_LEVELS, _MOST_LEVELS = 10, 24  # how far a pixel may be from the wall's colour
_BAND = 0.03  # the share of the width or height, along an edge, that the wall is learnt from
_ABOVE_SHOULDERS = 0.6  # of the height
_PLAIN = 0.9  # the share of the side edges above the shoulders that must be wall
_RIM = 0.01  # of the height: the strip inside the outline that must stand out from the wall
_FAINT_LEVELS, _MOST_FAINT = 5, 0.2  # JPEG alone makes a tenth of an outline faint
_SPECK = 0.02  # of the height: what is nowhere twice as thick is no part of a head


def find_backdrop(image: Image.Image) -> Mask | None:
    """All of the wall, with any specks and lines on it. None if there is no plain wall."""
    pixels = np.asarray(image.convert("RGB"), np.float32)
    beyond = _beyond_the_wall(pixels)
    head = _thick_parts(beyond > 0)
    backdrop = np.zeros(head.shape, bool)
    for turns in range(4):  # in straight lines from an edge, so that the eyes' whites stay
        backdrop |= np.rot90(np.logical_and.accumulate(np.rot90(~head, turns)), -turns)
    sides = backdrop[: max(round(_ABOVE_SHOULDERS * len(backdrop)), 1), [0, -1]]
    # A head ends at an edge. An outline that fades into the wall is a shadow's, or a bad fit's.
    rim = ~backdrop & (_share_around(backdrop, max(round(_RIM * len(backdrop)), 2)) > 0)
    faint = (beyond[rim] < _FAINT_LEVELS).mean() if rim.any() else 0
    return backdrop if sides.mean(axis=0).min() >= _PLAIN and faint <= _MOST_FAINT else None


def _beyond_the_wall(pixels: NDArray[np.float32]) -> NDArray[np.float32]:
    """The number of levels by which each pixel is too far from the wall's colour to be wall.

    The wall is a quadratic surface in each channel, fitted to the top and side edges.
    """
    height, width, _ = pixels.shape
    y, x = np.meshgrid(
        *(np.linspace(0, 1, side, dtype=np.float32) for side in (height, width)), indexing="ij"
    )
    terms = np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1)
    edge = (y <= _BAND) | (x <= _BAND) | (x >= 1 - _BAND)
    at, colours, upper = terms[edge], pixels[edge], y[edge] <= _ABOVE_SHOULDERS
    off = np.abs(colours - np.median(colours[upper], axis=0)).max(axis=1)
    wall = upper & (off <= np.quantile(off[upper], 0.7))
    for _ in range(5):  # each fit takes in more of the wall, and leaves out hair and shoulders
        surface = np.linalg.lstsq(at[wall], colours[wall])[0]
        off = np.abs(colours - at @ surface).max(axis=1)
        limit = np.clip(5 * np.median(off[upper]), _LEAST_LEVELS, _MOST_LEVELS)
        wall = off <= max(limit, off.min())
    return np.asarray(np.abs(pixels - terms @ surface).max(axis=2) - limit)


def _thick_parts(mask: Mask) -> Mask:
    """The connected parts of the mask that are thick somewhere."""
    around = _share_around(mask, max(round(_SPECK * len(mask)), 1))
    reached, before = mask & (around > 0.9), -1
    while (count := int(reached.sum())) > before:
        reached, before = _along_rows(_along_rows(reached, mask).T, mask.T).T, count
    return reached


def _share_around(mask: Mask, radius: int) -> NDArray[np.float64]:
    """How much of the square around each pixel is in the mask."""
    padded = Image.fromarray(np.pad(mask, radius)).convert("L").filter(ImageFilter.BoxBlur(radius))
    return np.asarray(np.asarray(padded)[radius:-radius, radius:-radius] / 255)


def _along_rows(reached: Mask, mask: Mask) -> Mask:
    """Spread what is reached over each unbroken stretch of the mask's rows."""
    starts = ~mask
    starts[:, 0] = True
    stretches = np.cumsum(starts).reshape(mask.shape)
    touched = np.zeros(stretches[-1, -1] + 1, bool)
    touched[stretches[reached]] = True
    return np.asarray(touched[stretches] & mask)
