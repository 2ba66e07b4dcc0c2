"""Rebuilds a BIDS dataset from its journals."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from controller.bus.messages.lifecycle import Header
from controller.export import ownership, toplevel
from controller.export.ownership import Owner
from controller.export.salvage import damage_problems, safe_files
from controller.export.source import Source
from controller.export.stimuli import Stimuli
from controller.export.subject import NONSENSE, Subject, explain_nonsense
from controller.journal.files import first_header, subject_folders
from controller.visit.setup import check_subject
from labfiles.errors import BadInput, Refused
from labfiles.saving import write_remedy


@dataclass
class Outcome:
    files: list[Path] = field(default_factory=list)  # written, or found up to date
    reports: list[Path] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    unwritten: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return self.unreadable + self.unwritten

    def raise_problems(self) -> None:
        if self.problems:
            error = BadInput if self.unreadable else Refused
            rest = ["Everything else was exported."] if self.files else []
            raise error("\n".join(self.problems + rest))


def report_path(out: Path, subject_id: str) -> Path:
    return out / toplevel.DERIVATIVES / f"sub-{subject_id}.html"


def export(out: Path, subject_id: str | None = None) -> list[Path]:
    """Write the files of every subject, or of one, and return their paths.

    It writes all that it can before it raises, naming each file that was in the way or damaged.
    """
    outcome = rebuild(out, subject_id)
    outcome.raise_problems()
    return outcome.files


def visit_folders(out: Path, subject_id: str | None = None) -> dict[str, Path]:
    """The visits that were asked for; at least one."""
    if not (folders := subject_folders(out)):
        raise BadInput(
            f"{out} has no journals under sourcedata. Give the folder of a visit's --out."
        )
    if subject_id is None:
        return folders
    if (name := subject_id.removeprefix("sub-")) not in folders:
        raise BadInput(f"{out} has no visit of '{name}'. It has: {', '.join(folders)}.")
    return {name: folders[name]}


def rebuild(
    out: Path,
    subject_id: str | None = None,
    progress: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> Outcome:
    outcome, wanted = Outcome(), visit_folders(out, subject_id)
    (out / ownership.FOLDER).mkdir(exist_ok=True)
    for folder in progress(list(wanted.values())):
        try:
            check_subject(folder.name.removeprefix("sub-"))
            # Of two exports of one visit, the later must also read the journals later.
            with _lock(out, folder.name):
                _export_subject(out, folder, outcome)
        except BadInput as error:
            outcome.unreadable.append(f"{folder.name} was not exported. {error}")
        except OSError as error:
            outcome.unwritten.append(
                f"{folder.name} was not exported. {error.filename}: {error.strerror}. "
                f"{write_remedy(error)} Then run `pavctl export` again."
            )
        except NONSENSE as error:
            outcome.unreadable.append(f"{folder.name} was not exported. {explain_nonsense(error)}")
    with _lock(out, "dataset"):
        _export_shared(out, outcome)
    outcome.files = list(dict.fromkeys(outcome.files))
    return outcome


def _lock(out: Path, name: str) -> FileLock:
    return FileLock(out / ownership.FOLDER / f"{name}.lock")


def _headers(out: Path) -> dict[Path, Header]:
    """Of each visit that can be read, oldest first."""
    headers = {}
    for name, folder in subject_folders(out).items():
        with suppress(BadInput, OSError):
            check_subject(name)
            if (header := first_header(folder)) and header.task:
                headers[folder] = header
    return dict(sorted(headers.items(), key=lambda visit: visit[1].started))


def _export_subject(out: Path, folder: Path, outcome: Outcome) -> None:
    source = Source.open(folder)
    if not (source.headers and source.header.task):
        outcome.unreadable += damage_problems(source, Owner(out, folder.name).stale({}))
        return
    subject = Subject(source, Stimuli(out, folder, list(_headers(out))))
    subject.build()
    with _lock(out, "dataset"):
        owner = Owner(out, folder.name)
        files, damage = subject.files, damage_problems(source, owner.stale(subject.files))
        if damage or source.damage:
            files = safe_files(out, source, files, accepted=not damage)
        # What can no longer be rebuilt may be the only copy.
        owner.write(files, prune=not (subject.unreadable or damage or source.damage))
    outcome.files += owner.written
    outcome.reports += [path for path in owner.written if path.suffix == ".html"]
    outcome.unreadable += damage + subject.unreadable
    outcome.unwritten += owner.problems + [
        f"{path} is left as it is, since pavctl did not write it or it was changed since. "
        "To have it rebuilt, move it away and run `pavctl export` again."
        for path in owner.foreign
    ]


def _export_shared(out: Path, outcome: Outcome) -> None:
    """The lab's own description, README and participants are welcome, so they are no problem."""
    if not (headers := {folder.name: header for folder, header in _headers(out).items()}):
        return
    owner, table = Owner(out, "dataset"), out / toplevel.PARTICIPANTS
    owner.write(toplevel.dataset_files(out, headers), prune=True)
    outcome.files += owner.written
    outcome.unwritten += owner.problems
    if table in owner.foreign:
        try:
            toplevel.enlist(table, [name for name in toplevel.participants(out) if name in headers])
        except BadInput as error:
            outcome.unwritten.append(str(error))
        except OSError as error:
            outcome.unwritten.append(ownership.explain(table, error))
