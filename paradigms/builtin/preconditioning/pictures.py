"""The two outcomes of the reward phase."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

_SIZE_PX = 400


@cache
def coin() -> Image.Image:
    """A coin of two metals with an embossed 1, of no country."""
    size = 2 * _SIZE_PX
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    stamp = Image.new("L", (size, size))
    pen = ImageDraw.Draw(stamp)
    font = ImageFont.load_default(0.6 * size)
    pen.text((size / 2, size / 2), "1", 255, font, anchor="mm", stroke_width=size // 60)
    for turn in np.linspace(0, 2 * np.pi, 24, endpoint=False):
        centre = size / 2 * (1 + 0.79 * np.cos(turn)), size / 2 * (1 + 0.79 * np.sin(turn))
        pen.circle(centre, size / 55, 255)
    raised = np.maximum(np.asarray(stamp), 255 * ((radius > 0.91) & (radius < 0.97)))
    raised = np.where(np.abs(radius - 0.67) < 0.008, 160, raised).astype(np.uint8)
    height = np.asarray(Image.fromarray(raised).filter(ImageFilter.GaussianBlur(4))) / 255
    light = 0.86 + 0.12 * np.cos(2 * angle - 1.6) * radius + 0.13 * height
    light += 3.4 * np.sum(np.gradient(height), axis=0)
    metal = np.where((radius < 0.67)[:, :, None], (205, 208, 214), (236, 186, 68))
    pixels = np.dstack([metal * light[:, :, None], 255 * (radius < 0.99)]).clip(0, 255)
    return Image.fromarray(pixels.astype(np.uint8)).reduce(2)


def white_square() -> Image.Image:
    return Image.new("RGBA", (_SIZE_PX, _SIZE_PX), "white")
