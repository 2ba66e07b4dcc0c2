"""Exporting from a damaged visit, when an earlier export may be the better record."""

from collections.abc import Collection, Mapping
from pathlib import Path

from controller.bus.messages.lifecycle import Closed
from controller.export.names import Names
from controller.export.source import Source
from controller.export.tsv import Files
from controller.export.visit_export import VisitExport
from controller.journal.files import essentials_of, journals, read_journal
from controller.journal.stamp import CHANGED, how_to_accept
from labfiles.layout import DERIVATIVES, MEDIA
from labfiles.saving import save

_KEPT = "No exported file was replaced or removed."


def damage_problems(out: Path, subject: VisitExport, stale: list[str]) -> list[str]:
    """The damage that nobody has accepted. `stale` are exported files that would now go."""
    return [
        *_journal_problems(subject.source, stale),
        *(f"{problem} {_KEPT}" for problem in subject.damage),
        *_other_changes(out, subject.source, subject.altered),
    ]


def _other_changes(out: Path, source: Source, altered: Collection[str]) -> list[str]:
    """The changes that only the last export can tell, apart from those in files of samples."""
    known = {damage.path.name for damage in source.damage}
    return [
        f"{source.folder / name} is damaged or gone: {CHANGED}. {_KEPT} Restore it from a copy. "
        + how_to_accept(out, source.visit)
        for name in altered
        if name not in known and not name.startswith(("essentials-", "eye-", "signal-"))
    ]


def _journal_problems(source: Source, stale: list[str]) -> list[str]:
    problems = [
        f"{source.folder}: {damage.cause} {_KEPT} Restore that file from a copy."
        for damage in source.damage
        if damage.key not in source.overruled
    ]
    # A journal without essentials that was cut short looks like a crash. Its export tells.
    gone = [name for name in stale if "attempt" not in name and not name.startswith(f"{MEDIA}/")]
    if gone and not source.damage and (cut := list(filter(_may_be_cut, journals(source.folder)))):
        problems.append(
            f"{cut[-1]} seems damaged: it ends early, and no longer gives {gone[0]}. {_KEPT} "
            "Restore it from a copy, or move the files that it no longer gives out of the dataset."
        )
    return problems


def renaming_problems(source: Source, stale: list[str]) -> list[str]:
    """Why a visit that cannot be wholly rebuilt is not paired: a new name may be an old one."""
    if not (runs := [name for name in stale if "/func/" in name]):
        return []
    return [
        f"{source.visit.name} was not paired with its images, since these may be the only copies: "
        f"{', '.join(runs)}. {_KEPT} Restore what sourcedata lacks, or move these files away."
    ]


def _may_be_cut(journal: Path) -> bool:
    return not essentials_of(journal).exists() and not any(
        isinstance(event, Closed) and event.worker == "session" for event in read_journal(journal)
    )


def safe_files(
    out: Path,
    source: Source,
    files: Mapping[str, bytes],
    *,
    accepted: bool,
    names: Names | None = None,
) -> Files:
    """The files to write: the new ones, and once the damage is `accepted`, all but the
    damaged attempts'. What they replace is first copied to `before-damage`."""
    names, stems = names or Names(source), list[str]()
    for attempt in source.attempts:
        if any(attempt.start in damage.starts for damage in source.damage):
            stems += [names.events(attempt), names.recordings(attempt)]
    safe = {}
    for name, content in files.items():
        if (path := out / name).is_file() and (before := path.read_bytes()) != content:
            if not accepted or name.startswith(tuple(f"{stem}_" for stem in stems)):
                continue
            if not (copy := out / DERIVATIVES / "before-damage" / name).exists():
                save(copy, before)
        safe[name] = content
    return safe
