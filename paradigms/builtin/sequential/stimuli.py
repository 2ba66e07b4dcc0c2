"""The experiment's pictures: the cues, and the two drops of the knowledge test."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image, ImageDraw

from labfiles.errors import BadInput
from paradigms.builtin.sequential.design import JUICE, NEUTRAL
from paradigms.builtin.sequential.settings import Sequential
from paradigms.media.cues import equalise_cues
from paradigms.media.fractals import fractal
from paradigms.media.pictures import picture_paths, read_picture

DROPS = {JUICE: "drop-juice", NEUTRAL: "drop-water"}


def cue_names(settings: Sequential) -> list[str]:
    """The cues' names. They are only numbered, so that a plan never has to look into a folder."""
    kind = "image" if settings.images else "fractal"
    return [f"{kind}-{number:02d}" for number in range(1, settings.fractals + 1)]


def stimuli(settings: Sequential) -> dict[str, Image.Image]:
    if settings.images:
        cues = _own_cues(settings.images, settings)
    else:
        with ThreadPoolExecutor(2) as pool:  # NumPy lets go of the GIL
            cues = list(pool.map(fractal, range(settings.fractals)))
    drops = {DROPS[JUICE]: _drop("#e08a1e"), DROPS[NEUTRAL]: _drop("#5aa9e6")}
    return dict(zip(cue_names(settings), cues, strict=True)) | drops


def _own_cues(folder: Path, settings: Sequential) -> list[Image.Image]:
    pictures = {str(path): read_picture(path) for path in picture_paths(folder)}
    if len(pictures) != settings.fractals:
        raise BadInput(
            f"{folder} holds {len(pictures)} pictures, and the protocol has fractals = "
            f"{settings.fractals}. Change the folder or the setting."
        )
    if settings.equalise_images:
        pictures = equalise_cues(pictures)
    return list(pictures.values())


@functools.cache
def _drop(colour: str) -> Image.Image:
    image = Image.new("RGBA", (960, 960), colour + "00")
    angles = [math.tau * step / 200 for step in range(200)]
    outline = [
        (480 + 400 * math.sin(a) * math.sin(a / 2) ** 1.4, 480 - 450 * math.cos(a)) for a in angles
    ]
    pen = ImageDraw.Draw(image)
    pen.polygon(outline, colour)
    pen.arc((270, 440, 690, 860), 110, 175, "#ffffff", 26)
    return image.reduce(3)
