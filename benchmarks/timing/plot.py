"""The figure of docs/timing.md."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.timing.contest import Errors

_STYLES = {"pavctl": ("#0072b2", "-"), "peer": ("#d55e00", "--"), "limit": ("#555555", ":")}
_TITLES = {"pulse_stamp": "Pulse stamp", "dose_command": "Run command at the pump"}


def plot(results: Mapping[str, Errors], path: Path) -> None:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    *spreads, drift = figure.subplots(1, 3)
    for name, (colour, dashes) in _STYLES.items():
        errors = results[name]
        for axes, (measure, title) in zip(spreads, _TITLES.items(), strict=True):
            axes.ecdf(1000 * np.abs(getattr(errors, measure)), color=colour, ls=dashes, label=name)
            axes.set(title=title, xscale="log", xlabel="Error (ms)", xlim=(0.01, 30))
        if errors.onset:
            minutes, errors_ms = np.array(errors.onsets_s) / 60, 1000 * np.array(errors.onset)
            drift.plot(minutes, errors_ms, ".", color=colour, markersize=1.5)
            drift.annotate(f" {name}", (minutes[-1], errors_ms[-20:].mean()), color=colour)
    spreads[0].set_ylabel("Share with a smaller error")
    spreads[0].legend(frameon=False, loc="upper left")
    drift.set(
        title="Onsets, scanner off by 100 ppm", xlabel="Minutes", ylabel="Against the volumes (ms)"
    )
    for axes in (*spreads, drift):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
