"""What the gate remembers of a rig between launches."""

from pathlib import Path
from typing import TypeVar

import msgspec

from devices.pumps.ledger import Ledger
from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.settings import check_format
from labfiles.text import read_bytes

FORMAT = 2
FILE_NAME = "state.json"
S = TypeVar("S")


class RigState(msgspec.Struct):
    format: int = FORMAT
    mouthpiece_in: bool = False
    stopped: str | None = None  # why STOP is latched
    alarms: dict[str, str] = {}  # latched, by line
    lines: dict[str, Ledger] = {}
    mouthpiece_of: str | None = None  # the person for whom it was noted as in
    pumps: dict[str, str] = {}  # by real line: the pump whose record was saved along with this

    def in_mouth_of(self, person: str) -> bool:
        return self.mouthpiece_in and self.mouthpiece_of == person

    def latch_alarm(self, line: str, message: str) -> None:
        self.alarms.setdefault(line, message)
        self.lines.setdefault(line, Ledger()).forget_tube()


def read_stored(path: Path, kind: type[S], newest_format: int) -> S:
    try:
        stored = msgspec.json.decode(read_bytes(path), type=dict)
        check_format(stored.get("format"), newest_format, path)
        return msgspec.convert(stored, kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(
            f"{path} is damaged ({error}).",
            "Take the mouthpiece out, delete the file, then refill and prime each line.",
        ) from None


def load_state(folder: Path) -> RigState:
    """The folder's own state. `PumpRecords.load` adds what other rig files did to its pumps."""
    path = folder / FILE_NAME
    if not path.exists():
        return RigState()
    state = read_stored(path, RigState, FORMAT)
    if state.format == 1:  # it called a line primed that had never been loaded
        for ledger in state.lines.values():
            ledger.primed &= ledger.left_ml is not None
    state.format = FORMAT
    return state


def encode_state(state: RigState) -> bytes:
    return msgspec.json.format(msgspec.json.encode(state)) + b"\n"


def save_state(folder: Path, encoded: bytes, *, durable: bool = True) -> None:
    save(folder / FILE_NAME, encoded, durable=durable)
