"""One person's trials in the order in which they came, and a model's course through them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
from numpy.typing import NDArray

from paradigms.analysis.learning.models import MODELS, NONE, Errors, Model

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Experience:
    cues: Sequence[str]
    thens: Sequence[str]
    """The second cue, or "" in a trial without one."""
    outcomes: Array
    """From 0 to 1. NaN where the trial taught nothing."""
    scans: NDArray[np.intp]
    """A number that changes with each scan or phase."""

    def showings(self) -> NDArray[np.intp]:
        """How often each trial's cue had been shown before."""
        seen, counts = Counter[str](), []
        for cue in self.cues:
            counts.append(seen[cue])
            seen[cue] += 1
        return np.array(counts, np.intp)

    def values(self, model: Model) -> Array:
        """Trial × the model's parameters: the cue's value as it appeared."""
        each = [model.value(cue) for cue, _, _ in self._taught(model, [])]
        return np.array(np.broadcast_arrays(*each), float)

    def signals(self, model: Model) -> dict[str, Array]:
        """Each trial's values and errors by name, for one set of parameters. NaN is none."""
        found: dict[str, Array] = defaultdict(lambda: np.full(len(self.cues), np.nan))
        errors: list[Errors] = []
        for cue, then, at in self._taught(model, errors):
            found["value"][at] = model.value(cue)
            if then:
                found["then_value"][at] = model.value(then)
        for at, own in enumerate(errors):
            for name, error in own.items():
                found[name][at] = error
        return dict(found)

    def _taught(self, model: Model, errors: list[Errors]) -> Iterator[tuple[str, str, int]]:
        """Yields each trial before the model learns from it, and notes its errors afterwards."""
        trials = zip(self.cues, self.thens, self.outcomes.tolist(), strict=True)
        for at, (cue, then, outcome) in enumerate(trials):
            yield cue, then, at
            errors.append({} if isnan(outcome) else model.learn(cue, then or None, outcome))


def learning_models(people: Sequence[Experience]) -> list[str]:
    """The models that learn, and that can differ from each other in this task."""
    two_cues = any(any(one.thens) for one in people)
    return [
        name for name, model in MODELS.items() if name != NONE and model.needs_two_cues <= two_cues
    ]
