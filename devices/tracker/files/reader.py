"""Opening a tracker's file by what is in it, whatever it is called."""

from pathlib import Path

from devices.tracker.files.asc import read_asc
from devices.tracker.files.edf import SIGNATURE, read_edf
from devices.tracker.files.recording import Recording
from labfiles.errors import BadInput

_ARCHIVES = (b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"7z\xbc\xaf")


def read_tracker_file(path: Path) -> Recording:
    if not path.is_file():
        what = "is not a file" if path.exists() else "does not exist"
        raise BadInput(f"{path} {what}. Give the name of an EDF or ASC file.")
    try:
        with path.open("rb") as file:
            head = file.read(20)
        if head.startswith(b"** SIMULATED"):
            raise BadInput(
                f"{path} is the simulated tracker's, which keeps messages and no samples. "
                "Give a real tracker's file."
            )
        if head.startswith(_ARCHIVES):
            raise BadInput(f"{path} is an archive.", "Unpack it, and give the EDF or ASC file.")
        return read_edf(path) if head.startswith(SIGNATURE) else read_asc(path)
    except OSError as error:
        raise BadInput(
            f"{path} cannot be read ({error.strerror}). "
            "Close any program that has it open, and check its permissions."
        ) from None
