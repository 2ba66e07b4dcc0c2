"""How a study stands: its visits, the balance of its groups, and the settings that differ."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from controller.export.toplevel import groups
from controller.journal.folders import VisitFolder
from controller.study.exclude import has_files
from controller.study.visits import Progress, VisitEntry, survey
from labfiles.exclusions import Exclusions
from labfiles.layout import GROUP_PREFIX
from paradigms.analysis.reading import protocols
from paradigms.analysis.reading.participants import exclusions, exclusions_in_table

_FIGURES = (
    "started", "simulated", "phases", "phases_done", "deviations", "doses", "doses_lost",
    "total_ml", "pulses", "pulses_lost", "pupil_coverage", "payment", "scans", "stimuli",
    "sounds", "asked", "missed", "did_task",
)  # fmt: skip
_UNLISTED = (
    "pavctl's analyses leave them out as excluded, but participants.tsv does not say so. "
    "Run `pavctl export`."
)
_GONE = (
    "This ID was excluded, and has no visit now. If its folder was renamed, exclude the new ID, "
    "and take this one back with `pavctl exclude --undo`."
)


class Appointment(NamedTuple):
    """A kind of visit, which each participant has once at most."""

    session: str | None
    task: str | None

    def __str__(self) -> str:
        return " ".join(filter(None, (self.session and f"ses-{self.session}", self.task))) or "?"


@dataclass(frozen=True)
class Difference:
    session: str | None
    task: str | None
    setting: str
    subjects: dict[str, list[str]]  # by value, the commonest first


def _natural(text: str | None) -> list[str | int]:
    """A key that puts 2 before 10."""
    return [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]+)", text or ""))]


def _in_order(appointment: Appointment) -> tuple[list[str | int], str]:
    return _natural(appointment.session), appointment.task or ""


@dataclass(frozen=True)
class StudyStatus:
    out: Path
    visits: Sequence[VisitEntry]
    exclusions: Mapping[str, str]  # the reason, by subject
    unlisted: Sequence[str] = ()  # excluded, though participants.tsv does not say so
    gone: Sequence[str] = ()  # excluded with pavctl, and now without a visit

    @classmethod
    def read(
        cls, out: Path, progress: Progress = iter, only: VisitFolder | None = None
    ) -> "StudyStatus":
        visits = survey(out, progress, only)
        visits.sort(key=lambda v: (_natural(v.subject), v.subject, _natural(v.session), v.name))
        reasons, decided = exclusions(out), Exclusions.read(out).in_force.keys()
        unlisted = [one for one in decided - exclusions_in_table(out).keys() if has_files(out, one)]
        gone = [] if only else sorted(decided - {one.subject for one in visits})
        return cls(out, visits, reasons, sorted(unlisted), gone)

    @cached_property
    def people(self) -> dict[str, list[VisitEntry]]:
        people: dict[str, list[VisitEntry]] = {}
        for visit in self.visits:
            people.setdefault(visit.subject, []).append(visit)
        return people

    @cached_property
    def appointments(self) -> dict[Appointment, dict[str, VisitEntry]]:
        """Each one's visits, by subject."""
        found: dict[Appointment, dict[str, VisitEntry]] = {one: {} for one in self.expected}
        for visit in self.visits:
            found.setdefault(Appointment(visit.session, visit.task), {})[visit.subject] = visit
        return {one: found[one] for one in sorted(found, key=_in_order)}

    @cached_property
    def groups(self) -> dict[str, str | None]:
        return {subject: groups.group_of(_typed(visits)) for subject, visits in self.people.items()}

    @cached_property
    def problems(self) -> list[tuple[str, str]]:
        """What somebody should see to, each with the name of its visit or participant."""
        shared = all(visit.state == "no_journals" for visit in self.visits)
        found = [(v.name, v.problem) for v in self.visits if v.problem and not shared]
        found += [(f"sub-{subject}", _UNLISTED) for subject in self.unlisted]
        found += [(f"sub-{subject}", _GONE) for subject in self.gone]
        for subject, visits in self.people.items():
            typed = sorted({name for name, count in _typed(visits) if count > 1})
            if typed and self.groups[subject] is None:
                words = f"Their visits were run as {' and '.join(typed)}, in different groups."
                found.append((f"sub-{subject}", words))
        return found

    @property
    def problems_by_words(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name, words in self.problems:
            names.setdefault(words, []).append(name)
        return names

    @cached_property
    def unpaired(self) -> dict[str, list[str]]:
        """The runs without an image, by the visit's name.

        It has only the sessions and tasks of which some images are in the dataset.
        """
        return {
            visit.name: visit.summary.unpaired
            for visits in self.appointments.values()
            if any(one.summary and one.summary.has_images for one in visits.values())
            for visit in visits.values()
            if visit.summary
        }

    @property
    def unpaired_by_words(self) -> dict[str, list[str]]:
        """The included people's runs that have no image, by the words that say why."""
        names: dict[str, list[str]] = {}
        for visit in self._included(self.visits):
            lost = visit.summary.lost if visit.summary else []
            runs = [run for run in self.unpaired.get(visit.name, ()) if run not in lost]
            if runs and visit.summary:
                words = "No image is named for its session and task."
                if visit.summary.has_images:
                    words = f"No image is paired with {', '.join(runs)}. `pavctl export` says why."
                names.setdefault(words, []).append(visit.name)
        return names

    @property
    def included_visits(self) -> list[VisitEntry]:
        return self._included(self.visits)

    @cached_property
    def participants(self) -> list[str]:
        """Everybody with a visit that was more than set up, the excluded too."""
        return list(dict.fromkeys(visit.subject for visit in self.visits if visit.took_place))

    @cached_property
    def expected(self) -> list[Appointment]:
        """Each kind of visit that anyone included has had, and each session that it lists."""
        found = set()
        for visit in (one for one in self.included_visits if one.took_place and one.task):
            listed = visit.summary.sessions if visit.summary and visit.session else []
            found |= {Appointment(session, visit.task) for session in (visit.session, *listed)}
        return sorted(found, key=_in_order)

    def lacks(self, subject: str) -> list[Appointment]:
        """The `expected` visits of which this person has no complete one."""
        done = {(visit.session, visit.task) for visit in self.people[subject] if visit.complete}
        return [one for one in self.expected if one not in done]

    @cached_property
    def complete_people(self) -> list[str]:
        """The people who are not excluded, and lack nothing."""
        included = (one for one in self.participants if one not in self.exclusions)
        return [subject for subject in included if self.expected and not self.lacks(subject)]

    def done(self, appointment: Appointment) -> int:
        """How many of the people who are included have a complete visit of this kind."""
        return sum(v.complete for v in self._included(self.appointments[appointment].values()))

    @cached_property
    def balance(self) -> dict[str, int]:
        """The complete people in each group. Empty without groups."""
        done = Counter(self.groups[subject] for subject in self.complete_people)
        counts = [one.summary.groups for one in self.visits if one.summary]
        if (most := math.lcm(*counts)) == 1:
            return {}
        names = {f"{GROUP_PREFIX}{number}" for number in range(most)} | set(filter(None, done))
        return {name: done[name] for name in sorted(names, key=_natural)}

    @property
    def balance_words(self) -> list[str]:
        counts = self.balance.items()
        return [f"{n} in group {name.removeprefix(GROUP_PREFIX)}" for name, n in counts]

    @cached_property
    def differences(self) -> list[Difference]:
        """The settings that differ among included people, within each kind of visit."""
        found = []
        for appointment, visits in self.appointments.items():
            settings = {
                visit.subject: visit.summary.protocol | visit.summary.setup
                for visit in self._included(visits.values())
                if visit.summary
            }
            found += [Difference(*appointment, *one) for one in protocols.differences(settings)]
        return found

    def report(self, visit: VisitEntry) -> Path | None:
        path = self.out / visit.summary.report if visit.summary else None
        return path if path and path.is_file() else None

    def row(self, visit: VisitEntry) -> dict[str, object]:
        """The visit's row in `status --json` and `load`."""
        return {
            "subject": visit.subject,
            "session": visit.session,
            "task": visit.task,
            "complete": visit.complete,
            "person_complete": visit.subject in self.complete_people,
            "verdict": visit.verdict,
            "excluded": visit.subject in self.exclusions,
            "exclusion_reason": self.exclusions.get(visit.subject),
            "group": self.groups[visit.subject],
            "state": visit.state,
            "problem": visit.problem,
            **{name: getattr(visit.summary, name, None) for name in _FIGURES},
            "unpaired": self.unpaired.get(visit.name),
            "report": self.report(visit),
        }

    def _included(self, visits: Iterable[VisitEntry]) -> list[VisitEntry]:
        return [visit for visit in visits if visit.subject not in self.exclusions]


def _typed(visits: Iterable[VisitEntry]) -> list[tuple[str, int]]:
    return [(one.summary.typed_subject, one.summary.groups) for one in visits if one.summary]
