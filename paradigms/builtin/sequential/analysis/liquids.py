"""The liquids that a lab's variant gives besides juice and the neutral one."""

import pandas as pd

from labfiles.errors import BadInput
from paradigms.analysis.results import Finding
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts
from paradigms.builtin.sequential.analysis.trials import OUTCOMES


def liquids_in(outcomes: "pd.Series[str]") -> list[str]:
    """Juice and neutral, then any others."""
    present = set(outcomes)
    further = sorted(present - set(OUTCOMES))
    if further and not present.issuperset(OUTCOMES):
        raise BadInput(
            f"The outcomes are {', '.join(sorted(present))}, but this analysis compares juice "
            "with neutral.",
            "Correct the tables, or compare what there is with --by outcome.",
        )
    return [*OUTCOMES, *further]


def cue_labels(outcomes: "pd.Series[str]") -> dict[str, str]:
    """What a figure calls the CSd of each liquid."""
    signs = dict(zip(OUTCOMES, "+−", strict=True))
    return {liquid: f"CSd{signs.get(liquid, '')} ({liquid})" for liquid in liquids_in(outcomes)}


def across_liquids(
    what: str, rows: pd.DataFrame, value: str, column: str, notes: list[str]
) -> list[Finding]:
    """The tests across all liquids, which explore, if there are more than the paper's two."""
    if len(liquids := liquids_in(rows[column])) == len(OUTCOMES):
        return []
    design = Design({"liquid": liquids})
    found = Contrasts(value, design, notes).of(what, rows.assign(liquid=rows[column]))
    # Juice against neutral, the first pair, is the paradigm's primary test.
    return [one.secondary(one.question) for one in (found[0], *found[2:])]
