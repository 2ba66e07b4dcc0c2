"""Making pictures equal in luminance, in linear light, assuming an sRGB screen."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.floating]
_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], dtype=np.float32)
MEAN, SD = 0.18, 0.15


def to_linear(levels: Pixels) -> Pixels:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def equalise(image: Image.Image, mean: float = MEAN, sd: float = SD) -> Image.Image:
    """Give the opaque part this mean and SD of relative luminance, and keep its hues."""
    levels = np.asarray(image.convert("RGBA"), dtype=np.float32) / 255
    colour, alpha = to_linear(levels[..., :3]), levels[..., 3]
    before = colour @ _WEIGHTS
    after, seen = before, alpha > 0.5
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
    linear = np.clip(np.where(new <= old, darker, lighter), 0, 1)
    encoded = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return Image.fromarray(np.rint(np.dstack([encoded, alpha]) * 255).astype(np.uint8))
