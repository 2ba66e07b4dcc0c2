"""Rating changes, explicit knowledge, and the liking of the liquids over the runs."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from labfiles.errors import BadInput
from paradigms.analysis import figures
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.frames import read_frame
from paradigms.analysis.results import Results
from paradigms.builtin.sequential.analysis import liquids
from paradigms.builtin.sequential.analysis.behaviour_tests import (
    DEPARTURES,
    METHODS,
    further_items,
    tests,
)
from paradigms.builtin.sequential.analysis.scores import (
    MEASURES,
    QUESTIONS,
    answers,
    rating_changes,
    scores_of,
)

_COLOURS = {
    "juice": figures.ORANGE,
    "neutral": figures.BLUE,
    "hunger": figures.GREEN,
    "thirst": figures.GREY,
}


def analyze(dataset: Dataset) -> Results:
    notes: list[str] = []
    read = [
        (rating_changes(dataset, one, notes), answers(dataset, one, notes), _appetite(dataset, one))
        for one in dataset.each_subject("Reading ratings and answers")
    ]
    changes, answered, appetite = (
        pd.concat(parts, ignore_index=True).infer_objects() for parts in zip(*read, strict=True)
    )
    if changes.empty and answered.empty and appetite.empty:
        raise BadInput(
            f"{dataset.root} has no ratings or knowledge test in sub-*/beh/.",
            "Analyse a visit whose protocol has them.",
        )
    scores = scores_of(changes, answered).reindex(dataset.subjects).reset_index()
    return Results(
        summary={"subjects": scores.to_dict("records")},
        findings=tests(changes, answered, appetite, notes, dataset.as_published),
        tables={
            "subjects": scores,
            "rating_changes": changes,
            "answers": answered,
            "appetite": appetite,
        },
        shown=["subjects"] if len(scores) == 1 else [],
        figures={"behaviour": _figure(changes, answered, appetite, scores)},
        notes=notes,
        methods=METHODS,
        departures=DEPARTURES if len(dataset.subjects) > 1 else (),
    )


def _appetite(dataset: Dataset, subject: str) -> pd.DataFrame:
    rows = [
        (subject, run, item.lower(), rating)
        for run, path in dataset.behaviour(subject, "appetite").items()
        for item, rating in read_frame(path, {"item": str, "rating": float}).itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=["subject", "run", "item", "rating"])


def _figure(
    changes: pd.DataFrame, answered: pd.DataFrame, appetite: pd.DataFrame, scores: pd.DataFrame
) -> Figure:
    alone = len(scores) == 1
    figure, panels = figures.panels(3) if alone else figures.panels(2, 2, width_in=4.4)
    rated, known, liked = panels[:3]
    each = (
        changes if alone else changes.groupby(["subject", "outcome"])["change"].mean().reset_index()
    )
    labels = liquids.cue_labels(changes["outcome"])
    groups = {label: each["change"][each["outcome"] == liquid] for liquid, label in labels.items()}
    further = sorted({*labels, *further_items(appetite)} - {*_COLOURS})
    colours = _COLOURS | dict(zip(further, figures.colours(3 + len(further))[3:], strict=True))
    figures.dots(rated, groups, colours=[colours[liquid] for liquid in labels])
    figures.name_ticks(rated, list(groups))
    rated.set(
        title="Picture ratings", ylabel=f"Last minus baseline, per {'cue' if alone else 'person'}"
    )

    kinds = {"All": answered} | {kind: answered[answered["question"] == kind] for kind in QUESTIONS}
    figures.dots(
        known,
        {kind: 100 * rows.groupby("subject")["correct"].mean() for kind, rows in kinds.items()},
        50,
    )
    known.set(title="Knowledge test", ylabel="Correct (%)", ylim=(-4, 104))

    liked.axhline(0, color="0.6", linewidth=0.8, linestyle="--")
    for (item, colour), marker in zip(colours.items(), cycle("osD^v")):
        if not (rows := appetite[appetite["item"] == item].dropna()).empty:
            figures.band(liked, rows.pivot_table("rating", "subject", "run"), item, colour, marker)
    limit = max([3.0, *appetite["rating"].dropna().abs()]) + 0.2
    liked.set(
        title="Liquids and appetite",
        xlabel="Before run (the last may follow all runs)",
        ylabel="Rating",
    )
    liked.set(xticks=sorted(set(appetite["run"])), ylim=(-limit, limit))
    if len(liked.lines) > 1:
        liked.legend(frameon=False, ncols=2, fontsize="small")

    if not alone:
        figures.scatter(panels[3], scores["rating_change"], scores["test_score"])
        panels[3].set(
            title="The two scores", xlabel=MEASURES["rating_change"], ylabel=MEASURES["test_score"]
        )
    for panel, table in zip(panels, (changes, answered, appetite, scores.dropna()), strict=False):
        if table.empty:
            panel.text(0.5, 0.7, "No data", ha="center", transform=panel.transAxes)
    return figure
