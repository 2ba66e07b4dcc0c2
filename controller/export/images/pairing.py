"""Which converted image is which attempt at a run. It reads no file, and guesses nothing."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

_DAY_S = 24 * 3600
_TR_TOLERANCE = 0.01
_SAME_CLOCK_S, _OTHER_SCAN_S = 2.0, 15.0
_BY_SERIES = "Enter each run's series number with `pavctl series`."


@dataclass(frozen=True)
class Scan:
    """An attempt at a run, as the journal has it."""

    name: str
    tr_s: float
    least_volumes: int
    most_volumes: int | None  # None if the scanner ran on unheard
    completed: bool = True  # labs often discard the image of one that was not
    series: int | None = None
    launch: int = 0  # `began_s` compares only within one
    began_s: float = 0.0

    @property
    def length(self) -> str:
        least, most = self.least_volumes, self.most_volumes
        count = least if least == most else f"{least} to {most}" if most else f"{least} or more"
        return f"{count} volumes"


@dataclass(frozen=True)
class Image:
    """One acquisition, with all of its echoes and parts. None stands for what is not known."""

    stem: str  # its path from the top of the dataset, as its events table must begin
    volumes: int | None = None
    tr_s: float | None = None
    series: frozenset[int] = frozenset()  # a scanner may number each echo and part
    time_of_day_s: float | None = None
    run: int | None = None

    @property
    def name(self) -> str:
        return self.stem.rpartition("/")[2]


@dataclass
class Pairing:
    pairs: dict[Scan, Image] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # each with its remedy
    notes: list[str] = field(default_factory=list)


def pair(
    scans: Sequence[Scan],
    images: Sequence[Image],
    other_series: Collection[int] = (),
    one_day: bool = True,
) -> Pairing:
    """`scans` are in the order of doing. `other_series` are those of scans without a task.

    1. A series number that the operator noted names its image.
    2. The rest go by order of acquisition, where only one way fits the lengths.
    3. That order is given up if the images' times of day contradict it.
    """
    result, noted = Pairing(), {scan.series for scan in scans}
    images = [i for i in images if i.series & noted or i.series.isdisjoint(other_series)]
    order = _in_order(images) if one_day else None
    open_scans, open_images = _by_series(scans, order or images, result)
    numbered = dict(result.pairs)

    def fits(scan: Scan, image: Image) -> bool:
        if _disagreement(scan, image) or (scan.series and image.series):
            return False
        return order is None or all(
            (scans.index(scan) < scans.index(known)) == (order.index(image) < order.index(its))
            for known, its in numbered.items()
        )

    fitting = {(s, i) for s in open_scans for i in open_images if fits(s, i)}
    wanted = [image for image in open_images if any((s, image) in fitting for s in open_scans)]
    # Where no image has the number that was noted, the run is known to have none.
    all_numbered = all(image.series for image in images)
    needed = [s for s in open_scans if s.completed and not (s.series and all_numbered)]
    result.pairs |= (_by_order if order else _by_length)(open_scans, needed, wanted, fitting)
    if not numbered.keys() >= set(_at_other_times(result.pairs)):
        result.pairs = numbered
    open_scans = [scan for scan in open_scans if scan not in result.pairs]
    open_images = [image for image in open_images if image not in result.pairs.values()]
    _name_the_rest(open_scans, needed, open_images, result)
    return result


def _disagreement(scan: Scan, image: Image) -> str | None:
    if image.tr_s and abs(image.tr_s / scan.tr_s - 1) > _TR_TOLERANCE:
        return f"has a TR of {image.tr_s:g} s, and {scan.name} had {scan.tr_s:g} s"
    volumes = image.volumes
    if volumes is not None and not scan.least_volumes <= volumes <= (scan.most_volumes or volumes):
        return f"has {volumes} volumes, and {scan.name} had {scan.length}"
    return None


def _in_order(images: Sequence[Image]) -> list[Image] | None:
    """By the first clue that tells them all apart. Series numbers can start again in a visit."""
    times_s = [image.time_of_day_s for image in images]
    if known := sorted(t for t in times_s if t is not None):
        # The visit began after the longest pause of the day, which need not be at midnight.
        gaps = zip([known[-1] - _DAY_S, *known], known, strict=False)
        first_s = max(gaps, key=lambda gap: gap[1] - gap[0])[1]
        times_s = [None if t is None else (t - first_s) % _DAY_S for t in times_s]
    series = [min(image.series, default=None) for image in images]
    for clue in (times_s, series, [image.run for image in images]):
        by_clue = {key: image for key, image in zip(clue, images, strict=True) if key is not None}
        if len(by_clue) == len(images):
            return [by_clue[key] for key in sorted(by_clue)]
    return None


def _by_series(
    scans: Sequence[Scan], images: Sequence[Image], result: Pairing
) -> tuple[list[Scan], list[Image]]:
    """Returns those that no series number links."""
    links = [(scan, image) for scan in scans for image in images if scan.series in image.series]
    for scan, image in links:
        if sum(s == scan or i == image for s, i in links) > 1:
            result.problems.append(
                f"{image.name} may be {scan.name}, but several runs or images share its series "
                f"{scan.series}. Correct the numbers with `pavctl series`, or take them back."
            )
        elif disagreement := _disagreement(scan, image):
            result.problems.append(
                f"{image.name} (series {scan.series}) {disagreement}. Check that number with "
                "`pavctl series`, and that the image holds every stored volume and no dummy."
            )
        else:
            result.pairs[scan] = image
    linked = set(itertools.chain(*links))
    return [s for s in scans if s not in linked], [i for i in images if i not in linked]


def _by_order(
    scans: list[Scan], needed: list[Scan], images: list[Image], fitting: set[tuple[Scan, Image]]
) -> dict[Scan, Image]:
    """The pairs common to every way of giving, in order, each image and `needed` scan its own."""
    if (spare := len(images) - len(needed)) < 0:
        return {}
    ways = []
    for also in itertools.combinations([scan for scan in scans if scan not in needed], spare):
        way = set(zip((s for s in scans if s in needed or s in also), images, strict=True))
        if way <= fitting:
            ways.append(way)
    return dict(set.intersection(*ways)) if ways else {}


def _by_length(
    scans: list[Scan], needed: list[Scan], images: list[Image], fitting: set[tuple[Scan, Image]]
) -> dict[Scan, Image]:
    """Without an order: by elimination, if that gives each image and `needed` scan its own."""
    pairs: dict[Scan, Image] = {}
    while left := [one for one in (*needed, *images) if one not in {*pairs, *pairs.values()}]:
        choices = ([link for link in fitting if one in link] for one in left)
        if not (forced := next((links[0] for links in choices if len(links) == 1), None)):
            return {}
        pairs[forced[0]] = forced[1]
        fitting = {link for link in fitting if set(link).isdisjoint(forced)}
    return pairs


def _at_other_times(pairs: dict[Scan, Image]) -> list[Scan]:
    """Those that are off, where other pairs show how the scanner's clock stands to ours."""
    offsets_s = {
        scan: image.time_of_day_s - scan.began_s
        for scan, image in pairs.items()
        if image.time_of_day_s is not None
    }

    def apart_s(a: Scan, b: Scan) -> float:
        return abs((offsets_s[a] - offsets_s[b] + _DAY_S / 2) % _DAY_S - _DAY_S / 2)

    return [
        scan
        for scan, a, b in itertools.permutations(offsets_s, 3)
        if scan.launch == a.launch == b.launch
        and apart_s(a, b) < _SAME_CLOCK_S
        and apart_s(scan, a) > _OTHER_SCAN_S
    ]


def _name_the_rest(
    scans: list[Scan], needed: list[Scan], images: list[Image], result: Pairing
) -> None:
    lacking = [scan for scan in scans if scan in needed]
    runs = "; ".join(
        f"{s.name} ({s.length} at a TR of {s.tr_s:g} s{_series([s.series] if s.series else [])})"
        for s in (scans if images else lacking)
    )
    files = "; ".join(
        f"{i.name} ({'unknown' if i.volumes is None else i.volumes} volumes"
        + (f" at a TR of {i.tr_s:g} s" if i.tr_s else "")
        + f"{_series(i.series)})"
        for i in images
    )
    if images and scans:
        result.problems.append(
            f"These images cannot be paired for certain: {files}. The runs without an image are: "
            f"{runs}. Check that each image holds every stored volume and no dummy. {_BY_SERIES}"
        )
    elif images:
        result.problems.append(
            f"No run in the journal belongs to {files}. Move such an image out of the dataset, or "
            "note it as a scan without a task with `pavctl series --other NAME=NUMBER`."
        )
    elif lacking:
        result.problems.append(f"There is no image of {runs}. Convert what is lacking.")
    else:
        result.notes += [
            f"No image has series {scan.series}, which is {scan.name}."
            for scan in scans
            if scan.completed
        ]


def _series(numbers: Collection[int]) -> str:
    return f", series {' and '.join(map(str, sorted(numbers)))}" if numbers else ""
