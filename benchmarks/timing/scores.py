"""From errors to figures, and the figures against their targets."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from benchmarks.timing import trials
from benchmarks.timing.contest import BARE_BUS, CONTESTANTS, Errors
from benchmarks.timing.marker import MARKING
from benchmarks.timing.monitor import FRAME_S

COLUMNS = (*CONTESTANTS, BARE_BUS)
# measure: (at least this many times better than the peer, at most this many times the limit)
TARGETS = {
    "pulse_stamp": (None, 1.5),
    "dose_command": (None, 1.5),
    "press_to_dose": (8, None),
    "log_call": (1, None),
    "drift": (50, None),
    "stop": (None, 3),
    "onset": (1, None),
    "marker": (1, None),
}


def score(results: Mapping[str, Errors]) -> dict[str, dict[str, Any]]:
    scores = {}
    for measure, (better, within) in TARGETS.items():
        errors = {name: _errors_s(measure, name, results[name]) for name in COLUMNS}
        row: dict[str, Any] = {name: _percentile_ms(errors[name], 99) for name in COLUMNS}
        if measure != "drift":
            row["median"] = {name: _percentile_ms(errors[name], 50) for name in COLUMNS}
            row["n"] = len(errors["pavctl"])
        row["times_better_than_peer"] = _ratio(row["peer"], row["pavctl"])
        row["times_limit"] = _ratio(row["pavctl"], row["limit"])
        row["met"] = (better is None or row["times_better_than_peer"] >= better) and (
            within is None or row["times_limit"] <= within
        )
        scores[measure] = row
    medians = scores["press_to_dose"]["median"]
    scores["press_to_dose"]["met"] &= medians["peer"] >= 8 * medians["pavctl"]
    late = {
        name: int(np.sum(_errors_s("onset", name, results[name]) > FRAME_S))
        for name in ("pavctl", "peer")
    }
    scores["onset"] |= {
        "late_frames": late,
        "met": scores["onset"]["met"] and late["pavctl"] <= late["peer"],
    }
    scores["dose_command"]["dropped"] = results["pavctl"].doses_dropped
    for part in ("of_screen", "of_dose"):
        errors = {name: _errors_s(f"marker_{part}", name, results[name]) for name in MARKING}
        scores["marker"][part] = {
            name: {"median": _percentile_ms(one, 50), "p99": _percentile_ms(one, 99)}
            for name, one in errors.items()
        }
    return scores


def _errors_s(measure: str, name: str, errors: Errors) -> np.ndarray:
    if measure == "drift" and errors.onset:
        # One onset is anywhere in its frame, so take the line through all of them, at its end.
        line = np.polyfit(errors.onsets_s, errors.onset, 1)
        return np.atleast_1d(np.polyval(line, errors.onsets_s[-1]))
    if measure == "onset" and name == "peer":  # its drift is counted once, under `drift`
        return np.asarray(
            np.array(errors.onset) + np.array(errors.onsets_s) * trials.DRIFT_PPM / 1e6
        )
    return np.array(getattr(errors, measure, []))


def _percentile_ms(errors_s: np.ndarray, percent: float) -> float | None:
    return (
        round(1000 * float(np.percentile(np.abs(errors_s), percent)), 4) if len(errors_s) else None
    )


def _ratio(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else round(a / max(b, 1e-4), 2)
