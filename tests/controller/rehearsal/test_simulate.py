"""`pavctl simulate` and `plan`, judged by the files that a researcher gets."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict

import pandas as pd
import pytest

from devices.tracker.samples import read_samples

FRAME_S = 1 / 60


def simulate(out, *arguments, env=None):
    command = [sys.executable, "-m", "controller", "simulate", "--subject", "010", "--out", out]
    done = subprocess.run([*command, "--json", *arguments], capture_output=True, env=env, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def journal(out):
    lines = (out / "sourcedata/sub-010/journal-01.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def of_kind(events, kind):
    return [event for event in events if event["kind"] == kind]


def table(out, name):
    folder = "func" if name.endswith("events") else "beh"
    return pd.read_csv(out / f"sub-010/{folder}/sub-010_task-sequential_{name}.tsv", sep="\t")


def assert_nothing_lost(events):
    numbers = defaultdict(list)
    for event in events:
        numbers[event["source"]].append(event["seq"])
    assert set(numbers) == {"journal", "session", "engine", "pumps", "inputs", "tracker", "room"}
    for seen in numbers.values():
        assert seen == list(range(1, len(seen) + 1))
    assert {event["worker"] for event in of_kind(events, "worker.closed")} == set(numbers) - {
        "journal"
    }


def test_a_whole_visit_with_the_scanner_off_by_100_ppm(tmp_path):
    assert simulate(tmp_path, "--set", "mock.drift_ppm=100")["complete"]
    events = journal(tmp_path)
    assert_nothing_lost(events)
    assert (events[0]["format"], events[0]["seed"], events[0]["settings"]["runs"]) == (3, 0, 4)

    pulses = [event["t"] for event in of_kind(events, "scanner.pulse")]
    assert len(pulses) == 4 * 1580
    # Against the pulses themselves, and not the fit that the engine and the export share.
    swallows = [e for e in of_kind(events, "display.flip") if e.get("event") == "swallow"]
    for run in range(4):
        last = swallows[30 * run + 29]
        volume, rest_s = divmod(last["planned_s"], 0.6)
        assert abs(last["t"] - pulses[1580 * run + int(volume)] - rest_s) < FRAME_S
        assert pulses[1580 * run + 1579] - pulses[1580 * run] == pytest.approx(947.4947, abs=0.002)

    runs = pd.concat(table(tmp_path, f"run-{run}_events") for run in (1, 2, 3, 4))
    assert list(runs.trial_type) == ["fixation", "csd", "csp", "us", "swallow"] * 120
    assert (runs.onset - runs.planned_onset).abs().max() < FRAME_S
    assert runs.groupby("role").stim_file.nunique().to_dict() == dict.fromkeys(
        runs.role.dropna(), 1
    )
    assert all((tmp_path / "stimuli" / name).is_file() for name in runs.stim_file.dropna())

    doses, pumped = runs[runs.trial_type == "us"], of_kind(events, "emulator.pumped")
    assert [stroke["line"] for stroke in pumped] == list(doses.outcome)
    assert [stroke["liquid_ml"] for stroke in pumped] == pytest.approx([0.75] * 120)
    assert set(zip(doses.volume_ml, doses.counter_ml, doses.dose_status, strict=True)) == {
        (0.75, 0.75, "completed")
    }

    baseline = table(tmp_path, "acq-baseline_beh")
    cues = baseline.dropna(subset="role")
    assert (
        dict(zip(cues.role, cues.stim_file, strict=True))
        == runs.groupby("role").stim_file.first().to_dict()
    )
    assert cues.rating.abs().max() <= baseline[baseline.role.isna()].rating.abs().min()
    for run in (1, 2, 3, 4):
        assert table(tmp_path, f"acq-ratings_run-{run}_beh").stim_file.nunique() == 22
        assert list(table(tmp_path, f"acq-appetite_run-{run}_beh").item) == [
            "hunger",
            "thirst",
            "juice",
            "neutral",
        ]
    taste = table(tmp_path, "acq-taste_beh")
    assert list(taste[taste.chosen == 1].rating) == [taste.rating[:2].max()]
    test = table(tmp_path, "acq-knowledge_beh")
    won = (test.bet_usd * (2 * test.correct - 1)).sum()
    assert (len(test), test.bonus_usd.iloc[-1]) == (20, min(max(won, 0), 5))

    for recording in of_kind(events, "tracker.start"):
        times_ms = read_samples(tmp_path / "sourcedata/sub-010" / recording["samples"])[
            "tracker_ms"
        ]
        assert set(times_ms[1:] - times_ms[:-1]) == {2}
        assert len(times_ms) > 948 * 500


def test_one_seed_gives_the_same_events_and_another_does_not(tmp_path):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        simulate(tmp_path / name, "smoke", "--seed", seed)
    a, b, c = (
        next((tmp_path / name).glob("sub-010/func/*events.tsv")).read_bytes() for name in "abc"
    )
    assert a == b != c
    dated = re.compile(r"'(loaded_at|crc32|crc)': [^,}]*")  # a load has the time of day
    first, second = (dated.sub("", str(journal(tmp_path / name)[1:])) for name in "ab")
    assert first == second


def test_in_real_time_with_a_window(tmp_path, xvfb):
    result = simulate(
        tmp_path, "smoke", "--realtime", "--window", env=os.environ | {"DISPLAY": xvfb}
    )
    assert result["complete"], result["problem"]
    events = journal(tmp_path)
    assert_nothing_lost(events)
    assert len(of_kind(events, "scanner.pulse")) == 47
    rows = table(tmp_path, "run-1_events")
    assert len(rows) == 20
    # A busy machine may make a dose late, and it is then rightly dropped.
    given = rows[rows.dose_status == "completed"]
    assert len(given) >= 2
    assert [stroke["line"] for stroke in of_kind(events, "emulator.pumped")] == list(given.outcome)


def test_juices_can_be_tasted_from_lines(pavctl, tmp_path):
    result = pavctl(
        "simulate", "smoke", "--subject", "010", "--out", tmp_path, "--set", "tasting=lines"
    )
    assert result.code == 0, result.err
    taste = table(tmp_path, "acq-taste_beh")
    lines = [stroke["line"] for stroke in of_kind(journal(tmp_path), "emulator.pumped")]
    assert lines[:3] == list(taste.item)
    assert set(lines[3:]) == {*taste[taste.chosen == 1].item, "neutral"}


def test_a_finished_visit_is_left_as_it_is(pavctl, tmp_path):
    command = ("simulate", "smoke", "--subject", "010", "--out", tmp_path)
    assert pavctl(*command).code == 0
    again = pavctl(*command)
    assert (again.code, "already complete" in again.out) == (0, True)
    assert len(list(tmp_path.glob("sourcedata/sub-010/journal-*"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "volume=1"], "Did you mean 'volume_ml'"),
        (["--set", "volume_ml=0"], "volume_ml = 0"),
        (["--set", "volume_ml=nan"], "volume_ml"),
        (["--set", "volume_ml=3"], "limits.dose_ml"),
        (["--set", "volume_ml=1.5"], "limits.total_ml"),
        (["--set", "rate_ml_min=50"], "at least 1.59 s"),
        (["--set", "runs=10"], "needs 24 pictures"),
        (["--set", "trials_per_run=31"], "must be even"),
        (["--set", "iti_min_s=20"], "iti_min_s is above iti_max_s"),
        (["--set", "images=nowhere"], "nowhere"),
        (["--set", "mock.drift=1"], "drift_ppm"),
        (["--subject", "sub-01"], "without 'sub-'"),
        (["--subject", "../01"], "letters and digits"),
        (["--subject", ""], "letters and digits"),
        (["sequental"], "sequential"),
        (["missing.toml"], "missing.toml does not exist"),
    ],
)
def test_bad_input_exits_with_2_before_anything_is_written(pavctl, tmp_path, arguments, message):
    result = pavctl("simulate", "--subject", "01", "--out", tmp_path / "data", *arguments)
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert not (tmp_path / "data").exists()


def test_plan_has_no_correlation_for_events_that_a_run_lacks(pavctl):
    said = pavctl("plan", "transfer", "--set", "trials_per_cue=1", "--set", "tests_per_cue=1").out
    assert next(line for line in said.splitlines() if "outcome-us" in line).split()[2] == "-"


def test_plan_gives_volumes_and_liquid(pavctl, tmp_path):
    (tmp_path / "p.toml").write_text('paradigm = "sequential"\nruns = 2\n')
    report = json.loads(pavctl("plan", tmp_path / "p.toml", "--set", "tr_s=2", "--json").out)
    assert [phase["volumes"] for phase in report["phases"] if phase["volumes"]] == [474, 474]
    assert report["liquid_ml"] == {"juice": 22.5, "neutral": 22.5}
    assert "1580 at TR 0.6 s" in pavctl("plan").out
