"""What a family of nulls declares, and finding all the families."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from numpy.random import Generator

from benchmarks.nulls import families
from paradigms.analysis.findings import Finding


@dataclass(frozen=True)
class Scenario:
    """One kind of simulated group."""

    name: str
    """A few words for the manual's table, such as "people's effects differ"."""
    findings: Callable[[Generator], Sequence[Finding]]
    """Draws one group, and gives it to the analysis's own tests."""
    absent: Sequence[str] = ()
    """The questions (`Finding.question`) whose true answer is "no effect" in such a group."""
    planted: Sequence[str] = ()
    """The questions that have an effect to find."""
    groups: int = 400
    quick_groups: int = 5
    """How many of the groups CI runs. Keep a family's share to a few seconds."""


@dataclass(frozen=True)
class Family:
    name: str
    covers: Sequence[str]
    """Commands such as "decode", and built-in paradigms' analyses such as "threat pupil"."""
    printed: Callable[[Path], Sequence[Finding]]
    """Runs those analyses whole, on a small dataset that it writes into the empty folder.

    CI fails if one of these findings has a p, and lacks a scenario of either kind.
    """
    scenarios: Sequence[Scenario]
    borrows: Sequence[str] = ()
    """Families whose tests these analyses print as well, and whose scenarios so count here."""


def all_families() -> list[Family]:
    modules = pkgutil.iter_modules(families.__path__, f"{families.__name__}.")
    return [family for module in modules for family in import_module(module.name).FAMILIES]
