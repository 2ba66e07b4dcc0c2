"""The report's account of the task: what was assigned, and how the participant responded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controller.export.report.answers import thumbnail
from controller.export.report.chart import Chart
from controller.export.report.figures import Figure
from controller.export.report.flaws import Flaw
from controller.export.report.wording import count, listing, percent, some
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.performance import (
    Assignment,
    Performance,
    PhasePerformance,
    Responses,
    Series,
)

_SMOOTHED_OVER = 7  # trials
_MOST_PANELS = 24


@dataclass(frozen=True)
class Value:
    text: str
    picture: str  # a data address, or empty
    when: str  # the phases, if the condition had several values in different ones


@dataclass(frozen=True)
class AssignedTable:
    """Conditions across, and what each of them had down."""

    by: str
    conditions: list[str]
    rows: dict[str, list[list[Value]]]


@dataclass(frozen=True)
class Row:
    phase: str
    trials: int
    missed: str
    means: list[str]
    off: bool


def lapses(source: Source, done: Performance) -> Iterator[tuple[Flaw, Attempt]]:
    for phase in done.phases:
        for words in phase.lapses:
            attempt = source.account(phase.phase).attempts[-1]
            yield Flaw(True, words, concern="task"), attempt


def headline(done: Performance, pupil_seen: float | None) -> str:
    """Whether the person did the task, as far as the record can tell."""
    asked, missed = sum(p.asked for p in done.phases), sum(len(p.missed) for p in done.phases)
    if asked:
        words = f"The participant answered in {asked - missed:,} of {count(asked, 'trial')}."
    else:
        words = "No trial had a question to answer."
    if failed := [phase.title for phase in done.phases if phase.lapses]:
        return f"{words} By the paradigm's criteria, the task was not done in {listing(failed)}."
    if pupil_seen is not None:
        return f"{words} The tracker saw an open eye for {percent(pupil_seen)} of the runs."
    if passive := [p.title for p in done.phases if p.trials and not (p.asked or p.responses)]:
        words += f" Without eye data, nothing shows whether they were awake in {some(passive)}."
    return words


def assigned_tables(assigned: Sequence[Assignment], pictures: Path) -> list[AssignedTable]:
    def values(among: list[Assignment], what: str, condition: str) -> list[Value]:
        facts = [one for one in among if (one.what, one.condition) == (what, condition)]
        changes = len({tuple(one.phases) for one in facts}) > 1
        return [
            Value(one.value, thumbnail(pictures, f"{one.value}.png"), _span(one.phases) * changes)
            for one in facts
        ]

    tables = []
    for by in dict.fromkeys(one.by for one in assigned):
        own = [one for one in assigned if one.by == by]
        conditions = sorted({one.condition for one in own}, key=lambda name: (len(name), name))
        rows = {
            what: [values(own, what, condition) for condition in conditions]
            for what in dict.fromkeys(one.what for one in own)
        }
        tables.append(AssignedTable(by, conditions, rows))
    return tables


def _span(titles: list[str]) -> str:
    return listing(titles) if len(titles) < 4 else f"{titles[0]} and {len(titles) - 1} more"


def rows(done: Performance) -> list[Row]:
    return [
        Row(
            phase.title,
            phase.trials,
            f"{len(phase.missed)} of {phase.asked}" if phase.asked else "–",
            [_means(response) for response in phase.responses],
            bool(phase.lapses),
        )
        for phase in done.phases
        if phase.asked or phase.responses
    ]


def _means(response: Responses) -> str:
    def mean(one: Series) -> str:
        text = f"{one.mean:.2f}".replace("-", "−")
        return f"{one.condition or 'other' * (len(response.series) > 1)} {text}".strip()

    means = " · ".join(map(mean, response.series))
    named = all(one.condition and one.condition in response.name for one in response.series)
    return means if named else f"{response.name}: {means}"


def figures(done: Performance) -> dict[str, Figure]:
    """One for each response, by its name, with a panel for each phase."""
    by_name: dict[str, list[tuple[PhasePerformance, Responses]]] = {}
    for phase in done.phases:
        for response in phase.responses:
            by_name.setdefault(response.name, []).append((phase, response))
    return {name: _figure(panels[:_MOST_PANELS]) for name, panels in by_name.items()}


def _figure(panels: list[tuple[PhasePerformance, Responses]]) -> Figure:
    series = [one for _, response in panels for one in response.series]
    conditions = sorted({one.condition for one in series} - {""})
    styles = {name: f"c{index % 6}" for index, name in enumerate(conditions)}
    styles[""] = "plain" if conditions else "c0"
    values = [0, *(value for one in series for value in one.values)]
    low, high = min(values), max(*values, min(values) + 1)
    scale = low - 0.08 * (high - low), high + 0.08 * (high - low)
    figure = Figure(len(panels), legend=[(styles[name], name) for name in conditions])
    for phase, response in panels:
        chart = figure.add(phase.title, (0.5, phase.trials + 0.5), scale, "trial")
        for trial in phase.missed:
            chart.span(trial - 0.5, trial + 0.5, "bad")
        for one in response.series:
            _draw(chart, one, styles[one.condition], response.yes_or_no)
    return figure


def _draw(chart: Chart, series: Series, style: str, smoothed: bool) -> None:
    half, values = _SMOOTHED_OVER // 2 * smoothed, series.values
    line = [np.mean(values[max(n - half, 0) : n + half + 1]) for n in range(len(values))]
    chart.line(series.trials, line, style)
    chart.dots(series.trials, values, style + " big" * (len(values) < 30))
