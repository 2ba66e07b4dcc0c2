"""pavctl's columns of `participants.tsv`, in a table of its own or in the lab's."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export.tables.sidecars import COLUMNS
from controller.export.toplevel import groups
from controller.export.toplevel.lab_table import ID, LabTable
from controller.export.tsv import Row, cell, to_json
from labfiles.bids import read_json
from labfiles.errors import BadInput
from labfiles.exclusions import Exclusions
from labfiles.layout import GROUP_PREFIX
from labfiles.saving import save
from paradigms.analysis.reading.participants import exclusions_in_table

GROUP, EXCLUDED, REASON = "group", "excluded", "exclusion_reason"
SPARE_GROUP = "pavctl_group"  # where the lab has a `group` of its own
_GROUP = {"Description": "Counterbalancing: the number is what subject.group() gave the plan"}
_MEANINGS: dict[str, object] = {
    GROUP: _GROUP,
    SPARE_GROUP: _GROUP,
    EXCLUDED: {
        "Description": "Whether pavctl's analyses leave this participant out",
        "Levels": {"yes": "Left out", "no": "Included"},
    },
    REASON: {"Description": "Why they are left out"},
    "simulated": {"Description": COLUMNS["simulated"]},
}


@dataclass(frozen=True)
class Roster:
    """What pavctl knows of each `sub-ID`."""

    headers: Mapping[str, list[Header]]  # the first of each of their visits
    exclusions: Exclusions
    excluded: Collection[str]  # IDs without "sub-"

    @classmethod
    def of(cls, out: Path, headers: Mapping[str, Header]) -> "Roster":
        """`headers` is by the visit's name."""
        by_person: dict[str, list[Header]] = {}
        for name, header in headers.items():
            by_person.setdefault(name.partition("_")[0], []).append(header)
        record = Exclusions.read(out)
        excluded = set(record.in_force)
        with suppress(BadInput):  # a `yes` stays even if the record of decisions was lost
            excluded |= {one for one in exclusions_in_table(out) if not record.knows(one)}
        return cls(by_person, record, excluded)

    def group(self, person: str) -> str | None:
        visits = self.headers.get(person, ())
        return groups.group_of((one.subject or "", groups.group_count(one)) for one in visits)

    def is_excluded(self, person: str) -> bool:
        return person.removeprefix("sub-") in self.excluded

    def rows(self, people: Iterable[str]) -> list[Row]:
        simulated = {name: int(any(h.simulated for h in hs)) for name, hs in self.headers.items()}
        marked = any(simulated.values())
        return [
            {
                ID: person,
                GROUP: self.group(person),
                EXCLUDED: "yes" if self.is_excluded(person) else "no",
                **({"simulated": simulated.get(person)} if marked else {}),
            }
            for person in people
        ]


def sidecar(columns: Iterable[str]) -> dict[str, object]:
    return {name: _MEANINGS[name] for name in columns if name in _MEANINGS}


def update_lab_table(path: Path, roster: Roster, people: Iterable[str]) -> list[str]:
    """Add rows for `people`, and keep our columns up to date. Returns those columns.

    The table gains columns only once somebody has been excluded.
    """
    table = LabTable(path)
    decided = [f"sub-{subject}" for subject in roster.exclusions.in_force]
    for person in sorted({*people, *decided}):
        table.add_row(person)
    known = {person: group for person in table.participants if (group := roster.group(person))}
    has_ours = any(table.get(p, GROUP).startswith(GROUP_PREFIX) for p in table.participants)
    spare = SPARE_GROUP in table.columns or (GROUP in table.columns and not has_ours)
    group_column = SPARE_GROUP if spare else GROUP
    for name in [group_column] * bool(known) + [EXCLUDED] if roster.exclusions.decisions else ():
        table.add_column(name)
    for person, group in known.items() if group_column in table.columns else ():
        if (before := table.get(person, group_column)).startswith(GROUP_PREFIX) or not before:
            table.set(person, group_column, group)
    for person in table.participants if EXCLUDED in table.columns else ():
        if person in decided:  # a `yes` is never taken back here
            _mark(table, person, "yes", roster.exclusions)
        elif person in roster.headers and not table.get(person, EXCLUDED):
            table.set(person, EXCLUDED, "no")
    table.save()
    return [name for name in (group_column, EXCLUDED, REASON) if name in table.columns]


def unmark(path: Path, person: str, exclusions: Exclusions) -> None:
    """Take our exclusion out of the lab's table, and leave its own words."""
    table = LabTable(path)
    if EXCLUDED in table.columns and person in table.participants:
        _mark(table, person, "no", exclusions)
        table.save()


def _mark(table: LabTable, person: str, word: str, exclusions: Exclusions) -> None:
    """Mark who is excluded, and remove any reason that an earlier release published."""
    table.set(person, EXCLUDED, word)
    parts = before = f"; {table.get(person, REASON)}; "
    reasons = exclusions.published_reasons(person.removeprefix("sub-"))
    for reason in sorted(reasons, key=len, reverse=True):
        parts = parts.replace(f"; {table.as_saved(cell(reason))}; ", "; ")
    if parts != before and REASON in table.columns:
        table.set(person, REASON, parts[2:-2])


def update_lab_sidecar(path: Path, columns: Iterable[str]) -> None:
    """Describe those of our columns that it does not. Its own entries stay."""
    if not (wanted := sidecar(columns)) or path.is_symlink():
        return
    theirs = read_json(path)
    if lacking := {name: entry for name, entry in wanted.items() if name not in theirs}:
        save(path, to_json(theirs | lacking))
