"""People whose response times follow one of the strategy models.

The models are written out here one trial at a time, as the method states them, and with none of
the analysis's code, so that the two cannot share a mistake.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from paradigms.builtin.rulememory.design import layout_of, run_cues
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.plan.paradigm import Subject

# Seconds per step, per SD of strength, for rule and memory trials, and for practice of the rule.
# The first, second and last are the paper's group means.
BETAS = (0.33, -0.61, 0.3, 0.3, -0.09)


def entropy(q: float) -> float:
    return 0.0 if q >= 1 else -(q * math.log(q) + (1 - q) * math.log((1 - q) / 4))


def states(cues: Sequence[str], model: str, values: Mapping[str, float]) -> pd.DataFrame:
    """Per trial: the weight of memory, and the start, steps and entropies of the two strategies."""
    strengths = {name: [1, 0.2, 0.2, 0.2, values["gamma"]] for name in "AB"}
    rows, counted = [], 0
    for cue in cues:
        q, p = strengths[cue[0]], int(cue[1])
        step = math.exp(-counted * math.exp(-values["theta"])) if model == "M6" else 1
        if model == "M7":
            worth = [float(j if q[j - 1] >= values["threshold"] else 0) for j in range(1, p + 1)]
        else:
            worth = [
                -(p - j) * step - values["lambda"] * entropy(q[j - 1]) for j in range(1, p + 1)
            ]
        start = 1 + int(np.argmax(worth[:-1])) if p > 1 else 1
        advantage = worth[-1] - worth[start - 1]
        memory = float(advantage > 0)
        if model == "M8":
            memory = 1 / (1 + math.exp(min(-advantage / values["temperature"], 700)))
        rule, memory = ((1 - memory) * (p > 1), memory * (p > 1))
        counted += round(rule) * (p - start)
        doubts = entropy(q[start - 1]), entropy(q[p - 1])
        rows.append((p, rule, memory, start, p - start, *doubts, advantage))
        q[p - 1] += values["alpha"] * (1 - q[p - 1])
    columns = ["position", "rule", "memory", "start", "steps", "rule_doubt", "doubt", "advantage"]
    return pd.DataFrame(rows, columns=columns)


def terms(state: pd.DataFrame) -> np.ndarray:
    """The five regressors × trials."""
    rule, memory = state["rule"], state["memory"]
    cost, doubt = rule * state["steps"], rule * state["rule_doubt"] + memory * state["doubt"]
    strength = (doubt.mean() - state["doubt"]) / doubt.std() * memory
    practised = (rule.cumsum() - rule.cumsum().mean()) / rule.cumsum().std()
    rule_practice = practised * (state["steps"] - cost.mean()) / cost.std() * rule
    return np.array([cost, strength, rule, memory, rule_practice])


def drawn_values(model: str, rng: np.random.Generator) -> dict[str, float]:
    """Parameters under which a person uses both strategies for a good part of the visit."""
    ranges = {"alpha": (0.06, 0.14), "lambda": (2.0, 4.0), "gamma": (0.3, 0.8)}
    ranges |= {
        "M6": {"theta": (4.5, 6.0)},
        "M7": {"threshold": (0.6, 0.85)},
        "M8": {"temperature": (0.3, 1.0)},
    }.get(model, {})
    if model == "M6":  # cheap steps need quicker learning, or memory would never win
        ranges |= {"alpha": (0.12, 0.25), "lambda": (1.5, 3.0)}
    return {name: float(rng.uniform(*limits)) for name, limits in ranges.items()}


def simulated_trials(
    subject: str, model: str, values: Mapping[str, float], noise_s: float, rng: np.random.Generator
) -> pd.DataFrame:
    """A whole visit's trial table, with the model's `states` as further columns."""
    person, settings = Subject(subject), RuleMemory()
    runs = [run_cues(settings, person, run) for run in range(1, settings.runs + 1)]
    cues = [cue for run in runs for cue in run]
    state, number = states(cues, model, values), np.arange(len(cues))
    rt_s = BETAS @ terms(state) + 3.5 - 0.2 * np.log(number + 1) + rng.normal(0, noise_s, len(cues))
    return state.assign(
        run=number // len(runs[0]) + 1,
        trial=number % len(runs[0]) + 1,
        cue=cues,
        response_time=rt_s.clip(0.2).round(3),
        correct=rng.random(len(cues)) > 0.04,
        correct_key=[str(layout_of(person).key(cue)) for cue in cues],
    )
