"""Saving an analysis's results and showing them in the terminal."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rich.progress import Progress

from controller.cli.output import err, out, print_json, table

if TYPE_CHECKING:
    from paradigms.analysis.reading.dataset import Dataset
    from paradigms.analysis.results import Finding, Results

T = TypeVar("T")
_PATIENCE_S = 3
_TITLES = {
    "primary": "Primary tests",
    "secondary": "Exploratory tests",
    "effect": "Effects that have no valid test",
    "published": "As published: these tests may find effects that are not there",
}
_bars = Progress(console=err, transient=True, redirect_stdout=False)


def progress(items: Sequence[T], doing: str) -> Iterable[T]:
    """A bar on a terminal; in a log, such as a cluster job's, a line at each tenth of long work."""
    if err.is_terminal:
        _bars.start()
    task = _bars.add_task(doing, total=len(items))
    own = _bars.tasks[-1]
    try:
        for done, item in enumerate(items, 1):
            yield item
            _bars.advance(task)
            tenth = 10 * done // len(items) > 10 * (done - 1) // len(items)
            if tenth and not err.is_terminal and (own.elapsed or 0) > _PATIENCE_S:
                err.print(f"{doing}: {done} of {len(items)}")
    finally:
        _bars.remove_task(task)
        if err.is_terminal and not _bars.tasks:
            _bars.stop()


def publish(
    results: "Results", dataset: "Dataset", analysis: str, folder: Path | None, as_json: bool
) -> None:
    from paradigms.analysis.results import over_trials, save_results

    index = save_results(results, dataset, analysis, folder)
    if as_json:
        print_json(index)
        return
    if dataset.simulated:
        out.print("Simulated data\n", style="bold red")
    show(results, dataset.as_published, over_trials(results, dataset))
    for note in dataset.exclusion_notes():
        out.print(f"Note: {note}", style="yellow")
    for warning in dataset.warnings:
        out.print(f"Warning: {warning}", style="bold yellow")
    out.print(f"Tables, figures and methods: {index['folder']}")


def show(results: "Results", as_published: bool = False, over_trials: bool = False) -> None:
    """The primary tests come first, since those are the lines that get pasted into a paper."""
    from paradigms.analysis.results import reported

    results = reported(results, as_published)
    if over_trials:
        out.print("These tests run over trials, and say nothing of other people.\n", style="bold")
    _show_findings(results, "primary")
    for name in results.shown:
        if name not in results.published:
            _show_table(results, name)
    for role in ("secondary", "effect", "published"):
        _show_findings(results, role)
    for name in results.shown:
        if name in results.published:
            out.print("As published", style="bold")
            _show_table(results, name)
    for note in results.notes:
        out.print(f"Note: {note}", style="yellow")


def _show_findings(results: "Results", role: str) -> None:
    rows = [_row(one) for one in results.findings if one.role == role]
    if rows and results.findings_shown:
        headings = ["Effect", "Estimate [95 %]", "Size [95 %]", "Test", "p"]
        width = 3 if role == "effect" else len(headings)
        out.print(_TITLES[role], style="bold")
        out.print(table(headings[:width], (row[:width] for row in rows)), "")


def _show_table(results: "Results", name: str) -> None:
    shown = results.tables[name]
    formats = [_p if column in ("p", "p_corrected") else _cell for column in shown.columns]
    rows = (
        [text(value) for text, value in zip(formats, row, strict=True)]
        for row in shown.itertuples(index=False)
    )
    out.print(table(list(shown.columns), rows), "")


def _cell(value: object) -> str:
    if isinstance(value, float):
        digits = ".0f" if abs(value) > 999 else ".3g"
        return "n/a" if math.isnan(value) else format(value if abs(value) > 1e-14 else 0, digits)
    return str(value)


def _p(value: object) -> str:
    """A tiny p is no rounding error, so it is not shown as 0."""
    return f"{value:.2g}" if isinstance(value, float) and value < 1e-14 else _cell(value)


def _row(found: "Finding") -> list[str]:
    estimate = _cell(found.estimate) + _interval(found.ci_low, found.ci_high)
    estimate += f" vs {found.null:g}" if found.null else ""
    size = ""
    if not math.isnan(found.effect_size) and found.effect_size != found.estimate:
        size = f"{found.effect_size_name} = {found.effect_size:.2f}"
        size += _interval(round(found.effect_size_low, 2), round(found.effect_size_high, 2))
    test = found.method if math.isnan(found.t) else f"t({_cell(found.df)}) = {found.t:.2f}"
    if not math.isnan(f := getattr(found, "f", math.nan)):  # an F test has no estimate
        estimate, test = "", f"F({_cell(vars(found)['df_effect'])}, {_cell(found.df)}) = {f:.2f}"
    p = "n/a" if math.isnan(found.p) else f"{found.p:.2g}"
    if found.p_corrected > found.p:
        p += f" ({found.p_corrected:.2g} corrected)"
    return [found.name, estimate, size, test, p]


def _interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f" [{_cell(low)}, {_cell(high)}]"
