"""The methods text of an analysis, for a lab to paste into its paper."""

from collections.abc import Sequence
from importlib.metadata import version
from math import isnan

from paradigms.analysis.findings import Finding, Role

_MOST_NAMED = 12


def methods_text(
    findings: Sequence[Finding], steps: Sequence[str], departures: Sequence[str]
) -> str:
    """`findings` are as the analysis gave them, and `steps` and `departures` are its sentences."""
    paragraphs = [
        [f"The data were analysed with pavctl {version('pavctl')}.", *steps],
        _tests(findings),
        ["This departs from the published analysis.", *departures] if departures else [],
    ]
    return "\n\n".join(" ".join(sentences) for sentences in paragraphs if sentences) + "\n"


def _tests(findings: Sequence[Finding]) -> list[str]:
    def having(role: Role) -> list[Finding]:
        return [one for one in findings if one.role == role]

    sentences = []
    for role, kind in (("primary", "primary"), ("secondary", "exploratory")):
        tests = [one for one in findings if one.role == role and not isnan(one.p)]
        if len(tests) == 1:
            sentences.append(f"The {kind} test was: {_named(tests)}.")
        elif tests:
            sentences.append(f"The {len(tests)} {kind} tests were: {_named(tests)}.")
            if any(isnan(one.p_corrected) for one in tests):
                sentences.append("Their p values were corrected together by Holm's method.")
    if sentences:
        sentences.append(
            "Tests were two-sided unless stated. Intervals are 95 % and are not corrected."
        )
    if effects := having("effect"):
        sentences.append(f"No valid test is known for these effects: {_named(effects)}.")
    if published := having("published"):
        sentences.append(
            "For comparison alone, these tests were run as published, and may find effects "
            f"that are not there: {_named(published)}."
        )
    return sentences


def _named(findings: Sequence[Finding]) -> str:
    names = [f"{one.name} ({one.method})" for one in findings[:_MOST_NAMED]]
    rest = len(findings) - _MOST_NAMED
    return "; ".join(names) + (f"; and {rest} more" if rest > 0 else "")
