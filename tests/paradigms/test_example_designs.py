"""Each example rehearses, goes on after a crash, validates, and has true durations."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
NO_TRACKER = ("--set", "rig.tracker.kind=none")
FRAMES_S = 0.035


@pytest.fixture
def rehearse(pavctl, tmp_path, bids_errors):
    """Gives the events of all attempts, less the trial that the crash fell in."""

    def run(protocol, crash_s, *more, meanwhile=lambda: None):
        command = ("simulate", protocol, "--subject", "01", "--out", tmp_path / "d", *NO_TRACKER)
        crashed = pavctl(*command, *more, "--fault", f"crash@1:{crash_s}")
        assert crashed.code == 1, crashed.err
        meanwhile()
        run.resumed = pavctl(*command, *more)
        assert run.resumed.code == 0, run.resumed.err
        assert bids_errors(tmp_path / "d") == []
        tables = [pd.read_csv(path, sep="\t") for path in (tmp_path / "d").rglob("*_events.tsv")]
        first, rest = sorted(tables, key=lambda table: table.trial.min())
        return pd.concat([first[first.trial < first.trial.max()], rest])

    return run


def durations(events, *names):
    return list(events[events.trial_type.isin(names)].duration)


def test_each_is_under_80_lines():
    lengths = [
        len(path.read_text(encoding="utf-8").splitlines()) for path in EXAMPLES.rglob("*.py")
    ]
    assert lengths and max(lengths) < 80


def test_a_label_lights_up_and_the_visit_keeps_its_list(rehearse, tmp_path):
    folder = Path(shutil.copytree(EXAMPLES / "lit_label", tmp_path / "lab"))
    listed = folder / "lists/sub-01_day-1.csv"
    original = listed.read_bytes()
    markers = "rig.markers={kind = 'xid', port = 'm', mock = true}"
    events = rehearse(
        folder / "plan.py", 19, "--session", "1", "--set", markers,
        meanwhile=lambda: listed.write_bytes(original.replace(b",0,", b",1,")),
    )  # fmt: skip
    assert "sub-01_day-1.csv has changed" in rehearse.resumed.err
    assert [path.read_bytes() for path in tmp_path.rglob("inputs/*")] == [original]
    assert durations(events, "csplus", "csminus") == pytest.approx([5] * 5, abs=FRAMES_S)
    shocks, cues = events[events.trial_type == "us"], events[events.shock == 1]
    assert list(shocks.trial) == [1, 3] and set(shocks.stimulus_status) == {"completed"}
    offsets = cues[cues.trial_type == "csplus"].onset + 5
    assert list(shocks.onset) == pytest.approx(list(offsets), abs=0.01)
    assert events[events.trial_type != "us"].expects.notna().all()


def test_free_pressing(rehearse, tmp_path):
    events = rehearse(EXAMPLES / "free_pressing.py", 40, "--set", "blocks=3")
    assert durations(events, "pressing") == pytest.approx([20, 20], abs=FRAMES_S)
    blocks = pd.read_csv(next(tmp_path.rglob("*_beh.tsv")), sep="\t").query("trial != 2")
    rewards = events[events.trial_type == "reward"]
    assert len(rewards) == blocks.rewards.sum() > 3 and (blocks.presses > 15).all()
    assert set(rewards.dose_status) == {"completed"}


def test_a_taste_three_ratings_and_a_rinse(rehearse):
    events = rehearse(EXAMPLES / "taste_ratings.py", 8, "--set", "liquids=['juice']")
    assert list(events[events.trial == 2].trial_type) == [
        "taste", "swallow", "liking", "intensity", "wanting", "rinse",
    ]  # fmt: skip
    assert durations(events, "liking", "intensity", "wanting") == pytest.approx(
        [5] * 3, abs=FRAMES_S
    )
    wanting = events[events.trial_type == "wanting"]
    assert list(wanting.wanting) == list(wanting.scale_end) and wanting.scale_confirmed.all()


def test_the_spreadsheet_as_a_workbook(rehearse, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Trace conditioning"])
    table = pd.read_csv(EXAMPLES / "spreadsheet/list.csv", sep=";", decimal=",")
    for row in (table.columns, *table.astype(object).where(table.notna(), None).values):
        book.active.append(list(row))
    book.save(tmp_path / "list.xlsx")
    protocol = EXAMPLES / "spreadsheet/protocol.toml"
    events = rehearse(protocol, 23, "--set", f"trials='{tmp_path / 'list.xlsx'}'")
    assert durations(events, "csjuice", "csshock", "csnoise") == pytest.approx(
        [4.5] * 5, abs=FRAMES_S
    )
    assert durations(events, "trace") == pytest.approx([1.5] * 2, abs=FRAMES_S)
    us = events[events.trial_type == "us"].set_index("trial")
    assert list(us.index) == [1, 3, 4, 5] and list(us.block_type) == ["early"] * 2 + ["late"] * 2
    assert list(us.onset) == pytest.approx(list(us.planned_onset), abs=0.005)
    assert (us.volume_ml[4], us.stim_file[3], us.stimulator[5]) == (0.75, "noise.wav", "shock")
    stored = sorted(path.name for path in tmp_path.glob("d/sourcedata/sub-01/stimuli/*"))
    assert stored == ["fractal-01.png", "fractal-04.png", "fractal-12.png", "noise.wav"]
