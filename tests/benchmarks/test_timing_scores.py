import numpy as np
import pytest

from benchmarks.timing.contest import Errors
from benchmarks.timing.scores import score


def test_scores_are_in_milliseconds_and_drift_is_counted_once():
    times_s = np.linspace(0, 960, 100)

    def errors(size_s, **others):
        others |= {"marker_of_screen": [size_s] * 9, "marker_of_dose": [-size_s / 2]}
        others |= {"press_to_dose": [size_s] * 9}
        return Errors([size_s] * 9, [-size_s] * 9, [size_s] * 9, **others)

    scores = score(
        {
            "pavctl": errors(2e-4, onset=[1e-3] * 100, onsets_s=times_s, stop=[4e-4]),
            "peer": errors(1e-2, onset=list(-1e-4 * times_s - 2e-3), onsets_s=times_s),
            "limit": errors(1e-4, stop=[2e-4]),
            "bus": Errors(stop=[3e-4]),
        }
    )
    three = {
        key: [row[name] for name in ("pavctl", "peer", "limit")] for key, row in scores.items()
    }
    assert three["dose_command"] == pytest.approx([0.2, 10, 0.1])
    assert (three["drift"], three["onset"]) == ([1, 98, None], [1, 2, None])
    assert three["stop"] == [0.4, None, 0.2] and scores["stop"]["bus"] == 0.3
    assert three["marker"][:2] == [0.2, 10] and scores["marker"]["of_dose"]["peer"]["p99"] == 5
    assert three["press_to_dose"] == [0.2, 10, 0.1]
    missed = {key for key, row in scores.items() if not row["met"]}
    assert missed == {"pulse_stamp", "dose_command"}  # twice the limit
