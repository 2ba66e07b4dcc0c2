"""Models M0 to M8 of one person's response times."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.builtin.rulememory.analysis.trials import usable
from paradigms.builtin.rulememory.recall import GUESS, Floats, Practice
from paradigms.builtin.rulememory.strategy import decisions

TERMS = ("cost", "strength", "rule", "memory", "rule_practice")


@dataclass(frozen=True)
class Model:
    name: str
    about: str
    terms: tuple[str, ...]
    chooses: bool = True
    """Whether α, λ and γ decide between the strategies."""
    parameters: tuple[str, ...] = ("alpha", "lambda", "gamma")
    decide: Callable[[Practice, Floats], Floats] = decisions.cost_benefit
    """From rows of the parameters to candidates × TERMS × trials."""

    @property
    def size(self) -> int:
        """Parameters beyond the trial number, keys and intercept that all models share."""
        return len(self.terms) + len(self.parameters) * self.chooses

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
# These keep M0's regression, and decide between the strategies in other ways.
EXTENDED = (
    Model(
        "M6",
        "counting gets cheaper",
        TERMS,
        True,
        ("alpha", "lambda", "gamma", "theta"),
        decisions.cheapening,
    ),
    Model(
        "M7",
        "memory strength alone",
        TERMS,
        True,
        ("alpha", "threshold", "gamma"),
        decisions.threshold,
    ),
    Model(
        "M8",
        "both strategies at once",
        TERMS,
        True,
        ("alpha", "lambda", "gamma", "temperature"),
        decisions.softmax,
    ),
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
        """M0's, as candidates × TERMS × trials."""
        return decisions.cost_benefit(self.practice, parameters)

    def fit(self, model: Model, parameters: Floats) -> Fit:
        """The published regression, by pseudo-inverse."""
        terms = model.decide(self.practice, (parameters if model.chooses else ALWAYS_RULE)[None])[0]
        design = np.column_stack([terms[model.columns].T[self.kept], self._shared])
        betas = np.linalg.pinv(design, rtol=1e-10) @ self.rt_s
        mse = max(float(np.mean((self.rt_s - design @ betas) ** 2)), 1e-12)
        return Fit(
            parameters,
            dict(zip(model.terms, betas.tolist(), strict=False)),
            mse,
            aic=2 * model.size + len(self.rt_s) * float(np.log(mse)),
            rule=terms[TERMS.index("rule")] >= 0.5,
            memory=terms[TERMS.index("memory")] > 0.5,
        )

    def errors(self, models: list[Model], candidates: Floats) -> Floats:
        """Models × candidates: the MSE that `fit` would give, hundreds of times faster.

        The shared regressors are projected out once, which leaves a 5 × 5 system a candidate.
        The models must decide in the same way.
        """
        grams, alongs = [], []
        decide = models[0].decide
        # A batch that stays in the cache, unless it is stepped through one trial at a time.
        batch = 512 if decide is decisions.cheapening else 64
        for first in range(0, len(candidates), batch):
            terms = decide(self.practice, candidates[first : first + batch])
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
