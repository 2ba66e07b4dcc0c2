"""What the lab has said by hand about a visit's images: a list of decisions that only grows."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from controller.export.images.pairing import Image, Key
from labfiles.errors import BadInput
from labfiles.layout import PAIRS
from labfiles.saving import save
from labfiles.settings import check_format
from labfiles.text import read_text

FORMAT = 1


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    """`other` is of an image that is no run's, and `undone` takes an earlier decision back."""

    kind: Literal["paired", "lost", "other", "undone"]
    when: str
    scan: Key | None = None
    image: str | None = None  # its `stem`
    digest: str | None = None  # of its first voxels, since a converter may give the name to another

    def image_among(self, images: Sequence[Image]) -> Image | None:
        """The one of that name, unless its voxels differ. Or else the only one with the voxels."""
        for one in images:
            known = one.digest and self.digest
            if one.stem == self.image and (not known or one.digest == self.digest):
                return one
        renamed = [one for one in images if self.digest and one.digest == self.digest]
        return renamed[0] if len(renamed) == 1 else None


class _Stored(msgspec.Struct):
    format: int
    decisions: list[Decision]
    crc32: int


def _checksum(decisions: list[Decision]) -> int:
    return zlib.crc32(msgspec.json.encode(decisions))


def read_decisions(folder: Path) -> list[Decision]:
    """The pairing decisions in a visit's folder, oldest first."""
    if not ((path := folder / PAIRS).exists() or path.is_symlink()):
        return []
    text, problem = read_text(path), "it does not fit its checksum"
    try:
        check_format(msgspec.json.decode(text, type=dict).get("format"), FORMAT, path)
        stored = msgspec.json.decode(text, type=_Stored)
        if stored.crc32 == _checksum(stored.decisions):
            return stored.decisions
    except (msgspec.DecodeError, RecursionError) as error:
        problem = str(error)
    raise BadInput(
        f"{path} is damaged ({problem}), so it is not known which image is which run's.",
        "Restore it from a copy, or move it away and decide again with `pavctl pair`.",
    )


def save_decisions(folder: Path, decisions: list[Decision]) -> None:
    stored = msgspec.json.encode(_Stored(FORMAT, decisions, _checksum(decisions)))
    save(folder / PAIRS, msgspec.json.format(stored) + b"\n", durable=True)


def standing(decisions: Sequence[Decision]) -> list[Decision]:
    """The latest about each run, and about each image that is no run's."""
    latest = {one.scan or one.image: one for one in decisions}
    return [one for one in latest.values() if one.kind != "undone"]
