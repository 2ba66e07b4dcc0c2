"""Rebuilds a BIDS dataset from its journals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock

from controller.bus.messages.lifecycle import Header
from controller.export.aliases import Aliases
from controller.export.by_person import for_each_visit
from controller.export.images.placement import clear_rivals, place
from controller.export.names import Names
from controller.export.old_results import clean_old_results
from controller.export.ownership import Owner
from controller.export.pictures import ExportedMedia, clean_exported_pictures
from controller.export.salvage import damage_problems, renaming_problems, safe_files
from controller.export.source import Source
from controller.export.toplevel.writing import write_shared
from controller.export.visit_export import NONSENSE, VisitExport, explain_nonsense
from controller.journal.files import first_header
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.history import History
from controller.journal.selection import select_visits
from controller.journal.stamp import Stamp, altered_files, check_nothing_lost
from controller.visit.opening.person import mixed_sessions
from controller.visit.opening.setup import check_labels
from labfiles.aliases import save_aliases
from labfiles.errors import BadInput, Refused
from labfiles.layout import BOOKKEEPING, DERIVATIVES
from labfiles.saving import write_remedy


@dataclass
class ExportResult:
    files: list[Path] = field(default_factory=list)  # written, or found up to date
    reports: list[Path] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unwritten: list[str] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    paired: int = 0  # runs that have their image's name

    def add(self, other: "ExportResult") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    @property
    def problems(self) -> list[str]:
        return self.unreadable + self.unwritten + self.unpaired

    def raise_problems(self) -> None:
        if self.problems:
            error = BadInput if self.unreadable else Refused
            rest = ["Everything else was exported."] if self.files else []
            raise error("\n".join(self.problems + rest))


def export(
    out: Path, subject_id: str | None = None, session: str | None = None, task: str | None = None
) -> list[Path]:
    """Write the files of every visit, or of those that match, and return their paths.

    It writes all that it can before it raises, naming each file that was in the way or damaged.
    """
    outcome = rebuild(out, subject_id, session=session, task=task)
    outcome.raise_problems()
    return outcome.files


def export_visit(out: Path, visit: VisitFolder) -> list[Path]:
    return export(out, visit.subject, visit.session, visit.task)


def rebuild(
    out: Path,
    subject_id: str | None = None,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    *,
    session: str | None = None,
    task: str | None = None,
) -> ExportResult:
    outcome, wanted = ExportResult(), select_visits(out, subject_id, session, task)
    (out / BOOKKEEPING).mkdir(exist_ok=True)
    with dataset_lock(out):
        outcome.unwritten += clean_exported_pictures(out) + clean_old_results(out)
    with closing(for_each_visit(partial(_export_one, out), wanted)) as results:
        for _, result in zip(progress([visit.path for visit in wanted]), results, strict=True):
            outcome.add(result)
    outcome.unreadable += _mixed_sessions(out, {visit.subject for visit in wanted})
    with dataset_lock(out):
        export_shared(out, outcome)
    outcome.files = list(dict.fromkeys(outcome.files))
    return outcome


def _export_one(out: Path, visit: VisitFolder) -> ExportResult:
    outcome = ExportResult()
    try:
        check_labels(visit.subject, visit.session)
        # Of two exports of one visit, the later must also read the journals later.
        with _lock(out, visit.name):
            _export_and_stamp(out, visit, outcome)
    except BadInput as error:
        outcome.unreadable.append(f"{visit.name} was not exported. {error}")
    except OSError as error:
        outcome.unwritten.append(
            f"{visit.name} was not exported. {error.filename}: {error.strerror}. "
            f"{write_remedy(error)} Then run `pavctl export` again."
        )
    except NONSENSE as error:
        outcome.unreadable.append(f"{visit.name} was not exported. {explain_nonsense(error)}")
    return outcome


def _export_and_stamp(out: Path, visit: VisitFolder, outcome: ExportResult) -> None:
    check_nothing_lost(out, visit)
    stamp = Stamp.take(out, visit)
    source = Source.open(visit.path)
    _export_subject(out, export_of(out, source, _kept_aliases(out, source)), outcome)
    if not outcome.unwritten:
        stamp.damage = outcome.unreadable
        if source.attempts:
            stamp.note_begun(visit)
        stamp.note_exported(out, outcome.files)
        stamp.save(out, visit)


def _kept_aliases(out: Path, source: Source) -> Aliases:
    if (aliases := Aliases(out, source)).has_new:
        with dataset_lock(out):  # another export may have added some meanwhile
            save_aliases(out, (aliases := Aliases(out, source)).key)
    return aliases


def export_of(out: Path, source: Source, aliases: Aliases) -> VisitExport:
    """The visit's files, still to be built."""
    altered = altered_files(out, source.visit)
    media = ExportedMedia(out, source.folder, list(visit_headers(out)), aliases, altered)
    return VisitExport(source, media, altered)


def dataset_lock(out: Path) -> FileLock:
    return _lock(out, "dataset")


def _lock(out: Path, name: str) -> FileLock:
    return FileLock(out / BOOKKEEPING / f"{name}.lock")


def visit_headers(out: Path) -> dict[Path, Header]:
    """The header of each visit that can be read, oldest first."""
    headers = {}
    for visit in list_visits(out):
        with suppress(BadInput, OSError):
            check_labels(visit.subject, visit.session)
            if (header := first_header(visit.path)) and header.task:
                headers[visit.path] = header
    return dict(sorted(headers.items(), key=lambda visit: visit[1].started))


def _export_subject(out: Path, subject: VisitExport, outcome: ExportResult) -> None:
    source = subject.source
    if not (source.headers and source.header.task):
        outcome.unreadable += damage_problems(out, subject, Owner(out, source.visit.name).stale({}))
        return
    placement = place(out, source)
    subject.build(names := Names(source, placement))
    with dataset_lock(out):
        owner = Owner(out, source.visit.name, durable=not source.simulated)
        files: Mapping[str, bytes] = subject.files
        stale = owner.stale(files)
        damage = damage_problems(out, subject, stale)
        # What can no longer be rebuilt may be the only copy.
        whole = not (subject.unreadable or damage or source.damage)
        if placement.has_images and not whole and (held := renaming_problems(source, stale)):
            outcome.unreadable += damage + subject.unreadable + held
            return
        if damage or source.damage:
            files = safe_files(out, source, files, accepted=not damage, names=names)
        if whole:  # first, since a file that is named after its image keeps that name
            outcome.unwritten += _remove_former_files(out, source)
        owner.write(files, prune=whole, retired=subject.stimuli.retired)
        if not owner.problems:
            outcome.unwritten += clear_rivals(out, placement, subject.files)
    outcome.notes += [f"{path} was cut short, and is rebuilt." for path in owner.mended]
    outcome.paired += len(placement.stems)
    outcome.notes += [f"{source.visit.name}: {note}" for note in placement.notes]
    outcome.unpaired += [f"{source.visit.name}: {problem}" for problem in placement.problems]
    if placement.problems and placement.has_images:
        aside = out / DERIVATIVES / placement.folder / "func"
        outcome.unpaired[-1] += f" The files of runs without an image are in {aside}."
    outcome.files += owner.written
    outcome.reports += [path for path in owner.written if path.suffix == ".html"]
    outcome.unreadable += damage + subject.unreadable
    outcome.unwritten += owner.problems + [
        f"{path} is left as it is, since pavctl did not write it or it was changed since. "
        "To have it rebuilt, move it away and run `pavctl export` again."
        for path in owner.foreign
    ]


def _remove_former_files(out: Path, source: Source) -> list[str]:
    """Remove the files from before the visit moved to another session. Returns the problems."""
    visit, recorded = source.visit, source.header.session
    if recorded == visit.session or source.header.subject != visit.subject:
        return []
    name = VisitFolder.at(out, visit.subject, recorded, visit.further_task).name
    if any(other.name == name for other in list_visits(out)):
        return []
    (former := Owner(out, name)).write({}, prune=True)
    return former.problems


def _mixed_sessions(out: Path, people: set[str]) -> list[str]:
    """Name the visits without a session whose person has sessions, as after a folder was moved."""
    visits, problems = list_visits(out), []
    with_sessions = people & {visit.subject for visit in visits if visit.session}
    for visit in visits:
        if visit.key in with_sessions:
            with suppress(BadInput, OSError):  # its own export names that
                if History.read(visit.path).attempts:
                    problems.append(str(mixed_sessions(visit.subject)))
    return problems


def export_shared(out: Path, outcome: ExportResult) -> None:
    """Write the files that describe the whole dataset. Hold `dataset_lock`."""
    if headers := {VisitFolder(path).name: header for path, header in visit_headers(out).items()}:
        try:
            written = write_shared(out, headers)
        except BadInput as error:
            outcome.unreadable.append(str(error))
        else:
            outcome.files += written.files
            outcome.unwritten += written.problems
