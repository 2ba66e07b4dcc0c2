"""An ID that passes to another person, whose first holder never began a phase."""

from pathlib import Path

from controller.bus.messages.doses import GateState
from controller.bus.messages.eye import Calibrated
from controller.bus.messages.sound import LevelConfirmed
from controller.journal.folders import VisitFolder
from controller.journal.history import History
from controller.journal.stamp import Stamp
from labfiles.layout import SOURCES

FOLDER = "replaced"  # in sourcedata


def had_participant(history: History) -> bool:
    """Whether a visit that was only set up holds anything of one particular person."""
    if history.attempts:
        return False
    if history.damage:  # what is lost may have shown that
        return True
    if history.total_ml or history.stimuli.trains or history.stimuli.choices or history.scans:
        return True
    return any(
        isinstance(event, Calibrated | LevelConfirmed)
        or (isinstance(event, GateState) and event.action in ("mouthpiece_in", "electrodes_on"))
        for event in history.others
    )


def former_holders(out: Path, subject_id: str) -> int:
    """How many people have given this ID up."""
    return len(list(_folder(out, subject_id).glob("holder-*")))


def set_aside(out: Path, visit: VisitFolder) -> None:
    """Move the former holder's files out of the visit, so that nothing of theirs counts."""
    number = former_holders(out, visit.subject) + 1
    target = _folder(out, visit.subject) / f"holder-{number}" / visit.name
    target.mkdir(parents=True)
    Stamp.forget(out, visit)
    for path in sorted(visit.path.iterdir()):
        if not path.name.startswith((".", "ses-", "task-")):  # the lock, and other visits
            path.rename(target / path.name)


def _folder(out: Path, subject_id: str) -> Path:
    return out / SOURCES / FOLDER / f"sub-{subject_id}"
