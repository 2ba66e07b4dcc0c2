"""Fitting one model to a group: hierarchically, on a grid, and scored on people who were left out.

People's parameters scatter round the group's. Both are summed over grids, so there is no search
that could stop short, and leaving a person out is a division. Many sets of responses to the same
trials are fitted at once, which makes simulating and refitting cheap.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paradigms.analysis.learning.experience import Array
from paradigms.analysis.learning.models import MODELS
from paradigms.analysis.learning.readout import CLOSEST, FEWEST_FOR_GROUP, Readout


def _shares(low: float, high: float, count: int) -> Array:
    """Evenly spaced in their log odds."""
    odds = np.geomspace(low / (1 - low), high / (1 - high), count)
    return np.asarray(odds / (1 + odds))


_RATE, _START = _shares(0.02, 0.95, 24), np.linspace(0, 1, 5)
# At an `eta` of 0 or a `lambda` of 1, a model would be Rescorla-Wagner under another name.
GRIDS: dict[str, dict[str, Array]] = {
    "rescorla_wagner": {"alpha": _RATE, "start": _START},
    "pearce_hall": {"kappa": _RATE, "eta": _shares(0.15, 0.9, 6), "start": _START},
    "td": {"alpha": _RATE, "lambda": np.linspace(0, 0.8, 6), "start": _START},
    "model_based": {"alpha": _RATE, "eta": _shares(0.05, 0.9, 8), "start": _START},
}
_SPREADS = (0.06, 0.2)  # people's SD, as a share of a parameter's grid
_MOST_CENTRES = 12
_LEAST_Z_VARIANCE, _UNKNOWN_Z_VARIANCE = 0.01, 1.0


@dataclass(frozen=True)
class Fit:
    """The first axis of each array counts the sets of responses, and the next one the people."""

    scores: Array
    """How much better than `none` each person is predicted from the others: a log density."""
    people: dict[str, Array]
    """By parameter: each person's posterior mean."""
    z: Array
    """Each person's correlation of response and value, as Fisher's z."""
    populations: Array
    """Set × population: the posterior over the ways in which people's parameters may scatter."""


class GridModel:
    """One model's values on some people's trials, at every point of its grid."""

    def __init__(self, name: str, readouts: Sequence[Readout]) -> None:
        self.name, self.readouts, self._grid = name, readouts, GRIDS[name]
        meshes = np.meshgrid(*self._grid.values(), indexing="ij")
        self.points = {key: mesh.ravel() for key, mesh in zip(self._grid, meshes, strict=True)}
        self._priors = [_priors(len(levels)) for levels in self._grid.values()]
        self._df = np.array([one.df for one in readouts], np.float32)[:, None]
        self._directions = [
            one.directions(one.experience.values(MODELS[name](**self.points))).astype(np.float32)
            for one in readouts
        ]

    def fit(self, targets: Sequence[Array] | None = None, *, scores_only: bool = False) -> Fit:
        """`targets` has, for each person, set × answered trial. By default it is their own."""
        targets = targets or [one.target[None] for one in self.readouts]
        pairs = zip(targets, self._directions, strict=True)
        r = np.stack([own.astype(np.float32) @ curves for own, curves in pairs], axis=1)
        log_likelihood, z = self._against_none(np.clip(r, -CLOSEST, CLOSEST))
        likelihood, peak = _scaled(log_likelihood.astype(float))
        by_population = self._through(likelihood, to_populations=True) + 1e-200
        joint = np.log(by_population).sum(axis=1, keepdims=True)
        populations = _scaled(joint, -700)[0][:, 0]
        # What the others say of the population is the whole group's posterior without this person.
        by_others = populations[:, None] / by_population
        total = populations.sum(axis=-1, keepdims=True)
        scores = np.log(total / by_others.sum(axis=-1)) + peak[..., 0]
        if scores_only:
            return Fit(scores, {}, np.empty(0), np.empty(0))
        posterior = likelihood * self._through(by_others, to_populations=False) + 1e-300
        posterior /= posterior.sum(axis=-1, keepdims=True)
        return Fit(
            scores,
            {key: posterior @ values for key, values in self.points.items()},
            (posterior * z).sum(axis=-1),
            populations / total,
        )

    def draw(self, populations: Array, groups: int, rng: np.random.Generator) -> Array:
        """Group × person × parameter, from a posterior over populations. They lie off the grid."""
        chosen = rng.choice(len(populations), groups, p=populations)
        rows = np.unravel_index(chosen, [len(prior) for prior in self._priors])
        drawn = []
        for levels, prior, row in zip(self._grid.values(), self._priors, rows, strict=True):
            chance, jitter = rng.random((2, groups, len(self.readouts)))
            level = (chance[..., None] > prior[row].cumsum(axis=-1)[:, None]).sum(axis=-1)
            drawn.append(np.interp(level + jitter - 0.5, np.arange(len(levels)), levels))
        return np.stack(drawn, axis=-1)

    def usual_populations(self) -> Array:
        """Certainty that people scatter narrowly round the model's usual parameters."""
        usual, weights = {"start": 0.5, **MODELS[self.name].typical}, np.ones(1)
        for (key, levels), prior in zip(self._grid.items(), self._priors, strict=True):
            narrow = prior[: len(prior) // len(_SPREADS)]
            nearest = np.abs(narrow @ levels - usual[key]).argmin()
            weights = np.kron(weights, np.arange(len(prior)) == nearest)
        return weights

    def _against_none(self, r: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
        """The log likelihood ratio with the slope summed out, and Fisher's z, for correlations.

        A person's z is expected to be like the others', so weak responses borrow their direction.
        """
        best_line, z = -self._df / 2 * np.log1p(-r * r), np.arctanh(r)
        mean, variance = np.zeros((1, 1, 1), np.float32), _UNKNOWN_Z_VARIANCE
        if (count := len(self._df)) >= FEWEST_FOR_GROUP:
            weights = _scaled(best_line)[0]
            own = (weights * z).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True)
            mean = (own.sum(axis=1, keepdims=True) - own) / (count - 1)
            squares = ((own**2).sum(axis=1, keepdims=True) - own**2) - (count - 1) * mean**2
            variance = np.maximum(squares / (count - 2), 1 / self._df) * (1 + 1 / (count - 1))
        variance += _LEAST_Z_VARIANCE
        return best_line - ((z - mean) ** 2 / variance + np.log(variance * self._df)) / 2, z

    def _through(self, weights: Array, *, to_populations: bool) -> Array:
        """Sum the last axis through each parameter's prior: from grid to populations, or back."""
        matrices = [prior if to_populations else prior.T for prior in self._priors]
        summed, behind = weights, 1
        for matrix in reversed(matrices):
            if behind == 1:
                summed = summed.reshape(-1, matrix.shape[1]) @ matrix.T
            else:
                summed = matrix @ summed.reshape(-1, matrix.shape[1], behind)
            behind *= len(matrix)
        return summed.reshape(*weights.shape[:-1], -1)


def _priors(levels: int) -> Array:
    """Population × level: bell curves over one parameter's grid, the narrow ones first."""
    places = np.linspace(0, 1, levels)
    centres = np.linspace(0, 1, min(levels, _MOST_CENTRES))[:, None]
    bells = np.vstack([np.exp(-(((places - centres) / sd) ** 2) / 2) for sd in _SPREADS])
    return np.asarray(bells / bells.sum(axis=1, keepdims=True))


def _scaled(logs: NDArray[np.floating], lowest: float = -80) -> tuple[Array, Array]:
    """The exponentials, with the largest along the last axis made 1, and that largest log."""
    peak = logs.max(axis=-1, keepdims=True)
    return np.exp(np.maximum(logs - peak, lowest)), peak
