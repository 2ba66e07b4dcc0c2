"""BIDS file names for a visit's phases."""

from controller.bus.messages.visit import PhaseStart
from controller.export.images.placement import Placement
from controller.export.source import Source
from controller.journal.attempt import Attempt
from labfiles.layout import DERIVATIVES, bids_label


class Names:
    """Each stem is a path from the top of the dataset, up to the suffix."""

    def __init__(self, source: Source, placement: Placement | None = None) -> None:
        visit = source.visit
        self.placement = placement or Placement(visit.data_folder, source.task)
        self._source, self._folder = source, self.placement.folder
        # Runs are named like their images, by number alone, if each has one.
        numbers = {a.start.number for a in source.attempts if a.start.is_run}
        self._by_number = len(numbers) < 2 or all(numbers)

    @property
    def saw_images(self) -> bool:
        """Whether the dataset holds images that are, or may be, this visit's."""
        return self.placement.has_images or bool(self.placement.problems)

    def is_paired(self, attempt: Attempt) -> bool:
        return self.placement.stem_of(attempt.start) is not None

    @property
    def lost_images(self) -> list[Attempt]:
        """The attempts that count, and whose image is known to be lost."""
        lost = (a for a in self._source.attempts if self.placement.how_of(a.start) == "lost")
        return [attempt for attempt in lost if self._source.counts(attempt)]

    def events(self, attempt: Attempt) -> str:
        """An events table's path, after its image. A run without one is kept apart from images."""
        start = attempt.start
        if stem := self.placement.stem_of(start):
            return stem
        acq = "" if start.is_run and self._by_number else bids_label(start.name)
        acq += "" if attempt.completed else f"attempt{start.attempt}"
        stem = self._stem("func" if start.is_run else "beh", acq, start)
        return f"{DERIVATIVES}/{stem}" if start.is_run and self.placement.has_images else stem

    def recordings(self, attempt: Attempt) -> str:
        """The stem of the attempt's recordings: beside the events, unless BIDS forbids that.

        An `acq-attempt1_run-3` recording inherits `run-3_events.tsv` as well as its own table,
        and two in one folder are an error.
        """
        stem, rivals = self.events(attempt), self._source.attempts
        others = (self.events(a) for a in rivals if a is not attempt and a.start.is_run and a.began)
        inherits = any(set(other.split("_")) < set(stem.split("_")) for other in others)
        if inherits and not stem.startswith(DERIVATIVES):
            return f"{DERIVATIVES}/{stem}"
        return stem

    def behaviour(self, start: PhaseStart, superseded: bool = False) -> str:
        attempt = f"attempt{start.attempt}" if superseded else ""
        return self._stem("beh", bids_label(start.name) + attempt, start)

    def _stem(self, folder: str, acq: str, start: PhaseStart) -> str:
        entities = {
            "task": self.placement.task,
            "acq": acq,
            "run": start.number,
        }
        name = "".join(f"_{key}-{value}" for key, value in entities.items() if value)
        return f"{self._folder}/{folder}/{self._folder.replace('/', '_')}{name}"
