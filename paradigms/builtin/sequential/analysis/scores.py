"""One person's ratings and answers, and the two scores of learning that come from them."""

import re
from pathlib import Path

import pandas as pd

from labfiles import bids
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.frames import FLAG, Kind, read_frame, refuse_rows
from paradigms.builtin.sequential.analysis.trials import OUTCOMES

MEASURES = {"rating_change": "Rating change score", "test_score": "Knowledge test score"}
QUESTIONS = ("CSd-US", "CSd-CSp", "CSp-US")
_CHANGES = ["subject", "role", "item", "outcome", "baseline", "last", "change"]
_ANSWERS = ["subject", "role", "question", "correct", "bet_usd"]
_DISTAL = re.compile(r"D\d+")


def rating_changes(dataset: Dataset, subject: str, notes: list[str]) -> pd.DataFrame:
    """Last rating minus baseline, for each CSd that had been shown by then."""
    baseline, later = dataset.behaviour(subject, "baseline"), dataset.behaviour(subject, "ratings")
    if not (baseline and later):
        notes.append(f"sub-{subject} lacks {'later' if baseline else 'baseline'} picture ratings.")
        return pd.DataFrame(columns=_CHANGES)
    before = _ratings(baseline[min(baseline)])
    # A round of ratings that was cut short gives way to the one before it.
    for after_run in reversed(later):
        after = _ratings(later[after_run])
        if before.index.isin(after.index).all():
            break
    # A cue that has a role and no outcome was never conditioned, whatever the baseline expected.
    labelled = after[["role", "outcome"]][after["role"] != ""]
    cues = labelled.combine_first(before[["role", "outcome"]].drop(labelled.index, errors="ignore"))
    cues = cues[cues["role"].fillna("").str.fullmatch(_DISTAL)]
    attempts = dataset.files(subject, "events.tsv", unfinished=True)
    counting = [path for path in attempts if bids.sidecar(path, dataset.root).get("Counts", True)]
    begun = {*dataset.events(subject), *map(dataset.run_of, counting)}
    run = cues["role"].map(lambda role: (int(role[1:]) + 1) // 2)
    if begun and not cues["outcome"].dropna().isin([*OUTCOMES, ""]).all():
        # A variant with more liquids need not have two CSd in each run.
        run = cues["role"].map(_first_runs(dataset, [*dataset.events(subject).values(), *counting]))
    rated_at_end = bids.run_number(later[after_run]) is None
    shown = ((run <= after_run) | rated_at_end) & (run.isin(begun) | (not (begun or attempts)))
    changes = cues[shown].assign(subject=subject, baseline=before["rating"], last=after["rating"])
    changes["change"] = changes["last"] - changes["baseline"]
    changes = changes[changes["change"].notna() & changes["outcome"].fillna("").ne("")]
    if len(changes) < len(cues) or changes.empty:
        notes.append(
            f"sub-{subject}: {len(changes)} of {len(cues)} CSd were rated both before and after "
            "their run, and only those count."
        )
    return changes.reset_index().sort_values("role")[_CHANGES]


def _first_runs(dataset: Dataset, tables: list[Path]) -> dict[str, int]:
    """The run in which each role was first shown."""
    runs = sorted(((dataset.run_of(path) or 1, path) for path in tables), reverse=True)
    roles = ((run, read_frame(path, {"role": str}, ["role"])["role"]) for run, path in runs)
    return {role.upper(): run for run, shown in roles for role in shown}


def _ratings(path: Path) -> pd.DataFrame:
    columns: dict[str, Kind] = {"item": str, "role": str, "outcome": str, "rating": float}
    # The baseline of a visit that ended there has no roles yet.
    table = read_frame(path, columns, optional=["role", "outcome"])
    refuse_rows(path, table["item"] == "", "fill in the item, or delete the row.")
    refuse_rows(path, table["item"].duplicated(), "this item was rated already. Keep one row.")
    cases = {"role": table["role"].map(str.upper), "outcome": table["outcome"].map(str.lower)}
    return table.assign(**cases).set_index("item")


def answers(dataset: Dataset, subject: str, notes: list[str]) -> pd.DataFrame:
    """The knowledge test. A question left unanswered counts as wrong, as in the paper."""
    tables = dataset.behaviour(subject, "knowledge")
    if not tables:
        notes.append(f"sub-{subject} has no knowledge test.")
        return pd.DataFrame(columns=_ANSWERS)
    path = tables[max(tables)]
    columns: dict[str, Kind] = {
        "question": ("outcome", "successor"),
        "role": str,
        "correct": FLAG,
        "bet_usd": float,
    }
    table = read_frame(path, columns, optional=["bet_usd"])
    refuse_rows(
        path, (table["question"] == "") | (table["role"] == ""), "fill in question and role."
    )
    kinds = [
        "CSd-CSp"
        if question == "successor"
        else "CSd-US"
        if _DISTAL.match(role.upper())
        else "CSp-US"
        for question, role in zip(table["question"], table["role"], strict=True)
    ]
    return table.assign(subject=subject, question=kinds, correct=table["correct"].fillna(0))[
        _ANSWERS
    ]


def scores_of(changes: pd.DataFrame, answered: pd.DataFrame) -> pd.DataFrame:
    """A row per person. Changes of a neutral CSd count with their sign turned."""
    changes = changes[changes["outcome"].isin(OUTCOMES)]
    signed = changes["change"].where(changes["outcome"] == "juice", -changes["change"])
    correct = answered.groupby("subject")["correct"]
    scores = {
        "rating_change": signed.groupby(changes["subject"]).sum(),
        "test_score": correct.sum(),
        "questions": correct.size(),
    }
    return pd.DataFrame(scores, dtype=float).rename_axis("subject")


def learning_scores(dataset: Dataset) -> pd.DataFrame:
    """MEASURES by subject, for whoever has them."""
    changes = pd.concat(rating_changes(dataset, subject, []) for subject in dataset.subjects)
    answered = pd.concat(answers(dataset, subject, []) for subject in dataset.subjects)
    return scores_of(changes.reset_index(), answered)[list(MEASURES)]
