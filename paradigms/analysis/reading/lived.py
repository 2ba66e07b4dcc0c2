"""All that people went through, in order: also in scans that broke off or were set aside."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from labfiles import bids, layout
from labfiles.tables import read_table
from paradigms.analysis.reading import rows
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.rows import FILE

COUNTS, BROKE_OFF, TRIAL, PLACE = "_counts", "_broke_off", "_trial", "_place"
_SCAN = ["subject", "_session", "_phase", "_run", "_attempt"]


def lived_events(dataset: Dataset) -> pd.DataFrame:
    """Every event, dropped outputs too, and then each trial's answers as rows without an onset.

    `COUNTS` says whether a row's scan is fit to analyse, and `BROKE_OFF` whether it ended early.
    `TRIAL` numbers the trials upward through all tables, and is NaN outside a trial. `PLACE` puts a
    person's tables in order, and is empty where that is not known.
    """
    events = _read(dataset, "events.tsv", ["onset"])
    if events.empty:
        return events
    place = pd.DataFrame({"table": pd.factorize(events[FILE])[0]}, events.index)
    # A row without an onset stays behind the one before it.
    onsets_s = rows.numbers(events, "onset").groupby(events[FILE]).ffill().fillna(-float("inf"))
    order = place.assign(onset=onsets_s).sort_values(["table", "onset"]).index
    events = numbered(events.loc[order].reset_index(drop=True))
    return stacked(events, _answers(dataset, events))


def lived_answers(dataset: Dataset) -> pd.DataFrame:
    """The behaviour tables alone, in the same form, with each row as a trial."""
    answers = _read(dataset, "beh.tsv", [])
    return answers.assign(onset="", **{TRIAL: range(len(answers))})


def numbered(events: pd.DataFrame) -> pd.DataFrame:
    """Add `TRIAL` to the events. A number that comes back, as in a new block, is a new trial."""
    if "trial" not in events:
        return events.assign(trial="", **{TRIAL: float("nan")})
    events = events.assign(trial=rows.labels(events["trial"]))
    inside = events.loc[events["trial"] != "", [FILE, "trial"]]
    return events.assign(**{TRIAL: inside.ne(inside.shift()).any(axis=1).cumsum().astype(float)})


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """One table below the other, with empty cells where either lacks a column."""
    columns = first.columns.union(second.columns, sort=False)
    parts = (one.reindex(columns=columns, fill_value="") for one in (first, second))
    return pd.concat(parts, ignore_index=True)


def _described(dataset: Dataset, table: pd.DataFrame, places: Mapping[Path, str]) -> pd.DataFrame:
    """Add what the file says of each row's scan, which a paradigm's own columns cannot hide."""
    about = {}
    for name in table[FILE].unique() if FILE in table else ():
        path = Path(name)
        said, named = bids.sidecar(path, dataset.root), bids.entities(path)
        counts = not dataset.is_unfinished(path) or said.get("Counts") is True
        attempt = re.search(r"attempt(\d+)$", named.get("acq", ""))
        about[name] = {
            COUNTS: counts,
            PLACE: places[path],
            BROKE_OFF: dataset.is_unfinished(path) and said.get("Status") != "completed",
            "_session": named.get("ses", ""),
            "_phase": dataset.phase_of(path),
            "_run": bids.run_or_first(dataset.run_of(path)),
            "_attempt": "" if counts else str(attempt[1] if attempt else said.get("Attempt")),
        }
    if not about:
        return table.reindex(columns=[*table.columns, "trial_type", FILE, COUNTS, TRIAL])
    table = table.join(pd.DataFrame.from_dict(about, orient="index"), on=FILE)
    return table if "trial_type" in table else table.assign(trial_type="")


def _answers(dataset: Dataset, events: pd.DataFrame) -> pd.DataFrame:
    """Behaviour rows as part of their trial. If that was begun twice, of its last showing."""
    answers = lived_answers(dataset)
    if "trial" not in answers:
        return events[:0]
    keys = [*_SCAN, "trial"]
    if answers["_phase"].nunique() == events["_phase"].nunique() == 1 and (
        "" in (answers["_phase"].iloc[0], events["_phase"].iloc[0])
    ):
        keys.remove("_phase")
    taken = [FILE, COUNTS, BROKE_OFF, TRIAL, PLACE]
    trials = events.dropna(subset=TRIAL).drop_duplicates(keys, keep="last")[[*keys, *taken]]
    answers = answers.assign(trial=rows.labels(answers["trial"]), trial_type="")
    return answers.drop(columns=taken).merge(trials, on=keys)


def _read(dataset: Dataset, ending: str, required: Sequence[str]) -> pd.DataFrame:
    places: dict[Path, str] = {}
    tables = []
    for subject in dataset.subjects:
        paths = [*dataset.files(subject, ending, unfinished=True), *dataset.files(subject, ending)]
        sessions = {path: bids.entities(path).get("ses", "") for path in paths}
        in_order = _in_order(dataset, subject, sorted(set(sessions.values())))
        for path in paths:
            places[path] = ""
            if in_order and (place := _place_in_visit(dataset, path)):
                places[path] = f"{in_order.index(sessions[path]):04} {place}"
        tables += [(subject, path) for path in sorted(paths, key=places.__getitem__)]
    return _described(dataset, rows.joined(dataset, tables, required), places)


def _place_in_visit(dataset: Dataset, path: Path) -> str | None:
    """Our sidecars say it, since a run can be redone after a later one. Other tables go by run."""
    said = bids.sidecar(path, dataset.root)
    finished = int(not dataset.is_unfinished(path))
    if type(said.get("Order")) is int:
        return f"{said['Order']:09} {finished}"
    if said.get("Counts") is False:
        return None
    attempt = bids.entities(path).get("acq", "").partition("attempt")[2]
    return f"{bids.run_or_first(dataset.run_of(path)):09} {finished} {attempt:0>4}"


def _in_order(dataset: Dataset, subject: str, sessions: Sequence[str]) -> list[str] | None:
    """Sort sessions by the person's table of them, by when pavctl began them, or by number."""
    if len(sessions) < 2:
        return list(sessions)
    table = dataset.root / f"sub-{subject}" / f"sub-{subject}_sessions.tsv"
    listed = read_table(table, ["session_id"]) if table.is_file() else []
    times = {row["session_id"].removeprefix("ses-"): row["acq_time"] for row in listed}
    numbered_alike = len({one.rstrip("0123456789") for one in sessions}) == 1
    for keys in (
        [times.get(one, "").replace("n/a", "") for one in sessions],
        [_started(dataset, subject, one) for one in sessions],
        [re.sub(r"\D", "", one).zfill(40) * numbered_alike for one in sessions],
        [f"{list(times).index(one):06}" if one in times else "" for one in sessions],
    ):
        if all(keys) and len(set(keys)) == len(keys):
            return [session for _, session in sorted(zip(keys, sessions, strict=True))]
    return None


def _started(dataset: Dataset, subject: str, session: str) -> str:
    folder = layout.VisitPaths.at(dataset.root, subject, session).data_folder
    summaries = map(bids.read_json, layout.summaries(dataset.root, folder).values())
    own = next((one for one in summaries if one.get("task") == dataset.task), {})
    return str(own.get("started") or "")
