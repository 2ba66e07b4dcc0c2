"""What a visit's history says of the tracker's calibration and files."""

from pathlib import Path

from controller.bus.messages.eye import Calibrated
from controller.journal.history import History


def last_calibration(history: History) -> Calibrated | None:
    return next((e for e in reversed(history.others) if isinstance(e, Calibrated)), None)


def outstanding_edfs(history: History, folder: Path | None = None) -> list[str]:
    """The ended recordings whose EDF is only on the tracker's disk.

    Given the visit's folder, a file that came there after the visit counts as fetched.
    """
    ended = (a.recording.edf for a in history.attempts if a.recording and a is not history.current)
    if folder:
        return [edf for edf in ended if not (folder / edf).is_file()]
    return [edf for edf in ended if edf not in history.edfs or history.edfs[edf].problem]
