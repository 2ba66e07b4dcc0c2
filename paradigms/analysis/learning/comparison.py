"""Fitting all models to a group, and deciding which of them, if any, can be named the best."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import stats

from paradigms.analysis.findings import Finding
from paradigms.analysis.learning.fit import Fit, GridModel
from paradigms.analysis.learning.models import NONE
from paradigms.analysis.learning.readout import FEWEST_FOR_GROUP, Group
from paradigms.analysis.learning.recovery import GROUPS, Recovery, recover

ALPHA = 0.05


@dataclass(frozen=True)
class Comparison:
    test: Finding
    """Of whether people learned at all."""
    fits: Mapping[str, Fit]
    recovery: Recovery

    @property
    def leader(self) -> str:
        """The learning model with the highest score. It may not be the winner."""
        return _leader(self.fits)

    def lead(self, rival: str) -> tuple[float, float]:
        """By how much the leader predicts people better, and the standard error over people."""
        leads = self.fits[self.leader].scores[0]
        leads = leads if rival == NONE else leads - self.fits[rival].scores[0]
        error = leads.std(ddof=1) * len(leads) ** 0.5 if len(leads) >= FEWEST_FOR_GROUP else np.nan
        return float(leads.sum()), float(error)

    def candidates(self) -> list[str]:
        """The models that the data leave standing, the simplest first."""
        if not (self.test.p < ALPHA and self.lead(NONE)[0] > 0):
            return [NONE]
        return [name for name in self.fits if name == self.leader or not self._is_beaten(name)]

    @property
    def best(self) -> str | None:
        """The best model. None where the data cannot tell it from another that learns."""
        first, *others = self.candidates()
        return None if others else first

    def _is_beaten(self, rival: str) -> bool:
        """Simulations tell the two apart, and the lead holds over people."""
        lead, error = self.lead(rival)
        people = self.fits[rival].scores.shape[1]
        holds = np.isnan(error) or lead > stats.t.isf(ALPHA, people - 1) * error
        return bool(holds) and self.recovery.separates(self.leader, rival)


def compare(group: Group, test: Finding, groups: int = GROUPS) -> Comparison:
    """The simulations are seeded, so the same data always give the same answer."""
    models = [GridModel(name, group.readouts) for name in group.models]
    fits = {model.name: model.fit() for model in models}
    populations = {name: fit.populations[0] for name, fit in fits.items()}
    z = fits[_leader(fits)].z[0]
    if len(z) >= FEWEST_FOR_GROUP:  # people differ less than their noisy estimates do
        noise = np.mean([1 / one.df for one in group.readouts])
        z = z.mean() + (z - z.mean()) * np.sqrt(1 - noise / max(z.var(ddof=1), noise))
    return Comparison(test, fits, recover(models, populations, z, np.random.default_rng(0), groups))


def _leader(fits: Mapping[str, Fit]) -> str:
    return max(fits, key=lambda name: float(fits[name].scores.sum()))
