"""Whose electrodes may be on a person. A trigger box may fire when its port is opened.

The note outlasts a crash. It lies in the rig's state folder, and again beside the records of each
real port, so that it holds for a corrected port and for a copy of the rig file alike.
"""

import hashlib
from pathlib import Path

import msgspec

from controller.rig.lock import RigLock
from controller.rig.settings import Rig
from devices.errors import DeviceError
from devices.ports import port_identity
from devices.pumps.connection import records_folder
from devices.pumps.state import read_stored
from devices.triggers.settings import PortPlan
from labfiles.errors import BadInput
from labfiles.saving import save, unwritable

FORMAT = 1
FILE_NAME = "electrodes.json"


class _Note(msgspec.Struct):
    on: set[str]  # by stimulator
    copies: set[str]  # their file names, since an unplugged port may go by another name
    format: int = FORMAT


class Electrodes:
    """The stored note of one rig. Changing it needs the `RigLock`."""

    def __init__(self, rig: Rig, state_folder: Path) -> None:
        self._rig, self._path = rig, state_folder / FILE_NAME

    def maybe_on(self) -> set[str]:
        """The stimulators whose electrodes were noted as on, and not as off since."""
        return {name for path in self._paths() for name in self._read(path).on}

    def note(self, name: str, on: bool) -> None:
        """Store whether the electrodes are on. Returns once a restart would remember it."""
        names = self.maybe_on() | {name} if on else self.maybe_on() - {name}
        paths = self._paths()
        note = _Note(names, {path.name for path in paths[1:]})
        try:
            for path in paths if names else reversed(paths):
                if names:
                    save(path, msgspec.json.encode(note, order="sorted"), durable=True)
                else:
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise unwritable(error.filename, error) from None

    def require_off(self, port: PortPlan) -> None:
        """Raises if opening this port could reach a person."""
        copy = _copy_of(port)
        if (port.reserved or (copy and copy.exists())) and (names := self.maybe_on()):
            raise DeviceError(
                f"Port {port.port} stays closed while electrodes may be on.",
                f"Take the electrodes of {' and '.join(sorted(names))} off, and say so.",
            )

    def _paths(self) -> list[Path]:
        copies = {records_folder() / Path(name).name for name in self._read(self._path).copies}
        for port in self._rig.trigger_ports:
            if (copy := _copy_of(port)) and (port.reserved or copy.exists()):
                copies.add(copy)
        return [self._path, *sorted(copies)]

    def _read(self, path: Path) -> _Note:
        try:
            return read_stored(path, _Note, FORMAT) if path.exists() else _Note(set(), set())
        except (BadInput, OSError):  # it exists only while some are on
            return _Note(set(self._rig.stimulators) or {"the stimulator"}, set())


def note_off_between_visits(rig: Rig, state_folder: Path, name: str) -> None:
    """Note that a stimulator's electrodes are off. Refused if a controller has the rig."""
    lock = RigLock(state_folder, rig.lines)
    lock.take()
    try:
        Electrodes(rig, state_folder).note(name, False)
    finally:
        lock.leave()


def _copy_of(port: PortPlan) -> Path | None:
    if port.mock or not (identity := port_identity(port.port)):
        return None
    return records_folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}-{FILE_NAME}"
