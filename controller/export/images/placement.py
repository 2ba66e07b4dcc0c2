"""Pairs one visit with the dataset's images: where to look, and what the journal expects."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from controller.bus.messages.visit import PhaseStart
from controller.export.images.bold import bold_files, read_images, scan_name
from controller.export.images.pairing import Image, Pairing, Scan, pair
from controller.export.ownership import is_placeholder
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.folders import list_visits
from devices.scanner.pulses import SILENT_TRS
from labfiles import bids
from labfiles.errors import BadInput
from labfiles.layout import bids_label

_ONE_DAY = timedelta(hours=12)


@dataclass
class Placement:
    folder: str  # of the visit's BIDS files: `sub-01`, or `sub-01/ses-2`
    has_images: bool = False
    stems: dict[tuple[int, int], str] = field(default_factory=dict)  # by phase and attempt
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def stem_of(self, start: PhaseStart) -> str | None:
        """That of its image, if it has one."""
        return self.stems.get((start.phase, start.arming))


def place(out: Path, source: Source) -> Placement:
    own, task = source.visit.data_folder, bids_label(source.header.task or "")
    attempts = {_scan(source, a): a for a in source.attempts if a.start.tr_s and a.began}
    found = {
        folder: files
        for folder in _folders(out, source)
        if (files := [p for p in bold_files(out / folder / "func") if _task(p) == task])
    }
    if not found:
        return Placement(own, notes=_other_tasks(out, source, task))
    if source.visit.session and own not in found:
        problem = (
            f"Its images seem to be in {' or '.join(found)}, and the visit is in {own}. Rename "
            f"that folder and its files, or {source.folder}, so that both have one session."
        )
        return Placement(own, problems=[problem])
    try:
        pairings = {
            folder: _pair(source, attempts, read_images(out, found[folder]))
            for folder in ([own] if own in found else found)
        }
    except BadInput as error:
        return Placement(next(iter(found)) if len(found) == 1 else own, True, problems=[str(error)])
    fitting = [folder for folder, one in pairings.items() if len(pairings) == 1 or _numbered(one)]
    if len(fitting) != 1:
        problem = (
            f"It has no session, and {' and '.join(found)} hold images of its task. Move what "
            f"{source.folder} holds into a folder ses-LABEL there."
        )
        return Placement(own, True, problems=[problem])
    pairing = pairings[fitting[0]]
    stems = {
        (attempts[scan].start.phase, attempts[scan].start.arming): image.stem
        for scan, image in pairing.pairs.items()
    }
    unread = [
        f"The length of {image.name} was not checked, since its header cannot be read."
        for image in pairing.pairs.values()
        if image.volumes is None
    ]
    return Placement(fitting[0], True, stems, pairing.problems, pairing.notes + sorted(unread))


def clear_rivals(
    out: Path, source: Source, placement: Placement, ours: Collection[str]
) -> list[str]:
    """Remove placeholders that would be read instead of our tables, and name other such tables."""
    func, task = out / placement.folder / "func", bids_label(source.header.task or "")
    paired = {scan_name(Path(f"{stem}_events.tsv")) for stem in placement.stems.values()}
    unpaired = {scan_name(path) for path in bold_files(func)} - paired
    problems = []
    for path in sorted(func.glob("sub-*_events.tsv")) if paired else ():
        if _task(path) != task or scan_name(path) in unpaired:
            continue
        if path.relative_to(out).as_posix() in ours:
            continue
        if is_placeholder(path):
            path.unlink()
        else:
            problems.append(
                f"{path} is left as it is, since pavctl did not write it or it was changed since. "
                "Move it away, or it may be read instead of an image's own table."
            )
    return problems


def _task(path: Path) -> str | None:
    return bids.entities(path).get("task")


def _folders(out: Path, source: Source) -> list[str]:
    """Those that may hold this visit's images, and are no other visit's of the same task."""
    visit, person = source.visit, source.subject
    sessions = [f"{person}/{path.name}" for path in sorted((out / person).glob("ses-*"))]
    if visit.session:
        sessions = [one for one in sessions if _plain(one) == _plain(visit.data_folder)]
    others = [f for f in (person, *sessions) if f != visit.data_folder and (out / f).is_dir()]
    if any(bold_files(out / folder / "func") for folder in others):
        taken = {
            v.data_folder for v in list_visits(out) if v.matches(visit.subject, task=visit.task)
        }
        return [visit.data_folder, *(folder for folder in others if folder not in taken)]
    return [visit.data_folder]


def _plain(label: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", label.lower())


def _other_tasks(out: Path, source: Source, task: str) -> list[str]:
    """A hint, where images under another task's label may be this visit's."""
    files = bold_files(out / source.visit.data_folder / "func")
    known = {v.task for v in list_visits(out) if v.subject == source.visit.subject} if files else ()
    labels = {
        label for p in files if (label := _task(p) or "") not in known and "rest" not in label
    }
    return [
        f"No image has task-{task} in its name, so none was paired. There is task-{label}."
        for label in sorted(labels)
    ]


def _numbered(pairing: Pairing) -> bool:
    """Only series numbers can tell one session's runs from another's."""
    agree = (scan.series in image.series for scan, image in pairing.pairs.items())
    return bool(pairing.pairs) and not pairing.problems and all(agree)


def _pair(source: Source, attempts: dict[Scan, Attempt], images: list[Image]) -> Pairing:
    began = [
        source.log[source.index_of(a.start)][1].wall_time(a.start.t) for a in attempts.values()
    ]
    others = [scan.series for scan in source.scans.values() if scan.series]
    return pair(list(attempts), images, others, not began or max(began) - min(began) < _ONE_DAY)


def _scan(source: Source, attempt: Attempt) -> Scan:
    assert attempt.start.tr_s and attempt.began
    context = source.log[source.index_of(attempt.start)][1]
    return Scan(
        source.name_of(attempt),
        attempt.start.tr_s,
        *_volumes(attempt, attempt.start.tr_s),
        attempt.completed,
        attempt.series,
        next(n for n, launch in enumerate(source.launches) if context.is_in(launch)),
        attempt.began.t,
    )


def _volumes(attempt: Attempt, tr_s: float) -> tuple[int, int | None]:
    """The fewest and the most that its image can have."""
    train, fixed = attempt.train, attempt.start.volumes  # None where answers decide the length
    planned = fixed or (attempt.armed and attempt.armed.volumes) or 1
    if not (train and train.times):  # only the scan's start is known
        shown_s = attempt.flips[-1].planned_s if attempt.ran_to_end and attempt.flips else 0
        return max(min(int(shown_s / tr_s), planned), 1), planned
    heard = train.volume
    if not attempt.ran_to_end:  # the scanner may have run on, or lost what it was acquiring
        return max(heard - 2, 1), max(planned, heard + 1)
    if heard == planned:
        return heard, heard
    if attempt.end and not train.silent(attempt.end.t):
        return heard - 1, None
    # It was stopped by hand within a volume, or its last pulses were lost.
    return heard - 1, min(heard + math.floor(SILENT_TRS), max(fixed or 0, heard + 1))
