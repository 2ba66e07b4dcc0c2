"""How a response follows a cue's value: a straight line, beside what moves it without learning.

Responses and values are both freed of those other terms and of the noise's autocorrelation. What
is left of the line is then one correlation, which is cheap to take for a whole grid of parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paradigms.analysis.findings import Finding
from paradigms.analysis.learning.experience import Array, Experience, learning_models
from paradigms.analysis.learning.models import MODELS
from paradigms.analysis.stats.statistics import one_sample, over_groups, with_t

LEARNING = "Response follows the cue's value (Fisher's z)"
FEWEST_FOR_GROUP = 3
FEWEST_DF = 4
CLOSEST = 0.9999  # correlation, so that a response without noise still has a likelihood
_HABITUATION_TRIALS = 3.0
_FLAT = 1e-7


class Readout:
    """One person's responses. NaN is a trial without one."""

    def __init__(self, experience: Experience, responses: Array, autocorrelation: float) -> None:
        self.experience, self.responses = experience, responses
        self.answered = np.flatnonzero(np.isfinite(responses))
        scans = experience.scans[self.answered]
        self.same_scan = np.r_[False, scans[1:] == scans[:-1]][: len(scans)]
        gaps = np.diff(self.answered, prepend=-1)
        self._carried = (autocorrelation**gaps * self.same_scan)[:, None]
        self._others = _other_terms(experience)
        basis, sizes, _ = np.linalg.svd(self._whitened(self._others), full_matrices=False)
        self._basis = basis[:, sizes > _FLAT]
        self.df = len(self.answered) - self._basis.shape[1]
        self.target = self.directions(responses[:, None])[:, 0]

    @property
    def can_be_fitted(self) -> bool:
        return self.df >= FEWEST_DF and bool(self.target.any())

    def directions(self, columns: Array) -> Array:
        """Trial × anything, as answered trial × anything: what is left of each, at length 1."""
        whitened = self._whitened(columns)
        left = self.without_others(whitened)
        lengths = np.linalg.norm(left, axis=0)
        flat = lengths <= _FLAT * np.linalg.norm(whitened, axis=0)
        return np.asarray(left / np.where(flat, np.inf, lengths))

    def without_others(self, whitened: Array) -> Array:
        return np.asarray(whitened - self._basis @ (self._basis.T @ whitened))

    def fitted(self, values: Array) -> tuple[Array, float]:
        """Each trial's response as these values predict it, and the line's slope."""
        terms = np.column_stack([values, self._others])
        weights = np.linalg.lstsq(self._whitened(terms), self._whitened(self.responses[:, None]))[0]
        return (terms @ weights)[:, 0], float(weights[0, 0])

    def _whitened(self, columns: Array) -> Array:
        own = columns[self.answered]
        new = own - self._carried * np.roll(own, 1, axis=0)
        return np.asarray(new / np.sqrt(1 - self._carried**2))


def _other_terms(experience: Experience) -> Array:
    """Trial × term: each scan's level, drift, habituation to scan and cue, and the last outcome."""
    scans, showings = experience.scans, experience.showings()
    starts = np.r_[True, scans[1:] != scans[:-1]]
    places = np.arange(len(scans))
    in_scan = places - np.maximum.accumulate(np.where(starts, places, 0))
    last_outcome = np.where(starts, 0, np.nan_to_num(np.roll(experience.outcomes, 1)))
    fading = np.exp(-np.array([in_scan, showings]) / _HABITUATION_TRIALS)
    levels = scans[:, None] == np.unique(scans)
    return np.column_stack([levels, in_scan, *fading, np.log1p(showings), last_outcome])


@dataclass(frozen=True)
class Group:
    """The people whose responses can be fitted."""

    places: Sequence[int]
    """Of those people, among all who were given."""
    readouts: Sequence[Readout]
    models: Sequence[str]
    autocorrelation: float
    usual_z: Array
    """Each one's correlation, as Fisher's z, with values that no parameter was fitted for."""

    def learning_test(self, counterbalancing: NDArray[np.intp] | None = None) -> Finding:
        """Whether responses follow value in one direction, which a liking for one cue does not."""
        if len(self.readouts) < FEWEST_FOR_GROUP:
            dfs = np.array([one.df - 2 for one in self.readouts])
            mean = float(np.average(self.usual_z, weights=dfs))
            found = Finding(LEARNING, "t test over trials", int(dfs.sum()), mean)
            return with_t(found, dfs.sum() ** -0.5, dfs.sum()).primary("one_person's_learning")
        if counterbalancing is None:
            return one_sample(LEARNING, self.usual_z).primary("learning")
        return over_groups(LEARNING, self.usual_z, counterbalancing).primary("learning")


def read_out(people: Sequence[Experience], responses: Sequence[Array]) -> Group:
    """The noise's autocorrelation is the group's, and the same for every model."""
    models = learning_models(people)
    plain = (Readout(*pair, 0.0) for pair in zip(people, responses, strict=True))
    usable = {at: one for at, one in enumerate(plain) if one.can_be_fitted}
    usual = [_usual_values(people[at], models) for at in usable]
    lag = _autocorrelation(list(usable.values()), usual)
    readouts = [Readout(people[at], responses[at], lag) for at in usable]
    r = [one.target @ one.directions(own)[:, 0] for one, own in zip(readouts, usual, strict=True)]
    return Group(list(usable), readouts, models, lag, np.arctanh(np.clip(r, -CLOSEST, CLOSEST)))


def _usual_values(experience: Experience, models: Sequence[str]) -> Array:
    """Trial × 1: the mean of the two most unlike models. Starting midway, they share no trend."""
    known = experience.outcomes[np.isfinite(experience.outcomes)]
    start = float(known.mean()) if len(known) else 0.0
    values = [experience.values(MODELS[name](start)) for name in (models[0], models[-1])]
    return np.asarray(np.mean(values, axis=0))[:, None]


def _autocorrelation(readouts: Sequence[Readout], usual: Sequence[Array]) -> float:
    """Of neighbouring residuals. Fitting k terms to n trials lowers it by about k / n."""
    products = count = 0.0
    for one, values in zip(readouts, usual, strict=True):
        direction = one.directions(values)[:, 0]
        left = one.target - direction * (direction @ one.target)
        pairs = one.same_scan & (np.diff(one.answered, prepend=-1) == 1)
        if left @ left > _FLAT:
            lag = (left * np.roll(left, 1))[pairs].sum() / (left @ left) * len(left)
            products += lag + pairs.sum() * (1 - one.df / len(left))
            count += pairs.sum()
    return float(np.clip(products / max(count, 1), 0, 0.8))
