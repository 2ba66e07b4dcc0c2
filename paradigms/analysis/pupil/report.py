"""The tables, the figure and the methods text of a pupil analysis."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from paradigms.analysis import figures
from paradigms.analysis.pupil.glm import SHAPES
from paradigms.analysis.pupil.responses import Responses
from paradigms.analysis.results import Results

RESPONSE, WINDOW_MEAN = "response_percent", "window_mean_percent"


def results_of(
    found: Responses, trials: pd.DataFrame, condition: str, labels: Mapping[str, str], event: str
) -> Results:
    """All but the tests. `trials` is saved as it is, and `labels` names the conditions."""
    table = trials.assign(**{RESPONSE: found.sizes, WINDOW_MEAN: found.window_means})
    kept = table.dropna(subset=RESPONSE)
    people = kept.pivot_table(RESPONSE, "subject", condition).reindex(columns=list(labels))
    counts = table.groupby("subject")[RESPONSE].agg(trials="size", trials_kept="count")
    people = counts.join(people.add_suffix("_percent")).reset_index()
    curves = pd.DataFrame(found.curves, table.index, found.times_s)
    means = curves.groupby([table["subject"], table[condition]]).mean()
    long = means.melt(var_name="time_s", value_name="change_percent", ignore_index=False)
    alone = kept["subject"].nunique() == 1
    each = curves.set_index(table[condition]) if alone else means.droplevel("subject")
    settings = vars(found.method) | {"shape": found.shape}
    return Results(
        summary={"subjects": people.to_dict("records"), "settings": settings},
        tables={"subjects": people, "trials": table, "time_course": long.reset_index()},
        shown=["subjects"] if len(people) == 1 else [],
        figures={"pupil": _figure(found, each, people, labels, event, alone)},
        methods=[*_methods(found, event), f"{len(kept)} of {len(table)} trials were kept."],
    )


def _methods(found: Responses, event: str) -> list[str]:
    method, (start_s, end_s) = found.method, found.times_s[found.window][[0, -1]]
    sentences = [
        f"Blinks{' and samples that changed too fast for a pupil' * method.filters} were removed "
        f"with {method.blink_pad_s:g} s on each side, and gaps of up to {method.longest_gap_s:g} s "
        "were interpolated.",
        f"Pupil diameter was expressed as per cent change from the {method.baseline_s:g} s before "
        f"the {event}{', and corrected for gaze position' * method.gaze_correction}.",
        "Trials were rejected if less than half of the baseline or the window was measured"
        f"{', or if the baseline was an outlier in its run' * method.filters}.",
    ]
    window = f"from {start_s:g} to {end_s:g} s"
    if found.shape is None:
        return [*sentences, f"A trial's response was its mean {window}."]
    return [
        *sentences,
        "Each trial's response was estimated by a general linear model of its first "
        f"{found.times_s[-1]:g} s, prewhitened by a second-order autoregression, with "
        "piecewise-linear regressors for the events of the 24 s before.",
        f"Its shape ({found.shape}) was the one of {len(SHAPES)} in which conditions differed "
        f"most within people, whatever the direction, and was scaled to its mean {window}.",
    ]


def _figure(
    found: Responses,
    curves: pd.DataFrame,
    people: pd.DataFrame,
    labels: Mapping[str, str],
    event: str,
    alone: bool,
) -> Figure:
    figure, (course, means) = figures.panels(2, width_in=4.6)
    times_s = found.times_s[found.window]
    course.axvspan(times_s[0], times_s[-1], color="0.94")
    course.axhline(0, color="0.6", linewidth=0.8, linestyle="--")
    responses, colours = {}, figures.colours(len(labels))
    for (level, label), colour in zip(labels.items(), colours, strict=True):
        own = curves[curves.index == level]
        figures.band(course, own, label, colour)
        responses[label] = own[times_s].mean(axis=1) if alone else people[f"{level}_percent"]
    figures.legend(course)
    course.set(title="Mean and standard error", ylabel="Pupil change (%)")
    course.set_xlabel(f"Seconds from {event} onset", parse_math=False)
    figures.dots(means, responses, colours=colours)
    figures.name_ticks(means, list(responses))
    means.set(
        title="From the GLM" if found.shape else "In the shaded window",
        ylabel=f"Pupil change per {'trial' if alone else 'person'} (%)",
    )
    return figure
