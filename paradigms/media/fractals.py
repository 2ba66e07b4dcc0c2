"""The 22 cues: discs cut from Julia sets, each with its own symmetry and pair of colours."""

import functools
import gzip
import hashlib
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL
from PIL import Image, ImageColor
from platformdirs import user_cache_path

from labfiles.saving import save
from paradigms.media import luminance
from paradigms.media.luminance import Pixels, equalise

SIDE_PX = 320
_DRAWN_PX = 480
_ITERATIONS = 40

# The map is z -> z^power + c + pull / z^power, seen out to `reach`.
# power, c, pull, reach, colour of the figure, colour of the ground
_RECIPES: tuple[tuple[int, complex, complex, float, str, str], ...] = (
    (2, -0.79 + 0.15j, 0, 1.45, "#ffb000", "#1030c0"),
    (5, 0.80 + 0.60j, 0, 1.25, "#20e0e0", "#c01020"),
    (3, 0, 0.125j, 1.35, "#ff40c0", "#108030"),
    (4, -0.84 + 0.17j, 0, 1.30, "#b0ff20", "#7010b0"),
    (6, 0, -0.25, 1.25, "#ff5020", "#007888"),
    (3, 0.41 + 0.02j, 0, 1.30, "#50a0ff", "#905010"),
    (2, 0.29 + 0.013j, 0, 1.25, "#ff3030", "#505050"),
    (8, -0.75 + 0.12j, 0, 1.20, "#ffffff", "#1050e0"),
    (4, 0, 0.04, 1.25, "#30ff60", "#005020"),
    (2, -0.12 + 0.75j, 0, 1.40, "#fff020", "#c01080"),
    (7, 0.72 + 0.40j, 0, 1.20, "#c060ff", "#607000"),
    (2, 0, -0.25, 1.50, "#20d0ff", "#101880"),
    (3, -0.54 + 0.22j, 0, 1.30, "#ffe020", "#d03000"),
    (2, 0.285 + 0.535j, 0, 1.35, "#ff9020", "#5018a0"),
    (6, 0.74 + 0.17j, 0, 1.20, "#40ff90", "#2020d0"),
    (4, 0.60 + 0.55j, 0, 1.30, "#ffffff", "#108020"),
    (3, 0, -0.36, 1.40, "#fff030", "#484848"),
    (5, -0.62 + 0.42j, 0, 1.25, "#ff70b0", "#600828"),
    (2, -1.0, -0.004, 1.60, "#40e040", "#b01818"),
    (3, 0.52 + 0.56j, 0, 1.30, "#ffffff", "#c01890"),
    (3, -0.05 + 0.79j, 0, 1.30, "#c050ff", "#008070"),
    (4, 0, -0.30 + 0.20j, 1.30, "#3070ff", "#a09000"),
)
COUNT = len(_RECIPES)
ALIKE_ON_ANY_SCREEN = (0, 3, 11)  # equally bright also where a lab has linearised its screen


@functools.cache
def fractal(index: int) -> Image.Image:
    """All have the same outline, mean luminance and contrast, because the pupil is measured."""
    kept = _cache_folder() / f"{range(COUNT)[index]}.rgba.gz"  # gzip's checksum shows any damage
    with suppress(OSError, EOFError, ValueError, zlib.error):
        return Image.frombytes("RGBA", (SIDE_PX, SIDE_PX), gzip.decompress(kept.read_bytes()))
    picture = _draw(index)
    with suppress(OSError):
        save(kept, gzip.compress(picture.tobytes(), compresslevel=0))
    return picture


@functools.cache
def _cache_folder() -> Path:
    """Where drawn fractals are kept. A change to the code that draws them gives a new folder."""
    code = [Path(file).read_bytes() for file in (__file__, luminance.__file__)]
    digest = hashlib.sha256(repr((code, np.__version__, PIL.__version__)).encode()).hexdigest()
    return user_cache_path("pavctl", False) / f"fractals-{digest[:16]}"


def _draw(index: int) -> Image.Image:
    power, c, pull, reach, figure, ground = _RECIPES[index]
    axis = np.linspace(-1, 1, _DRAWN_PX, dtype=np.float32)
    plane = (axis[None, :] + 1j * axis[:, None]).astype(np.complex64)
    inside = np.abs(plane) <= 1
    depth = np.zeros(plane.shape, dtype=np.float32)
    depth[inside] = _ranks(_escape_time(plane[inside] * reach, power, c, pull))
    blend = np.clip((depth - 0.45) / 0.2, 0, 1)[..., None]
    hue = (1 - blend) * ImageColor.getrgb(ground) + blend * ImageColor.getrgb(figure)
    glow = np.interp(depth, (0, 0.42, 0.52, 0.72, 0.86, 1), (0.5, 1, 0.25, 1, 1, 0.3))[..., None]
    pixels = np.dstack([hue * glow, 255 * inside]).astype(np.uint8)
    return equalise(Image.fromarray(pixels).resize((SIDE_PX, SIDE_PX), Image.Resampling.LANCZOS))


def _escape_time(z: np.ndarray, power: int, c: complex, pull: complex) -> Pixels:
    """Smooth iteration count. Points that stay are told apart by how near they came to 0."""
    time = np.zeros(z.shape, dtype=np.float32)
    active, nearest = np.arange(z.size), np.abs(z)
    with np.errstate(all="ignore"):
        for step in range(_ITERATIONS):
            raised = z**power
            z = raised + c + pull / raised if pull else raised + c
            size = np.nan_to_num(np.abs(z), nan=1e30, posinf=1e30)
            gone = size > 8
            time[active[gone]] = step - np.log(np.log(size[gone])) / np.log(power)
            z, active, nearest = z[~gone], active[~gone], np.minimum(nearest, size)[~gone]
    time[active] = _ITERATIONS + 1 - nearest
    return time


def _ranks(values: Pixels) -> Pixels:
    """The share of values below each."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts)[which] / values.size)
