"""Where each cue passes from rule to memory, and whether people slow down just there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paradigms.analysis.results import Finding
from paradigms.builtin.rulememory.design import CUES
from paradigms.builtin.rulememory.recall import Floats

SHUFFLES = 5000


@dataclass(frozen=True)
class Transition:
    cue: str
    trial: int | None
    """The cue's first memory trial, counted through the visit; None if it has none."""
    showings_before: int | None
    steps_s: Floats
    """The change in RT from each showing of the cue to the next; NaN beside an unusable one."""

    @property
    def slowing_s(self) -> float:
        return float(self.steps_s[self.showings_before - 1]) if self.showings_before else np.nan


def find_transitions(
    trials: pd.DataFrame, memory: NDArray[np.bool_], kept: NDArray[np.bool_]
) -> list[Transition]:
    rt_s = np.where(kept, trials["response_time"], np.nan)
    found = []
    for cue in (cue for cue in CUES if cue[1] != "1"):
        showings = np.flatnonzero(trials["cue"] == cue)
        before = int(memory[showings].argmax()) if memory[showings].any() else None
        trial = None if before is None else int(showings[before]) + 1
        found.append(Transition(cue, trial, before, np.diff(rt_s[showings])))
    return found


def slowing_test(people: Sequence[Sequence[Transition]]) -> tuple[Finding, Floats]:
    """The group's mean slowing against that at points placed at random within each cue.

    Returns the one-sided test, and the slowing under each random placement.
    """
    rng = np.random.default_rng(0)
    observed, shuffled = [], []
    for transitions in people:
        if timed := [one for one in transitions if np.isfinite(one.slowing_s)]:
            observed.append(np.mean([one.slowing_s for one in timed]))
            draws = [rng.choice(one.steps_s[np.isfinite(one.steps_s)], SHUFFLES) for one in timed]
            shuffled.append(np.mean(draws, axis=0))
    name, method = "Slowing against random points (s)", "permutation, one-sided"
    if not observed:
        return Finding(name, method, 0), np.empty(0)
    slowing_s, chance_s = float(np.mean(observed)), np.mean(shuffled, axis=0)
    p = float(1 + (chance_s >= slowing_s - 1e-12).sum()) / (1 + SHUFFLES)
    null_s = round(float(chance_s.mean()), 3)
    return Finding(name, method, len(observed), slowing_s, null_s, p=p), chance_s
