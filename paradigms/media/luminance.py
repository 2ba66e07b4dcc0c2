"""Making pictures equal in luminance, in linear light, assuming an sRGB screen."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.floating]
_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], dtype=np.float32)
MEAN, SD = 0.18, 0.15
_LEAST_GAIN, _MOST_GAIN = 0.45, 4.0  # beyond these, plain scaling makes colours murky or harsh
_MOST_WHITE_OUT, _MOST_GREY_IN = 0.7, 0.25


def to_linear(levels: Pixels) -> Pixels:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def luminance_of(image: Image.Image) -> Pixels:
    """The relative luminance of each opaque pixel."""
    colour, alpha = _split(image)
    return np.asarray((colour @ _WEIGHTS)[alpha > 0.5])


def equalise(image: Image.Image, mean: float = MEAN, sd: float = SD) -> Image.Image:
    """Give the opaque part this mean and SD of relative luminance, and keep its hues.

    It suits pictures with many shades. A drawing on a plain backdrop needs `equalise_mean`.
    """
    colour, alpha = _split(image)
    before = colour @ _WEIGHTS
    after, seen = before, alpha > 0.5
    if not seen.any():
        raise ValueError("it is transparent")
    for _ in range(20):  # clipping moves the mean and SD, so correct again
        now_mean, now_sd = after[seen].mean(), after[seen].std()
        if now_sd < 1e-4:
            raise ValueError("it is all of one brightness")
        if abs(now_mean - mean) + abs(now_sd - sd) < 1e-4:
            break
        after = np.clip((after - now_mean) * sd / now_sd + mean, 0, 1)
    # Darken towards black or lighten towards white: neither leaves the gamut.
    old, new = before[..., None], after[..., None]
    darker = colour * new / np.maximum(old, 1e-6)
    lighter = colour + (1 - colour) * (new - old) / np.maximum(1 - old, 1e-6)
    return _joined(np.where(new <= old, darker, lighter), alpha, 0.5)


def equalise_mean(image: Image.Image, mean: float = MEAN) -> Image.Image:
    """Give the opaque part this mean luminance, with every hue and most of the colour kept.

    A white or black backdrop takes most of the change, and turns grey.
    """
    colour, alpha = _split(image)
    seen = alpha > 0.5

    def level(pixels: Pixels) -> float:
        return float((pixels @ _WEIGHTS)[seen].mean(dtype=np.float64))

    def towards(start: Pixels, goal: Pixels) -> Pixels:
        """Blend `start` towards `goal`, as far as the wanted mean needs."""
        gap = level(goal) - level(start)
        share = min(max((mean - level(start)) / gap, 0), 1) if abs(gap) > 1e-9 else 0
        return start + share * (goal - start)

    if level(colour) > mean:
        colour = towards(colour, colour * _LEAST_GAIN)
        colour = towards(colour, colour - _MOST_WHITE_OUT * colour.min(axis=2, keepdims=True))
        colour = towards(colour, np.zeros_like(colour))
    else:
        headroom = 1 / np.maximum(colour.max(axis=2, keepdims=True), 1 / _MOST_GAIN)
        colour = towards(colour, colour * headroom)
        colour = towards(colour, colour + _MOST_GREY_IN * (1 - colour.max(axis=2, keepdims=True)))
        colour = towards(colour, np.ones_like(colour))
    # One level of a flat backdrop is 2 % of the mean, so each pixel rounds up or down by chance.
    dither = np.random.default_rng(0).uniform(0.01, 0.99, (*alpha.shape, 1))
    return _joined(colour, alpha, dither)


def _split(image: Image.Image) -> tuple[Pixels, Pixels]:
    """An image's colour in linear light, and its alpha, from 0 to 1."""
    levels = np.asarray(image.convert("RGBA"), dtype=np.float32) / 255
    return to_linear(levels[..., :3]), levels[..., 3]


def _joined(colour: Pixels, alpha: Pixels, rounding: float | Pixels) -> Image.Image:
    linear = np.clip(colour, 0, 1)
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    levels = np.rint(encoded * 255 + (rounding - 0.5))
    return Image.fromarray(np.dstack([levels, np.rint(alpha * 255)]).astype(np.uint8))
