from types import SimpleNamespace

import numpy as np

from controller.export.report import figures
from controller.export.report.chart import Chart
from controller.export.report.timelines import EPOCH_S


def test_an_oddball_does_not_blur_the_distal_cues_curves(monkeypatch):
    trials = [("D1", "juice", 0), ("D1", "neutral", 1), ("D2", "neutral", 0), ("D2", "juice", 1)]
    events = [
        {"trial_type": kind, "outcome": outcome, "oddball": oddball, "role": role}
        for kind in ("csd", "us")
        for role, outcome, oddball in trials
    ]
    sizes = [4, 4, 1, 1, 7, 2, 2, 7]
    pupil = SimpleNamespace(epochs=np.outer(sizes, np.ones(len(EPOCH_S))))
    line = SimpleNamespace(events=events, pupil=pupil, attempt=SimpleNamespace(set_aside=False))
    drawn = []
    monkeypatch.setattr(Chart, "line", lambda _, x, y, style: drawn.append(y[0]))
    figures.responses([line])
    assert drawn == [4, 1, 7, 2]
