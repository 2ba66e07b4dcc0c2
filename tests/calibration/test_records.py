from datetime import UTC, datetime, timedelta

import pytest

from calibration import records
from calibration.certificate import write_certificate
from calibration.history import entries
from calibration.records import Calibration, WeighCheck
from labfiles.errors import BadInput

MADE = datetime(2026, 3, 1, 9, tzinfo=UTC)
LINE = {"pump": "new-era", "diameter_mm": 26.59, "liquid": "juice"}
COMMON = {
    **LINE,
    "rate_ml_min": 22.5,
    "line": "juice",
    "dose_ml": 0.75,
    "density_g_ml": 1.05,
    "made": MADE,
}


def calibrate(folder, **changes):
    fields = {**COMMON, "slope": 0.94, "intercept_ml": 0.02, "passed": True, **changes}
    return records.store(folder, Calibration(**fields))


def concerns(folder, days=0, **changes):
    line = LINE | {"rates_ml_min": [22.5]} | changes
    return list(records.concerns(folder, "juice", **line, now=MADE + timedelta(days)))


def problems(folder, days=0, **changes):
    return [concern.problem for concern in concerns(folder, days, **changes)]


def test_a_new_record_leaves_the_old_one_as_it_was(tmp_path):
    first = records.path_of(tmp_path, calibrate(tmp_path))
    before = first.read_bytes()
    second = calibrate(tmp_path, slope=0.95)
    assert (second.number, first.read_bytes()) == (2, before)
    assert records.current(tmp_path, "juice") == second
    assert records.current(tmp_path, "water") is None


def test_a_failed_calibration_is_flagged_and_never_applied(tmp_path):
    calibrate(tmp_path, passed=False)
    assert records.current(tmp_path, "juice") is None
    good = calibrate(tmp_path)
    calibrate(tmp_path, passed=False)
    assert records.current(tmp_path, "juice") == good
    assert "failed" in problems(tmp_path)[0]


def test_a_calibration_of_an_emulator_never_counts_for_a_real_pump(tmp_path):
    made = calibrate(tmp_path, simulated=True)
    assert records.current(tmp_path, "juice", mock=True) == made
    assert records.current(tmp_path, "juice") is None
    assert problems(tmp_path) == ["Line juice has no calibration."]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"days": 32}, "32 days old"),
        ({"days": -1}, "dated in the future"),
        ({"diameter_mm": 29.1}, "another syringe"),
        ({"rates_ml_min": [15, 18]}, "another rate"),
        ({"pump": "ultra"}, "another pump"),
        ({"liquid": "water"}, "another liquid"),
    ],
)
def test_preflight_is_told_what_changed(tmp_path, change, words):
    assert problems(tmp_path) == ["Line juice has no calibration."]
    calibrate(tmp_path)
    assert problems(tmp_path, days=30, diameter_mm=26.594, rates_ml_min=[]) == []
    (found,) = concerns(tmp_path, **change)
    assert words in found.problem
    assert found.key  # which bars the line
    assert found.unmeasured == ("rate" in words)


def test_one_of_several_rates_is_all_that_a_calibration_can_have(tmp_path):
    calibrate(tmp_path)
    (found,) = concerns(tmp_path, rates_ml_min=[15, 22.5])
    assert (found.key, found.doubt) == (None, True)


def test_each_failed_calibration_needs_a_reason_of_its_own(tmp_path):
    keys = set()
    for _ in range(2):
        calibrate(tmp_path, passed=False)
        keys |= {concern.key for concern in concerns(tmp_path)}
    assert len(keys - {None}) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1}', "damaged"),
        ('{"format": 2}', "Upgrade"),
    ],
)
def test_an_unreadable_record_is_never_passed_over(tmp_path, content, message):
    calibrate(tmp_path)
    records.path_of(tmp_path, calibrate(tmp_path)).write_text(content)
    with pytest.raises(BadInput, match=message):
        records.current(tmp_path, "juice")
    assert "cannot be read" in problems(tmp_path)[0]


def test_drift_is_how_far_off_the_old_calibration_would_be(tmp_path):
    calibrate(tmp_path, slope=1, intercept_ml=0, bias_percent=0.1)
    records.store(tmp_path, WeighCheck(**COMMON, calibration=1, passed=True, bias_percent=-0.9))
    calibrate(tmp_path, slope=0.98, intercept_ml=0)
    calibrate(tmp_path, diameter_mm=29.1)
    found = entries(tmp_path, "juice")
    assert [entry.drift_percent for entry in found] == pytest.approx([None, -1, -2, None])
    assert [entry.current for entry in found] == [False, False, False, True]


def test_typed_text_stays_text_on_the_certificate_and_in_paths(tmp_path):
    made = calibrate(tmp_path, line="../a", operator="<b>x</b>", passed=False)
    path = write_certificate(tmp_path, made)
    assert path.resolve().parent.parent == tmp_path / "calibrations"
    page = path.read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page
    assert "FAILED" in page
