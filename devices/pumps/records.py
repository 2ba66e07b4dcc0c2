"""The state that belongs to a real pump, whichever rig file names it.

Each port has a folder in the user's state directory, with a record for each pump on it. A rig's own
`state.json` holds the same, and alone holds its mock lines.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from devices.pumps.connection import Connection, pump_names, records_folder
from devices.pumps.ledger import Ledger
from devices.pumps.state import FILE_NAME, RigState, load_state, read_stored
from labfiles.saving import save

FORMAT = 1


class PumpRecord(msgspec.Struct):
    format: int = FORMAT
    stopped: str | None = None
    alarm: str | None = None
    mouthpiece_in: bool = False
    mouthpiece_of: str | None = None
    ledger: Ledger = msgspec.field(default_factory=Ledger)


class PumpRecords:
    """The records of these lines' pumps. Saving them needs the `RigLock`."""

    def __init__(self, lines: Mapping[str, Connection]) -> None:
        self._lines, self._names = lines, pump_names(lines)
        self._saved: dict[str, bytes] = {}

    def load(self, folder: Path) -> RigState:
        """The folder's state, brought up to date by the records.

        A record wins if the folder was last saved together with it. Otherwise both count: a latch
        or a bar in either holds, and contents on which they differ are not known.
        """
        state = load_state(folder)
        paths = {name: self._path(name) for name in self._names}
        found = {n: read_stored(p, PumpRecord, FORMAT) for n, p in paths.items() if p.exists()}
        current = {name for name in found if state.pumps.get(name) == self._names[name]}
        if current and current == self._lines.keys():
            state.stopped, state.mouthpiece_in, state.mouthpiece_of = None, False, None
        for name, record in found.items():
            _take_up(state, name, record, name in current)
        if (folder / FILE_NAME).exists():  # from before there were records, or from other ports
            for name in paths.keys() - found.keys():
                with suppress(OSError):
                    save(paths[name], _encode(state, name), durable=True)
        state.pumps |= self._names
        return state

    def save(self, encoded_state: bytes) -> None:
        """Save the pumps' records.

        Do so before the folder's state, so that they are never older.
        """
        if not self._names:
            return
        state = msgspec.json.decode(encoded_state, type=RigState)
        for name in self._names:
            if (encoded := _encode(state, name)) != self._saved.get(name):
                save(self._path(name), encoded, durable=True)
                self._saved[name] = encoded

    def _path(self, name: str) -> Path:
        return records_folder() / f"{self._names[name]}.json"


def _encode(state: RigState, name: str) -> bytes:
    record = PumpRecord(
        FORMAT, state.stopped, state.alarms.get(name), state.mouthpiece_in, state.mouthpiece_of,
        state.lines.get(name) or Ledger(),
    )  # fmt: skip
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def _take_up(state: RigState, name: str, record: PumpRecord, current: bool) -> None:
    state.stopped = state.stopped or record.stopped
    if record.mouthpiece_in:
        disputed = state.mouthpiece_in and state.mouthpiece_of != record.mouthpiece_of
        state.mouthpiece_in, state.mouthpiece_of = True, None if disputed else record.mouthpiece_of
    if current:
        state.alarms.pop(name, None)
    own, ledger = state.lines.get(name) or Ledger(), record.ledger
    if not (ledger.weighed and not ledger.weighed.passed):
        ledger.weighed = own.weighed  # a pass vouches only for one folder's calibration
    if not current and own not in (Ledger(), ledger):
        mouths = {own.last_mouth, ledger.last_mouth} - {None}
        ledger = Ledger(
            wrong=own.wrong or ledger.wrong,
            weighed=ledger.weighed,
            mouths=sorted({*own.mouths, *ledger.mouths}),
            flushed_mouths=sorted({*own.flushed_mouths, *ledger.flushed_mouths}),
            last_mouth="several" if len(mouths) > 1 else next(iter(mouths), None),
        )
    state.lines[name] = ledger
    if record.alarm:
        state.latch_alarm(name, record.alarm)
