"""A recorder's file in memory, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from controller.export.recorder.stored import Values
from labfiles.errors import BadInput
from labfiles.tables import heading_key


@dataclass(frozen=True)
class Track:
    """One channel. Sample n is at `n / rate_hz` by the recorder's clock, and NaN if it is lost."""

    name: str
    units: str
    rate_hz: float
    values: Values


@dataclass(frozen=True)
class Recording:
    tracks: list[Track]
    sync: list[Track]  # those of them that carry the markers or the pulses
    restarts_s: list[float] = field(default_factory=list)  # where it went on after a pause
    left_out: list[str] = field(default_factory=list)  # the columns that are no channel

    @property
    def length_s(self) -> float:
        return min(len(one.values) / one.rate_hz for one in self.sync)


def unique_names(headings: Sequence[str]) -> list[str]:
    """Each heading on one line. One that is empty or comes twice gets its column's number."""
    names = [" ".join(heading.split()) for heading in headings]
    return [
        name if name and names.count(name) == 1 else f"{name or 'column'}_{number}"
        for number, name in enumerate(names, 1)
    ]


def find_column(wanted: str, names: Sequence[str]) -> int | None:
    """The place of the one column with that name, or else with that number, from 1."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    alike = [at for at, name in enumerate(names) if heading_key(name) == heading_key(wanted)]
    if len(found := exact or alike) == 1:
        return found[0]
    return int(wanted) - 1 if wanted.isdecimal() and 0 < int(wanted) <= len(names) else None


def no_column(path: object, wanted: Sequence[str], names: Sequence[str]) -> BadInput:
    lacking = next(one for one in wanted if find_column(one, names) is None)
    listed = ", ".join(f"{number} {name!r}" for number, name in enumerate(names, 1))
    return BadInput(
        f"{path} has no column {lacking!r}.", f"Give the name or number of one of: {listed:.800}."
    )
