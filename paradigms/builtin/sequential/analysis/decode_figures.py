"""The figures of the decoding analyses."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from paradigms.analysis import figures
from paradigms.analysis.imaging import maps
from paradigms.analysis.imaging.glm import Array
from paradigms.analysis.imaging.images import Grid, Mask
from paradigms.builtin.sequential.analysis.folds import CHANCE, DECODERS, TITLES
from paradigms.builtin.sequential.analysis.scores import MEASURES

_COLOURS = dict(zip(DECODERS, (figures.BLUE, figures.ORANGE, figures.GREEN), strict=True))
_MAX_ROWS = 12


def accuracies(table: pd.DataFrame, folds: pd.DataFrame) -> Figure:
    """A dot per person, or per fold when there is one person."""
    alone, regions = table["subject"].nunique() == 1, table["region"].nunique()
    layout = (3, 1) if regions <= 6 else (1, 3)
    figure, panels = figures.panels(*layout, width_in=min(max(3.6, 0.5 * regions), 40))
    for panel, decoder in zip(panels, DECODERS, strict=True):
        rows = (
            folds[folds["decoder"] == decoder] if alone else table.assign(accuracy=table[decoder])
        )
        groups = {str(name): one for name, one in rows.groupby("region", sort=False)["accuracy"]}
        figures.dots(panel, groups, CHANCE, [_COLOURS[decoder]])
        panel.set(title=TITLES[decoder], ylabel=f"Accuracy per {'fold' if alone else 'person'}")
        panel.set_ylim(-0.03, 1.03)
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        if regions > 1 and sum(map(len, groups)) > 28:
            for label in panel.get_xticklabels():
                label.set(rotation=30, horizontalalignment="right")
    return figure


def correlations(table: pd.DataFrame) -> Figure:
    """A row per region: the three decoders against each measure of learning."""
    regions = list(table.groupby("region", sort=False))[:_MAX_ROWS]
    figure, panels = figures.panels(len(MEASURES), len(regions), width_in=4.2)
    places = iter(panels)
    for region, rows in regions:
        for measure, title in MEASURES.items():
            panel = next(places)
            panel.axhline(CHANCE, color="0.6", linewidth=0.8, linestyle="--")
            for decoder, colour in _COLOURS.items():
                figures.scatter(panel, rows[measure], rows[decoder], colour)
            panel.set(xlabel=title, ylabel="Accuracy")
            panel.set_title(str(region), parse_math=False)
            panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(
        panels[0].collections, TITLES.values(), loc="outside upper center", ncols=3, frameon=False
    )
    return figure


def slices(views: dict[str, tuple[Array, Mask]], grid: Grid) -> Figure:
    """Each decoder's mean accuracy, outlined where it survives correction."""
    figure, panels = figures.panels(3, len(views))
    reach = max(0.02, *(np.nanmax(abs(mean - CHANCE)) for mean, _ in views.values()))
    for row, (decoder, (mean, outline)) in enumerate(views.items()):
        three = panels[3 * row : 3 * row + 3]
        drawn = maps.draw_slices(three, mean, outline, grid, (CHANCE - reach, CHANCE + reach))
        figure.colorbar(drawn, ax=three, label=TITLES[decoder], format=PercentFormatter(1, 0))
    outlined = any(outline.any() for _, outline in views.values())
    figure.suptitle("Accuracy through each peak" + "; outlined: corrected p < 0.05" * outlined)
    return figure
