"""Weighing that is under way. It is on disk after every weight, so an interruption loses none."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from pydantic import Field

from calibration.records import FORMAT, Setup, Stage, Weighing, line_folder, load
from labfiles.saving import save
from labfiles.settings import Settings


@dataclass(frozen=True)
class Slot:
    """One dose of the series."""

    dose: int
    stage: Stage
    target_ml: float


class Series(Settings):
    """Uncorrected doses at each of `volumes_ml`, then corrected ones of the protocol's dose."""

    setup: Setup
    volumes_ml: tuple[float, ...]
    doses_each: int = Field(ge=2, le=100)
    corrects_by: int | None = None  # a weigh-check's calibration; it has no volumes of its own

    def slots(self) -> list[Slot]:
        groups: list[tuple[Stage, float]] = [("fit", ml) for ml in self.volumes_ml]
        groups.append(("verify", self.setup.dose_ml))
        doses = [group for group in groups for _ in range(self.doses_each)]
        return [Slot(number, *dose) for number, dose in enumerate(doses, 1)]


class _Saved(Settings):
    format: int = FORMAT
    started: datetime
    series: Series
    weighings: tuple[Weighing, ...] = ()


class Draft:
    def __init__(self, folder: Path, series: Series, now: datetime) -> None:
        """Takes up the line's unfinished draft if that is of the same series."""
        self._path = line_folder(folder, series.setup.line) / _name(series)
        self.series, self._now = series, now
        self.started, self.weighings = now, list[Weighing]()
        self.set_aside: Path | None = None
        if self._path.exists():
            saved = load(_Saved, self._path)
            if saved.series == series:
                self.started, self.weighings = saved.started, list(saved.weighings)
            else:
                self.start_afresh()

    def start_afresh(self) -> None:
        names = (self._path.with_name(f"abandoned-{number:04d}.json") for number in count(1))
        self.set_aside = self._path.rename(next(name for name in names if not name.exists()))
        self.started, self.weighings = self._now, []

    def kept(self) -> list[Weighing]:
        return [weighing for weighing in self.weighings if not weighing.discarded]

    def pending(self, stage: Stage | None = None) -> list[Slot]:
        done = {weighing.dose for weighing in self.kept()}
        return [s for s in self.series.slots() if s.dose not in done and stage in (None, s.stage)]

    def add(self, slot: Slot, mass_g: float, *, discarded: bool = False) -> None:
        self.weighings.append(Weighing(**vars(slot), mass_g=mass_g, discarded=discarded))
        self._save()

    def discard(self, dose: int) -> None:
        self.weighings = [
            weighing.model_copy(update={"discarded": True}) if weighing.dose == dose else weighing
            for weighing in self.weighings
        ]
        self._save()

    def finish(self) -> None:
        """Delete the draft, once its weighings are stored in a record."""
        self._path.unlink(missing_ok=True)

    def _save(self) -> None:
        saved = _Saved(started=self.started, series=self.series, weighings=tuple(self.weighings))
        save(self._path, saved.model_dump_json(indent=1) + "\n", durable=True)


def _name(series: Series) -> str:
    return "draft.json" if series.corrects_by is None else "draft-check.json"


def unfinished(folder: Path, line: str) -> Series | None:
    """The series of a calibration that was interrupted."""
    path = line_folder(folder, line) / "draft.json"
    return load(_Saved, path).series if path.exists() else None
