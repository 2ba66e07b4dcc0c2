"""The search for each model's parameters.

The error jumps whenever one trial changes strategy, so gradients and simplexes stall on the first
plateau. Instead: cover the whole space, then keep scattering candidates around the best few
distinct places, at every scale at once.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import numpy as np
from scipy.stats import qmc

from paradigms.builtin.rulememory.recall import GUESS, Floats
from paradigms.builtin.rulememory.strategy.models import (
    ALWAYS_RULE,
    EXTENDED,
    MODELS,
    Fit,
    Model,
    Person,
)

BOUNDS = {"alpha": (0.0, 1.0), "lambda": (0.01, 100.0), "gamma": (GUESS, 1.0)}
EXTENDED_BOUNDS = BOUNDS | {
    "theta": (0.0, float(np.log(1000))),
    "threshold": (GUESS, 1.0),
    "temperature": (0.001, 10.0),
}

EVEN_CANDIDATES = 256
_FIRST_SWEEP = 12_000
_PLACES = (64, 48, 32, 24, 16, 12, 8, 6, 4, 2)
_LAST_STEPS = 40
_PER_ROUND = (1600, 400, 400, 400)  # M0 to M3; each model also gains from the others' candidates

# Candidates are spread where behaviour changes: evenly in log α, log λ and nearly in γ.
_SCALES: dict[str, Callable[[Floats], Floats]] = {
    "alpha": lambda x: np.expm1(5 * x) / np.expm1(5),
    # Below λ = 1 / ln 5 even a pure guess beats one step, and λ no longer matters.
    "lambda": lambda x: 0.6 * (100 / 0.6) ** x,
    "gamma": lambda x: 1 - (1 - GUESS) * (1 - x) ** 1.5,
}
_WIDE_SCALES = _SCALES | {
    "lambda": lambda x: 0.01 * 10_000**x,  # a small λ matters once steps are cheap or choice soft
    "theta": lambda x: np.log(1000) * x,
    "threshold": lambda x: 1 - (1 - GUESS) * (1 - x) ** 1.5,
    "temperature": lambda x: 0.001 * 10_000**x,
}


def fit_all(person: Person, fixed: Mapping[str, float]) -> dict[str, Fit]:
    """M0 to M5, each at its own best parameters. The same trials always give the same fits."""
    choosing = [model for model in MODELS if model.chooses]
    # The first point is ALWAYS_RULE, so that M0 never fits worse than M4, which it contains.
    best = _search(person, choosing, _PER_ROUND, fixed, _SCALES, np.array([0, 1, 0]))
    winners = dict(zip(choosing, best, strict=True))
    return {model.name: person.fit(model, winners.get(model, ALWAYS_RULE)) for model in MODELS}


def fit_extended(person: Person, fixed: Mapping[str, float], m0: Fit) -> dict[str, Fit]:
    """M6 to M8. Each also starts from M0's fit, with its own parameter where it is most like M0."""
    known = dict(zip(BOUNDS, m0.parameters, strict=True))
    axis, fits = np.linspace(0, 1, 1_000), {}
    for model in EXTENDED:
        start = [
            np.interp(known[name], _WIDE_SCALES[name](axis), axis)
            if name in known
            else name == "theta"
            for name in model.parameters
        ]
        (best,) = _search(person, [model], _PER_ROUND[:1], fixed, _WIDE_SCALES, np.array(start))
        fits[model.name] = person.fit(model, best)
    return fits


def even_candidates(model: Model, fixed: Mapping[str, float]) -> Floats:
    """Rows of parameters that cover the model's space. No response time bears on them."""
    free = any(name not in fixed for name in model.parameters)
    scales = _WIDE_SCALES if model in EXTENDED else _SCALES
    points = _even_points(len(model.parameters))[: None if free else 1]
    return _parameters(points, model.parameters, scales, fixed)


@cache
def _even_points(dimensions: int) -> Floats:
    return np.asarray(qmc.Sobol(dimensions, scramble=False).random(EVEN_CANDIDATES))


def _parameters(
    points: Floats,
    names: Sequence[str],
    scales: Mapping[str, Callable[[Floats], Floats]],
    fixed: Mapping[str, float],
) -> Floats:
    """The parameters at points in a unit cube. `scales` maps an axis to one that is not fixed."""
    columns = [
        np.full(len(axis), fixed[name])
        if name in fixed
        else scales[name](axis).clip(*EXTENDED_BOUNDS[name])
        for name, axis in zip(names, points.T, strict=True)
    ]
    return np.column_stack(columns)


def _search(
    person: Person,
    models: list[Model],
    per_round: Sequence[int],
    fixed: Mapping[str, float],
    scales: Mapping[str, Callable[[Floats], Floats]],
    first_point: Floats,
) -> Floats:
    """Each model's best parameters. The search is among points in a unit cube."""
    names, rng = models[0].parameters, np.random.default_rng(0)
    free = np.array([name not in fixed for name in names])
    parameters = partial(_parameters, names=names, scales=scales, fixed=fixed)
    points = rng.uniform(-0.02, 1.02, (_FIRST_SWEEP if free.any() else 1, len(names))).clip(0, 1)
    points[0] = first_point
    points *= free
    errors = person.errors(models, parameters(points))
    for turn in range(len(_PLACES) + _LAST_STEPS if free.any() else 0):
        proposals = [
            _scatter(_best_places(points, error, _PLACES[turn]), count, rng)
            if turn < len(_PLACES)
            else _follow_ridge(points[np.argpartition(error, 15)[:15]], count // 16, rng)
            for error, count in zip(errors, per_round, strict=True)
        ]
        new = free * np.concatenate(proposals).clip(0, 1)
        points = np.concatenate([points, new])
        errors = np.concatenate([errors, person.errors(models, parameters(new))], axis=1)
    return parameters(points[errors.argmin(axis=1)])


def _best_places(points: Floats, error: Floats, count: int) -> Floats:
    """The best point of each of the `count` best cells of a coarse grid."""
    order = np.argsort(error)[:6000]
    cells = (points[order] * 14).astype(int) @ 15 ** np.arange(points.shape[1])
    firsts = np.sort(np.unique(cells, return_index=True)[1])
    return points[order[firsts[:count]]]


def _scatter(centres: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A plateau is often a thin sheet, so each axis gets a scale of its own."""
    shape = count, centres.shape[1]
    scale = 10 ** (rng.uniform(-2.7, -0.9, (count, 1)) + rng.uniform(-0.6, 0.4, shape))
    return centres[np.arange(count) % len(centres)] + scale * rng.normal(size=shape)


def _follow_ridge(best: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The best points lie along a plateau's edge, so their differences are steps along it."""
    start, towards, away = best[rng.integers(len(best), size=(3, count))]
    return np.asarray(start + 2 ** rng.uniform(-2, 2, (count, 1)) * (towards - away))
