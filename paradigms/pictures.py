"""A lab's own pictures, from a folder."""

import re
from pathlib import Path

from PIL import Image, ImageOps

from labfiles.errors import BadInput

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".gif")
_LONGEST_SIDE_PX = 1024


def read_pictures(folder: Path) -> dict[str, Image.Image]:
    """The folder's pictures in RGBA, in order of name, under names that are safe in BIDS."""
    return {name: read_picture(path) for name, path in picture_files(Path(folder)).items()}


def picture_name(stem: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", stem.lower())


def picture_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise BadInput(f"The picture folder {folder} does not exist. Correct the protocol.")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda path: path.name.lower()):
        if path.suffix.lower() not in SUFFIXES or path.name.startswith("."):
            continue
        if files.setdefault(picture_name(path.stem), path) != path:
            raise BadInput(f"{path} has nearly the same name as another picture. Rename one.")
    return files


def read_picture(path: Path) -> Image.Image:
    try:
        with Image.open(path) as opened:
            upright = ImageOps.exif_transpose(opened)
            if upright.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
                upright = upright.convert("I").point(lambda level: level / 257)
            picture = upright.convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise BadInput(f"{path} cannot be read as a picture ({error}). Replace it.") from None
    picture.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX), Image.Resampling.LANCZOS)
    return picture
