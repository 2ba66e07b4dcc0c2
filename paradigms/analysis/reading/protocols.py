"""Whether visits were run with the same settings."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from labfiles import bids, layout
from labfiles.errors import BadInput

WORDING = "wording file"
_MOST_NAMED = 3


class Difference(NamedTuple):
    setting: str
    who: dict[str, list[str]]  # by value, the commonest first

    def __str__(self) -> str:
        values = (f"{value:.60} for {_some(names)}" for value, names in self.who.items())
        return f"{self.setting} is {', but '.join(values)}"


def differences(settings: Mapping[str, Mapping[str, str]]) -> list[Difference]:
    """`settings` are by visit. One that a visit lacks is no difference: releases add settings."""
    seen: dict[str, dict[str, list[str]]] = {}
    for name, theirs in settings.items():
        for setting, value in theirs.items():
            seen.setdefault(setting, {}).setdefault(value, []).append(name)
    return [
        Difference(setting, dict(sorted(who.items(), key=lambda one: -len(one[1]))))
        for setting, who in seen.items()
        if len(who) > 1
    ]


@dataclass(frozen=True)
class Protocols:
    """What the export's summaries say of some visits. Other software's data has none."""

    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By visit."""
    factors: frozenset[str] = frozenset()
    """The settings that their paradigm declared as varied on purpose."""
    groups: int = 1
    """How many counterbalancing groups it has."""
    unknown: Sequence[str] = ()
    """The visits that have a journal and no summary."""

    def undeclared(
        self, factors: Collection[str] = (), former: Mapping[str, object] = {}
    ) -> list[Difference]:
        """The differences in no factor. A visit that lacks a setting had its `former` value."""
        before = {key: json.dumps(value) for key, value in former.items()}
        found = differences({name: before | {**own} for name, own in self.settings.items()})
        allowed = {WORDING, *self.factors, *factors}
        return [one for one in found if one.setting.partition(".")[0] not in allowed]

    def pooled(
        self, pool: bool, factors: Collection[str] = (), former: Mapping[str, object] = {}
    ) -> list[str]:
        """Warnings for one analysis of them all. Refuses other protocols, unless `pool` is set."""
        other = self.undeclared(factors, former)
        if other and not pool:
            raise BadInput(
                f"The protocols differ: {'; '.join(map(str, other[:_MOST_NAMED]))}.",
                "Choose people with --subject, or give --pool to analyse them together.",
            )
        warnings = [f"Different protocols are pooled: {one}." for one in other]
        found = differences(self.settings)
        warnings += [f"The wording differs: {one}." for one in found if one.setting == WORDING]
        if self.unknown and len(self.unknown) + len(self.settings) > 1:
            names = _some(self.unknown)
            warnings.append(f"The protocol of {names} was not compared. Run `pavctl export`.")
        return warnings


def read_protocols(root: Path, task: str, visits: Iterable[tuple[str, str]]) -> Protocols:
    """Read the protocols of these visits, each a subject and a session, which may be empty."""
    settings, unknown, groups = {}, [], 1
    factors: set[str] = set()
    for subject, session in visits:
        visit = layout.VisitPaths.at(root, subject, session)
        paths = layout.summaries(root, visit.data_folder).values()
        summary = next((one for one in map(bids.read_json, paths) if one.get("task") == task), {})
        if isinstance(protocol := summary.get("protocol"), dict):
            settings[visit.name] = {key: str(value) for key, value in protocol.items()}
            if isinstance(declared := summary.get("factors"), list):
                factors.update(map(str, declared))
            groups = max(groups, count if type(count := summary.get("groups")) is int else 1)
        elif any(visit.path.rglob("journal-*.jsonl")):
            unknown.append(visit.name)
    return Protocols(settings, frozenset(factors), groups, unknown)


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
