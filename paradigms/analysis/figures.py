"""The few kinds of panel from which the analyses' figures are made."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Okabe and Ito's colours, which colour-blind readers can tell apart.
ORANGE, BLUE, GREEN, GREY = "#D55E00", "#0072B2", "#009E73", "#555555"
_DISTINCT = (ORANGE, BLUE, GREEN, "#CC79A7", "#E69F00", "#56B4E9", GREY)
_LETTERS_ACROSS = 42


def colours(count: int) -> list[str]:
    """One for each condition. Too many to tell apart get a gradient."""
    if count <= len(_DISTINCT):
        return list(_DISTINCT[:count])
    return [to_hex(colormaps["viridis"](0.9 * place / (count - 1))) for place in range(count)]


def legend(panel: Axes) -> None:
    """Add a legend of the labelled lines. A label is the user's text, and never a formula."""
    count = len(panel.get_legend_handles_labels()[1])
    size = "medium" if count < 4 else "small" if count < 9 else "xx-small"
    for text in panel.legend(frameon=False, fontsize=size, ncols=1 + count // 9).get_texts():
        text.set_parse_math(False)


def name_ticks(panel: Axes, names: Sequence[str]) -> None:
    """Slanted, where they would not fit side by side."""
    panel.set_xticks(range(len(names)), names, parse_math=False)
    if len(names) * max(map(len, names), default=0) > _LETTERS_ACROSS:
        panel.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")


def panels(columns: int, rows: int = 1, width_in: float = 3.6) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width_in * columns, 3.3 * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def dots(
    panel: Axes,
    groups: Mapping[str, ArrayLike],
    null: float = 0.0,
    colours: Sequence[str] = (GREY,),
) -> None:
    """Every value as a dot, beside its group's mean and standard error."""
    panel.axhline(null, color="0.6", linewidth=0.8, linestyle="--")
    for place, group in enumerate(groups.values()):
        values = pd.Series(np.asarray(group, float)).dropna().sort_values()
        # Steps of the golden ratio keep equal values apart, the same way every time.
        spread = (np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5
        colour = colours[place % len(colours)]
        panel.scatter(place + 0.36 * spread, values, s=18, color=colour, alpha=0.6, linewidths=0)
        if len(values) > 1:
            error = values.std() / len(values) ** 0.5
            panel.errorbar(place + 0.3, values.mean(), error, fmt="o", color="k", ms=4)
    panel.set_xticks(range(len(groups)), list(groups), parse_math=False)
    panel.set_xlim(-0.55, len(groups) - 0.45)


def band(panel: Axes, curves: pd.DataFrame, label: str, colour: str, marker: str = "") -> None:
    """The mean of the rows with its standard error. The columns are the x values."""
    x, mean, error = curves.columns.to_numpy(float), curves.mean(), curves.sem()
    panel.plot(x, mean, color=colour, label=label, marker=marker, markersize=4)
    panel.fill_between(x, mean - error, mean + error, color=colour, alpha=0.18, linewidth=0)


def scatter(panel: Axes, x: ArrayLike, y: ArrayLike, colour: str = GREY) -> None:
    """Pairs with their least-squares line."""
    pairs = np.array([x, y], float)
    across, up = pairs[:, np.isfinite(pairs).all(axis=0)]
    panel.scatter(across, up, s=18, color=colour, alpha=0.6, linewidths=0)
    if len(across) > 2 and np.ptp(across) > 0:
        ends = np.array([across.min(), across.max()])
        panel.plot(ends, np.polyval(np.polyfit(across, up, 1), ends), color=colour)
