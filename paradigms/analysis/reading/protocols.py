"""Whether visits were run with the same settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from labfiles import bids, layout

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


def pooling_warnings(root: Path, task: str, visits: Iterable[tuple[str, str]]) -> list[str]:
    """For one analysis of these visits, each a subject and a session, which may be empty.

    It reads the summaries that `pavctl export` writes. Other software's data has none.
    """
    settings, unknown = {}, []
    for subject, session in visits:
        visit = layout.VisitPaths.at(root, subject, session)
        paths = layout.summaries(root, visit.data_folder).values()
        summaries = [one for one in map(bids.read_json, paths) if one.get("task") == task]
        if summaries and isinstance(protocol := summaries[0].get("protocol"), dict):
            settings[visit.name] = {key: str(value) for key, value in protocol.items()}
        elif any(visit.path.rglob("journal-*.jsonl")):
            unknown.append(visit.name)
    warnings = [f"Different protocols are pooled: {one}." for one in differences(settings)]
    if unknown and len(unknown) + len(settings) > 1:
        warnings.append(f"The protocol of {_some(unknown)} was not compared. Run `pavctl export`.")
    return warnings


def _some(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")
