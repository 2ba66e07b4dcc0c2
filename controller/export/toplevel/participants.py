"""pavctl's columns of `participants.tsv`, in a table of its own or in the lab's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export.tables.sidecars import COLUMNS
from controller.export.toplevel import groups
from controller.export.toplevel.exclusions import Exclusions
from controller.export.toplevel.lab_table import ID, LabTable
from controller.export.tsv import Row, cell, to_json
from labfiles.bids import read_json
from labfiles.saving import save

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

    @classmethod
    def of(cls, out: Path, headers: Mapping[str, Header]) -> "Roster":
        """`headers` is by the visit's name."""
        by_person: dict[str, list[Header]] = {}
        for name, header in headers.items():
            by_person.setdefault(name.partition("_")[0], []).append(header)
        return cls(by_person, Exclusions.read(out))

    def group(self, person: str) -> str | None:
        visits = self.headers.get(person, ())
        return groups.group_of((one.subject or "", groups.group_count(one)) for one in visits)

    def reason(self, person: str) -> str | None:
        return self.exclusions.reason(person.removeprefix("sub-"))

    def rows(self, people: Iterable[str]) -> list[Row]:
        simulated = {name: int(any(h.simulated for h in hs)) for name, hs in self.headers.items()}
        marked = any(simulated.values())
        return [
            {
                ID: person,
                GROUP: self.group(person),
                EXCLUDED: "no" if self.reason(person) is None else "yes",
                REASON: self.reason(person),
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
    listed = {decision.subject for decision in roster.exclusions.decisions}
    for person in sorted({*people, *(f"sub-{s}" for s in listed if roster.reason(s) is not None)}):
        table.add_row(person)
    known = {person: group for person in table.participants if (group := roster.group(person))}
    has_ours = any(table.get(p, GROUP).startswith(groups.PREFIX) for p in table.participants)
    spare = SPARE_GROUP in table.columns or (GROUP in table.columns and not has_ours)
    group_column = SPARE_GROUP if spare else GROUP
    for name in [group_column] * bool(known) + [EXCLUDED, REASON] if listed else ():
        table.add_column(name)
    for person, group in known.items() if group_column in table.columns else ():
        if (before := table.get(person, group_column)).startswith(groups.PREFIX) or not before:
            table.set(person, group_column, group)
    if {EXCLUDED, REASON} <= set(table.columns):
        for person in table.participants:
            _mark(table, person, roster)
    table.save()
    return [name for name in (group_column, EXCLUDED, REASON) if name in table.columns]


def _mark(table: LabTable, person: str, roster: Roster) -> None:
    """Our reason follows any words of the lab's. A `yes` is never taken back here."""
    text, theirs = table.get(person, REASON), _labs_words(table, person, roster.exclusions)
    if (reason := roster.reason(person)) is not None:
        if theirs != text or not text or table.get(person, EXCLUDED) != "yes":
            table.set(person, REASON, "; ".join(filter(None, (theirs, cell(reason)))))
        table.set(person, EXCLUDED, "yes")
    elif person in roster.headers and not table.get(person, EXCLUDED):
        table.set(person, EXCLUDED, "no")


def unmark(path: Path, person: str, exclusions: Exclusions) -> None:
    """Take our exclusion out of the lab's table, and leave its own words."""
    table = LabTable(path)
    if {EXCLUDED, REASON} <= set(table.columns) and person in table.participants:
        table.set(person, REASON, _labs_words(table, person, exclusions))
        table.set(person, EXCLUDED, "no")
        table.save()


def _labs_words(table: LabTable, person: str, exclusions: Exclusions) -> str:
    text = table.get(person, REASON)
    ours = map(cell, exclusions.reasons_ever(person.removeprefix("sub-")))
    endings = [one for one in ours if text == one or text.endswith(f"; {one}")]
    return text.removesuffix(max(endings, key=len)).removesuffix("; ") if endings else text


def update_lab_sidecar(path: Path, columns: Iterable[str]) -> None:
    """Describe those of our columns that it does not. Its own entries stay."""
    if not (wanted := sidecar(columns)) or path.is_symlink():
        return
    theirs = read_json(path)
    if lacking := {name: entry for name, entry in wanted.items() if name not in theirs}:
        save(path, to_json(theirs | lacking))
