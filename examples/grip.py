"""Effort for juice. The hardest grip is measured, and squeezes past half of it fill a thermometer.

pavctl try examples/grip.py    (hold the mouse button down to squeeze)
"""

from paradigms.api import Above, Below, Box, Cross, Deliver, Gauge, Measure, Paradigm, Phase
from paradigms.api import Ready, Record, Run, Settings, Show, Text, Trial, Until


class Grip(Settings):
    trials: int = 12
    squeezes: int = 3  # that fill the thermometer
    squeeze_s: float = 3  # allowed for each squeeze, and for letting go
    volume_ml: float = 0.5
    tr_s: float = 1


def thermometer(share):
    tube = Box(0.08, 0.5, filled=False, x=0.15)
    return tube + Box(0.06, 0.48 * share, "#d05040", x=0.15, y=0.24 * (share - 1))


def plan(settings, subject):
    yield Phase("calibration")
    peaks = []
    for number in (1, 2, 3):
        yield Trial(number)
        yield Show(Text("Get ready"), 3)
        reading = yield Measure(Text("Squeeze as hard as you can!"), "grip", 3, event="maximum")
        peaks += [] if reading.lost else [reading.peak]
        yield Record(number, {"peak": reading.peak})
    peak = max(peaks, default=None)  # without one, no squeeze can count
    half, relaxed = peak and peak / 2, peak and peak / 5
    gauge = Gauge("grip", 0, peak, x=-0.15) + Box(0.12, 0.005, x=-0.15)  # the line is at half

    yield Run("effort", 1, tr_s=settings.tr_s)
    yield Show(Cross(), 4)
    for number in range(1, settings.trials + 1):
        yield Trial(number)
        yield Ready("juice", settings.volume_ml)
        yield Show(Cross(), 2)
        done = 0
        while done < settings.squeezes:
            scene = gauge + thermometer(done / settings.squeezes)
            let_go = yield Until(scene, [Below("grip", relaxed)], settings.squeeze_s, event="rest")
            if not let_go.key:
                break
            squeeze = yield Until(scene, [Above("grip", half)], settings.squeeze_s, event="squeeze")
            if not squeeze.key:
                break
            done += 1
        yield Record(number, {"squeezes": done})
        if done == settings.squeezes:
            yield Deliver("juice", settings.volume_ml, event="reward", wait=False)
        yield Show(gauge + thermometer(done / settings.squeezes), 2, event="outcome")
        yield Show(Cross(), 3)


COLUMNS = {"peak": "The hardest grip of the trial", "squeezes": "How many passed half of the peak"}
PARADIGM = Paradigm("grip", Grip, plan, columns=COLUMNS)
