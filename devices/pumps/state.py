"""What the gate remembers of a rig between launches."""

from pathlib import Path

import msgspec

from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.settings import check_format
from labfiles.text import read_bytes

FORMAT = 1
FILE_NAME = "state.json"


class Ledger(msgspec.Struct):
    """One line's syringe. Until a first refill is entered, what is left is unknown."""

    left_ml: float | None = None
    filled_ml: float | None = None
    primed: bool = True  # False after a refill, a flush or an alarm


class RigState(msgspec.Struct):
    format: int = FORMAT
    mouthpiece_in: bool = False
    stopped: str | None = None  # why STOP is latched
    alarms: dict[str, str] = {}  # latched, by line
    lines: dict[str, Ledger] = {}

    def latch_alarm(self, line: str, message: str) -> None:
        self.alarms.setdefault(line, message)
        self.lines.setdefault(line, Ledger()).primed = False


def load_state(folder: Path) -> RigState:
    path = folder / FILE_NAME
    if not path.exists():
        return RigState()
    try:
        stored = msgspec.json.decode(read_bytes(path).decode("utf-8-sig"), type=dict)
        check_format(stored.get("format"), FORMAT, path)
        return msgspec.convert(stored, RigState)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadInput(
            f"{path} is damaged ({error}). Take the mouthpiece out, delete the file, "
            "then refill and prime each line."
        ) from None


def encode_state(state: RigState) -> bytes:
    return msgspec.json.format(msgspec.json.encode(state)) + b"\n"


def save_state(folder: Path, encoded: bytes) -> None:
    save(folder / FILE_NAME, encoded, durable=True)
