import json
from collections import Counter
from itertools import pairwise

import pandas as pd
import pytest


def test_a_whole_visit_on_a_monitor_that_is_not_quite_60_hz(pavctl, tmp_path, bids_errors):
    visit = ("--subject", "01", "--out", tmp_path, "--set", "rig.screen.refresh_hz=59.94")
    assert pavctl("simulate", "preconditioning", *visit).code == 0
    tables = {
        path.name.split("acq-")[1].removesuffix("_beh.tsv"): pd.read_csv(path, sep="\t")
        for path in tmp_path.glob("sub-01/beh/*_beh.tsv")
    }
    assert {name: table["trial"].tolist() for name, table in tables.items()} == {
        name: list(range(1, count + 1))
        for name, count in {
            "likeability_run-1": 48, "association_run-1": 72, "reward_run-1": 96,
            "reward_run-2": 96, "decision": 60, "memory_run-1": 42, "memory_run-2": 42,
            "likeability_run-2": 48, "payout": 1,
        }.items()
    }  # fmt: skip

    before, after = tables["likeability_run-1"], tables["likeability_run-2"]
    faces = before.groupby("item").agg({"rating": "mean", "view": "first", "role": "first"})
    for _, same_view in faces.groupby("view"):
        distance, kept = same_view["rating"].abs(), same_view["role"].notna()
        assert distance[kept].max() <= distance[~kept].min()
    assert before["rating"].nunique() > 40
    assert Counter(after["role"]) == {"s1": 12, "s2": 12, "new_view": 24}
    association = tables["association_run-1"]
    assert {*association["s1"], *association["s2"]} == set(faces.dropna().index)

    hits = association.dropna(subset=["repeated", "response_key"])
    assert len(hits) >= 9 and hits["response_time"].between(0.3, 1).all()  # the face has gone
    keys = pd.concat([tables["reward_run-1"], tables["reward_run-2"]])["correct"].mean()
    earned = 2.5 * keys + 2.5 * tables["decision"]["chose_plus"].mean()
    assert keys > 0.9 and tables["payout"]["payout"][0] == pytest.approx(earned, abs=0.006)

    lines = (tmp_path / "sourcedata/sub-01/journal-01.jsonl").read_text().splitlines()
    flips = [json.loads(line) for line in lines if '"display.flip"' in line]
    frames = Counter(
        round((second["t"] - first["t"]) * 59.94, 3)
        for first, second in pairwise(flips)
        if 0 < (first["duration_s"] or 0) < 0.3
    )
    assert frames == {15: 156 + 84 + 4 * 84}
    assert not any(flip.get("late") for flip in flips)
    assert bids_errors(tmp_path) == []
