"""The tests of ratings and knowledge, and what the methods text says of them."""

import pandas as pd

from paradigms.analysis.findings import Finding
from paradigms.analysis.stats import statistics
from paradigms.analysis.stats.conditions import Design
from paradigms.analysis.stats.contrasts import Contrasts
from paradigms.builtin.sequential.analysis import liquids
from paradigms.builtin.sequential.analysis.scores import QUESTIONS, scores_of
from paradigms.builtin.sequential.analysis.trials import OUTCOMES

RATING_EFFECT = "Rating change, CSd+ minus CSd-"
KNOWLEDGE_EFFECT = "Knowledge, all questions"
METHODS = (
    "A distal cue's rating change was its last rating minus its baseline rating, averaged for "
    "each person over the cues that predicted juice (CSd+) and neutral liquid (CSd-).",
    "Knowledge was the number of correct answers in the final test, against half of the questions.",
)
DEPARTURES = (
    "Pauli et al. (2019) tested the rating change and the liquids' ratings with mixed models that "
    "have only a random intercept. Those find false effects where people differ, so each person's "
    "difference or slope was tested instead, and two-sided.",
)


def tests(
    changes: pd.DataFrame,
    answered: pd.DataFrame,
    appetite: pd.DataFrame,
    notes: list[str],
    as_published: bool = False,
) -> list[Finding]:
    findings = []
    if not changes.empty:
        contrasts = Contrasts("change", Design({"outcome": OUTCOMES}), notes, as_published)
        effect, *published = contrasts.difference(RATING_EFFECT, changes)
        whose = "one_person's_" * (changes["subject"].nunique() == 1)
        findings += [effect.primary(f"{whose}rating_change"), *published]
        findings += liquids.across_liquids("Rating change", changes, "change", "outcome", notes)
    findings += _knowledge_tests(answered)
    if len(scores := scores_of(changes, answered).dropna()) > 2:
        name = "Rating change score with test score"
        found = statistics.correlation(name, scores["rating_change"], scores["test_score"])
        findings.append(found.secondary("rating_change_with_knowledge"))
    for liquid in [*OUTCOMES, *further_items(appetite)]:
        rows = appetite[appetite["item"] == liquid]
        if rows["subject"].nunique() > 1:
            findings += _liquid_tests(f"{liquid.capitalize()} rating", rows, as_published)
    return findings


def further_items(appetite: pd.DataFrame) -> list[str]:
    return sorted(set(appetite["item"].unique()) - {*OUTCOMES, "hunger", "thirst", ""})


def _knowledge_tests(answered: pd.DataFrame) -> list[Finding]:
    kinds = {f"Knowledge, {kind}": answered[answered["question"] == kind] for kind in QUESTIONS}
    findings = []
    for name, rows in ({KNOWLEDGE_EFFECT: answered} | kinds).items():
        correct = rows.groupby("subject")["correct"]
        if correct.ngroups == 1:
            found = statistics.binomial(name, int(rows["correct"].sum()), len(rows))
        elif correct.ngroups:
            # Scaled to the whole test, so that one cut short does not count as ignorance.
            whole = int(correct.size().max())
            found = statistics.one_sample(name, correct.mean() * whole, whole / 2)
        else:
            continue
        question = "one_person's_knowledge" if correct.ngroups == 1 else "knowledge"
        findings.append((found.primary if name == KNOWLEDGE_EFFECT else found.secondary)(question))
    return findings


def _liquid_tests(name: str, rows: pd.DataFrame, as_published: bool) -> list[Finding]:
    findings = [
        statistics.one_sample(
            f"{name} before run {run}", rows["rating"][rows["run"] == run]
        ).secondary("liking_of_a_liquid")
        for run in sorted({rows["run"].min(), rows["run"].max()})
    ]
    if len(findings) > 1:
        slope = statistics.slopes(f"{name}, change per run", rows, "rating", "run")
        findings.append(slope.secondary("change_in_that_liking"))
    if as_published:
        terms = {
            "intercept": f"{name} at run 1, mixed model",
            "later": f"{name}, change per run, mixed model",
        }
        fits = statistics.mixed_model(
            rows.assign(later=rows["run"] - 1), "rating", ["later"], terms
        )
        findings += [one.published() for one in fits]
    return findings
