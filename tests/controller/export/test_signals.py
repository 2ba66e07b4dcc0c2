import gzip
import json

import numpy as np
import pytest

from controller.export.physio import Channel, physio_files
from controller.export.signals import resample


def test_uneven_samples_come_out_at_their_true_times_and_gaps_stay_empty():
    times_s = np.delete(np.arange(3000) / 100.1, slice(1000, 1200)) - 2
    stamps_s = times_s + np.random.default_rng(0).uniform(0, 0.002, len(times_s))
    start_s, rate_hz, values = resample(stamps_s, times_s, end_s=29)
    grid_s = start_s + np.arange(len(values)) / rate_hz
    assert rate_hz == pytest.approx(100.1, abs=0.02) and grid_s[-1] == pytest.approx(29, abs=0.02)
    empty = ((grid_s > stamps_s[999]) & (grid_s < stamps_s[1000])) | (grid_s > stamps_s[-1])
    assert np.array_equal(np.isnan(values), empty)
    assert values[~empty] == pytest.approx(grid_s[~empty], abs=0.002)


@pytest.mark.parametrize("scale", [1e-9, 1.0, 4e9])
def test_a_recording_keeps_its_digits_in_any_unit(scale):
    values = np.array([1.234567, np.nan, -0.5]) * scale
    files = physio_files("x", "left_grip", -1.5, 100, {"f": Channel(values, "N", "Force")}, {})
    table = gzip.decompress(files["x_recording-leftgrip_physio.tsv.gz"]).replace(b"n/a", b"nan")
    assert list(map(float, table.split())) == pytest.approx(values, rel=1e-6, abs=0, nan_ok=True)
    assert json.loads(files["x_recording-leftgrip_physio.json"])["Columns"] == ["f"]


def test_a_spike_costs_the_other_samples_no_digits():
    values = np.append(np.full(500, 1.25, np.float32), np.float32(3e9))
    files = physio_files("x", "a", 0, 100, {"StartTime": Channel(values, "V", "Skin")}, {})
    assert float(gzip.decompress(files["x_recording-a_physio.tsv.gz"]).split()[0]) == 1.25
    assert json.loads(files["x_recording-a_physio.json"])["StartTime"] == 0
