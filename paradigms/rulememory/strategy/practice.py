"""The model-free test: does the cost of a late position shrink from run to run?"""

import warnings

import numpy as np
import pandas as pd

from paradigms.analysis.statistics import Finding, with_t

_TERMS = ("position", "run", "position × run")


def position_by_run(trials: pd.DataFrame, outcome: str, label: str) -> list[Finding]:
    """Position (1 to 4) and run, both centred, with every effect free to differ between people.

    Position 5 is left out, because the end of a list is known from the start.
    """
    data = trials[trials["position"] < 5].dropna(subset=outcome)
    position, run = data["position"] - 2.5, data["run"] - trials["run"].mean()
    design = np.column_stack([position, run, position * run, np.ones(len(data))])
    values, people = data[outcome].to_numpy(float), pd.factorize(data["participant"])[0]
    count = len(set(people))
    method = "mixed model" if count > 1 else "regression"
    found = [Finding(f"{label}: {term}", method, len(data)) for term in _TERMS]
    if len(data) <= 4 * count or np.linalg.matrix_rank(design) < 4 or np.ptp(values) == 0:
        return found
    between = _between_people(values, design, people) if count > 1 else np.zeros((4, 4))

    # Generalised least squares at the fitted variances, which also holds where one is zero.
    information, along, total = np.zeros((4, 4)), np.zeros(4), 0.0
    for person in range(count):
        x, y = design[people == person], values[people == person]
        shrink = x @ between @ np.linalg.inv(np.eye(4) + x.T @ x @ between)
        information += x.T @ x - x.T @ shrink @ (x.T @ x)
        along += x.T @ y - x.T @ shrink @ (x.T @ y)
        total += y @ y - y @ shrink @ (x.T @ y)
    betas = np.linalg.solve(information, along)
    variance = max(float(total - betas @ along), 0) / (len(data) - 4)
    errors = np.sqrt(variance * np.diag(np.linalg.inv(information)))
    df = count - 1 if count > 1 else len(data) - 4
    return [
        with_t(Finding(one.name, method, one.n, float(beta)), error, df)
        for one, beta, error in zip(found, betas, errors, strict=False)
    ]


def _between_people(values: np.ndarray, design: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The REML covariance of people's own effects, in units of the trial-to-trial variance."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    model = MixedLM(values, design, people, exog_re=design)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a variance of zero is a sound fit
        try:
            fit = model.fit(method="bfgs")
        except np.linalg.LinAlgError:
            fit = model.fit(method="powell")
    return np.asarray(fit.cov_re_unscaled)
