"""Correcting a person's ID or a visit's session, and removing a visit that was only set up."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from controller.export.dataset import ExportResult, dataset_lock, export_shared, rebuild
from controller.export.removal import remove_exports
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.history import History
from controller.journal.selection import select_visits
from controller.rig.lock import visit_lock
from controller.study.moving_images import has_images, move_lab_files
from controller.visit.opening.former_holder import had_participant, set_aside
from controller.visit.opening.person import mixed_sessions
from controller.visit.opening.setup import check_labels
from devices.clock import wall_time
from labfiles.errors import BadInput, Refused
from labfiles.exclusions import Exclusions
from labfiles.manifest import Manifest

Labels = tuple[str, str | None]  # an ID and a session


def rename_subject(out: Path, subject: str, to: str, *, leave_images: bool = False) -> str:
    """Give all of a person's visits and images another ID. Returns what was done, in words."""
    visits, to = select_visits(out, subject), to.strip()
    subject = visits[0].subject
    theirs = [visit for visit in list_visits(out) if visit.subject == subject]
    exported = {name for visit in theirs for name in Manifest.read(out, visit.name).files}
    _move_all(out, {(subject, v.session): (to, v.session) for v in theirs})
    words = [f"sub-{subject} is now sub-{to}."]
    if not leave_images:
        words += move_lab_files(out, subject, to, exported)
    elif has_images(out / f"sub-{subject}"):
        words.append(f"The images in sub-{subject} stay there.")
    _export_moved(out, to)
    return " ".join(words)


def set_session(out: Path, subject: str, session: str | None, to: str) -> str:
    """Give the visits of one session, or those without any, another session."""
    subject, to = select_visits(out, subject, session)[0].subject, to.strip().removeprefix("ses-")
    session = session and session.removeprefix("ses-")
    if not _visits_in(out, (subject, session)):
        raise BadInput(f"Each visit of sub-{subject} has a session.", "Say which one is meant.")
    _move_all(out, {(subject, session): (subject, to)})
    _export_moved(out, subject)
    return f"That visit of sub-{subject} is now session {to}."


def remove_visit(out: Path, visit: VisitFolder) -> None:
    """Take one that was only set up, for nobody, out of every list. Its files are kept aside."""
    if (history := History.read(visit.path)).attempts or had_participant(history):
        raise Refused(f"Somebody took part in {visit.name}.", "Exclude them, or correct the ID.")
    _require_closed([visit])
    remove_exports(out, [visit])
    set_aside(out, visit)
    with dataset_lock(out):
        export_shared(out, ExportResult())


def _visits_in(out: Path, labels: Labels) -> list[VisitFolder]:
    return [visit for visit in list_visits(out) if (visit.subject, visit.session) == labels]


def _move_all(out: Path, moves: dict[Labels, Labels]) -> None:
    """Exported files go first, so that a crash never leaves one person under two names."""
    visits = [visit for labels in moves for visit in _visits_in(out, labels)]
    _check_targets(out, moves)
    _require_closed(visits)
    exclusions = Exclusions.read(out)
    for visit in visits:  # what cannot be rebuilt may be the only copy
        if damage := rebuild(out, visit.key).unreadable:
            raise Refused("Nothing was changed.", " ".join(damage))
    remove_exports(out, visits)
    (subject, _), (to, _) = next(iter(moves.items()))
    if to != subject and (decision := exclusions.in_force.get(subject)):
        when = wall_time().isoformat(timespec="seconds")
        ended = replace(decision, excluded=False, reason=f"Renamed to sub-{to}", when=when)
        Exclusions((*exclusions.decisions, replace(decision, subject=to), ended)).save(out)
    try:
        for source, target in moves.items():
            _move(VisitFolder.at(out, *source).path, VisitFolder.at(out, *target).path)
    except OSError as error:
        remedy = "Close any program that has it open, and correct what is left again."
        raise Refused(f"{error.filename} cannot be moved: {error.strerror}.", remedy) from None


def _export_moved(out: Path, subject: str) -> None:
    if problems := (outcome := rebuild(out, subject)).unreadable + outcome.unwritten:
        raise Refused("The visit was moved, but its export is not whole.", " ".join(problems))


def _check_targets(out: Path, moves: dict[Labels, Labels]) -> None:
    staying = {(v.subject, v.session) for v in list_visits(out)} - moves.keys()
    for source, (subject, session) in moves.items():
        check_labels(subject, session)
        target = VisitFolder.at(out, subject, session)
        if source == (subject, session) or (subject, session) in staying:
            raise Refused(f"{target.title} already has a visit.", "Choose another ID or session.")
        for other_subject, other_session in staying:
            if other_subject != subject and other_subject.lower() == subject.lower():
                raise BadInput(f"{out} has a subject {other_subject}.", "Type that ID, or another.")
            if other_subject == subject and (other_session is None) != (session is None):
                raise mixed_sessions(subject)
        own_folder = source[0].lower() == subject.lower() and source[1] == session  # on Windows
        if not own_folder and any(not p.name.startswith(".") for p in target.path.glob("*")):
            raise Refused(f"{target.path} holds files.", "Move them away first.")


def _require_closed(visits: list[VisitFolder]) -> None:
    for visit in visits:
        if visit_lock(visit.path).taken:
            raise Refused(f"{visit.name} is open.", "Close it first.")


def _move(source: Path, target: Path) -> None:
    """Move a visit's folder.

    That takes one step, so that a failure hides no visit, unless one folder lies inside the other.
    """
    one, other = Path(str(source).lower()), Path(str(target).lower())  # as Windows sees them
    nested = one.is_relative_to(other) or other.is_relative_to(one) or any(source.glob("ses-*"))
    moving = source.rename(source.with_name(f"moving-{source.name}")) if nested else source
    for session in moving.glob("ses-*"):
        source.mkdir(exist_ok=True)
        session.rename(source / session.name)
    for lock in target.glob(".*"):
        lock.unlink()
    with suppress(FileNotFoundError):
        target.rmdir()
    target.parent.mkdir(exist_ok=True)
    moving.rename(target)
    with suppress(OSError):  # unless it holds other visits
        source.parent.rmdir()
