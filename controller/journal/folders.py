"""The folders of a dataset's visits, and what their paths and journals say of each."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from controller.journal.files import any_header, header_of, known_journals, with_copies
from labfiles.errors import BadInput
from labfiles.layout import VisitPaths, bids_label


class VisitFolder(VisitPaths):
    """A visit's paths, and its task as the journals tell it."""

    @cached_property
    def task(self) -> str | None:
        """The task's BIDS label, by the latest launch. None if no journal can say."""
        with suppress(BadInput, OSError):
            header = any_header(reversed(known_journals(self.path)))
            if header and header.task:
                return bids_label(header.task)
        return self.further_task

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
    return [visit for visit in VisitFolder.all_in(out) if known_journals(visit.path)]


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
