"""Looking at one picture ends the trial with a shock, and looking at the other with juice.

pavctl try examples/gaze.py    (the mouse pointer is the gaze)
"""

from paradigms.api import Cross, Deliver, LookAt, Paradigm, Picture, Ready, Record, Run, Scene
from paradigms.api import Settings, Show, Stimulate, Trial, Until, fractal


class Gaze(Settings):
    trials: int = 16
    choice_s: float = 3
    volume_ml: float = 0.5
    tr_s: float = 1


def stimuli(settings):
    return {"a": fractal(0), "b": fractal(1)}


def plan(settings, subject):
    threat, treat = ("a", "b") if subject.group(2) else ("b", "a")
    rng = subject.rng("sides")
    yield Run("looking", 1, tr_s=settings.tr_s)
    yield Show(Cross(), 4)
    for number in range(1, settings.trials + 1):
        x = rng.choice((-0.35, 0.35))
        yield Trial(number, {"threat_side": "left" if x < 0 else "right"})
        yield Ready("shock")
        yield Ready("juice", settings.volume_ml)
        yield Show(Cross(), 2)
        # The pictures come only once the eye is at the centre, so that no look is by accident.
        centred = yield Until(Cross(), [LookAt(0, 0, 0.1, dwell_s=0.3)], 2, event="fixation")
        outcome = None
        if centred.key:
            scene = Picture(threat, x=x) + Picture(treat, x=-x)
            looks = [LookAt(x, 0, 0.15), LookAt(-x, 0, 0.15)]
            answer = yield Until(scene, looks, settings.choice_s, event="choice")
            if answer.key == 1:
                outcome = "shock"
                yield Stimulate("shock", event="shock")
            elif answer.key == 2:
                outcome = "juice"
                yield Deliver("juice", settings.volume_ml, event="reward", wait=False)
            yield Record(number, {"response_time": answer.rt_s})
        yield Record(number, {"outcome": outcome})
        yield Show(Scene(), 8)


COLUMNS = {"threat_side": "Where the shock's picture was", "outcome": "What the look led to"}
PARADIGM = Paradigm("gaze", Gaze, plan, stimuli, columns=COLUMNS)
