"""Its paradigm, loaded as a lab's own file: a press chooses a liquid, and a stimulus follows."""

import random

from paradigms.api import (
    Ask,
    Cross,
    Deliver,
    Paradigm,
    Plan,
    Reaction,
    Ready,
    Run,
    Scene,
    Settings,
    Show,
    Stimulate,
    Subject,
    Text,
    Traits,
    Trial,
)  # fmt: skip


class ChoiceSettings(Settings):
    runs: int = 1
    trials: int = 2
    tr_s: float | None = 0.5
    volume_ml: float = 0.08
    wait: bool = False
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


def plan(settings: ChoiceSettings, subject: Subject) -> Plan:
    for run in range(1, settings.runs + 1):
        yield Run("run", run, tr_s=settings.tr_s)
        for trial in range(1, settings.trials + 1):
            yield Trial(trial)
            yield Ready("juice", settings.volume_ml, 22)
            yield Ready("neutral", settings.volume_ml, 22)
            answer = yield Ask(Text("?"), (1, 2, 3), 0.8, event="choice", typical_s=0.4)
            if liquid := {1: "juice", 2: "neutral"}.get(answer.key):
                yield Deliver(
                    liquid, settings.volume_ml, 22, "us", {"outcome": liquid}, settings.wait
                )
            yield Show(Text("!"), 0.3, event="feedback")
            yield Stimulate("shock", settings.pulses, settings.interval_s, event="shock")
            yield Show(Cross(), 0.1, event="during")  # its markers fall among the pulses
            yield Show(Cross(), 1.7, event="rest")


PARADIGM = Paradigm("choice", ChoiceSettings, plan, participant=Still)
