import gzip
import json

import numpy as np
import pytest
from scipy import ndimage

from labfiles.errors import BadInput
from paradigms.analysis.pupil import epochs, gaze, samples
from paradigms.analysis.pupil.trace import Recording, clean, read_recording


def write(folder, rows, **sidecar):
    path = folder / "sub-1_task-a_recording-eye1_physio.tsv.gz"
    path.write_bytes(gzip.compress("".join(f"{a}\t{b}\n" for a, b in rows).encode()))
    usual = {"Columns": ["timestamp", "pupil_size"], "StartTime": -2, "SamplingFrequency": 500}
    (folder / "task-a_physio.json").write_text(json.dumps(usual | sidecar))
    return path


@pytest.mark.parametrize("rate_hz", [250, 2000])
@pytest.mark.parametrize("stamp", [lambda s: 5e6 + int(1000 * s), lambda s: s - 2])
def test_a_step_keeps_its_time_after_rows_that_are_lacking(tmp_path, rate_hz, stamp):
    seconds = [n / rate_hz for n in range(4 * rate_hz) if not rate_hz <= n < 2 * rate_hz]
    rows = [(stamp(s), 100 + 10 * (s >= 3)) for s in seconds]
    recording = read_recording(write(tmp_path, rows, SamplingFrequency=rate_hz), tmp_path)
    step_s = recording.start_s + np.nanargmax(recording.signals[:, 0]) / rate_hz
    assert step_s == pytest.approx(1, abs=0.0011)  # some stamps are whole milliseconds


def test_a_recording_of_many_blocks_keeps_every_row_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "_BLOCK_BYTES", 1000)
    sizes = 1 + np.arange(9000) % 7
    path = write(tmp_path, (("n/a", size) for size in sizes))
    np.testing.assert_equal(read_recording(path, tmp_path).signals[:, 0], sizes)


def test_a_long_recording_is_smoothed_and_cut_as_a_whole():
    signals = np.random.default_rng(0).normal(4000, 1, (70_000, 3))
    smooth = ndimage.uniform_filter1d(signals, 25, axis=0)
    cleaned = clean(Recording(-2, 500, signals, np.ones(70_000, bool)), 0.1, 1)
    np.testing.assert_allclose(cleaned.signals, smooth, rtol=1e-12)
    onsets_s, times_s = np.array([-9, -2, 63.5371, 137.5, np.nan]), epochs.epoch_times_s(0.5, 1)
    sample_s = np.arange(70_000) / 500 - 2
    whole = np.interp(onsets_s[:, None] + times_s, sample_s, smooth[:, 0], np.nan, np.nan)
    np.testing.assert_allclose(epochs.epochs(cleaned, onsets_s, times_s)[..., 0], whole, rtol=1e-12)


def test_zero_is_missing_and_area_becomes_diameter(tmp_path):
    path = write(tmp_path, enumerate([400, 0, "n/a"]), pupil_size={"Description": "Pupil area"})
    np.testing.assert_equal(read_recording(path, tmp_path).signals[:, 0], [20, np.nan, np.nan])


@pytest.mark.parametrize("rows", [[], [(0, "n/a"), (2, "n/a")]])
def test_a_recording_without_a_pupil_is_all_missing(tmp_path, rows):
    recording = clean(read_recording(write(tmp_path, rows), tmp_path), 0.1, 1)
    assert np.isnan(epochs.epochs(recording, [-2], np.zeros(1))[..., 0]).all()


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-12], gzip.decompress, lambda _: gzip.compress(b"time\tsize\n")]
)
def test_a_damaged_recording_is_named(tmp_path, damage):
    path = write(tmp_path, enumerate(range(999)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(BadInput, match=r"physio\.tsv\.gz cannot be read"):
        read_recording(path, tmp_path)


def test_a_blink_is_bridged_with_its_lid_and_a_long_loss_is_not():
    size = np.full(1000, 50.0)
    size[190:230] = 20
    size[200:220] = size[500:700] = np.nan
    cleaned = clean(Recording(0, 100, np.c_[size, size, size], ~np.isnan(size)), 0.15, 1)
    assert cleaned.signals[:480] == pytest.approx(50)
    assert not cleaned.measured[185:235].any()
    assert np.isnan(cleaned.signals[485:715]).all()


@pytest.mark.parametrize("true_percent", [0, 2])
def test_gaze_correction_removes_a_false_effect_and_keeps_a_true_one(true_percent):
    rng, times_s = np.random.default_rng(0), epochs.epoch_times_s(0.5, 2)
    plus = np.arange(80) % 2 == 0
    angle = np.where(plus, 0, 2) + rng.uniform(-1.5, 1.5, 80)  # the two lie on different sides
    x, y = (np.outer(300 * axis(angle), times_s > 0.2) for axis in (np.cos, np.sin))
    size = 1 + np.outer(3 + true_percent * plus, times_s > 0.2) / 100
    cut = np.dstack([size * np.sqrt(np.cos(np.hypot(x - 600, y - 200) / 2000)), x, y])
    raw = epochs.percent_change(cut, times_s)
    corrected = raw - gaze.between_trials(raw, cut, times_s, plus)
    assert raw[plus, -1].mean() - raw[~plus, -1].mean() > true_percent + 1
    difference = corrected[plus, -1].mean() - corrected[~plus, -1].mean()
    assert difference == pytest.approx(true_percent, abs=0.05)
