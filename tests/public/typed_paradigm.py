"""A paradigm and a notebook's use of it, with every annotation that mypy strict asks for."""

import random
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pandas as pd
from PIL.Image import Image

import pavctl
from paradigms.api import Answer, Cell, Item, Participant, Plan, Reaction, Scene, Step, Traits


class Liking(pavctl.Settings):
    trials: int = 2
    cues: list[str] = ["a"]


class Agreeable:
    def see(self, scene: Scene) -> Reaction:
        return Reaction(key=1, after_s=0.5)

    def taste(self, liquid: str) -> Reaction:
        return Reaction(arousal=1)


def participant(traits: Traits, rng: random.Random) -> Participant:
    return Agreeable()


def stimuli(settings: Liking) -> dict[str, Image]:
    return {name: pavctl.fractal(index) for index, name in enumerate(settings.cues)}


def question(item: Item) -> Generator[Step, Any, int | None]:
    answer: Answer = yield pavctl.Ask(item + pavctl.Text("Good?", y=0.3), (1, 2), timeout_s=2)
    return answer.key


def plan(settings: Liking, subject: pavctl.Subject) -> Plan:
    yield pavctl.Run("run", 1, tr_s=1)
    for trial in range(1, settings.trials + 1):
        yield pavctl.Trial(trial)
        yield pavctl.Show(pavctl.Cross(), 4, event="wait")
        yield pavctl.Deliver("juice", 0.5, event="us")
        key = yield from question(pavctl.Picture(settings.cues[-1]))
        columns: dict[str, Cell] = {"key": key, "task": "NA", "subject": subject.group(3)}
        yield pavctl.Record(trial, columns)


PARADIGM = pavctl.Paradigm("liking", Liking, plan, stimuli, participant)


def pupil_of_a_rehearsal(out: Path) -> pd.DataFrame:
    study: pavctl.Study = pavctl.simulate(Path(__file__), "01", out, settings={"trials": 1})
    return study.pupil("01", 1)


def slips() -> None:
    """mypy strict refuses an `ignore` that is not needed, so these prove that it sees our types."""
    _ = pavctl.Deliver("juice", "much")  # type: ignore[arg-type]
    pavctl.load(1)  # type: ignore[arg-type]
