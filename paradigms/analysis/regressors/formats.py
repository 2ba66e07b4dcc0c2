"""A design as the files that FSL, SPM and the readers of BIDS Stats Models take."""

import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import savemat

from labfiles.bids import entities
from labfiles.layout import bids_label
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE

Files = dict[str, bytes]
_LONGEST_NAME = 60
_ENTITIES = {
    "run": "run",
    "dir": "direction",
    "acq": "acquisition",
    "ses": "session",
    "sub": "subject",
}
_MAT_TITLE = b"MATLAB 5.0 MAT-file".ljust(116)  # in place of SciPy's, which has the date


def named(design: pd.DataFrame) -> pd.DataFrame:
    """Add each row's `regressor`: EVENT or EVENT_by-COLUMN, in letters that any disk takes."""
    events, columns = (
        design[key].map(_safe_names(design[key].unique())) for key in ("event", "by")
    )
    return design.assign(regressor=events + ("_by-" + columns).where(design["by"] != "", ""))


def _safe_names(names: Iterable[str]) -> dict[str, str]:
    """A checksum keeps apart those that would then be alike, also where case is ignored."""
    safe = {name: re.sub(r"[^\w+-]+", "-", name)[:_LONGEST_NAME] for name in names}
    uses = Counter(one.casefold() for one in safe.values())
    return {
        name: one if uses[one.casefold()] == 1 else f"{one}-{zlib.crc32(name.encode()):08x}"
        for name, one in safe.items()
    }


def _scans(design: pd.DataFrame) -> Iterator[tuple[str, Path, pd.DataFrame]]:
    """Each one's name without a suffix, its events table, and its rows."""
    for table, own in design.groupby(FILE, sort=False):
        path = Path(str(table))
        yield path.name.removesuffix("_events.tsv"), path, own.sort_values("onset", kind="stable")


def _text(table: pd.DataFrame, *, header: bool) -> bytes:
    options: dict[str, Any] = {"na_rep": "n/a", "float_format": "%.9g", "lineterminator": "\n"}
    return str(table.to_csv(sep="\t", header=header, index=False, **options)).encode()


def fsl(design: pd.DataFrame, _: Dataset) -> Files:
    """FEAT's three columns, in a file for each scan and regressor."""
    return {
        f"{stem}_{name}.txt": _text(own[["onset", "duration", "height"]], header=False)
        for stem, _path, scan in _scans(design)
        for name, own in scan.groupby("regressor")
    }


def spm(design: pd.DataFrame, _: Dataset) -> Files:
    """A file of multiple conditions for each scan, with the conditions in one order."""
    files = {}
    for stem, _path, scan in _scans(design):
        conditions = [own for _event, own in scan[scan["by"] == ""].groupby("event")]
        pmod = np.empty((1, len(conditions)), [(key, object) for key in ("name", "param", "poly")])
        for at, own in enumerate(conditions):
            modulated = scan[(scan["event"] == own["event"].iloc[0]) & (scan["by"] != "")]
            each = dict(list(modulated.groupby("by")))
            heights = (one[["height"]].to_numpy() for one in each.values())
            pmod[0, at] = _cells(each), _cells(heights), _cells(1.0 for _name in each)
        content = {
            "names": _cells(own["event"].iloc[0] for own in conditions),
            "onsets": _cells(own[["onset"]].to_numpy() for own in conditions),
            "durations": _cells(own[["duration"]].to_numpy() for own in conditions),
            "pmod": pmod,
            "orth": _cells(0.0 for _own in conditions),
        }
        savemat(file := io.BytesIO(), content)
        files[f"{stem}_conditions.mat"] = _MAT_TITLE + file.getvalue()[len(_MAT_TITLE) :]
    return files


def _cells(items: Iterable[object]) -> Any:
    """A row of MATLAB cells."""
    every = list(items)
    cells = np.empty((1, len(every)), object)
    for at, item in enumerate(every):
        cells[0, at] = item
    return cells


def stats_model(design: pd.DataFrame, dataset: Dataset) -> Files:
    """The model, in a derivative dataset with the events tables that hold its variables.

    Each table has a column for each variable, and also `trial_type` and `modulation` for nilearn.
    """
    # A variable must not be taken for a column of the raw tables, nor for a pattern.
    words = design["regressor"].str.replace("_by-", "_by_").str.replace("+", "plus")
    design = design.assign(variable="ev_" + words.str.replace(r"-$|-(?=_)", "minus", regex=True))
    files: Files = {}
    for _stem, path, scan in _scans(design):
        table = scan[["onset", "duration"]].assign(
            trial_type=scan["regressor"], modulation=scan["height"]
        )
        # pybids would convolve an n/a into a whole column of them.
        variables = scan.pivot(columns="variable", values="height").fillna(0)
        files[path.relative_to(dataset.root).as_posix()] = _text(table.join(variables), header=True)
    present = {key for name in design[FILE].unique() for key in entities(Path(name))}
    groups = [word for key, word in _ENTITIES.items() if key in present]
    model = _model(dataset.task, sorted(set(design["variable"])), groups)
    description = {
        "Name": f"First-level design of {dataset.task}" + " (simulated)" * dataset.simulated,
        "BIDSVersion": "1.11.1",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "pavctl", "Version": version("pavctl")}],
    }
    documents = {
        f"model-{bids_label(dataset.task)}_smdl.json": model,
        "dataset_description.json": description,
    }
    return files | {name: json.dumps(one, indent=2).encode() for name, one in documents.items()}


def _model(task: str, variables: list[str], scan_entities: list[str]) -> dict[str, Any]:
    """Each variable against the baseline: in each run, in each person, and over people."""
    convolve = {"Name": "Convolve", "Input": variables, "Model": "spm"}
    run = {
        "Level": "Run",
        "Name": "run",
        "GroupBy": scan_entities,
        "Transformations": {"Transformer": "pybids-transforms-v1", "Instructions": [convolve]},
        "Model": {"Type": "glm", "X": [*variables, 1]},
        "DummyContrasts": {"Contrasts": variables, "Test": "t"},
    }
    above = [
        {
            "Level": level,
            "Name": level.lower(),
            "GroupBy": groups,
            "Model": {"Type": kind, "X": [1]},
            "DummyContrasts": {"Test": "t"},
        }
        for level, groups, kind in (
            ("Subject", ["subject", "contrast"], "meta"),
            ("Dataset", ["contrast"], "glm"),
        )
    ]
    return {
        "Name": bids_label(task),
        "BIDSModelVersion": "1.0.0",
        "Input": {"task": [task]},
        "Nodes": [run, *above],
    }


WRITERS: dict[str, Callable[[pd.DataFrame, Dataset], Files]] = {
    "fsl": fsl,
    "spm": spm,
    "bids": stats_model,
}
