"""The exported dataset is valid, complete and true to the journal."""

import json
import shutil

import pytest

from controller.bus.codec import EVENTS
from controller.export.dataset import export
from controller.rehearsal.operator import SimulatedOperator

LABS_OWN = """
from paradigms.api import *
from paradigms.plan.steps import Ask, Phase, Record

class Few(Settings):
    trials: int = 3

def plan(settings, subject):
    yield Phase("mood")
    yield Trial(1)
    yield Record(1, {"rating": 0.5, "said": "=1+1\\tand <b>\\n\\"more\\"", "p": 1e-7})
    for run, name in enumerate(("learn", "extinguish"), 1):
        yield Run(name, run, tr_s=0.5)
        yield Show(Cross(), 1)
        for number in range(1, settings.trials + 1):
            yield Trial(number)
            answer = yield Ask(Scene() + Text("?"), (1, 2), 2, event="probe")
            yield Record(number, {"correct": 1, "response_time": answer.rt_s})
            yield Show(Cross(), 1)
            yield Deliver("water", 0.1)
            yield Show(Cross(), 2)

PARADIGM = Paradigm("own", Few, plan, lambda _: {}, columns={"said": "What was said"})
"""


def test_a_whole_visit_is_valid(whole):
    assert whole.validate() == []
    assert len(whole.rows("*_acq-baseline_beh.tsv")) == 8
    assert whole.sidecar("*_acq-knowledge_beh.json")["Instructions"] != "n/a"
    assert [row["dose_status"] for row in whole.rows("*_doses.tsv")] == ["completed"] * 11


def test_a_resumed_visit_is_valid_and_keeps_every_attempt(troubled):
    assert troubled.validate() == []
    attempts = troubled.rows("*_attempts.tsv")
    assert [row["status"] for row in attempts] == ["unfinished", "completed"] * 2
    for run in (attempts[:2], attempts[2:]):
        tables = [troubled.rows(attempt["events"]) for attempt in run]
        trials = [row["trial"] for rows in tables for row in rows if row["trial_type"] == "csd"]
        assert trials == ["1", "2", "3", "4"]
    for attempt in attempts:
        assert (troubled.root / f"{attempt['recordings']}_recording-eye1_physio.tsv.gz").is_file()


def test_a_visit_without_a_tracker_is_valid(empty):
    empty.simulate("--set", "rig.tracker.kind=none")
    assert empty.validate() == []
    assert not [name for name in empty.exported() if "eye" in name]
    assert "no deviation" in empty.report().text


def test_a_labs_own_paradigm_is_valid_and_its_repeated_run_keeps_both_tables(
    empty, tmp_path, monkeypatch
):
    (own := tmp_path / "own.py").write_text(LABS_OWN)
    monkeypatch.setattr(SimulatedOperator, "choose", lambda *_: "repeat")
    for code in (1, 0):
        empty.simulate("--fault", "crash@2:7", protocol=own, code=code)
    assert empty.validate() == []
    [mood] = empty.rows("*acq-mood_beh.tsv")
    assert (mood["said"], mood["p"]) == ("'=1+1 and <b> 'more'", "1e-07")
    assert empty.sidecar("*acq-mood_beh.json")["said"] == {"Description": "What was said"}
    probe, dose = empty.rows("*task-own_run-1_events.tsv")[:2]
    assert (probe["correct"], dose["trial_type"]) == ("1", "dose")
    assert float(probe["response_time"]) == pytest.approx(float(probe["duration"]), abs=0.05)
    assert len(empty.rows("*acq-extinguish_run-2_beh.tsv")) == 3
    assert len(empty.rows("*acq-extinguishattempt1_run-2_beh.tsv")) == 2
    assert "It was repeated." in empty.report().text


def test_each_dose_has_its_status_and_the_time_that_it_ran(troubled):
    rows = troubled.rows("*acq-attempt1_run-1_events.tsv")
    first, stalled = (row for row in rows if row["trial_type"] == "us")
    assert (first["dose_status"], first["duration"]) == ("completed", "1.8")
    assert (stalled["dose_status"], stalled["volume_ml"]) == ("partial", "0.75")
    assert 0 < float(stalled["counter_ml"]) < 0.75
    assert float(stalled["duration"]) == pytest.approx(float(stalled["counter_ml"]) * 60 / 25, 1e-3)


def test_a_lost_pulse_keeps_its_row(troubled):
    pulses = troubled.numbers("*acq-attempt1_run-1_recording-trigger_physio.tsv.gz")
    [lost] = pulses[pulses[:, 0] == 0, 1]
    assert lost in (6, 7)
    heard = pulses[pulses[:, 0] == 1]
    assert heard[:, 2] == pytest.approx((heard[:, 1] - 1) * 0.6, abs=0.002)


def test_series_numbers_are_exported(smoke):
    series = {"kind": "operator.series", "phase": 0, "attempt": 1, "series": 7}
    smoke.rewrite(lambda event: [event, series] if event["kind"] == "phase.end" else [event])
    export(smoke.root)
    assert smoke.sidecar("*run-1_events.json")["SeriesNumber"] == 7
    assert smoke.rows("*_attempts.tsv")[0]["series"] == "7"


def test_sourcedata_alone_gives_the_same_bytes(troubled, empty):
    shutil.copytree(troubled.root / "sourcedata", empty.root / "sourcedata")
    written = export(empty.root)
    assert empty.exported() == troubled.exported()
    assert {path.relative_to(empty.root).as_posix() for path in written} == set(empty.exported())
    for name, content in empty.exported().items():
        assert not name.endswith(".gz") or content[3:8] == bytes(5), "a name or a date"


def test_simulated_data_is_marked_in_every_output(whole):
    for name, content in whole.exported().items():
        if name.endswith(".tsv"):
            assert {row["simulated"] for row in whole.rows(name)} == {"1"}
        elif name.endswith(".json") and "sub-" in name:
            assert json.loads(content)["Simulated"] is True
        elif not name.endswith((".png", ".gz")):
            assert b"simulated" in content.lower(), name


def test_real_data_is_not_marked(smoke):
    smoke.rewrite(lambda event: [event | {"simulated": False} if "rig" in event else event])
    export(smoke.root)
    assert "simulated" not in smoke.rows("*_events.tsv")[0]
    assert smoke.sidecar("*_events.json")["Simulated"] is False
    assert "imulated" not in smoke.report().text + (smoke.root / "README.md").read_text()
    assert "simulated" not in smoke.sidecar("participants.json")


def test_a_journal_cut_anywhere_gives_all_that_came_before(smoke):
    journal, all_events = smoke.journal().read_bytes(), smoke.rows("*_events.tsv")
    header_end, counts = journal.index(b"\n"), []
    for end in [*range(header_end - 1, len(journal), len(journal) // 25), len(journal) - 5]:
        smoke.crash_after(journal[:end] + bytes(end % 2 * 40))
        export(smoke.root)
        if end > header_end and list(smoke.root.glob("sub-01/func/*_events.tsv")):
            shown = [row for row in smoke.rows("*_events.tsv") if row["trial_type"] != "us"]
            flips = [line for line in journal[:end].split(b"\n")[:-1] if b"display.flip" in line]
            assert len(shown) == sum(bool(json.loads(line)["event"]) for line in flips)
            counts.append(len(shown))
    assert len(set(counts)) > 8
    assert smoke.rows("*_events.tsv") == all_events
    assert "could not be read" in smoke.report().text


def test_the_manual_lists_every_kind_of_event(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/journal.md").read_text("utf-8")
    assert [kind for kind in EVENTS if f"`{kind}`" not in manual] == []


def test_a_visit_with_markers_is_valid_also_where_one_was_lost(empty):
    def lose_the_doses(event):
        lost = event["kind"] == "marker" and event["event"] == "us"
        return [event | {"lost": "The port was not open."} if lost else event]

    empty.simulate("--set", "rig.markers.kind=byte").rewrite(lose_the_doses)
    export(empty.root)
    rows = empty.rows("*_events.tsv")
    assert {row["trial_type"] for row in rows if row["marker_onset"] == "n/a"} == {"us"}
    assert empty.validate() == []
