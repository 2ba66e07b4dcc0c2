"""The report's figures. Panels of one figure share their vertical scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from controller.bus.messages.visit import Columns
from controller.export.means import mean_of_known
from controller.export.report.chart import Chart, limits
from controller.export.report.timelines import EPOCH_S, Timeline
from controller.export.source import Source
from controller.export.tables.sidecars import COLUMNS
from controller.export.tsv import Array
from controller.outputs.dose import DoseRecord
from paradigms.plan.dropped import was_dropped

_PAGE_WIDTH, _MOST_ACROSS = 720, 4
_MOST_EVENT_KINDS, _MOST_CONDITIONS = 8, 3
_COVERAGE_POINTS = 90


@dataclass
class Figure:
    count: int
    panels: list[Chart] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)  # style and name

    @property
    def across(self) -> int:
        return 3 if self.count in (5, 6, 9) else max(min(self.count, _MOST_ACROSS), 1)

    def add(self, title: str, x: tuple[float, float], y: tuple[float, float], label: str) -> Chart:
        self.panels.append(Chart(title, _PAGE_WIDTH // self.across, x, y, label))
        return self.panels[-1]

    def add_run(self, line: Timeline, y: tuple[float, float]) -> tuple[Chart, float]:
        """The chart, and the seconds in one unit of its time axis."""
        unit_s, label = (60, "minutes") if line.end_s > 180 else (1, "seconds")
        return self.add(line.name, (0, max(line.end_s, 1) / unit_s), y, label), unit_s


def pulses(timelines: Sequence[Timeline]) -> Figure:
    series = []
    for line in timelines:
        if (train := line.attempt.train) and train.times:
            due_s = (np.array(train.volumes) - 1) * train.tr_s
            ahead_ms = 1000 * (np.array(train.times) - line.timebase.zero - due_s)
            shown = (due_s >= 0) & (due_s <= line.end_s)
            series.append((line, train, due_s[shown], ahead_ms[shown]))
    figure, scale = Figure(len(series)), limits((one[3] for one in series), 1)
    for line, train, due_s, ahead_ms in series:
        chart, unit_s = figure.add_run(line, scale)
        for volume in train.missed:
            chart.span(
                (volume - 1.1) * train.tr_s / unit_s, (volume - 0.9) * train.tr_s / unit_s, "bad"
            )
        chart.dots(due_s / unit_s, ahead_ms, "c0 fine" if len(due_s) > 200 else "c0")
    return figure


def onsets(source: Source, timelines: Sequence[Timeline]) -> Figure:
    shown = [
        (line, np.array(line.errors_ms).reshape(-1, 2)) for line in timelines if line.errors_ms
    ]
    frames_ms = [1000 * source.screen_of(line.attempt).frame_s for line, _ in shown]
    figure = Figure(len(shown))
    scale = limits((errors[:, 1] for _, errors in shown), max(frames_ms, default=1))
    for (line, errors), frame_ms in zip(shown, frames_ms, strict=True):
        chart, unit_s = figure.add_run(line, scale)
        chart.band([0, max(line.end_s, 1) / unit_s], -frame_ms, frame_ms, "calm")
        off = np.abs(errors[:, 1]) > frame_ms
        for part, style in ((errors[~off], "c0"), (errors[off], "bad big")):
            chart.dots(part[:, 0] / unit_s, part[:, 1], style)
    return figure


def doses(by_line: dict[str, list[DoseRecord]]) -> Figure:
    figure = Figure(len(by_line))
    asked_ml = [d.intent.commanded_ml for given in by_line.values() for d in given if d.intent]
    read = (d.done.counter_ml or 0 for given in by_line.values() for d in given if d.done)
    top_ml = 1.15 * max([0.1, *asked_ml, *read])
    for line, given in by_line.items():
        chart = figure.add(line, (0.5, len(given) + 0.5), (0, top_ml), "dose")
        commanded = [dose.intent.commanded_ml if dose.intent else np.nan for dose in given]
        edges = np.repeat(np.arange(len(given) + 1) + 0.5, 2)[1:-1]
        chart.line(edges, np.repeat(commanded, 2), "plain")
        counted = np.array([dose.done and dose.done.counter_ml for dose in given], dtype=float)
        whole = np.array([dose.outcome == "completed" for dose in given])
        numbers = np.arange(len(given)) + 1
        for number in numbers[~whole].tolist():
            chart.span(number - 0.4, number + 0.4, "bad")
        chart.dots(numbers[whole], counted[whole], "c0 big")
        chart.dots(numbers[~whole], counted[~whole], "bad big")
    return figure


def coverage(timelines: Sequence[Timeline]) -> Figure:
    figure = Figure(sum(line.pupil is not None for line in timelines))
    for line in timelines:
        if pupil := line.pupil:
            chart, unit_s = figure.add_run(line, (0, 105))
            for onset_s, duration_s in pupil.gaps_s:
                chart.span(onset_s / unit_s, (onset_s + duration_s) / unit_s, "bad")
            if seconds := len(pupil.seen_by_second):
                parts = np.array_split(pupil.seen_by_second, min(seconds, _COVERAGE_POINTS))
                edges_s = np.minimum(np.cumsum([0, *map(len, parts)]), line.end_s)
                percent = [100 * part.mean() for part in parts]
                chart.line(np.repeat(edges_s, 2)[1:-1] / unit_s, np.repeat(percent, 2), "c0")
    return figure


def responses(timelines: Sequence[Timeline]) -> Figure:
    """The mean pupil after each kind of event."""
    return event_means([(line, line.pupil.epochs) for line in timelines if line.pupil], EPOCH_S, 1)


def event_means(runs: Sequence[tuple[Timeline, Array]], times_s: Array, at_least: float) -> Figure:
    """A panel for each kind of event, by the trials' condition if they have one.

    Each run comes with its epochs: event × `times_s`. The scale spans `at_least` either way.
    """
    trials = [
        (row, epoch)
        for line, epochs in runs
        if not line.attempt.set_aside
        for row, epoch in zip(_as_predicted(line.events), epochs, strict=True)
        if not was_dropped(row) and np.isfinite(epoch).mean() > 0.5
    ]
    rows = [row for row, _ in trials]
    kinds = [kind for kind, n in Counter(row["trial_type"] for row in rows).items() if n > 1]
    condition = _condition(rows)
    levels = sorted({str(row.get(condition)) for row in rows})
    curves: dict[object, list[tuple[int, Array, Array, int]]] = {}
    for kind in kinds[:_MOST_EVENT_KINDS]:
        for index, level in enumerate(levels):
            own = [
                e for r, e in trials if (r["trial_type"], str(r.get(condition))) == (kind, level)
            ]
            if own:
                mean = mean_of_known(stack := np.array(own))
                spread = mean_of_known((stack - mean) ** 2)
                error = np.sqrt(spread / np.maximum(np.isfinite(stack).sum(axis=0) - 1, 1))
                curves.setdefault(kind, []).append((index, mean, error, len(own)))
    figure = Figure(len(curves))
    scale = limits(([m - e, m + e] for one in curves.values() for _, m, e, _ in one), at_least)
    for name, one in curves.items():
        what = f"{name}, as predicted" if (name, condition) == ("csd", "outcome") else name
        title = f"{what} (n = {sum(curve[3] for curve in one)})"
        chart = figure.add(title, (times_s[0], times_s[-1]), scale, "seconds from its onset")
        for index, mean, error, _ in one:
            chart.band(times_s, mean - error, mean + error, f"c{index}")
            chart.line(times_s, mean, f"c{index}")
    if condition:
        figure.legend = [(f"c{i}", f"{condition}: {level}") for i, level in enumerate(levels)]
    return figure


def _as_predicted(events: Sequence[Columns]) -> list[Columns]:
    """A distal cue comes before any oddball, so it goes under the outcome that it usually has."""
    distal = [row for row in events if row["trial_type"] == "csd" and "outcome" in row]
    usual = {row.get("role"): row["outcome"] for row in distal if row.get("oddball") == 0}
    return [
        {**row, "outcome": usual[row.get("role")]}
        if row["trial_type"] == "csd" and row.get("oddball") == 1 and row.get("role") in usual
        else row
        for row in events
    ]


def _condition(rows: Sequence[Columns]) -> str:
    """The paradigm's first column that puts every event in one of a few named classes."""
    for name in rows[0] if rows else ():
        levels = {row.get(name) for row in rows}
        named = all(isinstance(level, str) for level in levels)
        if name not in COLUMNS and named and 1 < len(levels) <= _MOST_CONDITIONS:
            return name
    return ""
