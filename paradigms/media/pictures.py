"""A lab's own pictures, from a folder."""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from labfiles.errors import BadInput

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif")
ORIGIN = ("source_file", "equalised")  # keys of a picture's `info`, which are stored with it
_LONGEST_SIDE_PX = 1024


def read_pictures(folder: Path) -> dict[str, Image.Image]:
    """The folder's pictures in RGBA, in order of name, under names that are safe as files."""
    return {name: read_picture(path) for name, path in picture_files(Path(folder)).items()}


def picture_name(stem: str) -> str:
    """In lower case. Letters of other scripts stay; accented Latin ones and signs become `-`."""
    return re.sub(r"(?:\W|[\x80-\u036f\u1e00-\u1eff])+", "-", stem.lower())


def picture_paths(folder: Path) -> list[Path]:
    """In order of name."""
    if not folder.is_dir():
        raise BadInput(f"The picture folder {folder} does not exist. Correct the protocol.")
    paths = sorted(folder.iterdir(), key=lambda path: (path.name.lower(), path.name))
    return [p for p in paths if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]


def picture_files(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in picture_paths(folder):
        if (other := files.setdefault(name := picture_name(path.stem), path)) != path:
            raise BadInput(
                f"{path} has nearly the same name as {other.name}: both would be called {name!r}.",
                "Rename one, with plain letters or digits.",
            )
    return files


def read_picture(path: Path) -> Image.Image:
    try:
        with Image.open(path) as opened:
            upright = ImageOps.exif_transpose(opened)
            picture = (_eight_bit(upright) if upright.mode[0] in "IF" else upright).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"{path} cannot be read as a picture ({error}). Replace it.") from None
    picture.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX), Image.Resampling.LANCZOS)
    picture.info = {"source_file": path.name}
    return picture


def _eight_bit(grey: Image.Image) -> Image.Image:
    """From 16 bits or floats, which `convert` would clip to white or round to black."""
    levels = np.asarray(grey, np.float64)
    whites = {"F": (1, 255, 65535), "I": (255, 65535)}.get(grey.mode, (65535,))
    # Resampling leaves floats a little beyond black and white.
    white = next((one for one in whites if levels.max() <= 1.1 * one), None)
    if white is None or levels.min() < -0.1 * white:
        raise ValueError(f"its values run from {levels.min():g} to {levels.max():g}, not 0 to 1")
    return Image.fromarray(np.rint(levels * 255 / white).clip(0, 255).astype(np.uint8))


def to_png(picture: Image.Image) -> bytes:
    """The picture as a visit stores it, with a note of its origin."""
    notes, file = PngInfo(), io.BytesIO()
    for key in ORIGIN:
        if key in picture.info:
            notes.add_itxt(key, str(picture.info[key]).encode(errors="replace").decode())
    picture.save(file, "PNG", compress_level=1, pnginfo=notes)
    return file.getvalue()
