"""Making a lab's cues equal in luminance, and checking that they are still fit to be cues."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from devices.display.scene import DARK_GREY
from labfiles.errors import BadInput
from paradigms.media.luminance import MEAN, SD, equalise, equalise_mean, luminance_of

_TOLERANCE = 0.02  # of the mean and the SD, as a share
_LEAST_COLOUR = 0.4  # the share of its colour that a cue must keep
_LEAST_COLOUR_WITH_SD = 0.6  # else it is better to leave the contrast alone
_GREY_LEVELS = 8  # a pixel's channels may be this far apart, and it still counts as grey
_THUMB_PX = 64
_APART_LEVELS = 12  # how far two thumbnails must differ somewhere
_REMEDY = "Replace it, or set equalise_images = false."


def equalise_cues(cues: Mapping[str, Image.Image]) -> dict[str, Image.Image]:
    """All get one mean luminance, and one SD too if every one of them can take that.

    The keys name the pictures in a refusal. `info["equalised"]` tells what was done.
    """
    solid = {name: _solid(name, cue) for name, cue in cues.items()}
    made, method = _with_sd(solid), "mean and SD"
    if made is None or _look_alike(solid, made):
        made, method = {name: equalise_mean(cue) for name, cue in solid.items()}, "mean"
    for name, cue in made.items():
        if abs(luminance_of(cue).mean() / MEAN - 1) > _TOLERANCE:
            raise BadInput(f"{name} cannot be brought to the common luminance.", _REMEDY)
        if _colour_kept(solid[name], cue) < _LEAST_COLOUR:
            raise BadInput(f"{name} would lose its colour if it were equalised.", _REMEDY)
        cue.info = {**cues[name].info, "equalised": method}
    if pair := _look_alike(solid, made):
        raise BadInput(f"{pair[0]} looks the same as {pair[1]} at equal luminance.", _REMEDY)
    return made


def _solid(name: str, cue: Image.Image) -> Image.Image:
    """A picture that is translucent all over is made opaque: the ground would shine through."""
    solid = cue.convert("RGBA")
    if not (most := int(np.asarray(solid)[..., 3].max())):
        raise BadInput(f"{name} is wholly transparent.", "Replace it.")
    solid.putalpha(solid.getchannel("A").point(lambda alpha: min(round(alpha * 255 / most), 255)))
    return solid


def _with_sd(cues: Mapping[str, Image.Image]) -> dict[str, Image.Image] | None:
    """The cues at this SD. None if any misses the mean or SD, or loses its colour for them."""
    made = {}
    for name, cue in cues.items():
        try:
            made[name] = equalise(cue)
        except ValueError:
            return None
        luminance = luminance_of(made[name])
        missed = max(abs(luminance.mean() / MEAN - 1), abs(luminance.std() / SD - 1))
        if missed > _TOLERANCE or _colour_kept(cue, made[name]) < _LEAST_COLOUR_WITH_SD:
            return None
    return made


def _colour_kept(before: Image.Image, after: Image.Image) -> float:
    """The share of chroma left in the pixels that had some. None makes up for another."""
    had, has = _chroma(before), _chroma(after)
    coloured = (had > _GREY_LEVELS) & (np.asarray(before)[..., 3] > 127)
    if not coloured.any():
        return 1.0
    return float(np.minimum(has, had)[coloured].sum() / had[coloured].sum())


def _chroma(cue: Image.Image) -> NDArray[np.uint8]:
    channels = [np.asarray(band) for band in cue.split()[:3]]
    return np.asarray(np.maximum.reduce(channels) - np.minimum.reduce(channels))


def _look_alike(
    before: Mapping[str, Image.Image], after: Mapping[str, Image.Image]
) -> tuple[str, str] | None:
    """Two cues that were the same from the start, or that equalising has made so."""
    names = list(after)
    old, new = (np.array([_thumbnail(cues[name]) for name in names]) for cues in (before, after))
    for index, name in enumerate(names):
        apart = np.abs(new[:index] - new[index]).max(axis=1, initial=0)
        for other in np.flatnonzero(apart < _APART_LEVELS):
            if apart[other] <= max(np.abs(old[other] - old[index]).max() / 2, 2):
                return name, names[other]
    return None


def _thumbnail(cue: Image.Image) -> NDArray[np.int16]:
    shown = Image.alpha_composite(Image.new("RGBA", cue.size, DARK_GREY), cue).convert("RGB")
    # A very narrow picture would otherwise be fitted into no pixels at all.
    shown = shown.resize([max(side, max(cue.size) // _THUMB_PX + 1) for side in cue.size])
    small = ImageOps.pad(shown, (_THUMB_PX, _THUMB_PX), Image.Resampling.BOX, DARK_GREY)
    return np.asarray(small, np.int16).ravel()
