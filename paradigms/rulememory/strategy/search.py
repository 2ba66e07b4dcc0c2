"""The search for α, λ and γ.

The error jumps whenever one trial changes strategy, so gradients and simplexes stall on the first
plateau. Instead: cover the whole space, then keep scattering candidates around the best few
distinct places, at every scale at once.
"""

from collections.abc import Mapping

import numpy as np

from paradigms.rulememory.recall import GUESS, Floats
from paradigms.rulememory.strategy.models import ALWAYS_RULE, MODELS, Fit, Person

BOUNDS = {"alpha": (0.0, 1.0), "lambda": (0.01, 100.0), "gamma": (GUESS, 1.0)}

_FIRST_SWEEP = 12_000
_PLACES = (64, 48, 32, 24, 16, 12, 8, 6, 4, 2)
_LAST_STEPS = 40
_PER_ROUND = (1600, 400, 400, 400)  # M0 to M3; each model also gains from the others' candidates


def fit_all(person: Person, fixed: Mapping[str, float]) -> dict[str, Fit]:
    """Every model at its own best parameters. The same trials always give the same fits."""
    choosing = [model for model in MODELS if model.chooses]
    rng = np.random.default_rng(0)
    free = np.array([name not in fixed for name in BOUNDS])

    def parameters(points: Floats) -> Floats:
        return np.where(free, _from_unit_cube(points), [fixed.get(name, 0) for name in BOUNDS])

    points = rng.uniform(-0.02, 1.02, (_FIRST_SWEEP if free.any() else 1, 3)).clip(0, 1)
    points[0] = (0, 1, 0)  # ALWAYS_RULE, so that M0 never fits worse than M4, which it contains
    points *= free
    errors = person.errors(choosing, parameters(points))
    for turn in range(len(_PLACES) + _LAST_STEPS if free.any() else 0):
        proposals = [
            _scatter(_best_places(points, error, _PLACES[turn]), count, rng)
            if turn < len(_PLACES)
            else _follow_ridge(points[np.argpartition(error, 15)[:15]], count // 16, rng)
            for error, count in zip(errors, _PER_ROUND, strict=True)
        ]
        new = free * np.concatenate(proposals).clip(0, 1)
        points = np.concatenate([points, new])
        errors = np.concatenate([errors, person.errors(choosing, parameters(new))], axis=1)

    winners = dict(zip(choosing, parameters(points[errors.argmin(axis=1)]), strict=True))
    return {model.name: person.fit(model, winners.get(model, ALWAYS_RULE)) for model in MODELS}


def _from_unit_cube(points: Floats) -> Floats:
    """Spread the candidates where behaviour changes: evenly in log α, log λ and nearly in γ."""
    alpha = np.expm1(5 * points[:, 0]) / np.expm1(5)
    # Below λ = 1 / ln 5 even a pure guess beats one step, and λ no longer matters.
    weight = 0.6 * (100 / 0.6) ** points[:, 1]
    gamma = 1 - (1 - GUESS) * (1 - points[:, 2]) ** 1.5
    low, high = zip(*BOUNDS.values(), strict=True)
    return np.column_stack([alpha, weight, gamma]).clip(low, high)


def _best_places(points: Floats, error: Floats, count: int) -> Floats:
    """The best point of each of the `count` best cells of a coarse grid."""
    order = np.argsort(error)[:6000]
    cells = (points[order] * 14).astype(int) @ [1, 15, 225]
    firsts = np.sort(np.unique(cells, return_index=True)[1])
    return points[order[firsts[:count]]]


def _scatter(centres: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A plateau is often a thin sheet, so each axis gets a scale of its own."""
    scale = 10 ** (rng.uniform(-2.7, -0.9, (count, 1)) + rng.uniform(-0.6, 0.4, (count, 3)))
    return centres[np.arange(count) % len(centres)] + scale * rng.normal(size=(count, 3))


def _follow_ridge(best: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The best points lie along a plateau's edge, so their differences are steps along it."""
    start, towards, away = best[rng.integers(len(best), size=(3, count))]
    return np.asarray(start + 2 ** rng.uniform(-2, 2, (count, 1)) * (towards - away))
