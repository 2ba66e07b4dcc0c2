"""How well the models predict response times that they were not fitted to.

A fit that may place transition points anywhere also fits noise, so its likelihood cannot be tested
on the same trials. Here an eighth of the trials is left out at a time. The other trials weigh a
fixed set of candidate parameters by their likelihood, and the weighted models predict the rest.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from paradigms.builtin.rulememory.analysis.trials import usable
from paradigms.builtin.rulememory.recall import Floats, Practice
from paradigms.builtin.rulememory.strategy import decisions
from paradigms.builtin.rulememory.strategy.models import ALWAYS_RULE, MODELS, Model
from paradigms.builtin.rulememory.strategy.search import even_candidates

FOLDS = 8
SPEEDING, SPEEDING_ABOUT = "M9", "counting only speeds up"
_RIDGE = 0.01  # keeps a term that few trials have from predicting wildly


def mean_squared_errors(
    trials: pd.DataFrame, models: Sequence[Model], fixed: Mapping[str, float]
) -> dict[str, float]:
    """The mean squared error on held-out trials, under each of the `models` and under M9."""
    practice, splits = Practice(list(trials["cue"])), _Splits(trials, [])
    predicted_s = {}
    for model in models:
        candidates = even_candidates(model, fixed) if model.chooses else ALWAYS_RULE[None]
        terms = model.decide(practice, candidates)[:, model.columns]
        predicted_s[model.name] = splits.predict(terms)
    predicted_s[SPEEDING] = splits.predict(decisions.speeding(practice)[None])
    return {name: float(np.mean((splits.errors_s - one) ** 2)) for name, one in predicted_s.items()}


def memory_r(trials: pd.DataFrame, fixed: Mapping[str, float]) -> float:
    """The correlation, on held-out trials, of M9's errors with what M0's terms add to M9.

    It is about 0 in someone who only counts. A difference of the two models' errors would then be
    below 0 by the price of M0's freedom, which hides most real use of memory.
    """
    practice = Practice(list(trials["cue"]))
    splits = _Splits(trials, [*decisions.speeding(practice), *_dummies(trials["cue"]).T])
    added_s = splits.predict(decisions.cost_benefit(practice, even_candidates(MODELS[0], fixed)))
    size = float(np.linalg.norm(added_s) * np.linalg.norm(splits.errors_s))
    return float(added_s @ splits.errors_s) / size if size > 1e-9 else np.nan


def _dummies(column: "pd.Series[str]") -> Floats:
    return pd.get_dummies(column).to_numpy(float)


class _Splits:
    """Split k leaves out fold k, which has every eighth showing of each cue.

    The folds run through the whole visit, since a model cannot know a first run from later ones.
    """

    def __init__(self, trials: pd.DataFrame, further: Sequence[Floats]) -> None:
        """The `further` regressors join those that all models share."""
        cues, kept = trials["cue"].to_numpy(str), usable(trials)
        fold = np.empty(len(cues), int)
        for rows in (np.flatnonzero(cues == cue) for cue in np.unique(cues)):
            # A and B change strategy together, so one is kept while the other is left out.
            sequence, position = cues[rows[0]]
            first = int(position) + FOLDS // 2 * (sequence == "B")
            fold[rows] = (first + np.arange(len(rows))) % FOLDS
        left_out = fold == np.arange(FOLDS)[:, None]
        self._tested, self._training = left_out & kept, ~left_out & kept
        # Every model gets a free time course, or M0's terms would stand in for one.
        number = np.arange(1, len(cues) + 1)
        dummies = _dummies(trials["run"]), _dummies(trials["correct_key"])
        shared = np.column_stack([np.log(number), number / len(cues), *dummies, *further])
        _, sizes, axes = np.linalg.svd(shared * self._training[..., None], full_matrices=False)
        # Split × trial × axis: orthonormal on the training trials, and carried on to the others.
        self._basis = shared @ axes.mT / np.where(sizes > 1e-9, sizes, np.inf)[:, None]
        self._left_s = self._unshared(np.where(kept, trials["response_time"], 0))
        self.errors_s = self._left_s[self._tested]
        """Of each usable trial while it is held out, under the shared regressors alone."""

    def _unshared(self, values: Floats) -> Floats:
        """Split × trial: the values less what the shared regressors predict of them."""
        along = (values * self._training)[:, None] @ self._basis
        return np.asarray(values - (along @ self._basis.mT)[:, 0])

    def predict(self, terms: Floats) -> Floats:
        """What the `terms`, as candidate × term × trial, predict of `errors_s`."""
        count, size, trials = terms.shape
        rows = terms.reshape(count * size, trials)
        against = np.dstack([self._left_s, self._basis]) * self._training[..., None]
        products = (rows @ against).reshape(FOLDS, count, size, against.shape[2])
        along, shared = products[..., :1], products[..., 1:]
        parts = (terms[..., tested] for tested in self._tested)
        by_fold = np.array([part @ part.mT for part in map(np.ascontiguousarray, parts)])
        gram = by_fold.sum(axis=0) - by_fold - shared @ shared.mT
        betas = np.linalg.solve(gram + _RIDGE * np.eye(size), along)[..., 0]
        squares = (against[..., 0] ** 2).sum(axis=1)[:, None] - (betas * along[..., 0]).sum(axis=2)
        likelihood = -0.5 * self._training.sum(axis=1)[:, None] * np.log(squares.clip(1e-12))
        weights = np.exp(likelihood - likelihood.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        predicted_s = (weights[..., None] * betas).reshape(FOLDS, count * size) @ rows
        return np.asarray(self._unshared(predicted_s)[self._tested])
