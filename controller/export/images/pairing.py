"""Which converted image is which attempt at a run. It reads no file, and guesses nothing."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

_DAY_S = 24 * 3600
_TR_TOLERANCE = 0.01
_SAME_CLOCK_S, _OTHER_SCAN_S = 2.0, 15.0
_SAME_TIME_S = 1.0
_BY_HAND = 'Say which is which with `pavctl pair`, as in "run 2=IMAGE" or "run 1=lost".'
Key = tuple[int, int]  # of an attempt: its phase, and its arming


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
    key: Key = (0, 0)

    @property
    def length(self) -> str:
        least, most = self.least_volumes, self.most_volumes
        count = least if least == most else f"{least} to {most}" if most else f"{least} or more"
        return f"{count} volumes"

    def excess(self, image: "Image") -> int:
        """The volumes that the image has too many, or too few if negative."""
        if (volumes := image.volumes) is None:
            return 0
        return volumes - max(min(volumes, self.most_volumes or volumes), self.least_volumes)

    def other_tr(self, image: "Image") -> str | None:
        if image.tr_s and abs(image.tr_s / self.tr_s - 1) > _TR_TOLERANCE:
            return f"has a TR of {image.tr_s:g} s, and {self.name} had {self.tr_s:g} s"
        return None

    def other_length(self, image: "Image") -> str | None:
        words = f"has {image.volumes} volumes, and {self.name} had {self.length}"
        return words if self.excess(image) else None


@dataclass(frozen=True)
class Image:
    """One acquisition, with all of its echoes and parts. None stands for what is not known."""

    stem: str  # its path from the top of the dataset, as its events table must begin
    volumes: int | None = None
    tr_s: float | None = None
    series: frozenset[int] = frozenset()  # a scanner may number each echo and part
    time_of_day_s: float | None = None
    run: int | None = None
    task: str = ""
    digest: str | None = None  # of its first voxels

    @property
    def name(self) -> str:
        return self.stem.rpartition("/")[2]

    @property
    def folder(self) -> str:
        """The image's folder above `func`, such as `sub-01/ses-2`."""
        return self.stem.rpartition("/func/")[0]

    def can_join(self, other: "Image") -> bool:
        """Whether the two can be different runs of one visit."""
        return self != other and (self.folder, self.task) == (other.folder, other.task)


@dataclass
class Decided:
    """What the lab has said by hand."""

    pairs: dict[Key, Image] = field(default_factory=dict)
    no_image: set[Key] = field(default_factory=set)
    no_run: set[str] = field(default_factory=set)  # the images' stems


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
    decided: Decided | None = None,
) -> Pairing:
    """`scans` are in the order of doing. `other_series` are those of scans without a task.

    1. What was decided by hand stands.
    2. A series number that the operator noted names its image.
    3. The rest go by order of acquisition, where only one way fits the lengths.
    4. That order is given up if the images' times of day contradict it.
    """
    result, decided = Pairing(), decided or Decided()
    scans = [
        replace(scan, series=scan.series and _full_series(scan.series, images))
        for scan in scans
        if scan.key not in decided.no_image
    ]
    others = {_full_series(number, images) for number in other_series}
    by_hand = {scan: decided.pairs[scan.key] for scan in scans if scan.key in decided.pairs}
    noted = {scan.series for scan in scans if scan not in by_hand}
    images = [
        image
        for image in images
        if image in by_hand.values()
        or (
            image.stem not in decided.no_run
            and (image.series & noted or image.series.isdisjoint(others))
        )
    ]
    shortest_s = min((scan.least_volumes * scan.tr_s for scan in scans), default=0)
    groups = _acquisitions(images, shortest_s, one_day)
    images, doubtful = _without_copies(groups, by_hand.values(), noted, result)
    order = _in_order(images) if one_day else None
    result.pairs |= by_hand
    result.notes += _doubts(by_hand, order)
    open_scans, open_images = _by_series(
        [scan for scan in scans if scan not in by_hand],
        [image for image in order or images if image not in by_hand.values()],
        result,
    )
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
    result.pairs = {scan: image for scan, image in result.pairs.items() if image not in doubtful}
    _name_the_rest(open_scans, needed, open_images, result)
    return result


def _full_series(noted: int, images: Sequence[Image]) -> int:
    """Some consoles show as scan 5 what they store as series 501, or 5001."""
    numbers = {number for image in images for number in image.series}
    for factor in (100, 1000):
        longer = [number for number in numbers if number // factor == noted]
        if longer and all(number > factor and 0 < number % factor < 10 for number in numbers):
            return min(longer)
    return noted


def _acquisitions(images: Sequence[Image], usual_s: float, one_day: bool) -> list[list[Image]]:
    """The images, with those together that began before another was over."""

    def began_during(later: Image, first: Image) -> bool:
        if later.time_of_day_s is None or first.time_of_day_s is None:
            return False
        lasts_s = (first.volumes - 1) * first.tr_s if first.volumes and first.tr_s else usual_s
        after_s = (later.time_of_day_s - first.time_of_day_s) % _DAY_S
        return after_s < max(lasts_s * one_day, _SAME_TIME_S)

    def overlap(one: Image, other: Image) -> bool:
        return began_during(one, other) or began_during(other, one)

    groups: list[list[Image]] = []
    for image in images:
        near = [group for group in groups if any(overlap(image, other) for other in group)]
        groups = [*(g for g in groups if g not in near), [*itertools.chain(*near), image]]
    return groups


def _without_copies(
    groups: list[list[Image]],
    by_hand: Collection[Image],
    noted: Collection[int | None],
    result: Pairing,
) -> tuple[list[Image], list[Image]]:
    """An image for each acquisition, and those of them that only stand in for several."""
    images, doubtful = [], []
    for group in groups:
        chosen = [image for image in group if image in by_hand]
        numbered = [image for image in group if not image.series.isdisjoint(noted)]
        chosen = chosen or (numbered if len(numbered) == 1 else [])
        images += chosen or group[:1]
        if len(group) == 1:
            continue
        words = (
            f"{' and '.join(image.name for image in group)} are closer in time than a run is long, "
            "so they are one scan, such as an image and the scanner's corrected copy of it."
        )
        if chosen:
            result.notes.append(f"{words} Paired: {', '.join(image.name for image in chosen)}.")
        else:
            doubtful.append(group[0])
            result.problems.append(f"{words} None of them was paired. {_BY_HAND}")
    return images, doubtful


def _doubts(by_hand: dict[Scan, Image], order: list[Image] | None) -> list[str]:
    """What the images themselves say against the lab's decisions."""
    doubts = [
        f"{image.name} {words}. Its onsets are right only if the difference is at its end."
        for scan, image in by_hand.items()
        if (words := scan.other_length(image))
    ]
    return doubts + [
        f"{second.name} was paired with {later.name} by hand, though it seems to have been "
        f"acquired before the image of {scan.name}."
        for (scan, first), (later, second) in itertools.pairwise(by_hand.items())
        if order and order.index(second) < order.index(first)
    ]


def _disagreement(scan: Scan, image: Image) -> str | None:
    return scan.other_tr(image) or scan.other_length(image)


def _in_order(images: Sequence[Image]) -> list[Image] | None:
    """Sort the images by the first clue that tells them all apart.

    Series numbers can start again in a visit.
    """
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
    """Pair by series number. Returns the scans and images that no number links."""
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
                "`pavctl series`, and that the image holds no dummy. If only its end differs, as "
                "with noise volumes, `pavctl pair` accepts it."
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
    """Pair by elimination, if that gives each image and `needed` scan its own partner."""
    pairs: dict[Scan, Image] = {}
    while left := [one for one in (*needed, *images) if one not in {*pairs, *pairs.values()}]:
        choices = ([link for link in fitting if one in link] for one in left)
        if not (forced := next((links[0] for links in choices if len(links) == 1), None)):
            return {}
        pairs[forced[0]] = forced[1]
        fitting = {link for link in fitting if set(link).isdisjoint(forced)}
    return pairs


def _at_other_times(pairs: dict[Scan, Image]) -> list[Scan]:
    """The pairs whose times are off, by the offset that the others give the scanner's clock."""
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
            f"{runs}. Check that each image begins with the first stored volume. {_BY_HAND}"
        )
    elif images:
        result.problems.append(
            f"No run in the journal belongs to {files}. Move such an image out of the dataset, or "
            "say that it is no run's with `pavctl pair --other IMAGE`."
        )
    elif lacking:
        result.problems.append(
            f"There is no image of {runs}. Convert what is lacking, or say that it is lost with "
            f'`pavctl pair`, as in "{lacking[0].name}=lost".'
        )
    else:
        result.notes += [
            f"No image has series {scan.series}, which is {scan.name}."
            for scan in scans
            if scan.completed
        ]


def _series(numbers: Collection[int]) -> str:
    return f", series {' and '.join(map(str, sorted(numbers)))}" if numbers else ""
