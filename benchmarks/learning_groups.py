"""Groups who learn by each model, or not at all, on the trial orders of the built-in tasks.

The equations are written out again here, so that the fit cannot share a mistake with its judge.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import signal

from paradigms.analysis.learning.experience import Array, Experience
from paradigms.analysis.learning.planned import planned_events
from paradigms.analysis.learning.trials import trials_of
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.walking.walk import dry_walk

DESIGNS: dict[str, tuple[str, dict[str, object]]] = {
    "sequential": ("sequential", {"ratings": False, "tasting": "none", "knowledge_test": False}),
    "threat": ("threat", {}),
}
DESIGNS["sequential with revaluation"] = (
    "sequential",
    DESIGNS["sequential"][1] | {"revaluation": True},
)


@cache
def trial_orders(design: str, people: int) -> list[Experience]:
    protocol = load_protocol(*DESIGNS[design])
    walks = {str(one): dry_walk(protocol.plan(Subject(str(one)))) for one in range(people)}
    assert protocol.paradigm.learning
    trials = trials_of(planned_events(walks), protocol.paradigm.learning, [])
    return [trials.experience(own) for own in trials.people().values()]


def values(model: str, trials: Experience, rate: float, second: float, start: float) -> Array:
    """`second` is the model's eta or lambda."""
    v: dict[str, float] = defaultdict(lambda: start)
    a: dict[str, float] = defaultdict(lambda: 1.0)
    every_then = sorted(set(trials.thens) - {""})
    # Unlike the fit's, this model-based learner begins by giving every second cue the same chance.
    t: dict[str, Array] = defaultdict(lambda: np.full(len(every_then), 1 / len(every_then)))
    first_cues = {d for d, p in zip(trials.cues, trials.thens, strict=True) if p}
    found = []
    for d, p, r in zip(trials.cues, trials.thens, trials.outcomes, strict=True):
        plans = model == "model_based" and d in first_cues
        found.append(t[d] @ [v[one] for one in every_then] if plans else v[d])
        if np.isnan(r) or model == "none":
            continue
        if model in ("rescorla_wagner", "pearce_hall"):
            for cue in filter(None, (d, p)):
                error = r - v[cue]
                v[cue] += rate * error * (a[cue] if model == "pearce_hall" else 1)
                a[cue] += second * (abs(error) - a[cue])
            continue
        if p and model == "td":
            v[d] += rate * (v[p] - v[d] + second * (r - v[p]))
        elif p:
            t[d] = t[d] + second * ((np.array(every_then) == p) - t[d])
        v[p or d] += rate * (r - v[p or d])
    return np.array(found)


def noise(trials: Experience, rng: Generator, liking: float) -> Array:
    """Autocorrelated, with habituation, a response to the last outcome, and a liking for cues."""
    count = len(trials.cues)
    made = signal.lfilter([0.95], [1, -0.3], rng.normal(size=count))
    made += rng.normal(1, 0.3) * np.exp(-np.arange(count) / (count / 4))
    made += rng.normal(0.5, 0.2) / (1 + trials.showings())
    made += rng.normal(0.4, 0.2) * np.nan_to_num(np.roll(trials.outcomes, 1))
    likes = {cue: rng.normal(0, liking) for cue in sorted(set(trials.cues))}
    return np.asarray(made + [likes[cue] for cue in trials.cues])


def responses(
    model: str, people: Sequence[Experience], rng: Generator, r: float = 0.8, liking: float = 0.1
) -> tuple[list[Array], Array]:
    """Each person's responses, which correlate about `r` with value, and their learning rates.

    Where `r` is as high as ratings', they are ratings: on seven ticks, and some are missed.
    """
    rates = 1 / (1 + np.exp(-rng.normal(rng.uniform(-1.4, 0), 0.5, len(people))))
    seconds = np.clip(rng.normal(rng.uniform(0.25, 0.55), 0.1, len(people)), 0.05, 0.9)
    starts = np.clip(rng.normal(rng.uniform(0.2, 0.6), 0.1, len(people)), 0, 1)
    made = []
    for trials, *parameters in zip(people, rates, seconds, starts, strict=True):
        value, rest = values(model, trials, *parameters), noise(trials, rng, liking)
        value = (value - value.mean()) / max(value.std(), 1e-6) * rng.uniform(0.8, 1.2)
        own = r * value + np.sqrt(1 - r * r) * (rest - rest.mean()) / rest.std()
        if r > 0.5:
            own = np.where(rng.random(len(own)) < 0.03, np.nan, np.round(1.5 * own).clip(-3, 3))
        made.append(own)
    return made, rates
