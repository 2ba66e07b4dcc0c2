"""Fetching EDF files after their visit has ended."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from controller.journal.folders import list_visits
from controller.journal.history import History
from controller.rig.folder_lock import state_folder
from controller.rig.lock import RigLock
from controller.rig.settings import Rig, load_rig
from controller.runtime.isolated import IsolatedCall
from controller.visit.tracker_files import outstanding_edfs
from devices.clock import RealClock
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker.eye import Eye
from devices.tracker.eyelink import EyeLink, load_pylink
from devices.tracker.settings import Tracker
from devices.tracker.standin import HOST_DISK, Pylink
from labfiles.errors import BadInput

_CONNECT_S = 15.0


@dataclass(frozen=True)
class Transfer:
    subject: str
    edf: str
    problem: str | None = None
    session: str | None = None


def fetch_outstanding(
    out: Path,
    rig_file: Path | None,
    subject: str | None,
    say: Callable[[str], object],
    session: str | None = None,
) -> list[Transfer]:
    if not (visits := [visit for visit in list_visits(out) if visit.matches(subject, session)]):
        which = (f" of {subject}" if subject else "") + (
            f" in session {session}" if session else ""
        )
        raise BadInput(f"{out} holds no visit{which}. Check the name.")
    rig = load_rig(rig_file) if rig_file else None
    lock = RigLock(state_folder(rig_file)) if rig_file else None
    results = []
    try:
        if lock:
            lock.take()  # a second connection would take the tracker from a running visit
        for visit in visits:
            history = History.read(folder := visit.path)
            for edf in outstanding_edfs(history, folder):
                tracker, screen = _tracker_of(history, rig)
                say(f"Fetching {edf} of {visit.name}...")
                problem = _try(tracker, screen, folder / Path(edf).name)
                results.append(Transfer(visit.subject, edf, problem, visit.session))
    finally:
        if lock:
            lock.leave()
    return results


def _tracker_of(history: History, rig: Rig | None) -> tuple[Tracker, Screen]:
    """An address in a journal is never contacted: only one that the lab names now."""
    if history.headers[-1].rig["tracker"]["mock"]:
        return Tracker(mock=True), Screen()
    if not (rig and rig.tracker.present and not rig.tracker.mock):
        raise BadInput("These files are on a real tracker. Give its rig file: --rig FILE")
    return rig.tracker, rig.screen


def _try(tracker: Tracker, screen: Screen, destination: Path) -> str | None:
    silent = "The transfer did not end in time. Restart the tracker, or raise tracker.transfer_s."
    try:
        with IsolatedCall(RealClock(), _receive, tracker, screen, destination) as isolated:
            isolated.result(_CONNECT_S + tracker.transfer_s, silent)
    except DeviceError as error:
        return str(error)
    return None


def _receive(tracker: Tracker, screen: Screen, destination: Path) -> None:
    clock, disk = RealClock(), destination.parent / HOST_DISK
    pylink = Pylink(clock, Eye(screen, 0), disk) if tracker.mock else load_pylink()
    with closing(EyeLink(clock, pylink, tracker, screen)) as link:
        link.fetch(destination.name, destination)
