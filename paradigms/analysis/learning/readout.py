"""How a response follows a cue's value: a straight line, beside what moves it without learning.

Responses and values are both freed of those other terms and of the noise's autocorrelation. What
is left of the line is then one correlation, which is cheap to take for a whole grid of parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from paradigms.analysis.findings import Finding
from paradigms.analysis.learning.experience import Array, Experience, learning_models
from paradigms.analysis.learning.models import MODELS
from paradigms.analysis.stats.statistics import one_sample, over_groups, with_t

LEARNING = "Response follows the cue's value (Fisher's z)"
ALPHA = 0.05
FEWEST_FOR_GROUP = 3
FEWEST_DF = 4
CLOSEST = 0.9999  # correlation, so that a response without noise still has a likelihood
_HABITUATION_TRIALS = 3.0
_FLAT = 1e-7


class Readout:
    """One person's responses. NaN is a trial without one."""

    def __init__(
        self,
        experience: Experience,
        responses: Array,
        autocorrelation: float,
        *,
        within_cues: bool = False,
    ) -> None:
        """`within_cues` gives each cue a level of its own, as a fixed liking for it would."""
        self.experience, self.responses = experience, responses
        self.autocorrelation = autocorrelation
        self.answered = np.flatnonzero(np.isfinite(responses))
        scans = experience.scans[self.answered]
        self.same_scan = np.r_[False, scans[1:] == scans[:-1]][: len(scans)]
        gaps = np.diff(self.answered, prepend=-1)
        self._carried = (autocorrelation**gaps * self.same_scan)[:, None]
        self._others = _other_terms(experience)
        if within_cues:
            cues = np.array(experience.cues)
            self._others = np.column_stack([self._others, cues[:, None] == np.unique(cues)])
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

    def learning_test(self, counterbalancing: NDArray[np.intp] | None = None) -> Finding:
        targets = [one.target for one in self.readouts]
        return LearningTest(self.readouts, self.models).of(targets, counterbalancing)


class LearningTest:
    """Whether responses follow values that no parameter was fitted for, in one direction.

    Over people, a fixed liking for one cue has no direction. With one or two it could pass for
    learning, so only the changes within each cue count then.
    """

    def __init__(self, readouts: Sequence[Readout], models: Sequence[str]) -> None:
        self._few = len(readouts) < FEWEST_FOR_GROUP
        self._readouts = [
            Readout(one.experience, one.responses, one.autocorrelation, within_cues=True)
            if self._few
            else one
            for one in readouts
        ]
        self._values = [
            one.directions(_usual_values(one.experience, models))[:, 0] for one in self._readouts
        ]

    def of(
        self, targets: Sequence[Array], counterbalancing: NDArray[np.intp] | None = None
    ) -> Finding:
        """`targets` has each person's answered trials, as in `Readout.target`."""
        r = []
        for readout, values, target in zip(self._readouts, self._values, targets, strict=True):
            left = readout.without_others(target)
            r.append(left @ values / max(float(np.linalg.norm(left)), _FLAT))
        z = np.arctanh(np.clip(r, -CLOSEST, CLOSEST))
        if self._few:
            dfs = np.array([max(one.df - 2, 0) for one in self._readouts])
            trials = sum(len(one.answered) for one in self._readouts)
            found = Finding(LEARNING, "t test over trials", trials)
            if df := int(dfs.sum()):
                found = with_t(replace(found, estimate=float(z @ dfs / df)), df**-0.5, df)
            return found.primary("one_person's_learning")
        if counterbalancing is None:
            return one_sample(LEARNING, z).primary("learning")
        return over_groups(LEARNING, z, counterbalancing).primary("learning")


def read_out(people: Sequence[Experience], responses: Sequence[Array]) -> Group:
    """The noise's autocorrelation is the group's, and the same for every model."""
    models = learning_models(people)
    plain = (Readout(*pair, 0.0) for pair in zip(people, responses, strict=True))
    usable = {at: one for at, one in enumerate(plain) if one.can_be_fitted}
    usual = [_usual_values(people[at], models) for at in usable]
    lag = _autocorrelation(list(usable.values()), usual)
    readouts = [Readout(people[at], responses[at], lag) for at in usable]
    return Group(list(usable), readouts, models, lag)


def _usual_values(experience: Experience, models: Sequence[str]) -> Array:
    """Trial × 1: the mean of the two most unlike models. Starting midway, they share no trend."""
    known = experience.outcomes[np.isfinite(experience.outcomes)]
    start = float(known.mean()) if len(known) else 0.0
    values = [experience.values(MODELS[name](start)) for name in (models[0], models[-1])]
    return np.asarray(np.mean(values, axis=0))[:, None]


def _autocorrelation(readouts: Sequence[Readout], usual: Sequence[Array]) -> float:
    """The correlation of neighbouring residuals.

    Fitting k terms to n trials lowers it by about k / n.
    """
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
