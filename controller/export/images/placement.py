"""Pairs one visit with the dataset's images, by the lab's decisions first and then by rule."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from controller.bus.messages.visit import PhaseStart
from controller.export.images import search
from controller.export.images.bold import bold_files, read_images, scan_name
from controller.export.images.decisions import Decision, read_decisions, standing
from controller.export.images.pairing import Decided, Key, Pairing, Scan, pair
from controller.export.images.scans import is_one_day, scans_of
from controller.export.ownership import is_placeholder
from controller.export.source import Source
from labfiles.errors import BadInput

How = Literal["hand", "series", "order", "lost"]


@dataclass
class Placement:
    folder: str  # of the visit's BIDS files: `sub-01`, or `sub-01/ses-2`
    task: str  # their label, which is the images' if those were paired by hand
    has_images: bool = False
    stems: dict[Key, str] = field(default_factory=dict)
    how: dict[Key, How] = field(default_factory=dict)  # of the scans that are settled
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def stem_of(self, start: PhaseStart) -> str | None:
        """The stem of an attempt's image, if it has one."""
        return self.stems.get((start.phase, start.arming))

    def how_of(self, start: PhaseStart) -> How | None:
        return self.how.get((start.phase, start.arming))


def place(out: Path, source: Source) -> Placement:
    placement, scans = Placement(source.visit.data_folder, source.task), scans_of(source)
    decided = _follow(out, source, scans, standing(read_decisions(source.folder)), placement)
    folders = search.folders(out, source)
    for image in list(decided.pairs.values())[:1]:
        folders, placement.task = [image.folder], image.task
    found = {}
    for folder in folders:
        func = out / folder / "func"
        if files := [p for p in bold_files(func) if search.task_of(p) == placement.task]:
            found[folder] = files
        placement.notes += search.duplicates(func, placement.task)
    if not found:
        placement.notes += search.other_labels(out, source, placement.task)
    elif found.keys().isdisjoint(search.may_follow_images(out, source)):
        placement.problems.append(
            f"Its images seem to be in {' or '.join(found)}, and the visit is in "
            f"{placement.folder}. Convert them again under that session. If it is the visit's "
            "session that is wrong, correct it with `pavctl rename --to-session`."
        )
    else:
        placement.has_images = True
        own = placement.folder
        _pair(out, source, scans, decided, {own: found[own]} if own in found else found, placement)
    return placement


def _follow(
    out: Path, source: Source, scans: list[Scan], decisions: Sequence[Decision], into: Placement
) -> Decided:
    """Find the images of the decisions. A run whose image is gone is given no other."""
    images = search.candidates(out, source) if any(one.image for one in decisions) else []
    decided, names = Decided(), {scan.key: scan.name for scan in scans}
    for one in decisions:
        image = one.image_among(images)
        if one.scan is None:
            decided.no_run |= {image.stem} if image else set()
        elif one.scan not in names:
            continue  # the journal has lost it, which export names as damage
        elif one.kind == "lost":
            decided.no_image.add(one.scan)
            into.how[one.scan] = "lost"
        elif image and all(image.can_join(other) for other in decided.pairs.values()):
            decided.pairs[one.scan] = image
        else:
            decided.no_image.add(one.scan)
            into.problems.append(
                f"{one.image} was paired with {names[one.scan]} by hand, and is gone or has "
                "changed. Restore it, or decide again with `pavctl pair`."
            )
    return decided


def _pair(
    out: Path,
    source: Source,
    scans: list[Scan],
    decided: Decided,
    found: dict[str, list[Path]],
    into: Placement,
) -> None:
    """`found` are the files of each folder that may be the visit's."""
    others = [scan.series for scan in source.scans.values() if scan.series]
    try:
        pairings = {
            folder: pair(scans, read_images(out, files), others, is_one_day(source), decided)
            for folder, files in found.items()
        }
    except BadInput as error:
        into.folder = next(iter(found)) if len(found) == 1 else into.folder
        into.problems.append(str(error))
        return
    fitting = [folder for folder, one in pairings.items() if len(pairings) == 1 or _numbered(one)]
    if len(fitting) != 1:
        into.problems.append(
            f"It has no session, and {' and '.join(found)} hold images of its task. Give one of "
            "its runs its image with `pavctl pair`."
        )
        return
    into.folder, pairing = fitting[0], pairings[fitting[0]]
    for scan, image in pairing.pairs.items():
        by_rule: How = "series" if scan.series in image.series else "order"
        into.stems[scan.key] = image.stem
        into.how[scan.key] = "hand" if scan.key in decided.pairs else by_rule
    into.problems += pairing.problems
    into.notes += pairing.notes + sorted(
        f"The length of {image.name} was not checked, since its header cannot be read."
        for image in pairing.pairs.values()
        if image.volumes is None
    )


def _numbered(pairing: Pairing) -> bool:
    """Whether series numbers confirm every pair.

    Only they tell one session's runs from another's.
    """
    agree = (scan.series in image.series for scan, image in pairing.pairs.items())
    return bool(pairing.pairs) and not pairing.problems and all(agree)


def clear_rivals(out: Path, placement: Placement, ours: Collection[str]) -> list[str]:
    """Remove placeholders that would be read instead of our tables, and name other such tables."""
    func, task = out / placement.folder / "func", placement.task
    paired = {scan_name(Path(f"{stem}_events.tsv")) for stem in placement.stems.values()}
    unpaired = {scan_name(path) for path in bold_files(func)} - paired
    problems = []
    for path in sorted(func.glob("sub-*_events.tsv")) if paired else ():
        if search.task_of(path) != task or scan_name(path) in unpaired:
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
