"""The behaviour tables of a dataset, with every value checked against what it can be."""

from collections.abc import Mapping
from functools import partial
from math import inf
from pathlib import Path

import pandas as pd

from labfiles.aliases import read_aliases
from labfiles.errors import BadInput
from labfiles.layout import read_tsv
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.frames import numbers_in, refuse_rows
from paradigms.builtin.preconditioning.analysis.bias import KINDS
from paradigms.builtin.preconditioning.design import VIEWS

# A column holds any text, one of some words, one of some numbers, or a number within limits.
_Allowed = type[str] | list[str] | set[int] | tuple[float, float]
_YES_NO, _PAIRS = {0, 1}, {1, 2, 3, 4, 5, 6}
_COLUMNS: Mapping[str, Mapping[str, _Allowed]] = {
    "decision": {
        "kind": list(KINDS),
        "plus_face": str,
        "minus_face": str,
        "pair": _PAIRS,
        "s1_view": set(VIEWS),
        "view": set(VIEWS),
        "chose_plus": _YES_NO,
        "response_time": (0, inf),
    },
    "memory": {"kind": ["intact", "new_view", "repaired"], "pair": _PAIRS, "said_pair": _YES_NO},
    "likeability": {"item": str, "rating": (-1, 1)},
    "association": {"correct": _YES_NO},
    "reward": {"correct": _YES_NO},
}
_REMEDY = "Move it away, and let `pavctl export` write it again."


def read_tables(dataset: Dataset) -> dict[str, pd.DataFrame]:
    """Everyone's rows by phase, with `subject` and `run`."""
    tables = {phase: _of_phase(dataset, phase) for phase in _COLUMNS}
    if aliases := read_aliases(dataset.root):  # some visits may have been exported without them
        for phase, table in tables.items():
            for column in (name for name, of in _COLUMNS[phase].items() if of is str):
                table[column] = table[column].map(partial(published_face, aliases))
    return tables


def published_face(aliases: Mapping[str, str], name: str) -> str:
    identity, _, view = name.rpartition("_")
    return f"{aliases[identity]}_{view}" if identity in aliases else name


def _of_phase(dataset: Dataset, phase: str) -> pd.DataFrame:
    columns = _COLUMNS[phase]
    frames = [
        _read(path, columns).assign(subject=subject, run=run)
        for subject in dataset.subjects
        for run, path in dataset.behaviour(subject, phase).items()
    ]
    types: dict[str, type] = {
        name: float if isinstance(of, set | tuple) else str for name, of in columns.items()
    }
    types |= {"subject": str, "run": int}
    nothing = pd.DataFrame(columns=list(types)).astype(types)
    return pd.concat(frames, ignore_index=True) if frames else nothing


def _read(path: Path, columns: Mapping[str, _Allowed]) -> pd.DataFrame:
    table = read_tsv(path, _REMEDY).rename(columns=lambda name: name.strip().lower())
    if alike := [name for name in table.columns[table.columns.duplicated()] if name in columns]:
        raise BadInput(f"{path} has two columns called {alike[0]}.", _REMEDY)
    if lacking := [name for name in columns if name not in table]:
        raise BadInput(f"{path} has no column {lacking[0]} between tabs.", _REMEDY)
    if "trial" in table:
        trials = numbers_in(path, table["trial"]).dropna()
        refuse_rows(path, trials.duplicated(), "this trial comes twice. Delete the copies.")
    return pd.DataFrame({name: _checked(path, table[name], of) for name, of in columns.items()})


def _checked(path: Path, cells: pd.Series, allowed: _Allowed) -> pd.Series:
    values: pd.Series
    if isinstance(allowed, set | tuple):
        values = numbers_in(path, cells)
    else:
        values = cells.str.strip().str.lower().replace("n/a", "")
    if isinstance(allowed, tuple):
        low, high = allowed
        faulty = ~values.between(low, high) & values.notna()
        wanted = f"from {low:g} to {high:g}" if high < inf else f"at least {low:g}"
    elif isinstance(allowed, set | list):
        faulty = ~values.isin(allowed) & values.notna()
        wanted = f"one of {', '.join(map(str, sorted(allowed)))}"
    else:
        faulty, wanted = values == "", "a picture's name"
    refuse_rows(path, faulty, f"{cells.name} must be {wanted}. Correct it.")
    return values
