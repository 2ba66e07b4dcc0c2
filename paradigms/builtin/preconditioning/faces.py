"""The faces: stand-ins or a lab's own, all grey and equal in luminance and contrast."""

import re
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from labfiles.errors import BadInput
from paradigms.builtin.preconditioning.backdrop import find_backdrop
from paradigms.builtin.preconditioning.design import VIEWS, Face
from paradigms.builtin.preconditioning.heads.render import HEIGHT_PX, WIDTH_PX, render
from paradigms.builtin.preconditioning.heads.sculpt import sculpt
from paradigms.builtin.preconditioning.heads.traits import traits_of
from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.media.luminance import to_linear
from paradigms.media.pictures import picture_files, read_picture

GROUND = "#808080"
LUMINANCE = 0.2159 * 50.05 / 53.35  # the ground's, times the paper's ratio of face to ground
SD_LEVELS = 30.0
_CUT_OUT = 0.01  # a picture with this share of clear pixels comes without a backdrop

_NAMING = "Name each file IDENTITY_VIEW, such as anna_0.png, anna_30.png and anna_330.png."


def identities(settings: Preconditioning) -> list[str]:
    if settings.faces is None:
        return [f"standin{number:02}" for number in range(1, settings.identities + 1)]
    return list(dict.fromkeys(face.identity for face in _files(settings.faces, settings)))


def face_pictures(settings: Preconditioning) -> dict[str, Image.Image]:
    if settings.faces:
        return _own_faces(_files(settings.faces, settings))
    return {
        Face(identity, view).name: picture
        for index, identity in enumerate(identities(settings))
        for view, picture in zip(VIEWS, _stand_in(index), strict=True)
    }


@cache
def _stand_in(index: int) -> list[Image.Image]:
    head = sculpt(traits_of(index))
    return [_equalise(render(head, view)) for view in VIEWS]


def parse_face(name: str) -> Face | None:
    """The face in a picture's name, such as anna_30, anna-030 or anna_-30 (which is 330)."""
    named = re.fullmatch(r"(.+?)[_-](-?\d{1,3})(?:deg)?", name)
    return Face(named[1], int(named[2]) % 360) if named and int(named[2]) % 360 in VIEWS else None


def _files(folder: Path, settings: Preconditioning) -> dict[Face, Path]:
    found: dict[Face, Path] = {}
    for name, path in picture_files(folder).items():
        if not (face := parse_face(name)):
            raise BadInput(f"{path} names none of the views 0, 30 and 330. {_NAMING}")
        if face in found:
            raise BadInput(f"{found[face]} and {path} are the same face and view. Remove one.")
        found[face] = path
    lacking = sorted(
        {other.name for face in found for other in face.new_views() if other not in found}
    )
    if lacking:
        raise BadInput(f"{folder} lacks {', '.join(lacking):.300}. {_NAMING}")
    if len(found) != len(VIEWS) * settings.identities:
        raise BadInput(
            f"{folder} holds {len(found) // len(VIEWS)} identities, and the protocol has "
            f"identities = {settings.identities}. Change the folder or the setting."
        )
    return dict(sorted(found.items()))


def _own_faces(files: dict[Face, Path]) -> dict[str, Image.Image]:
    """Backdrops go from all pictures or from none, since one that stays tells its face apart."""
    pictures, kept = {}, []
    for face, path in files.items():
        image = read_picture(path)
        if (np.asarray(image)[:, :, 3] < 255).mean() < _CUT_OUT:
            if (backdrop := find_backdrop(image)) is None:
                kept.append(path)
            else:
                image.putalpha(Image.fromarray(~backdrop).convert("L"))
        pictures[face.name] = _framed(image, path)
    if 0 < len(kept) < len(files):
        raise BadInput(
            f"{len(kept)} of the {len(files)} pictures, such as {kept[0]}, have no plain backdrop "
            "to remove. What stayed would tell those faces apart.",
            "Make their backdrop transparent, or plain like the others'.",
        )
    return pictures


def _framed(image: Image.Image, path: Path) -> Image.Image:
    """Fitted into the frame and equalised."""
    # Empty margins go before anything shrinks, so that a head keeps its size in every view.
    left, _, right, _ = image.getchannel("A").getbbox() or (0, 0, image.width, 0)
    spare = min(left, image.width - right)
    image = image.convert("LA").crop((spare, 0, image.width - spare, image.height))
    try:
        framed = _equalise(ImageOps.pad(image, (WIDTH_PX, HEIGHT_PX), color=(0, 0)))
    except ValueError as error:
        raise BadInput(f"{path} cannot be equalised: {error}.", "Replace it.") from None
    framed.info = {"source_file": path.name, "equalised": "mean and SD"}
    return framed


def _equalise(image: Image.Image) -> Image.Image:
    """Give what is visible the common mean luminance and SD of grey levels.

    A grey picture needs only a new table of its 256 levels, which is quick enough for 72 faces.
    """
    grey, alpha = image.convert("LA").split()
    weights = np.bincount(np.array(grey).ravel(), np.array(alpha).ravel(), minlength=256)
    levels = np.arange(256.0)
    for _ in range(30):  # clipping and the screen's curve move both again
        mean = np.average(levels, weights=weights + 1e-9)
        sd = np.sqrt(np.average((levels - mean) ** 2, weights=weights + 1e-9))
        if sd < 1 or not weights.any():
            raise ValueError("it is all of one brightness")
        luminance = np.average(to_linear(levels / 255), weights=weights)
        wanted = mean * (LUMINANCE / luminance) ** (1 / 2.4)
        levels = (wanted + (levels - mean) * SD_LEVELS / sd).clip(0, 255)
    reached = np.average(to_linear(levels.round() / 255), weights=weights)
    if abs(reached / LUMINANCE - 1) > 0.03:
        raise ValueError("it has too few shades of grey")
    grey = grey.point(levels.round().astype(int).tolist())
    return Image.merge("RGBA", (grey, grey, grey, alpha))
