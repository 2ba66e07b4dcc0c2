"""Pairing a visit's runs with their images by hand: what was typed, checked and stored."""

from collections.abc import Sequence
from pathlib import Path

from controller.export.dataset import dataset_lock
from controller.export.images.bold import scan_name
from controller.export.images.decisions import Decision, read_decisions, save_decisions, standing
from controller.export.images.pairing import Image, Scan
from controller.export.images.scans import scanned, scans_of
from controller.export.images.search import candidates
from controller.export.report.wording import some
from controller.export.source import Source
from controller.journal.attempt import Attempt
from devices.clock import wall_time
from labfiles.errors import BadInput
from labfiles.layout import BOOKKEEPING
from labfiles.text import squeezed

MOST_VOLUMES_OFF = 10  # scanners add or split off a few noise volumes


def decide(
    out: Path,
    source: Source,
    pairs: Sequence[str],
    others: Sequence[str] = (),
    *,
    undo: bool = False,
    any_length: bool = False,
) -> None:
    """Store all of the decisions, or none. `undo` first takes back those that stand.

    `pairs` are such as "run 2=IMAGE", "run 1=lost" and "run 3=-". `others` are no run's images.
    """
    images, when = candidates(out, source), wall_time().isoformat(timespec="seconds")
    new = [_decision(source, images, text, when, any_length) for text in pairs]
    for image in (_image(images, text) for text in others):
        new.append(Decision("other", when, None, image.stem, image.digest))
    if len({one.scan or one.image for one in new}) < len(new):
        raise BadInput("A run or an image is named twice.", "Give each of them once.")
    (out / BOOKKEEPING).mkdir(exist_ok=True)
    with dataset_lock(out):
        stored = read_decisions(source.folder)
        taken = {one.image_among(images) for one in new if one.kind == "paired"}
        stored += [
            Decision("undone", when, old.scan, old.image)
            for old in standing(stored)
            if undo or (old.kind == "other" and old.image_among(images) in taken)
        ]
        _check_together(source, images, standing(stored + new))
        save_decisions(source.folder, stored + new)


def _decision(
    source: Source, images: list[Image], text: str, when: str, any_length: bool
) -> Decision:
    name, _, typed = (part.strip() for part in text.partition("="))
    if not (name and typed):
        raise BadInput(
            f"{text!r:.80} is not a run and its image.",
            'Give such as "run 2=IMAGE", "run 1=lost" or "run 1=-", with the quotes.',
        )
    scan = _scan(source, name)
    if typed.lower() in ("lost", "-"):
        return Decision("undone" if typed == "-" else "lost", when, scan.key)
    image = _image(images, typed)
    if words := scan.other_tr(image):
        raise BadInput(f"{image.name} {words}.", "Choose another image, or mend its sidecar.")
    if not any_length:
        _check_length(scan, scanned(source)[scan.key], image)
    return Decision("paired", when, scan.key, image.stem, image.digest)


def _check_length(scan: Scan, attempt: Attempt, image: Image) -> None:
    start, excess = attempt.start, scan.excess(image)
    if excess > 0 and excess * start.scan.pulses_per_volume == start.skip_pulses:
        doubt = "That is the number of its dummy volumes, which would make every onset wrong."
    elif abs(excess) > MOST_VOLUMES_OFF:
        doubt = "It may be another scan."
    else:
        return
    raise BadInput(
        f"{image.name} {scan.other_length(image)}. {doubt}",
        "If it does begin with the run's first stored volume, add --any-length.",
    )


def _scan(source: Source, typed: str) -> Scan:
    """The scan of that name, or "run 2" if no other has that number. A repeat needs its attempt."""

    def names(scan: Scan) -> set[str]:
        start = attempts[scan.key].start
        titles = (start.title, f"run {start.number or 1}")
        endings = ("", f" attempt {start.attempt}")
        return {squeezed(title + ending) for title in titles for ending in endings}

    scans, attempts = scans_of(source), scanned(source)
    exact = [scan for scan in scans if squeezed(typed) == squeezed(scan.name)]
    if len(found := exact or [scan for scan in scans if squeezed(typed) in names(scan)]) == 1:
        return found[0]
    raise BadInput(
        f"This visit has {'several scans' if found else 'no scan'} called {typed!r:.80}.",
        f"It has: {'; '.join(scan.name for scan in found or scans) or 'none'}.",
    )


def _image(images: list[Image], typed: str) -> Image:
    """The image named by any of its files, or by a part that no other has, such as run-02."""
    name = typed.strip().replace("\\", "/").rpartition("/")[2].partition(".")[0]
    parts = set(scan_name(Path(f"{name.removesuffix('_bold')}_bold")).split("_"))
    found = [image for image in images if parts <= set(image.name.split("_"))]
    found = [image for image in found if parts == set(image.name.split("_"))] or found
    if len(found) == 1:
        return found[0]
    if not images:
        raise BadInput(
            "The dataset has no image that can be this visit's.",
            "Convert them into the person's func folder, in the visit's session.",
        )
    raise BadInput(
        f"{typed!r:.200} names {'several' if found else 'none'} of this visit's images.",
        f"Choose among {some([image.name for image in found or images])}.",
    )


def _check_together(source: Source, images: list[Image], decisions: list[Decision]) -> None:
    names = {scan.key: scan.name for scan in scans_of(source)}
    seen: dict[Image, Decision] = {}
    for one in decisions:
        if not (image := one.image_among(images)):
            continue
        for other, earlier in seen.items():
            if other == image and (earlier.scan or one.scan):
                uses = (names.get(d.scan, "") if d.scan else "no run" for d in (earlier, one))
                raise BadInput(
                    f"{image.name} would be the image of both {' and '.join(uses)}.",
                    'Change both in one command, or take one back, as in "run 1=-".',
                )
            if earlier.scan and one.scan and not image.can_join(other):
                raise BadInput(
                    f"{other.name} and {image.name} differ in their session or task label.",
                    "All images of a visit share those. Rename one, or start afresh with --undo.",
                )
        seen[image] = one
