"""`regressors`: a design's files, a picture of it, and how far its regressors repeat each other."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paradigms.analysis import figures
from paradigms.analysis.imaging import glm
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE
from paradigms.analysis.regressors.design import design_of
from paradigms.analysis.regressors.formats import WRITERS, named
from paradigms.analysis.results import Results

_STEP_S, _TAIL_S, _MOST_STEPS = 1.0, 20.0, 4000
_MOST_DRAWN = 60


def write(
    dataset: Dataset,
    form: str,
    events: Sequence[str] = (),
    modulate: Sequence[str] = (),
    fit_folder: Path | None = None,
) -> Results:
    notes: list[str] = []
    design = design_of(dataset, events, modulate, fit_folder, notes)
    rows = named(design.rows)
    matrices = {Path(str(name)).name: _convolved(own) for name, own in rows.groupby(FILE)}
    table = _overview(rows, list(matrices.values()))
    if (table["scans"] < len(matrices)).any():
        notes.append("Some scans lack a regressor, so their designs have fewer columns.")
    notes += [f"{one.event}:{one.name} is from {one.source}." for one in design.modulators]
    scan = max(matrices, key=lambda name: matrices[name].shape[1])
    return Results(
        summary={
            "scans": [name.removesuffix("_events.tsv") for name in matrices],
            "regressors": table.to_dict("records"),
            "modulators": [asdict(one) for one in design.modulators],
        },
        tables={"regressors": table},
        shown=["regressors"],
        figures={"design": _figure(matrices[scan], scan.removesuffix("_events.tsv"))},
        files=WRITERS[form](rows, dataset),
        notes=notes,
        methods=[
            "Events were modelled at the times at which they really came, without dropped outputs.",
            *(
                f"{one.event} was modulated by {one.name}, from {one.source}, centred in each scan "
                "and not orthogonalised."
                for one in design.modulators
            ),
        ],
    )


def _convolved(scan: pd.DataFrame) -> pd.DataFrame:
    """Time × regressor, with the canonical response."""
    end_s = max(scan["onset"].max(), 0) + _TAIL_S
    times_s = np.arange(0, end_s, max(_STEP_S, end_s / _MOST_STEPS))
    columns = {
        name: glm.regressors(times_s, own["onset"], own["duration"]) @ own["height"].to_numpy()
        for name, own in scan.groupby("regressor")
    }
    return pd.DataFrame(columns, times_s)


def _overview(rows: pd.DataFrame, matrices: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each regressor, with the one that it correlates with most, on average over scans."""
    each = rows.groupby("regressor")
    table = pd.DataFrame({"scans": each[FILE].nunique(), "events": each.size()})
    mean = pd.concat([one.corr() for one in matrices]).groupby(level=0).mean()
    for name in table.index:
        if not (others := mean[name].drop(name).dropna()).empty:
            closest = others.abs().idxmax()
            table.loc[name, ["most_like", "r"]] = closest, round(others[closest], 2)
    return table.reset_index()


def _figure(matrix: pd.DataFrame, title: str) -> Figure:
    matrix = matrix.iloc[:, :_MOST_DRAWN]
    figure, (panel,) = figures.panels(1, width_in=max(5.0, 0.5 * matrix.shape[1]))
    figure.set_figheight(6)
    scaled = matrix / matrix.abs().max().replace(0, 1)
    extent = (-0.5, matrix.shape[1] - 0.5, float(matrix.index[-1]), 0.0)
    panel.imshow(
        scaled, "RdBu_r", aspect="auto", interpolation="nearest", vmin=-1, vmax=1, extent=extent
    )
    figures.name_ticks(panel, list(matrix.columns))
    panel.set_ylabel("Seconds")
    panel.set_title(title, size="medium", parse_math=False)
    return figure
