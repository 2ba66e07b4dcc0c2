"""How well the strategy analysis finds what simulated people really did.

python -m benchmarks.experiments recovery|search|models [COUNT]
"""

import sys
import time
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from paradigms.builtin.rulememory.strategy.models import EXTENDED, MODELS, Person
from paradigms.builtin.rulememory.strategy.search import BOUNDS, fit_all, fit_extended
from paradigms.plan.paradigm import Subject
from testbed.people import recovery, scanner_trials
from testbed.planted_strategies import drawn_values, simulated_trials

PEOPLE = 30


def search(people: int) -> pd.DataFrame:
    """M0's AIC less the best of 100 Nelder-Mead runs from random starts. Below 0 is better."""
    rows = []
    for number in range(people):
        person, rng = Person(scanner_trials(Subject(str(number)))[0]), np.random.default_rng(number)
        began_s = time.process_time()
        ours = fit_all(person, {})["M0"]
        taken_s = time.process_time() - began_s
        starts = rng.uniform((0, -2, 0.2), (1, 2, 1), (100, 3))
        starts[:, 1] = 10 ** starts[:, 1]
        options = {"args": (person,), "method": "Nelder-Mead", "bounds": list(BOUNDS.values())}
        best = min((minimize(_error, start, **options) for start in starts), key=lambda r: r.fun)
        rows.append((ours.aic - person.fit(MODELS[0], best.x).aic, taken_s))
        print(f"{number + 1} of {people}", file=sys.stderr)
    return pd.DataFrame(rows, columns=["aic_difference", "seconds"]).describe()


def models(people: int) -> pd.DataFrame:
    """Which of M0, M6, M7 and M8 has the best AIC, for people simulated from each of them.

    The paper's summed AIC implies a residual SD of about 0.75 s. `reached` is the share of people
    whose own model's fit is at least as good as that of their true parameters.
    """
    rivals, rows = {model.name: model for model in (MODELS[0], *EXTENDED)}, []
    for noise_s, true, number in product((0.2, 0.75), rivals, range(people)):
        rng = np.random.default_rng([number, int(true[1])])
        values = drawn_values(true, rng)
        person = Person(simulated_trials(str(number), true, values, noise_s, rng))
        began_s = time.process_time()
        fits = fit_all(person, {})
        fits |= fit_extended(person, {}, fits["M0"])
        cpu_s = time.process_time() - began_s
        truth = person.fit(rivals[true], np.array([values[k] for k in rivals[true].parameters]))
        reached = fits[true].mse <= truth.mse + 1e-9
        rows.append((noise_s, true, cpu_s, reached, *(fits[name].aic for name in rivals)))
        print(f"{true} at {noise_s} s: {number + 1} of {people}", file=sys.stderr)
    levels = ["noise_s", "true"]
    table = pd.DataFrame(rows, columns=[*levels, "cpu_s", "reached", *rivals]).set_index(levels)
    aic = table[list(rivals)]
    wins = aic.idxmin(axis=1).groupby(levels).value_counts().unstack(fill_value=0)
    sums = aic.groupby(levels).sum()
    ahead = sums.apply(lambda row: np.diff(np.sort(row))[0], axis=1)
    means = table[["reached", "cpu_s"]].groupby(levels).mean()
    return wins.assign(summed=sums.idxmin(axis=1), ahead_by=ahead).join(means)


def _error(parameters: np.ndarray, person: Person) -> float:
    return float(person.errors([MODELS[0]], parameters[None])[0, 0])


if __name__ == "__main__":
    jobs: dict[str, Any] = {
        "recovery": recovery,
        "search": search,
        "models": models,
    }
    count = int(sys.argv[2]) if sys.argv[2:] else {"models": 10}.get(sys.argv[1], PEOPLE)
    print(jobs[sys.argv[1]](count).round(4).to_string())
