"""What a fit can tell: simulating each model on the same trials and noise, and fitting it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paradigms.analysis.learning.experience import Array
from paradigms.analysis.learning.fit import Fit, GridModel
from paradigms.analysis.learning.models import MODELS, NONE
from paradigms.analysis.learning.readout import ALPHA, LearningTest

GROUPS = 40
MOST_MISTAKES = 0.1
_PEOPLE_AT_ONCE = 250  # of simulated ones, which bounds the memory


@dataclass(frozen=True)
class Recovery:
    names: Sequence[str]
    totals: Array
    """Simulated model × group × fitted model: the group's score, in the order of `names`.

    That of `none` is infinite where the test finds no learning, since it is then named the best.
    """
    parameters: pd.DataFrame
    """For each model's parameters, how the fitted ones match the simulated ones."""

    def confusion(self) -> pd.DataFrame:
        """The share of groups in which each model came first, for each simulated model."""
        shares = (self.totals.argmax(axis=-1)[..., None] == np.arange(len(self.names))).mean(axis=1)
        return pd.DataFrame(shares, pd.Index(self.names, name="true_model"), list(self.names))

    def mistakes(self, simulated: str, other: str) -> float:
        """The share of one model's groups in which the other one scored at least as well."""
        own, rival = self.names.index(simulated), self.names.index(other)
        return float((self.totals[own, :, rival] >= self.totals[own, :, own]).mean())

    def separates(self, one: str, other: str) -> bool:
        """The test of learning holds mistakes about `none` to 5 %, so those are not counted."""
        pairs = [pair for pair in ((one, other), (other, one)) if pair[0] != NONE]
        return max(self.mistakes(*pair) for pair in pairs) <= MOST_MISTAKES

    def inseparable(self) -> list[tuple[str, str]]:
        pairs = ((a, b) for at, a in enumerate(self.names) for b in self.names[at + 1 :])
        return [pair for pair in pairs if not self.separates(*pair)]


def recover(
    models: Sequence[GridModel],
    populations: Mapping[str, Array],
    z: Array,
    rng: np.random.Generator,
    groups: int = GROUPS,
) -> Recovery:
    """Each model's people come from its `populations`. `z` is how well each one follows value."""
    totals, rows = [], []
    test = LearningTest(models[0].readouts, [model.name for model in models])
    for simulated in (None, *models):
        drawn = simulated.draw(populations[simulated.name], groups, rng) if simulated else None
        targets = _responses(models[0], simulated, drawn, z, groups, rng)
        fits = {model.name: _in_parts(model, targets, model is not simulated) for model in models}
        scores = [np.concatenate([part.scores for part in fit]) for fit in fits.values()]
        learned = [test.of(group).p < ALPHA for group in zip(*targets, strict=True)]
        of_none = np.where(learned, 0, np.inf)
        totals.append(np.column_stack([of_none, *(one.sum(axis=1) for one in scores)]))
        if simulated and drawn is not None:
            for at, key in enumerate(simulated.points):
                found = np.concatenate([part.people[key] for part in fits[simulated.name]])
                rows.append((simulated.name, key, *_agreement(drawn[..., at], found)))
    columns = ["model", "parameter", "r_over_people", "person_error", "group_error"]
    names = [NONE, *(model.name for model in models)]
    return Recovery(names, np.array(totals), pd.DataFrame(rows, columns=columns))


def _responses(
    any_model: GridModel,
    simulated: GridModel | None,
    drawn: Array | None,
    z: Array,
    groups: int,
    rng: np.random.Generator,
) -> list[Array]:
    """Each person's simulated responses as group × answered trial, whitened by the readout."""
    targets = []
    for at, readout in enumerate(any_model.readouts):
        responses = readout.without_others(rng.normal(size=(len(readout.answered), groups)))
        if simulated and drawn is not None:
            own = dict(zip(simulated.points, drawn[:, at].T, strict=True))
            values = readout.experience.values(MODELS[simulated.name](**own))
            responses += np.sinh(z[at]) * np.sqrt(readout.df) * readout.directions(values)
        targets.append((responses / np.linalg.norm(responses, axis=0)).T)
    return targets


def _in_parts(model: GridModel, targets: Sequence[Array], scores_only: bool) -> list[Fit]:
    step = max(_PEOPLE_AT_ONCE // len(targets), 1)
    parts = ([own[at : at + step] for own in targets] for at in range(0, len(targets[0]), step))
    return [model.fit(part, scores_only=scores_only) for part in parts]


def _agreement(true: Array, found: Array) -> tuple[float, float, float]:
    """The correlation within groups, and the RMS errors of people and of means.

    Both arrays are group × person.
    """
    a, b = (one - one.mean(axis=1, keepdims=True) for one in (true, found))
    spread = np.sqrt((a * a).sum() * (b * b).sum())
    errors = found - true
    return (
        float((a * b).sum() / spread) if spread > 0 else np.nan,
        float(np.sqrt((errors**2).mean())),
        float(np.sqrt((errors.mean(axis=1) ** 2).mean())),
    )
