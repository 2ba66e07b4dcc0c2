"""A BIDS dataset, narrowed to one task, one session and the people asked for."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from labfiles import bids, layout
from labfiles.errors import BadInput
from paradigms.analysis.reading.exports import check_exports
from paradigms.analysis.reading.participants import (
    counterbalancing_groups,
    exclusions,
    mistyped_exclusions,
)
from paradigms.analysis.reading.protocols import Protocols, read_protocols

Progress = Callable[[Sequence[Any], str], Iterable[Any]]


@dataclass(frozen=True)
class Dataset:
    root: Path
    task: str
    subjects: tuple[str, ...]
    """IDs without "sub-", as typed."""
    narrowed: bool = False
    """Whether the user picked the subjects."""
    progress: Progress = lambda items, _: items
    session: str | None = None
    """The label that the user picked. "" stands for the visits that have none."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    """Who was left out of `subjects` as excluded from the study, and why."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt that these people belong in one analysis."""
    as_published: bool = False
    """Whether the user asked for the paper's own tests as well."""
    protocols: Protocols = field(default_factory=Protocols)
    pooled: Sequence[str] = ()
    """The settings in which the visits differ, and that the user chose to pool over."""
    counterbalancing: Mapping[str, int] = field(default_factory=dict)
    """Each subject's counterbalancing group. Empty unless everyone has one, and none is empty."""

    def exclusion_notes(self) -> list[str]:
        """A note on each excluded person. It gives no reason, since results get published."""
        return [f"sub-{one} is excluded, and left out." for one in self.excluded]

    def holds(self, path: Path) -> bool:
        """Whether the file is named for this task and session."""
        named = bids.entities(path)
        return named.get("task") == self.task and self.session in (None, named.get("ses", ""))

    def _said_of(self, path: Path) -> dict[str, Any]:
        """An events table may be named after its image, so its sidecar knows better."""
        return bids.sidecar(path, self.root) if bids.suffix(path) == "events" else {}

    def is_unfinished(self, path: Path) -> bool:
        return bids.is_unfinished(path) or self._said_of(path).get("Completed") is False

    def run_of(self, path: Path) -> int | None:
        """The plan's number of a table's run."""
        run = self._said_of(path).get("Run")
        return run if type(run) is int else bids.run_number(path)

    def phase_of(self, path: Path) -> str:
        """The name of a table's phase, or "" if it is not known."""
        named = re.sub(r"attempt\d+$", "", bids.entities(path).get("acq", ""))
        return layout.bids_label(str(self._said_of(path).get("Phase", named)))

    def each_subject(self, doing: str) -> Iterator[str]:
        """The subjects, with progress shown."""
        yield from self.progress(self.subjects, doing)

    def files(self, subject: str, ending: str, *, unfinished: bool = False) -> list[Path]:
        """The task's files with a name that ends so, from finished runs or from the others."""
        # A run that lacks an image, where others have one, is exported to the derivatives.
        found = layout.files_of(self.root, subject, f"_{ending}")
        placed, aside = (list(filter(self.holds, paths)) for paths in found)
        if aside and ending == "events.tsv":  # an unpaired image keeps its converter's empty table
            placed = [path for path in placed if "Phase" in self._said_of(path)]
        return [path for path in (*placed, *aside) if self.is_unfinished(path) == unfinished]

    def events(self, subject: str) -> dict[int, Path]:
        """The events table of each finished run."""
        tables = self.files(subject, "events.tsv")
        scanned = [path for path in tables if path.parent.name != "beh"]
        return bids.by_run(scanned or tables, run_of=self.run_of)

    def runs_of_images(self, subject: str, images: Sequence[Path]) -> dict[Path, int | None]:
        """The plan's run of each image, without those of unfinished attempts. None if unknown.

        An image belongs to the table that is named like it. The number in its own name counts
        only where the tables' names are the plan's too, and every run's table is in its place.
        """
        finished = self.files(subject, "events.tsv")
        tables = [*finished, *self.files(subject, "events.tsv", unfinished=True)]
        placed = [
            path for path in tables if not path.is_relative_to(self.root / layout.DERIVATIVES)
        ]
        by_number = placed == tables and all(
            self.run_of(path) == bids.run_number(path)
            and (path in finished or bids.is_unfinished(path))
            for path in tables
        )
        sessions = {bids.entities(path).get("ses") for path in tables}
        runs: dict[Path, int | None] = {}
        for image in images:
            own = [table for table in placed if bids.names_scan_of(table, image)]
            table = max(own, key=lambda path: len(bids.entities(path)), default=None)
            session = bids.entities(image).get("ses")
            if table in finished and not bids.is_unfinished(image):
                runs[image] = bids.run_or_first(self.run_of(table))
            elif not (table or bids.is_unfinished(image)):
                fits = by_number and (session is None or None in sessions or session in sessions)
                runs[image] = bids.run_number(image) if fits else None
        return runs

    def before_breaks(self, subject: str) -> list[Path]:
        """The events tables of scans that broke off, and that no repeat or redo has replaced."""
        tables = self.files(subject, "events.tsv", unfinished=True)
        return [path for path in tables if bids.sidecar(path, self.root).get("Counts") is True]

    def unfinished_note(self, subject: str, used: int = 0) -> list[str]:
        count = len(self.files(subject, "events.tsv", unfinished=True)) - used
        return [f"sub-{subject}: unfinished attempts are left out ({count})."] if count else []

    def recordings_of(self, events: Path, ending: str) -> list[Path]:
        """The recordings named like a table. An unfinished scan's may be in the derivatives."""
        name = events.name.removesuffix("events.tsv") + ending
        moved = self.root / layout.DERIVATIVES / events.parent.relative_to(self.root)
        folders = (events.parent, moved) if bids.is_unfinished(events) else (events.parent,)
        return sorted(path for folder in folders for path in folder.glob(name))

    def behaviour(self, subject: str, phase: str) -> dict[int, Path]:
        """A phase's tables by run. A phase that comes once is run 1."""
        tables = self.files(subject, "beh.tsv")
        return bids.by_run(path for path in tables if bids.entities(path).get("acq") == phase)

    @property
    def simulated(self) -> bool:
        description = self.root / "dataset_description.json"
        if not description.is_file():
            return False
        content = bids.read_json(description)
        return "simulated" in f"{content.get('Name')} {content.get('Keywords')}".lower()


def open_dataset(
    root: Path,
    subjects: Sequence[str] = (),
    task: str | None = None,
    session: str | None = None,
    *,
    usual_task: str | None = None,
    across_sessions: bool = False,
) -> Dataset:
    """Find the task and who did it. With no `subjects`, take everyone who is not excluded.

    `usual_task` is taken if no task is named and the dataset has that one. Only
    `across_sessions` may a person have several visits.
    """
    if not root.is_dir():
        raise BadInput(
            f"{root} is not a folder.", "Give the BIDS dataset, which holds sub-* folders."
        )
    root = root.absolute()
    visits = _visits(root)
    if not visits:
        raise BadInput(
            f"{root} holds no sub-*/ folder with events or behaviour tables.",
            "Give the top of the BIDS dataset; for a visit that was cut short, run "
            "`pavctl export` on it first.",
        )
    asked = list(dict.fromkeys(subject.strip().removeprefix("sub-") for subject in subjects))
    known = _values(visits, "subject")
    for subject in asked:
        if subject not in known:
            raise BadInput(f"{root} has no tables for '{subject}'.", f"It has: {', '.join(known)}.")
    visits = [visit for visit in visits if visit.subject in (asked or known)]
    if session is not None:
        session = session.strip().removeprefix("ses-")
        visits = _having(visits, "session", session, asked, root)
    present = _values(visits, "task")
    task = task or (usual_task if usual_task in present else None)
    if task is None and len(present) > 1:
        raise BadInput(f"{root} holds the tasks {', '.join(present)}.", "Choose one with --task.")
    task = (task or present[0]).strip().removeprefix("task-")
    visits = _having(visits, "task", task, asked, root)

    everyone, reasons = asked or list(dict.fromkeys(v.subject for v in visits)), exclusions(root)
    excluded = {subject: reasons[subject] for subject in everyone if subject in reasons}
    warnings = mistyped_exclusions(reasons, known)
    if excluded and len(asked) == 1:  # looking at one person is how an exclusion is checked
        warnings.append(f"sub-{asked[0]} is excluded from the study.")
        excluded = {}
    chosen = tuple(subject for subject in everyone if subject not in excluded)
    if not chosen:
        raise BadInput(
            f"Everyone is excluded: {', '.join(f'sub-{one}' for one in excluded)}.",
            "Name one of them alone with --subject, or undo that with `pavctl exclude --undo`.",
        )
    visits = [visit for visit in visits if visit.subject in chosen]
    if not across_sessions:
        warnings += _check_one_session(visits)
    warnings += check_exports(root, task, ((one.subject, one.session) for one in visits))
    protocols = read_protocols(root, task, ((one.subject, one.session) for one in visits))
    return Dataset(
        root, task, chosen, bool(asked), session=session, excluded=excluded, warnings=(*warnings,),
        protocols=protocols,
        counterbalancing=counterbalancing_groups(root, chosen, protocols.groups),
    )  # fmt: skip


class _Visit(NamedTuple):
    subject: str
    session: str
    task: str


def _visits(root: Path) -> list[_Visit]:
    visits = set()
    for subject in {*layout.people(root), *layout.people(root, layout.DERIVATIVES)}:
        for path in itertools.chain(*layout.files_of(root, subject, ".tsv")):
            named = bids.entities(path)
            if named.get("task") and bids.suffix(path) in ("events", "beh"):
                visits.add(_Visit(subject, named.get("ses", ""), named["task"]))
    return sorted(visits)


def _values(visits: Iterable[_Visit], key: str) -> list[str]:
    return sorted({getattr(visit, key) for visit in visits})


def _listed(visits: Iterable[_Visit], key: str) -> str:
    return ", ".join(value or '"" (no label)' for value in _values(visits, key))


def _having(
    visits: list[_Visit], key: str, value: str, asked: Sequence[str], root: Path
) -> list[_Visit]:
    """The visits of this task or session. Each person who was asked for must have one."""
    kept = [visit for visit in visits if getattr(visit, key) == value]
    lacking = ", ".join(f"sub-{one}" for one in asked if one not in _values(kept, "subject"))
    if lacking or not kept:
        raise BadInput(
            f"{lacking or root} has no {key} '{value}'.", f"The {key}s are: {_listed(visits, key)}."
        )
    return kept


def _check_one_session(visits: list[_Visit]) -> list[str]:
    """Refuse a person with several visits, and warn if people's labels differ."""
    sessions = _listed(visits, "session")
    for subject, count in Counter(visit.subject for visit in visits).items():
        if count > 1:
            raise BadInput(
                f"sub-{subject} did {visits[0].task} in {count} sessions.",
                f"Choose one with --session: {sessions}.",
            )
    if len(_values(visits, "session")) > 1:
        return [f"Visits of different sessions are pooled: {sessions}. Choose with --session."]
    return []
