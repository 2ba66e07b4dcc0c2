"""One test or effect, the part that it plays in an analysis, and the correction over tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from typing import Literal, Self, get_args

Role = Literal["primary", "secondary", "effect", "published"]
"""A primary test answers what the study is for, and a secondary one explores. An effect has no
valid test, and so no p. A published test is a paper's own, given only with `--as-published`."""
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True)
class Finding:
    """One test. `p` is two-sided, and NaN stands for what the data cannot give."""

    name: str
    method: str
    n: int
    estimate: float = nan
    null: float = 0.0
    """The estimate's value if there is no effect."""
    ci_low: float = nan
    ci_high: float = nan
    t: float = nan
    df: float = nan
    p: float = nan
    p_corrected: float = nan
    role: Role = "secondary"
    question: str = ""
    """What is asked, as a key that no wording or data changes. Its nulls go by this key."""
    effect_size: float = nan
    effect_size_low: float = nan
    effect_size_high: float = nan
    effect_size_name: str = ""

    def primary(self, question: str) -> Self:
        return replace(self, role="primary", question=question)

    def secondary(self, question: str) -> Self:
        return replace(self, role="secondary", question=question)

    def published(self) -> Self:
        return replace(self, role="published", question="")

    def effect(self) -> "Finding":
        """The estimate and its size alone. An interval would be the invalid test in disguise."""
        return Finding(
            self.name, "no test", self.n, self.estimate, self.null, role="effect",
            effect_size=self.effect_size, effect_size_name=self.effect_size_name,
        )  # fmt: skip


def concluded(findings: Iterable[Finding], as_published: bool = False) -> list[Finding]:
    """The findings as they are reported: in the order of their roles, and corrected.

    Holm's correction runs over the primary tests, and apart from them over the secondary ones. A
    test that has a `p_corrected` keeps it, so an analysis that sets one must cover the whole role.
    """
    every, reported = list(findings), []
    for role in ROLES:
        own = [one for one in every if one.role == role]
        if role in ("primary", "secondary"):
            reported += _holm(own)
        elif role == "effect" or as_published:
            reported += own
    return reported


def _holm(findings: Sequence[Finding]) -> list[Finding]:
    tested = sorted((one.p, at) for at, one in enumerate(findings) if not isnan(one.p))
    corrected, highest = list(findings), 0.0
    for rank, (p, at) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - rank) * p))
        if isnan(findings[at].p_corrected):
            corrected[at] = replace(findings[at], p_corrected=highest)
    return corrected
