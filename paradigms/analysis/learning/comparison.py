"""Fitting all models to a group, and deciding which of them, if any, can be named the best."""

from functools import cached_property

import numpy as np
from scipy import stats

from paradigms.analysis.findings import Finding
from paradigms.analysis.learning.fit import GridModel
from paradigms.analysis.learning.models import NONE
from paradigms.analysis.learning.readout import ALPHA, FEWEST_FOR_GROUP, Group
from paradigms.analysis.learning.recovery import GROUPS, Recovery, recover


class Comparison:
    """`test` is of whether people learned at all. `leader` has the top score, but may not win."""

    def __init__(self, group: Group, test: Finding, simulated_groups: int = GROUPS) -> None:
        self.test, self._readouts, self._simulated_groups = test, group.readouts, simulated_groups
        self._models = [GridModel(name, group.readouts) for name in group.models]
        self.fits = {model.name: model.fit() for model in self._models}
        self.leader = max(self.fits, key=lambda name: float(self.fits[name].scores.sum()))

    @cached_property
    def recovery(self) -> Recovery:
        """The simulations are seeded, so the same data always give the same answer."""
        populations = {name: fit.populations[0] for name, fit in self.fits.items()}
        z = self.fits[self.leader].z[0]
        if len(z) >= FEWEST_FOR_GROUP:  # people differ less than their noisy estimates do
            noise = np.mean([1 / one.df for one in self._readouts])
            z = z.mean() + (z - z.mean()) * np.sqrt(1 - noise / max(z.var(ddof=1), noise))
        rng = np.random.default_rng(0)
        return recover(self._models, populations, z, rng, self._simulated_groups)

    def lead(self, rival: str) -> tuple[float, float]:
        """The leader's lead over `rival` in predicting people, and its standard error over them."""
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
