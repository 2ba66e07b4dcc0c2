"""Each visit of a dataset with its summary: the exported one, or failing that a fresh one."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from controller.export.preview import preview
from controller.export.summary import Summary, decode_summary
from controller.export.tsv import Files
from controller.export.visit_export import NONSENSE, explain_nonsense
from controller.journal.files import first_header
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.stamp import Stamp
from controller.rig.lock import visit_lock
from labfiles import layout
from labfiles.errors import BadInput
from labfiles.layout import bids_label
from labfiles.manifest import Change, Manifest

State = Literal["exported", "not_exported", "stale", "running", "damaged", "no_journals"]
Progress = Callable[[Sequence[VisitFolder]], Iterable[VisitFolder]]

_EXPORT = "It was read from its journals, which is slow. Run `pavctl export`."
_WORDS: dict[State, str] = {
    "not_exported": f"It is not exported, or was by an earlier release. {_EXPORT}",
    "stale": f"Its exported files are out of date or missing. {_EXPORT}",
    "running": "A pavctl has it open, so it was not read.",
    "no_journals": "Its journals are not in sourcedata. If its folder there was renamed, delete "
    "the old name's exported files.",
}


@dataclass(frozen=True)
class VisitEntry:
    name: str  # such as sub-01_ses-2
    subject: str
    session: str | None
    task: str | None
    state: State
    summary: Summary | None = None
    damage: Sequence[str] = ()
    folder: VisitFolder | None = None
    # Its tables, where the exported ones will not do. None means that they will.
    fresh: Files | None = field(default=None, repr=False)
    cut: Collection[str] = ()  # the exported files that have been cut short

    @property
    def problem(self) -> str | None:
        return " ".join(self.damage) or _WORDS.get(self.state)

    @property
    def complete(self) -> bool:
        return self.summary is not None and self.summary.complete

    @property
    def took_place(self) -> bool:
        """Whether the visit took place. It did, unless it is known to have been only set up."""
        return self.summary is None or self.summary.took_place

    @property
    def verdict(self) -> str | None:
        """The report's verdict. None for a damaged visit, whose summary may be out of date."""
        return self.summary.verdict if self.summary and self.state != "damaged" else None

    def read(self, out: Path, path: str) -> bytes:
        """One of the summary's tables. Of a damaged visit, the earlier export is the better."""
        earlier = self.state == "damaged" and path not in self.cut and (out / path).is_file()
        if self.fresh is None or earlier:
            return (out / path).read_bytes()
        if path not in self.fresh and self.folder:  # eye samples are too large to keep
            return preview(out, self.folder.path).files[path]
        return self.fresh[path]


def survey(
    out: Path, progress: Progress = iter, only: VisitFolder | None = None
) -> list[VisitEntry]:
    """Changes nothing. `progress` is given the visits whose journals must be read."""
    folders = {visit.name: visit for visit in ([only] if only else list_visits(out))}
    quick = {name: _from_export(out, visit) for name, visit in folders.items()}
    entries = [entry for entry in quick.values() if entry]
    slow = [folders[name] for name, entry in quick.items() if not entry]
    entries += [_from_journals(out, visit) for visit in progress(slow)]
    entries = [one if one.task else replace(one, task=_task(out, one)) for one in entries]
    entries += [] if only else _without_journals(out, folders.keys())
    if not entries:
        raise BadInput(
            f"{out} has no visits.", "Give the top of a dataset: the folder of a visit's --out."
        )
    return entries


def _entry(visit: VisitFolder, state: State, summary: Summary | None = None) -> VisitEntry:
    task = summary.task if summary else visit.task
    return VisitEntry(visit.name, visit.subject, visit.session, task, state, summary, (), visit)


def _task(out: Path, entry: VisitEntry) -> str | None:
    """The task of a visit that was not read, from its journal's header or its last export."""
    assert entry.folder
    with suppress(BadInput, OSError):
        if (header := first_header(entry.folder.path)) and header.task:
            return bids_label(header.task)
    with suppress(BadInput, OSError):
        if summary := _stored(out / entry.folder.summary):
            return summary.task
    return None


def _stored(path: Path) -> Summary | None:
    return decode_summary(path.read_bytes(), path) if path.is_file() else None


def _from_export(out: Path, visit: VisitFolder) -> VisitEntry | None:
    """A visit's entry from its last export. None if only the journals can tell."""
    try:
        if (stamp := Stamp.read(out, visit)) and stamp.holds_for(out, visit):
            summary = _stored(out / visit.summary)
            named = [summary.report, *(one.path for one in summary.tables)] if summary else []
            if summary and all((out / path).is_file() for path in named):
                return _entry(visit, "exported", summary)
    except (BadInput, OSError) as error:
        return _unreadable(visit, error)
    return _entry(visit, "running") if visit_lock(visit.path).taken else None


def _from_journals(out: Path, visit: VisitFolder) -> VisitEntry:
    path = visit.summary
    try:
        made, changes = preview(out, visit.path), changed_exports(out, visit.name)
    except (BadInput, OSError, *NONSENSE) as error:
        return _unreadable(visit, error)
    summary = decode_summary(made.files[path], out / path) if path in made.files else None
    state: State = "stale" if Stamp.read(out, visit) else "not_exported"
    tables = {name: made.files[name] for name in made.files if name.endswith(".tsv")}
    entry = _entry(visit, "damaged" if made.damage else state, summary)
    return _with_changes(replace(entry, damage=made.damage, fresh=tables), changes)


def changed_exports(out: Path, name: str) -> list[Change]:
    """The visit's tables, recordings and sidecars that have changed since their export."""

    def is_data(path: str) -> bool:
        return path.endswith((".tsv", ".gz", ".json")) and not path.endswith(layout.SUMMARY)

    return list(Manifest.read(out, name).changes(out, is_data))


def _with_changes(entry: VisitEntry, changes: Sequence[Change]) -> VisitEntry:
    if not changes:
        return entry
    damage = [*entry.damage, *(f"{one.cause} {one.remedy}" for one in changes)]
    cut = {one.name for one in changes if one.cut}
    return replace(entry, state="damaged", damage=damage, cut=cut)


def _unreadable(visit: VisitFolder, error: Exception) -> VisitEntry:
    if isinstance(error, OSError):
        words = f"{error.filename} cannot be read ({error.strerror}). Restore it from a copy."
    else:
        words = str(error) if isinstance(error, BadInput) else explain_nonsense(error)
    return replace(_entry(visit, "damaged"), damage=[words])


def _without_journals(out: Path, known: Iterable[str]) -> Iterator[VisitEntry]:
    """A dataset is often shared without its sourcedata."""
    known = set(known)
    for name, path in layout.summaries(out).items():
        if name not in known:
            if not (one := _stored(path)):
                raise BadInput(f"{path} is damaged.", "Restore it from a copy, or move it away.")
            entry = VisitEntry(name, one.subject, one.session, one.task, "no_journals", one)
            yield _with_changes(entry, changed_exports(out, name))
