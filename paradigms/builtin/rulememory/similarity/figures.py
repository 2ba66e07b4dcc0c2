"""The figures of the similarity analysis."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from paradigms.analysis.figures import BLUE, GREY, ORANGE, dots, panels
from paradigms.builtin.rulememory.similarity.effects import EFFECTS

_MOST_REGIONS = 40
# A panel's effect, which picks its region, its unit, and the estimates that it shows.
_PANELS = {
    "rule": ("per shared task", {"Rule trials": "rule_on_rule", "Memory trials": "rule_on_memory"}),
    "cue": ("for the same cue", {"Rule trials": "cue_on_rule", "Memory trials": "cue_on_memory"}),
    "position": ("per SD closer", {"": "position"}),
    "strength": ("per SD closer", {"": "strength"}),
    "decision": ("per SD closer", {"": "decision"}),
    "boundary": ("for the same side", {"Near": "boundary_near", "Far": "boundary_far"}),
    "separation": ("per showing", {"": "separation"}),
}


def overview(tests: pd.DataFrame) -> Figure:
    """Region × effect, for the regions with the largest values: t, or one person's estimates."""
    value = "t" if tests["t"].notna().any() else "estimate"
    values, found = (
        tests.pivot(index="region", columns="effect", values=one)[EFFECTS]
        for one in (value, "found")
    )
    largest = values.abs().max(axis=1).nlargest(_MOST_REGIONS).index
    shown = [region for region in tests["region"].unique() if region in largest]
    figure = Figure(figsize=(7.5, 2.2 + 0.26 * len(shown)), layout="constrained")
    panel = figure.subplots()
    cells = values.loc[shown].to_numpy(float)
    # A few huge values of t would leave all the others white.
    reach = min(np.nan_to_num(abs(cells)).max(initial=1e-6), 8)
    drawn = panel.imshow(cells, "RdBu_r", vmin=-reach, vmax=reach, aspect="auto")
    rows, columns = np.nonzero(found.loc[shown].to_numpy(bool))
    panel.scatter(columns, rows, s=28, color="w", edgecolors="k")
    panel.set_xticks(range(len(EFFECTS)), EFFECTS, rotation=45, ha="right")
    panel.set_yticks(range(len(shown)), shown, parse_math=False)
    panel.set_facecolor("0.8")
    if value == "t":
        panel.set_title("Dots: as predicted, and corrected p < 0.05", size=10)
    figure.colorbar(
        drawn, label="t over people" if value == "t" else "Estimate", extend="both", aspect=40
    )
    return figure


def strongest(table: pd.DataFrame, best: pd.DataFrame) -> Figure:
    """Everyone's estimates, in the region where each effect is strongest."""
    figure, axes = panels(4, 2, width_in=3.0)
    regions = dict(zip(best["effect"], best["region"], strict=True))
    for panel, (effect, (unit, shown)) in zip(axes, _PANELS.items(), strict=False):
        rows = table[table["region"] == regions[effect]]
        groups = {label: rows[column] for label, column in shown.items()}
        dots(panel, groups, colours=(BLUE, ORANGE) if len(groups) > 1 else (GREY,))
        where = f"in {regions[effect]}" if len(rows) else "(too few pairs)"
        panel.set_title(f"{effect.capitalize()} {where}", size=10, parse_math=False)
        panel.set_ylabel(f"Similarity {unit}")
    axes[-1].set_axis_off()
    axes[-1].text(
        0, 0.5, "Each panel shows the region\nwith the best t, which\noverstates its effect."
    )
    return figure
