"""A note of the pumps that a rig file named when it last passed its checks.

Those checks take longer to load than all else that `pavctl pump stop` does. The note stands in for
them only while their result cannot differ: the file has the same bytes, and every port that was
told apart from a stimulator's is still the same adapter.
"""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from devices.ports import Framing, port_identity
from devices.pumps.connection import Connection, records_folder
from devices.pumps.families import FAMILIES
from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.text import read_bytes

FORMAT = 1


class _Pump(msgspec.Struct):
    pump: str
    port: str
    address: int
    framing: Framing
    mock: bool


class _Note(msgspec.Struct):
    format: int
    seal: str  # of the rig file and of `pumps`, so that a change to either shows
    pumps: dict[str, _Pump]
    identities: dict[str, str | None]  # by port


def note_pumps(
    rig_file: Path,
    content: bytes,
    lines: Mapping[str, Connection],
    identities: dict[str, str | None],
) -> None:
    """Note the `lines` of a file with this `content`, unless all of them are mocks."""
    if all(line.mock for line in lines.values()):
        return
    pumps = msgspec.convert(lines, dict[str, _Pump], from_attributes=True)
    note = msgspec.json.encode(_Note(FORMAT, _seal(content, pumps), pumps, identities))
    with suppress(OSError):
        if not (path := _path(rig_file)).exists() or path.read_bytes() != note:
            save(path, note)


def known_pumps(rig_file: Path) -> Mapping[str, Connection] | None:
    """The file's pumps by line, or None if only `load_rig` can tell."""
    try:
        note = msgspec.json.decode(_path(rig_file).read_bytes(), type=_Note)
        content = read_bytes(rig_file)
    except (OSError, ValueError, msgspec.DecodeError, BadInput):
        return None
    stands = (
        note.format == FORMAT
        and note.seal == _seal(content, note.pumps)
        and all(one.pump in FAMILIES for one in note.pumps.values())
        and all(port_identity(port) == was for port, was in note.identities.items())
    )
    return note.pumps if stands else None


def _seal(content: bytes, pumps: dict[str, _Pump]) -> str:
    return hashlib.sha256(content + msgspec.json.encode(pumps)).hexdigest()


def _path(rig_file: Path) -> Path:
    name = hashlib.sha256(bytes(rig_file.resolve())).hexdigest()[:16]
    return records_folder().with_name("rigs") / f"{name}.json"
