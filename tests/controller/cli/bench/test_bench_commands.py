import io
import json

import pytest

from devices.pumps.state import RigState, encode_state, save_state

RIG = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", mock = true}
scanner.source = "none"
buttons.source = "none"
tracker.kind = "none"
"""


@pytest.fixture
def simulated(pavctl, tmp_path):
    return lambda command: pavctl(*command.split(), "--out", tmp_path)


def events(folder):
    journals = sorted(folder.rglob("journal-*.jsonl"))
    return [json.loads(line) for path in journals for line in path.read_text().splitlines()]


def of_kind(journal, kind):
    return [event for event in journal if event["kind"] == kind]


def test_a_following_run_is_right_by_the_emulators_own_record(simulated, tmp_path):
    made = json.loads(simulated("calibrate pump juice --simulate --lag-ms 120 --json").out)
    assert (made["passed"], len(made["weighings"])) == (True, 40)
    assert simulated("simulate smoke --subject 01").code == 0

    journal = events(tmp_path / "sourcedata" / "sub-01")
    assert journal[0]["calibrations"]["juice"]["weighings"] == made["weighings"]
    doses = [event for event in of_kind(journal, "emulator.pumped") if event["line"] == "juice"]
    assert doses
    for dose in doses:
        assert dose["liquid_ml"] == pytest.approx(0.94 * dose["travel_ml"] + 0.02)
        assert dose["liquid_ml"] == pytest.approx(0.75, rel=0.005)
    # Trials are 6 s apart, and only the juice has a lag.
    starts = {event["line"]: event["start"] for event in of_kind(journal, "emulator.pumped")}
    assert (starts["neutral"] - starts["juice"]) % 6 == pytest.approx(0.12, abs=0.005)


def test_the_history_shows_drift_and_a_lag_outlives_a_new_calibration(simulated, tmp_path):
    simulated("calibrate pump Juice --doses 3 --lag-ms 120 --balance ohaus")
    assert simulated("calibrate check juice --balance Sartorius-CP:9600:8N1").code == 0
    mock = tmp_path / "sourcedata" / "rig" / "mock.toml"
    mock.write_text(mock.read_text().replace("0.94", "0.9"))
    failed = simulated("calibrate check juice")
    assert (failed.code, "too small" in failed.out) == (1, True)
    assert json.loads(simulated("calibrate pump juice --doses 3 --json").out)["lag_s"] == 0.12

    history = json.loads(simulated("calibrate show juice --json").out)["lines"]["juice"]
    assert [entry["passed"] for entry in history] == [True, True, False, True]
    assert history[-1]["drift_percent"] == pytest.approx(-4.1, abs=0.5)
    assert "calibration-0002.html" in simulated("calibrate show").out


def test_the_ledger_follows_refill_prime_and_flush(simulated):
    def ledger():
        line = json.loads(simulated("pump status --json").out)["lines"]["juice"]
        return line["left_ml"] and round(line["left_ml"], 2), line["primed"]

    assert ledger()[0] is None
    simulated("pump refill juice --ml 50,5")
    assert ledger() == (50.5, False)
    simulated("pump prime juice --ml 3")
    assert ledger() == (47.5, True)
    simulated("pump flush juice")
    assert ledger() == (43, False)


@pytest.mark.parametrize("command", ["pump prime", "pump flush", "pump refill", "calibrate pump"])
@pytest.mark.parametrize(
    ("state", "remedy"),
    [
        (RigState(mouthpiece_in=True), "pump reset --mouthpiece-out"),
        (RigState(stopped="Ctrl-C"), "pump reset"),
    ],
)
def test_a_mouthpiece_or_stop_outlasts_a_restart(simulated, tmp_path, command, state, remedy):
    save_state(tmp_path / "sourcedata" / "rig", encode_state(state))
    refused = simulated(f"{command} juice")
    assert (refused.code, events(tmp_path)) == (1, [])
    assert remedy in refused.err
    assert simulated(remedy).code == 0
    assert simulated("pump prime juice").code == 0


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("pump prime milk", "juice, neutral"),
        ("pump prime juice --ml nan", "--ml"),
        ("pump prime juice --ml 0", "0.05 to 60"),
        ("pump refill juice --ml 600", "cannot hold"),
        ("calibrate pump juice --volume 5", "limits.dose_ml"),
        ("calibrate pump juice --set rate_ml_min=50", "fastest"),
        ("calibrate pump juice --lag-ms -1", "--lag-ms"),
        ("calibrate pump juice --balance kern", "mt-sics"),
        ("calibrate check juice", "no calibration"),
        ("pump stop", "NO pump was stopped"),
    ],
)
def test_a_refusal_names_its_cause_and_moves_no_liquid(simulated, tmp_path, command, words):
    refused = simulated(command)
    assert refused.code in (1, 2)
    assert words in refused.err
    assert of_kind(events(tmp_path), "dose.sent") == []


def test_typed_weights_in_real_time_and_then_stop(pavctl, tmp_path, monkeypatch):
    (tmp_path / "rig.toml").write_text(RIG)
    monkeypatch.chdir(tmp_path)
    # Density, fill, prime, tube full, tared; two weights and the review, twice.
    typed = ["", "", "0.1", "", "", "0.100", "0,1 g", "", "0.105", "0.105", ""]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    options = ["--set", "volume_ml=0.1", "--volume", "0.1", "--doses", 2, "--json"]
    made = json.loads(pavctl("calibrate", "pump", "juice", *options).out)
    assert (made["passed"], made["simulated"]) == (True, True)
    assert made["slope"] == pytest.approx(0.9533, abs=1e-4)

    assert json.loads(pavctl("pump", "stop", "--json").out)["stopped"]
    assert "STOP is latched" in pavctl("pump", "status").out
