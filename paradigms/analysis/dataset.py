"""A BIDS dataset, narrowed to one task and to the people asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from paradigms.analysis import bids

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

    def each_subject(self, doing: str) -> Iterator[str]:
        """The subjects, with progress shown."""
        yield from self.progress(self.subjects, doing)

    def files(self, subject: str, ending: str, *, unfinished: bool = False) -> list[Path]:
        """The task's files with a name that ends so, from finished runs or from the others."""
        return [
            path
            for path in sorted((self.root / f"sub-{subject}").rglob(f"sub-*_{ending}"))
            if bids.entities(path).get("task") == self.task
            and bids.is_unfinished(path) == unfinished
        ]

    def events(self, subject: str) -> dict[int, Path]:
        """The events table of each finished run."""
        return bids.by_run(self.files(subject, "events.tsv"))

    def before_breaks(self, subject: str) -> list[Path]:
        """The events tables of scans that broke off, and that no repeat or redo has replaced."""
        tables = self.files(subject, "events.tsv", unfinished=True)
        return [path for path in tables if bids.sidecar(path, self.root).get("Counts") is True]

    def recordings_of(self, events: Path, ending: str) -> list[Path]:
        """Those of a scan that broke off. They move to the derivatives once its run is finished."""
        moved = self.root / "derivatives" / "pavctl" / events.parent.relative_to(self.root)
        name = events.name.removesuffix("events.tsv") + ending
        return sorted([*events.parent.glob(name), *moved.glob(name)])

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


def open_dataset(root: Path, subjects: Sequence[str] = (), task: str | None = None) -> Dataset:
    """Find the task and who did it. With no `subjects`, take everyone."""
    if not root.is_dir():
        raise BadInput(
            f"{root} is not a folder.", "Give the BIDS dataset, which holds sub-* folders."
        )
    root = root.absolute()
    tasks = _tasks_by_subject(root)
    if not tasks:
        raise BadInput(
            f"{root} holds no sub-*/ folder with events or behaviour tables.",
            "Give the top of the BIDS dataset; for a visit that was cut short, run "
            "`pavctl export` on it first.",
        )
    asked = list(dict.fromkeys(subject.strip().removeprefix("sub-") for subject in subjects))
    for subject in asked:
        if subject not in tasks:
            raise BadInput(f"{root} has no tables for '{subject}'.", f"It has: {', '.join(tasks)}.")
    everyone = asked or list(tasks)
    present = sorted({name for subject in everyone for name in tasks[subject]})
    if task is None and len(present) > 1:
        raise BadInput(f"{root} holds the tasks {', '.join(present)}.", "Choose one with --task.")
    task = task or present[0]
    chosen = tuple(subject for subject in everyone if task in tasks[subject])
    if not chosen or len(chosen) < len(asked):
        lacking = ", ".join(f"sub-{one}" for one in asked if one not in chosen) or root
        raise BadInput(f"{lacking} has no task '{task}'.", f"The tasks are: {', '.join(present)}.")
    return Dataset(root, task, chosen, narrowed=bool(asked))


def _tasks_by_subject(root: Path) -> dict[str, set[str]]:
    tasks: dict[str, set[str]] = {}
    for folder in sorted(root.glob("sub-*/")):
        for path in folder.rglob("sub-*.tsv"):
            task = bids.entities(path).get("task")
            if task and bids.suffix(path) in ("events", "beh"):
                tasks.setdefault(folder.name.removeprefix("sub-"), set()).add(task)
    return tasks
