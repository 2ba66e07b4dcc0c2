"""Simulating visits without printing: for `import pavctl`, and for many people at once."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomlkit

from controller.journal.folders import VisitFolder
from labfiles.errors import BadInput, Refused

if TYPE_CHECKING:
    from controller.study.tables import Study

ALL_CORES = -1


@dataclass(frozen=True)
class Rehearsed:
    """What came of one person's simulated visit."""

    subject: str
    visit: VisitFolder | None = None
    warnings: Sequence[str] = ()
    error: BadInput | Refused | None = None  # None if it is complete and exported


@dataclass(frozen=True)
class Rehearsal:
    """A visit to simulate, for any number of people."""

    protocol: str
    out: Path
    seed: int
    assignments: Sequence[str]
    rig: Path | None
    session: str | None

    def of_each(self, subjects: Sequence[str], jobs: int = ALL_CORES) -> Iterator[Rehearsed]:
        """Rehearse each of `subjects`, and yield in their order. One's error holds up no other."""
        from joblib import effective_n_jobs

        from paradigms.analysis.workers import open_workers

        if len({subject.lower() for subject in subjects}) < len(subjects):
            raise BadInput("Two of the IDs differ only by case.", "Give IDs that differ by more.")
        with open_workers(min(effective_n_jobs(jobs), len(subjects))) as workers:
            yield from workers.results(partial(self.of, subject) for subject in subjects)

    def of(self, subject: str) -> Rehearsed:
        # Here, so that `import pavctl` in a paradigm or a notebook does not load the controller.
        from controller.export.dataset import export_visit
        from controller.rehearsal.operator import SimulatedOperator
        from controller.rehearsal.simulation import prepare_simulation
        from controller.runtime.host import VirtualHost
        from controller.visit.conduct import conduct
        from controller.visit.open_visit import OpenVisit

        done = Rehearsed(subject)
        try:
            visit = prepare_simulation(
                self.protocol, subject, self.out, self.seed, self.assignments, self.rig,
                session=self.session,
            )  # fmt: skip
            done = Rehearsed(subject, visit.where, [str(warning) for warning in visit.warnings])
            finished = visit.complete
            if not finished:
                with OpenVisit(visit, VirtualHost()) as opened:
                    finished = conduct(opened, SimulatedOperator())
            export_visit(visit.out, visit.where)
        except (BadInput, Refused) as error:
            return replace(done, error=error)
        if finished:
            return done
        last = opened.history.attempts[-1]
        cause = f"{last.title.capitalize()} ended early. {last.end and last.end.problem}"
        return replace(done, error=Refused(cause, "Simulate it again to carry on."))


def simulate(
    protocol: str | os.PathLike[str],
    subject: str | Iterable[str],
    out: str | os.PathLike[str],
    *,
    session: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    rig: str | os.PathLike[str] | None = None,
    jobs: int = ALL_CORES,
) -> "Study":
    """Rehearse visits on mock devices in virtual time, export them, and return their tables.

    `protocol` is a built-in name, a TOML file or a paradigm's Python file. `subject` is one ID, a
    list of IDs, or a range such as `"1-25"`. Several people are simulated in `jobs` processes, or
    else on all cores. `settings` are as with `--set`, such as `{"runs": 2, "mock.noise": 0}`. `rig`
    is a rig file to emulate; no port is opened. A visit that is already complete is only loaded.
    """
    from controller.study.status import StudyStatus
    from controller.study.tables import Study

    rehearsal = Rehearsal(
        os.fspath(protocol), Path(out).expanduser().absolute(), seed,
        list(_assignments(settings or {})), Path(rig) if rig else None,
        None if session is None else str(session),
    )  # fmt: skip
    if not (isinstance(jobs, int) and (jobs > 0 or jobs == ALL_CORES)):
        raise BadInput(f"jobs cannot be {jobs!r}.", "Give a number of processes, or leave it out.")
    results = list(rehearsal.of_each(_ids(subject), jobs))
    if error := next((one.error for one in results if one.error), None):
        if len(results) > 1:
            failed = ", ".join(one.subject for one in results if one.error)
            error.add_note(f"The subjects that are not complete: {failed}.")
        raise error
    visits = [one.visit for one in results]
    status = StudyStatus.read(rehearsal.out, only=visits[0] if len(visits) == 1 else None)
    names = {visit.name for visit in visits if visit}
    return Study(replace(status, visits=[one for one in status.visits if one.name in names]))


def _ids(subject: str | Iterable[str]) -> list[str]:
    """An ID is kept as it was typed, so "1" is not "01" unless it is part of a range."""
    from controller.study.subject_ranges import parse_subjects

    if isinstance(subject, str) and {*subject} & {*"-,"}:
        return parse_subjects(subject)
    listed = [subject] if isinstance(subject, str) or not isinstance(subject, Iterable) else subject
    if not (ids := list(dict.fromkeys(map(str, listed)))):
        raise BadInput("No subject is given.", 'Give an ID, a list of IDs, or a range: "1-25".')
    return ids


def _assignments(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
            continue
        plain = os.fspath(value) if isinstance(value, os.PathLike) else value
        try:
            written = tomlkit.item(plain.tolist() if hasattr(plain, "tolist") else plain)
        except ValueError:
            raise BadInput(
                f"The setting {prefix}{key} cannot be {value!r}.",
                "Give a number, a text, True, False or a list, or leave the setting out.",
            ) from None
        yield f"{prefix}{key}={written.as_string()}"
