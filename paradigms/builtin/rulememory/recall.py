"""The cost-benefit model of recall: from which position does a person work out the answer?

Counting up from an earlier position costs a step each; jumping to a later one risks a weak
memory. Practice strengthens a cue, until recalling it directly is the better deal.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

POSITIONS = 5
GUESS = 1 / POSITIONS


def entropy(strength: Floats) -> Floats:
    """The entropy of a belief that puts `strength` on the right task, and shares out the rest."""
    doubt = 1 - strength
    spread = np.log(np.maximum(doubt, 1e-300) / (POSITIONS - 1))
    return -(strength * np.log(strength) + doubt * spread)


class Rivals(NamedTuple):
    """The best start before the cued position, against direct recall. All are candidate × trial."""

    steps: Floats
    """That the rule would count."""
    rule_doubt: Floats
    """The entropy where the rule would start."""
    memory_doubt: Floats
    """The entropy at the cued position."""
    advantage: Floats
    """Memory's value less the rule's."""


class Practice:
    """One order of cues, such as A4, B1, A2, ready to be run under many parameters at once."""

    def __init__(self, cues: Sequence[str]) -> None:
        self.position = np.array([int(cue[1]) for cue in cues])
        shown = {sequence: np.zeros(POSITIONS, int) for sequence in "AB"}
        before = []
        for cue, position in zip(cues, self.position, strict=True):
            before.append(shown[cue[0]].copy())
            shown[cue[0]][position - 1] += 1
        # A strength depends only on how often its cue came before, so no trial waits for another.
        self._before = np.array(before)
        self._counts = np.arange(self._before.max() + 1)

    def strengths(self, alpha: Floats, gamma: Floats) -> Floats:
        """Candidate × position × how often that position's cue has been shown."""
        first = np.full((len(alpha), POSITIONS), GUESS)
        first[:, 0], first[:, -1] = 1, gamma
        unlearned = (1 - alpha[:, None]) ** self._counts
        return np.asarray(1 - (1 - first[:, :, None]) * unlearned[:, None])

    def on_trials(self, by_showings: Floats) -> Floats:
        """Spread a table like `strengths` over the trials: position × trial × candidate."""
        return np.asarray(
            by_showings.transpose(1, 2, 0)[np.arange(POSITIONS)[:, None], self._before.T]
        )

    def rivals(self, parameters: Floats) -> Rivals:
        """What each of the two strategies offers, for each row of (α, λ, γ) and each trial."""
        alpha, weight, gamma = parameters.T
        doubts = self.on_trials(entropy(self.strengths(alpha, gamma)))
        position = self.position[:, None]
        start, rule_doubt, value = np.ones(doubts.shape[1:]), doubts[0], np.ones(doubts.shape[1:])
        for earlier in range(2, POSITIONS):
            offer = earlier - weight * doubts[earlier - 1]
            better = (offer > value) & (position > earlier)
            value = np.where(better, offer, value)
            rule_doubt = np.where(better, doubts[earlier - 1], rule_doubt)
            start = np.where(better, earlier, start)
        memory_doubt = doubts[self.position - 1, np.arange(len(position))]
        advantage = position - weight * memory_doubt - value
        return Rivals((position - start).T, rule_doubt.T, memory_doubt.T, advantage.T)

    def recall(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The steps counted, and the entropy at their start, by row of (α, λ, γ) and trial."""
        alpha, weight, gamma = parameters.T[:, :, None]
        unlearned = (1 - alpha) ** self._counts
        middle = entropy(1 - (1 - GUESS) * unlearned)
        last = entropy(1 - (1 - gamma) * unlearned)

        shape = (len(parameters), len(self.position))
        start, doubt, value = np.ones(shape), np.zeros(shape), np.ones(shape)
        for position in range(2, POSITIONS + 1):
            here = (last if position == POSITIONS else middle)[:, self._before[:, position - 1]]
            # The value is j - λH: the cued position is the same for every start j, and drops out.
            offer = position - weight * here
            better = (offer > value) & (self.position >= position)
            value = np.where(better, offer, value)
            doubt = np.where(better, here, doubt)
            start = np.where(better, position, start)
        return self.position - start, doubt
