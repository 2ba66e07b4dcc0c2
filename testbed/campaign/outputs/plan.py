"""Its paradigm, loaded as a lab's own file: a press chooses a liquid, and a stimulus follows.

In some visits a squeeze does both.
Each screen shows its event's name, so that the judge can tell it by sight.
"""

import random

from PIL import Image

from paradigms.api import (
    Above,
    Ask,
    Deliver,
    Paradigm,
    Picture,
    Plan,
    Play,
    Reaction,
    Ready,
    Record,
    Run,
    Scene,
    Settings,
    Show,
    Sound,
    Stimulate,
    Subject,
    Text,
    Traits,
    Trial,
    Until,
    tone,
)  # fmt: skip

SCREENS_S = {"choice": 0.8, "feedback": 0.3, "during": 0.1, "rest": 1.7}
LIQUIDS = {1: "juice", 2: "neutral", 3: ""}  # that each button calls for
SOUND_S = 0.2
GRIPS = {"left": 1, "right": 2, "foot": 3}  # the button that each stands in for, and its channel


class ChoiceSettings(Settings):
    runs: int = 1
    trials: int = 2
    tr_s: float | None = 0.5
    volume_ml: float = 0.08
    rate_ml_min: float = 22
    wait: bool = False
    sound: bool = False
    squeezing: bool = False  # grips answer, and the third calls for the stimulus
    pulses: int = 3
    interval_s: float = 0.1


class Still:
    """The campaign presses the buttons itself, so that it knows when."""

    def __init__(self, traits: Traits, rng: random.Random) -> None:
        pass

    def see(self, scene: Scene) -> Reaction:
        return Reaction()

    def taste(self, liquid: str) -> Reaction:
        return Reaction()


def show(event: str) -> Show:
    return Show(Text(event), SCREENS_S[event], event=event)


def sound_of(trial: int) -> str:
    return "high" if trial % 2 else "low"


def plan(settings: ChoiceSettings, subject: Subject) -> Plan:
    dose = settings.volume_ml, settings.rate_ml_min
    for run in range(1, settings.runs + 1):
        yield Run("run", run, tr_s=settings.tr_s)
        for trial in range(1, settings.trials + 1):
            yield Trial(trial)
            yield Ready("juice", *dose)
            yield Ready("neutral", *dose)
            question = Text("choice", y=-0.3) + Picture("red" if (run + trial) % 2 else "blue")
            timeout_s = SCREENS_S["choice"]
            shock = Stimulate("shock", settings.pulses, settings.interval_s, event="shock")
            if settings.squeezing:
                yield Ready(shock)
                squeezes = [Above(grip, 50) for grip in GRIPS]
                answer = yield Until(question, squeezes, timeout_s, event="choice", typical_s=0.4)
                yield from [shock] * (answer.key == 3)
            else:
                answer = yield Ask(question, tuple(LIQUIDS), timeout_s, "choice", typical_s=0.4)
            if liquid := LIQUIDS.get(answer.key):
                yield Deliver(liquid, *dose, "us", {"outcome": liquid}, settings.wait)
            yield Record(trial, {"rating": answer.key, "response_time": answer.rt_s})
            yield show("feedback")
            yield from [shock] * (not settings.squeezing)
            yield show("during")  # its markers fall among the pulses
            if settings.sound:
                yield Play(sound_of(trial), "tone")
            yield show("rest")


def pictures(settings: ChoiceSettings) -> dict[str, Image.Image]:
    return {colour: Image.new("RGBA", (1, 1), colour) for colour in ("red", "blue")}


def sounds(settings: ChoiceSettings) -> dict[str, Sound]:
    return {"high": tone(880, SOUND_S), "low": tone(440, SOUND_S)} if settings.sound else {}


PARADIGM = Paradigm("choice", ChoiceSettings, plan, pictures, Still, sounds=sounds)
