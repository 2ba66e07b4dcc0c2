"""Which visit the amplifier's dial was last set for. The note lies in the rig's state folder."""

from pathlib import Path

import msgspec

from devices.pumps.state import read_stored
from labfiles.errors import BadInput
from labfiles.saving import save, unwritable

FORMAT = 1
FILE_NAME = "amplifier.json"


class _Note(msgspec.Struct):
    visit: str | None  # None while the dial is being set
    format: int = FORMAT


def set_for_another(state_folder: Path, visit: str) -> bool:
    """Whether a level check of another visit may have moved the dial since this one's."""
    path = state_folder / FILE_NAME
    try:
        return path.exists() and read_stored(path, _Note, FORMAT).visit != visit
    except (BadInput, OSError):
        return True


def note_set_for(state_folder: Path, visit: str | None) -> None:
    try:
        save(state_folder / FILE_NAME, msgspec.json.encode(_Note(visit)), durable=True)
    except OSError as error:
        raise unwritable(error.filename, error) from None
