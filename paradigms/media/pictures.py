"""A lab's own pictures, from a folder."""

import functools
import io
import re
import unicodedata
import warnings
from collections import UserDict
from collections.abc import Callable, MutableMapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngInfo

from labfiles.errors import BadInput

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif")
ORIGIN = ("source_file", "equalised")  # keys of a picture's `info`, which are stored with it
_LONGEST_SIDE_PX = 1024
_MOST_MEGAPIXELS = 50


class Pictures(UserDict[str, Any]):
    """Pictures by name. One that is given as a function is made when it is first needed."""

    def __getitem__(self, name: str) -> Any:
        if callable(picture := self.data[name]):
            picture = self.data[name] = picture()
        return picture


def read_pictures(folder: Path | str) -> MutableMapping[str, Image.Image]:
    """The folder's pictures in RGBA, in order of name. Only those that are used are read."""
    files = picture_files(Path(folder), media_name).items()
    return Pictures({name: functools.partial(read_picture, path) for name, path in files})


def media_name(stem: str) -> str:
    """What a picture or sound is called: in lower case, with `-` for spaces and signs."""
    return re.sub(r"\W+", "-", unicodedata.normalize("NFC", stem).lower())


def picture_name(stem: str) -> str:
    """The name of a face, as visits have stored it: accented Latin letters become `-` too."""
    return re.sub(r"(?:\W|[\x80-\u036f\u1e00-\u1eff])+", "-", stem.lower())


def picture_paths(folder: Path) -> list[Path]:
    """The folder's pictures, in order of name."""
    if not folder.is_dir():
        raise BadInput(f"The picture folder {folder} does not exist. Correct the protocol.")
    paths = sorted(folder.iterdir(), key=lambda path: (path.name.lower(), path.name))
    return [p for p in paths if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]


def picture_files(folder: Path, name_of: Callable[[str], str] = picture_name) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in picture_paths(folder):
        if (other := files.setdefault(name := name_of(path.stem), path)) != path:
            raise BadInput(
                f"{path} has nearly the same name as {other.name}: both would be called {name!r}.",
                "Rename one, with plain letters or digits.",
            )
    return files


def read_picture(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as opened:
            check_size(opened, str(path))
            picture = _in_rgba(ImageOps.exif_transpose(opened))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"{path} cannot be read as a picture ({error}). Replace it.") from None
    picture.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX), Image.Resampling.LANCZOS)
    picture.info = {"source_file": path.name}
    return picture


def check_size(picture: Image.Image, name: str) -> None:
    """Needs only a file's header, so call it before the pixels are loaded."""
    if picture.width * picture.height > _MOST_MEGAPIXELS * 1_000_000:
        raise BadInput(
            f"{name} has {picture.width} by {picture.height} pixels, over the limit of "
            f"{_MOST_MEGAPIXELS} million.",
            "Save it smaller: no screen shows that many.",
        )


def _in_rgba(picture: Image.Image) -> Image.Image:
    return (_eight_bit(picture) if picture.mode[0] in "IF" else picture).convert("RGBA")


def _eight_bit(grey: Image.Image) -> Image.Image:
    """Scale 16 bits or floats to 8. `convert` would clip them to white or round them to black."""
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
    if picture.mode not in ("1", "L", "LA", "P", "RGB", "RGBA"):  # such as CMYK, or 16 bits
        picture = _in_rgba(picture)
        picture.info.pop("icc_profile", None)  # it describes the former colours
    picture.save(file, "PNG", compress_level=1, pnginfo=notes)
    return file.getvalue()
