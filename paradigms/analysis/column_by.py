"""Any column of numbers in the behaviour or events tables, by any other columns."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from labfiles.errors import BadInput
from paradigms.analysis import figures
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import Results
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts, methods_of
from paradigms.analysis.stats.one_person import SOURCE_ROW

STACKED = "column"
_MOST_DOT_GROUPS = 16


def analyze(
    dataset: Dataset,
    columns: Sequence[str],
    by: Sequence[str],
    filters: Sequence[str],
    events: Sequence[str],
) -> Results:
    notes: list[str] = []
    table, of = _source(dataset, columns, events, notes)
    names = list(dict.fromkeys(rows.column(table, name, of) for name in columns))
    if len(events) > 1 and not by:
        by, filters = ["trial_type"], [f"trial_type={','.join(events)}", *filters]
    if both := set(names) & {rows.key_of(table, name) for name in by}:
        raise BadInput(f"{min(both)} cannot be compared by itself.", "Give --by another column.")
    # A row of a table that has such a column, and lacks its value, is a missed answer.
    table = table[table[names].ne("").any(axis=1).groupby(table[rows.FILE]).transform("any")]
    value = names[0] if len(names) == 1 else "value"
    if len(names) > 1:
        table = table.assign(**{SOURCE_ROW: table.index})
        parts = [table.assign(column=one, value=rows.numbers(table, one)) for one in names]
        table = pd.concat(parts, ignore_index=True)
        by = by if STACKED in by else [*by, STACKED]
        filters = [f"{STACKED}={','.join(names)}", *filters]
    table, design = rows.in_conditions(table, by, filters, of, notes)
    if len(names) == 1:
        table = table.assign(**{value: rows.numbers(table, value)})
    if missing := int(table[value].isna().sum()):
        notes.append(f"{missing} of {len(table)} rows have no {value}, and are left out.")
    notes += rows.absence_notes(dataset, table.dropna(subset=value))
    counts = table.dropna(subset=value).groupby("subject").size()
    notes += [
        f"sub-{one} has only {count} rows, where most have {counts.median():.0f}, and counts as "
        "much as anyone. To leave them out, use `pavctl exclude`."
        for one, count in counts[counts < counts.median() / 2].items()
    ]
    contrasts = Contrasts(value, design, notes, dataset.as_published, dataset.counterbalancing)
    return _results(table, contrasts)


def compare_table(table: pd.DataFrame, value: str, by: Sequence[str]) -> Results:
    """Compare a column between conditions, in a table that is already read."""
    for name in ("subject", value, *by):
        if name not in table:
            present = rows.listed(map(str, table.columns))
            raise BadInput(f"The table has no column '{name}'.", f"It has: {present}.")
    table = table.dropna(subset=list(by)).astype({value: float})
    table = table.assign(**{name: rows.labels(table[name].astype(str)) for name in by})
    return _results(table.reset_index(drop=True), Contrasts(value, Design.of(table, by, {}), []))


def what_there_is(behaviour: pd.DataFrame, events: pd.DataFrame) -> str:
    return (
        f"The behaviour tables have: {rows.listed(rows.columns_of(behaviour))}. "
        f"The events tables have: {rows.listed(rows.columns_of(events))}."
    )


def _source(
    dataset: Dataset, columns: Sequence[str], events: Sequence[str], notes: list[str]
) -> tuple[pd.DataFrame, str]:
    """The rows that hold the columns, and what to call them in a message."""
    if events:
        every = rows.event_rows(dataset, notes)
        return rows.of_events(every, events), f"the {' or '.join(events)} events"
    behaviour = rows.behaviour_rows(dataset)
    if rows.key_of(behaviour, columns[0]) in rows.columns_of(behaviour):
        return behaviour, "the behaviour tables"
    every = rows.event_rows(dataset, notes)
    if (first := rows.key_of(every, columns[0])) not in rows.columns_of(every):
        raise BadInput(f"There is no column '{columns[0]}'.", what_there_is(behaviour, every))
    holders = sorted(set(every["trial_type"][every[first] != ""]))
    if holders == [""]:  # BIDS does not require a trial_type
        return every[every["trial_type"] == ""], "the events tables"
    if len(holders) > 1:  # taking them all would count a trial several times
        raise BadInput(
            f"Several events have {first}: {rows.listed(holders)}.", "Choose with --event NAME."
        )
    return rows.of_events(every, holders), f"the {holders[0]} events"


def _results(table: pd.DataFrame, contrasts: Contrasts) -> Results:
    value, design = contrasts.value, contrasts.design
    by, known = design.columns, table.dropna(subset=value)
    if known.empty:
        raise BadInput(f"None of these rows has a {value}.", "Choose other rows.")
    known = known.sort_values(by, key=lambda cells: _places(cells, design), kind="stable")
    each = known.groupby(["subject", *by], sort=False)[value]
    people = pd.DataFrame({"rows": each.size(), "mean": each.mean()}).reset_index()
    people = people.sort_values("subject", kind="stable")
    alone = known["subject"].nunique() == 1
    units = known if alone else people.rename(columns={"mean": value})
    units = units.sort_values(by, key=lambda cells: _places(cells, design), kind="stable")
    grouped = units.groupby(by or np.zeros(len(units)), sort=False)[value]
    means = pd.DataFrame(
        {"n": grouped.size(), "mean": grouped.mean(), "standard_error": grouped.sem()}
    ).reset_index(drop=not by)
    place = [name for name in ("subject", "session", "phase", "run", "trial") if name in table]
    saved = table[list(dict.fromkeys([*place, *by, value]))].replace("", np.nan)
    findings = contrasts.of(value, known)
    return Results(
        summary={"means": means.to_dict("records"), "subjects": people.to_dict("records")},
        findings=findings,
        tables={"means": means, "subjects": people, "rows": saved},
        shown=["means"],
        figures={"means": _figure(units, value, design, alone)},
        notes=contrasts.notes,
        methods=methods_of(known, findings),
    )


def _places(cells: "pd.Series[str]", design: Design) -> "pd.Series[int]":
    return cells.map(list(design.levels[str(cells.name)]).index)


def _figure(units: pd.DataFrame, value: str, design: Design, alone: bool) -> Figure:
    """Every person's mean as a dot. With several columns, also a line for each first level."""
    conditions, (first, *others) = design.condition_of(units), design.columns or [""]
    groups = {name: units[value][conditions == name] for name in design.names()}
    with_dots = len(groups) <= _MOST_DOT_GROUPS or not others
    figure, panels = figures.panels(with_dots + bool(others), width_in=5)
    colours = figures.colours(len(design.levels.get(first, "1")))
    if others:
        cells = product(*(design.levels[name] for name in others))
        across = [design.name(cell, others) for cell in cells]
        for level, colour in zip(design.levels[first], colours, strict=True):
            label = design.label(first, level)
            own = (groups[f"{label}, {one}"].reset_index(drop=True) for one in across)
            curves = pd.DataFrame(dict(enumerate(own)))
            figures.band(panels[0], curves, label, colour, "o")
        figures.legend(panels[0])
        figures.name_ticks(panels[0], across)
        panels[0].set(title="Mean and standard error", xlim=(-0.3, len(across) - 0.7))
    if with_dots:
        each = [colour for colour in colours for _ in range(len(groups) // len(colours))]
        # A line at zero would squeeze values that all lie far from it.
        near_zero = units[value].abs().min() <= np.ptp(units[value])
        figures.dots(panels[-1], groups, 0 if near_zero else np.nan, each)
        figures.name_ticks(panels[-1], list(groups))
        panels[-1].set_title("Each row" if alone else "Each person's mean")
    for panel in panels:
        panel.set_ylabel(value, parse_math=False)
    return figure
