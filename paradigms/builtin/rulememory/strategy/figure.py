"""The figures of the strategy analysis."""

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paradigms.analysis.figures import BLUE, GREY, ORANGE, band, dots, panels
from paradigms.builtin.rulememory.recall import Floats


def draw(trials: pd.DataFrame, models: pd.DataFrame, memory_r: "pd.Series[float]") -> Figure:
    figure, (speed, comparison, share, memory) = panels(2, 2, width_in=4.4)
    runs = trials["run"].unique()
    for index, run in enumerate(sorted(runs)):
        means = trials[trials["run"] == run].groupby(["participant", "position"])["usable_rt_s"]
        red, green, blue, _ = colormaps["viridis"](0.9 * index / len(runs), bytes=True)
        band(speed, means.mean().unstack(), str(run), f"#{red:02x}{green:02x}{blue:02x}", "o")
    speed.set(xlabel="Cued position", ylabel="Response time (s)", xticks=range(1, 6))
    speed.legend(title="Run", frameon=False, ncols=2, fontsize=8)

    _bars(comparison, models, "held_out_above_m0", "Held-out squared error above M0's (%)")

    later = trials[trials["position"] > 1]
    by_rule = (later["strategy"] == "rule").groupby([later["participant"], later["run"]]).mean()
    band(share, 100 * by_rule.unstack(), "", BLUE, "o")
    share.set(xlabel="Run", ylabel="Rule trials at positions 2 to 5 (%)", ylim=(-3, 103))
    share.set_xticks(runs)

    dots(memory, {"": memory_r}, colours=(BLUE,))
    memory.set(ylabel="Memory beside the rule (held-out r)")
    return figure


def draw_published(models: pd.DataFrame, slowing_s: float, chance_s: Floats) -> Figure:
    figure, (comparison, slowing) = panels(2, 1, width_in=4.4)
    _bars(comparison, models, "above_m0", "Summed AIC above M0's")
    slowing.hist(chance_s, 40, color="0.7", label="Random points")
    slowing.axvline(slowing_s, color=ORANGE, label="Fitted points")
    slowing.set(xlabel="Slowing at the transition (s)", yticks=[])
    slowing.margins(x=0.1, y=0.25)
    slowing.legend(frameon=False, fontsize=8)
    return figure


def _bars(panel: Axes, models: pd.DataFrame, column: str, label: str) -> None:
    panel.bar(models["model"], models[column], color=GREY)
    panel.axhline(0, color="k", linewidth=0.8)
    panel.set(ylabel=label)
