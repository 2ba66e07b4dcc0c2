"""The folders of a dataset's visits, and what their paths and journals say of each."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from controller.journal.files import any_header, header_of, known_journals, with_copies
from labfiles.errors import BadInput


def bids_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


@dataclass(frozen=True)
class VisitFolder:
    """Where a visit lies: one person doing one task in one session.

    That is `sourcedata/sub-ID`, or `ses-LABEL` inside it. Each further task has a `task-NAME`
    inside the first one's folder. The path gives the ID and the session, so that renaming a
    folder mends a mistyped one.
    """

    path: Path

    @cached_property
    def _parts(self) -> dict[str, str]:
        parts, path = {}, self.path
        for entity in ("task", "ses"):
            if path.name.startswith(f"{entity}-"):
                parts[entity], path = path.name.removeprefix(f"{entity}-"), path.parent
        return {"sub": path.name.removeprefix("sub-")} | dict(reversed(parts.items()))

    @property
    def subject(self) -> str:
        return self._parts["sub"]

    @property
    def session(self) -> str | None:
        return self._parts.get("ses")

    @cached_property
    def task(self) -> str | None:
        """Its BIDS label, by the latest launch. None if no journal can say."""
        with suppress(BadInput, OSError):
            header = any_header(reversed(known_journals(self.path)))
            if header and header.task:
                return bids_label(header.task)
        return self._parts.get("task")

    @property
    def name(self) -> str:
        """Unique in the dataset: `sub-01`, `sub-01_ses-2`, or `sub-01_ses-2_task-recall`."""
        return "_".join(f"{entity}-{label}" for entity, label in self._parts.items())

    @property
    def key(self) -> str:
        """The name without `sub-`. For a first task without a session, that is the ID."""
        return self.name.removeprefix("sub-")

    @property
    def data_folder(self) -> str:
        """Of its BIDS files, from the top of the dataset: `sub-01` or `sub-01/ses-2`."""
        return f"sub-{self.subject}" + (f"/ses-{self.session}" if self.session else "")

    @property
    def title(self) -> str:
        """For people to read, beside the task: `sub-01` or `sub-01 ses-2`."""
        return self.data_folder.replace("/", " ")

    def matches(
        self, subject: str | None = None, session: str | None = None, task: str | None = None
    ) -> bool:
        """Whatever is None matches every visit. A `key` will do as the subject."""
        return (
            subject in (None, self.subject, self.key)
            and session in (None, self.session)
            and (task is None or bids_label(task).lower() == (self.task or "").lower())
        )


def list_visits(out: Path) -> list[VisitFolder]:
    """Every visit of a dataset that has a journal, in the order of their paths."""
    patterns = ("sub-*", "sub-*/task-*", "sub-*/ses-*", "sub-*/ses-*/task-*")
    found = sorted(path for pattern in patterns for path in (out / "sourcedata").glob(pattern))
    return [VisitFolder(path) for path in found if known_journals(path)]


def simulated_flags(out: Path) -> set[bool]:
    """Whether a dataset's visits are simulated: `{True}`, `{False}`, or empty if it has none.

    The two kinds never share a dataset, so the visits that can be read speak for the others.
    Raises if only unreadable ones are there.
    """
    flags, error = set(), None
    for visit in list_visits(out):
        for path in with_copies(known_journals(visit.path)):
            try:
                if header := header_of(path):
                    flags.add(header.simulated)
                    break
            except BadInput as unreadable:
                error = error or str(unreadable)
            except OSError as unreadable:
                error = error or f"{path} cannot be read ({unreadable.strerror}). Restore it."
    if error and not flags:
        raise BadInput(
            f"No journal tells whether {out} holds real or simulated data. {error}",
            "Until then, choose another --out.",
        )
    return flags
