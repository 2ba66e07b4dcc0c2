"""The GLM and the filters, on responses of known size."""

import numpy as np
import pytest

from benchmarks.nulls.families.pupil import tested as analysed
from paradigms.analysis.pupil import epochs, glm
from paradigms.analysis.pupil.epochs import PupilMethod
from paradigms.analysis.pupil.trace import Recording, clean
from testbed.planted_pupil import SHAPES, Study, bump, person

TIMES_S = epochs.epoch_times_s(0.5, 6)
WINDOW = (TIMES_S >= 0.5) & (TIMES_S <= 4)


@pytest.mark.parametrize("shape", ["brief", "slow"])
def test_the_estimate_is_the_planted_mean_in_the_window_and_clearer_than_that_mean(shape):
    study, rng = Study(effect=2, effect_sd=0, shape=shape), np.random.default_rng(0)
    people = [person(study, rng) for _ in range(24)]
    fitted, plain = (analysed(study, people, PupilMethod(glm=on))[0] for on in (True, False))
    assert fitted.estimate == pytest.approx(2 * SHAPES[shape](TIMES_S[WINDOW]).mean(), rel=0.2)
    assert fitted.effect_size > plain.effect_size


def test_the_tail_of_an_earlier_event_is_not_taken_for_a_response():
    rng, onsets_s = np.random.default_rng(0), 100.0 * np.arange(1, 201)
    plus = np.arange(200) % 2
    after = rng.random(200) < 0.2 + 0.6 * plus
    lags_s = rng.uniform(8, 12, 200)
    tails = 20 * after[:, None] * bump(5, 1)(lags_s[:, None] + TIMES_S)
    curves = tails + rng.normal(0, 0.15, tails.shape).cumsum(axis=1)
    earlier = glm.earlier_events(onsets_s, (onsets_s - lags_s)[after], np.zeros(after.sum(), int))
    sizes = glm.amplitudes(curves, TIMES_S, WINDOW, plus, earlier)
    plain = curves[:, WINDOW].mean(axis=1) - curves[:, TIMES_S < 0].mean(axis=1)
    assert plain[plus == 1].mean() - plain[plus == 0].mean() < -1.5
    assert np.abs(sizes[plus == 1].mean(axis=0) - sizes[plus == 0].mean(axis=0)).max() < 0.4


def test_the_choice_of_shape_is_blind_to_each_persons_direction():
    rng, conditions = np.random.default_rng(0), np.arange(20) % 2
    for sizes in rng.normal(size=(20, 8, 20, len(glm.SHAPES))):
        chosen = {
            glm.clearest_shape([(one, conditions ^ rng.integers(2)) for one in sizes])
            for _ in range(3)
        }
        assert len(chosen) == 1


@pytest.mark.parametrize("rate_hz", [50, 1000])
def test_a_half_blink_is_bridged_and_a_brisk_constriction_is_kept(rate_hz):
    times_s = np.arange(20 * rate_hz) / rate_hz
    true = 1000 - 200 * bump(1, 5)(np.maximum(times_s - 5, 0))
    size = true * (1 - 0.25 * np.exp(-(((times_s - 12) / 0.06) ** 2)))
    cleaned, unfiltered = (
        clean(Recording(0, rate_hz, np.c_[size, size, size], size > 0), 0.15, 1, speed_filter)
        for speed_filter in (True, False)
    )
    assert cleaned.signals[:, 0] == pytest.approx(true, rel=0.005)
    assert cleaned.measured[times_s < 11].all()
    assert unfiltered.signals[times_s > 11, 0].min() < 800


def test_a_baseline_is_an_outlier_only_within_its_run():
    sizes = np.r_[100, 103, 98, 60, 101, 200, 190, 205, 210, np.nan]
    cut = np.broadcast_to(sizes[:, None, None], (10, len(TIMES_S), 1))
    _, outlying = epochs.baselines(cut, TIMES_S, np.repeat(["a", "b"], 5))
    assert np.flatnonzero(outlying).tolist() == [3]
