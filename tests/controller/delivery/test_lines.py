import pytest

from calibration import records
from controller.delivery.bench_rig import simulated_bench
from controller.delivery.lines import GatedLine
from devices.pumps.pump import Load
from labfiles.errors import BadInput, Refused


def strokes(running):
    return [s.travel_ml for s in running.host.room.hardware.pumps["juice"].motor.strokes]


@pytest.mark.parametrize("pump", ["new-era", "ultra", "model22"])
def test_a_whole_syringe_is_flushed_in_steps_within_the_limits(tmp_path, pump):
    lines = {"juice": {"pump": pump, "port": "own"}}
    rig = {"limits": {"dose_ml": 0.8, "rate_ml_min": 10}, "lines": lines}
    with simulated_bench(tmp_path, changes={"rig": rig}).start() as running:
        running.refill("juice", 5)
        GatedLine(running, "juice").flush(5)
        assert max(strokes(running)) <= 0.8
        assert sum(strokes(running)) == pytest.approx(5, abs=0.02)
        assert not running.gate.state.lines["juice"].primed


def test_a_prime_covers_the_tubing_or_moves_nothing(tmp_path):
    rig = {"lines": {"juice": {"tubing_ml": 4}}}
    with simulated_bench(tmp_path, changes={"rig": rig}).start() as running:
        running.refill("juice", 4)
        with pytest.raises(Refused, match=r"takes 4\.5 ml"):
            GatedLine(running, "juice").prime()
        running.refill("juice", 10)
        running.set_mouthpiece(True)
        with pytest.raises(Refused, match="mouthpiece"):
            GatedLine(running, "juice").prime()
        assert strokes(running) == []
        running.set_mouthpiece(False)
        GatedLine(running, "juice").prime()
        ledger = running.gate.state.lines["juice"]
        assert (ledger.primed, ledger.left_ml) == (True, pytest.approx(5.5))


def test_one_cup_of_calibrated_doses_is_judged_and_stored(tmp_path, pavctl):
    pavctl("calibrate", "pump", "juice", "--out", tmp_path, "--doses", 2)
    place = simulated_bench(tmp_path)
    with place.start() as running:
        line = GatedLine(running, "juice")
        assert line.dispense(Load(0.75, 25)) == 2.25
        assert strokes(running) == pytest.approx([0.777] * 3, abs=0.005)
        with pytest.raises(BadInput, match="implausible"):
            line.weigh(236)
        assert "passed: 2.250 ml" in line.weigh(2.36).words
        with pytest.raises(Refused, match="Dispense from line juice first"):
            line.weigh(2.36)
        line.dispense(Load(0.75, 25))
        assert not line.weigh(2.2).passed
    checks = records.history(place.folder, "juice", records.WeighCheck)
    assert [check.passed for check in checks] == [False, True]
