"""One printable page for a calibration, drawn from its record alone."""

import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from calibration.density import ml_per_g
from calibration.fit import equation, levels_of, volumes
from calibration.records import Calibration, path_of
from labfiles.saving import save

_INK, _FITTED, _VERIFIED, _BAND = "#555555", "#1f5fa8", "#14703c", "#e2f1e7"
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "certificate",  # the same record gives the same page
}


def write_certificate(folder: Path, made: Calibration) -> Path:
    """Write the certificate beside the calibration's record, unless it is there already."""
    if (path := path_of(folder, made).with_suffix(".html")).exists():
        return path
    pages = Environment(
        loader=PackageLoader("calibration"), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template("certificate.html").render(
        made=made,
        equation=equation(made.slope, made.intercept_ml),
        ml_per_g=ml_per_g(made.density_g_ml),
        stages={"fit": levels_of(made, "fit"), "verify": levels_of(made, "verify")},
        plots=_plots(made),
    )
    save(path, page)
    return path


def _plots(made: Calibration) -> str:
    with rc_context(_STYLE):
        figure = Figure(figsize=(7.2, 2.7), layout="constrained")
        before, after = figure.subplots(1, 2)
        _plot_fit(before, made)
        _plot_verification(after, made)
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return "<svg" + drawing.getvalue().partition("<svg")[2]


def _plot_fit(axes: Axes, made: Calibration) -> None:
    """The error, not the volume: on a plot of volumes every pump looks perfect."""
    doses = volumes(made.weighings, "fit", made.density_g_ml)
    targets = [target for target, _ in doses] or [made.dose_ml]
    ends = [0.85 * min(targets), 1.08 * max(targets)]
    fitted = [1000 * ((made.slope - 1) * ml + made.intercept_ml) for ml in ends]
    axes.axhline(0, color=_INK, linewidth=0.8, linestyle=":")
    axes.plot(ends, fitted, color=_FITTED, linewidth=1)
    errors = [1000 * (measured - target) for target, measured in doses]
    axes.plot(targets[: len(errors)], errors, "o", color=_FITTED, alpha=0.45, markersize=4)
    axes.set_xticks(sorted(set(targets)))
    axes.set(
        title="Uncorrected doses, and the fit",
        xlabel="Commanded (ml)",
        ylabel="Delivered − commanded (µl)",
    )


def _plot_verification(axes: Axes, made: Calibration) -> None:
    measured = [ml for _, ml in volumes(made.weighings, "verify", made.density_g_ml)]
    axes.set_title("Fresh doses, corrected")
    if made.mean_ml is None or not measured:
        axes.text(0.5, 0.5, "Not verified", ha="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    margin_ml = made.dose_ml * made.tolerance.bias_percent / 100
    axes.axhspan(
        made.dose_ml - margin_ml, made.dose_ml + margin_ml, color=_BAND, label="Limits of the mean"
    )
    axes.axhline(made.dose_ml, color=_INK, linewidth=0.8, linestyle=":", label="Target")
    axes.axhline(made.mean_ml, color=_VERIFIED, linewidth=1, label="Mean")
    axes.plot(range(1, len(measured) + 1), measured, "o", color=_VERIFIED, markersize=4)
    axes.margins(y=0.3)
    axes.locator_params(axis="x", integer=True)
    axes.legend(ncols=3, frameon=False, loc="upper center", fontsize=7.5, borderpad=0)
    axes.set(xlabel="Dose", ylabel="Delivered (ml)")
