"""The data beside each model's curve."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from paradigms.analysis import figures
from paradigms.analysis.learning.trials import LEADS_TO

SHOWING = "showing"
_KINDS = {"more": figures.ORANGE, "less": figures.BLUE}


def learning_curves(trials: pd.DataFrame, titles: Mapping[str, str], response: str) -> Figure:
    """A panel for each model. Cues are counterbalanced, so they go by their mean outcome."""
    columns = 3 if len(titles) > 2 else len(titles)
    figure, panels = figures.panels(columns, -(-len(titles) // columns), width_in=4)
    answered = trials.dropna(subset="response")
    for panel, (name, title) in zip(panels, titles.items(), strict=False):
        for kind, colour in _KINDS.items():
            if (own := answered[answered[LEADS_TO] == kind]).empty:
                continue
            data, curve = (
                own.pivot_table(column, "subject", SHOWING)
                for column in ("response", f"{name}.response")
            )
            label = f"Cues that bring {kind}" if answered[LEADS_TO].nunique() > 1 else "Data"
            showings, errors = data.columns.to_numpy(float), data.sem().fillna(0)
            panel.errorbar(
                showings, data.mean(), errors, fmt="o", ms=3, lw=0.8, color=colour, label=label
            )
            panel.plot(showings, curve.mean(), color=colour, alpha=0.7, linewidth=2)
        panel.set(title=title, xlabel="Showing of the cue")
        panel.set_ylabel(response, parse_math=False)
        panel.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        if panel is not panels[0]:
            panel.sharey(panels[0])
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=2, frameon=False)
    for panel in panels[len(titles) :]:
        panel.set_visible(False)
    return figure
