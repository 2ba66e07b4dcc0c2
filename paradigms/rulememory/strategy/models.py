"""Models M0 to M5 of one person's response times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.rulememory.analysis.trials import usable
from paradigms.rulememory.recall import GUESS, Floats, Practice

TERMS = ("cost", "strength", "rule", "memory", "rule_practice")


@dataclass(frozen=True)
class Model:
    name: str
    about: str
    terms: tuple[str, ...]
    chooses: bool = True
    """Whether α, λ and γ decide between the strategies."""

    @property
    def size(self) -> int:
        """Parameters beyond the trial number, keys and intercept that all models share."""
        return len(self.terms) + 3 * self.chooses

    @property
    def columns(self) -> list[int]:
        return [TERMS.index(term) for term in self.terms]


MODELS = (
    Model("M0", "rule and memory", TERMS),
    Model("M1", "no strategy indicators", ("cost", "strength", "rule_practice")),
    Model("M2", "no practice of the rule", ("cost", "strength", "rule", "memory")),
    Model("M3", "neither of these", ("cost", "strength")),
    Model("M4", "rule only", ("cost", "rule", "rule_practice"), chooses=False),
    Model("M5", "no strategy", (), chooses=False),
)

# Nothing is learned and doubt is dear, so every count starts at position 1.
ALWAYS_RULE = np.array([0.0, 100.0, GUESS])


@dataclass(frozen=True)
class Fit:
    parameters: Floats
    betas: dict[str, float]
    mse: float
    aic: float
    rule: NDArray[np.bool_]
    memory: NDArray[np.bool_]


class Person:
    """One person's trials, in order, and the regressions on them."""

    def __init__(self, trials: pd.DataFrame) -> None:
        self.practice = Practice(list(trials["cue"]))
        self.kept = usable(trials)
        self.rt_s = trials["response_time"].to_numpy(float)[self.kept]
        keys = pd.get_dummies(trials["correct_key"]).to_numpy(float)
        number = np.arange(1, len(trials) + 1)
        self._shared = np.column_stack([np.log(number), keys, np.ones(len(trials))])[self.kept]

        basis, sizes, _ = np.linalg.svd(self._shared, full_matrices=False)
        basis = basis[:, sizes > 1e-9]
        left_s = self.rt_s - basis @ (basis.T @ self.rt_s)
        self._left_ss = float(left_s @ left_s)
        self._against = np.zeros((len(trials), 1 + basis.shape[1]))
        self._against[self.kept] = np.column_stack([left_s, basis])

    def regressors(self, parameters: Floats) -> Floats:
        """Candidates × TERMS × trials."""
        cost, doubt = self.practice.recall(parameters)
        rule = cost > 0
        memory = ~rule & (self.practice.position > 1)
        rule_practice = _z(rule.cumsum(axis=1, dtype=float)) * _z(cost) * rule
        return np.stack([cost, _z(-doubt) * memory, rule, memory, rule_practice], axis=1)

    def fit(self, model: Model, parameters: Floats) -> Fit:
        """The published regression, by pseudo-inverse."""
        terms = self.regressors((parameters if model.chooses else ALWAYS_RULE)[None])[0]
        design = np.column_stack([terms[model.columns].T[self.kept], self._shared])
        betas = np.linalg.pinv(design, rtol=1e-10) @ self.rt_s
        mse = max(float(np.mean((self.rt_s - design @ betas) ** 2)), 1e-12)
        return Fit(
            parameters,
            dict(zip(model.terms, betas.tolist(), strict=False)),
            mse,
            aic=2 * model.size + len(self.rt_s) * float(np.log(mse)),
            rule=terms[TERMS.index("rule")] > 0,
            memory=terms[TERMS.index("memory")] > 0,
        )

    def errors(self, models: list[Model], candidates: Floats) -> Floats:
        """Models × candidates: the MSE that `fit` would give, hundreds of times faster.

        The shared regressors are projected out once, which leaves a 5 × 5 system a candidate.
        """
        grams, alongs = [], []
        for first in range(0, len(candidates), 64):  # a batch that stays in the cache
            terms = self.regressors(candidates[first : first + 64])
            terms *= self.kept
            products = terms @ self._against
            shared = products[:, :, 1:]
            grams.append(terms @ terms.mT - shared @ shared.mT)
            alongs.append(products[:, :, :1])
        # The ridge stands in for the pseudo-inverse where a term is empty or repeats another.
        gram = np.concatenate(grams) + 1e-9 * np.eye(len(TERMS))
        along = np.concatenate(alongs)
        explained = []
        for model in models:
            part = along[:, model.columns]
            betas = np.linalg.solve(gram[:, model.columns][:, :, model.columns], part)
            explained.append((betas * part).sum(axis=(1, 2)))
        return np.asarray((self._left_ss - np.array(explained)) / len(self.rt_s))


def _z(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / (rows.shape[1] - 1))
    scaled: Floats = centred / np.where(spread > 1e-12, spread, np.inf)[:, None]
    return scaled
