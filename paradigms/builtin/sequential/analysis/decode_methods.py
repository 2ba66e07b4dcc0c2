"""What follows from decoding's model of the response: which tests stand, and the methods text."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from paradigms.analysis.imaging.confounds import motion_note
from paradigms.analysis.imaging.glm import KNOT_S
from paradigms.analysis.results import Results
from paradigms.builtin.sequential.analysis.patterns import CUE_GUARD_S, LIQUID_GUARD_S, Model

_LEAK = "the responses to the CSp and the liquid leak into the estimates for the CSd"
_GUARD = (
    "When the CSd were estimated, each CSp and liquid also had nuisance regressors for a shifted, "
    f"a wider and a sustained response, and quadratic B-splines every {KNOT_S:g} s, to "
    f"{CUE_GUARD_S:g} s after each regular CSp and to {LIQUID_GUARD_S:g} s after each liquid."
)
_DECODERS = (
    "Without oddball trials, each voxel's estimates were z-scored within each run and kind of "
    "cue. Linear support vector machines were trained on half of the runs and tested on the CSd "
    "of the others: on the CSp to predict the coming cue (identity) or liquid (value), and on the "
    "CSd to predict the liquid (value_csd)."
)
_DEPARTURES = [
    f"Pauli et al. (2019) modelled each event by one impulse, with which {_LEAK}, and are decoded "
    "as if they were a prediction.",
    "They corrected each decoder's tests alone, which leaves too high a chance of some false one.",
]


def describe(results: Results, model: Model, lacking_motion: Sequence[str], step: str) -> None:
    """Add the methods text, and mark the results of a model that leaks.

    `step` is a sentence on where the decoding was done.
    """
    shape = "a boxcar" if model.response == "boxcars" else "an impulse"
    results.methods = [
        f"Every CSd, CSp and liquid had its own regressor in a least-squares GLM: {shape}, "
        "convolved with SPM's haemodynamic response.",
        model.nuisance_sentence(lacking_motion),
        *[_GUARD] * (model.response == "guarded"),
        _DECODERS,
        step,
    ]
    results.notes += motion_note(lacking_motion)
    if model.response == "guarded":
        results.departures = _DEPARTURES
        return
    results.notes.append(f"With --model {model.response}, {_LEAK}. The default guards against it.")
    results.methods = [*results.methods, f"With this model, {_LEAK}."]
    if model.response == "onsets":
        results.findings = [one.published() for one in results.findings]
        results.published = [*results.tables, *results.figures]
    else:
        results.findings = [one.effect() for one in results.findings]


def with_published(analysis: Callable[[Model], Results], model: Model, asked: bool) -> Results:
    """The results under `model`, and if `asked`, those under the paper's model beside them."""
    results = analysis(model)
    if not asked or model.response == "onsets":
        return results
    papers = analysis(replace(model, response="onsets"))
    results.findings += [replace(one, name=f"{one.name} (onsets)") for one in papers.findings]
    results.summary["published"] = papers.summary
    results.tables |= {f"published_{name}": one for name, one in papers.tables.items()}
    results.figures |= {f"published_{name}": one for name, one in papers.figures.items()}
    results.files |= {f"published_{name}": one for name, one in papers.files.items()}
    results.shown = [*results.shown, *(f"published_{name}" for name in papers.shown)]
    results.published = [f"published_{name}" for name in papers.published]
    return results
