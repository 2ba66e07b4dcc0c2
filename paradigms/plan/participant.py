"""The simulated participant's interface: they get what a person would, and nothing else."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol

from pydantic import Field

from devices.display.scene import Scene
from labfiles.settings import Settings
from paradigms.analysis.learning.models import ModelName
from paradigms.wording.phrases import Wording


class Traits(Settings):
    learning_rate: Annotated[float, Field(ge=0, le=1)] = 0.25  # 0 is a non-learner
    learning_model: ModelName = "rescorla_wagner"  # in `sequential` and `threat`
    noise: Annotated[float, Field(ge=0, le=10)] = 1.0
    transfer: Annotated[float, Field(ge=0, le=1)] = 0.5  # of a cue's value to its associates


@dataclass(frozen=True)
class Reaction:
    """`key` is pressed after `after_s`, unless the screen has changed by then.

    `place`, from 0 to 1, is where a scale is clicked. Where keys are taken instead, it picks one.
    Where presses are counted, the key is pressed again every `after_s`, unless `presses` is given.
    Where conditions are waited for, the key or the place picks the one that is met.
    """

    key: int | None = None
    after_s: float = 0.0
    arousal: float = 0.0  # the size of a pupil dilation; about 1 for a salient cue
    place: float | None = None
    committed: bool = False  # the key is pressed once, whatever the screen does meanwhile
    presses: Sequence[tuple[int, float]] = ()  # each with its time, until the screen changes
    look: tuple[float, float] | None = None  # where the eye goes after `after_s`
    squeeze: float | None = None  # the level that the screen's signals are then brought to


class Participant(Protocol):
    def see(self, scene: Scene) -> Reaction: ...
    def taste(self, liquid: str) -> Reaction: ...


class WordedParticipant:
    """Lets a participant compare the screen with their paradigm's phrases, in any language."""

    def __init__(self, participant: Participant, wording: Wording) -> None:
        self._participant, self._wording = participant, wording

    def see(self, scene: Scene) -> Reaction:
        with self._wording.applied():
            return self._participant.see(scene)

    def taste(self, liquid: str) -> Reaction:
        with self._wording.applied():
            return self._participant.taste(liquid)

    def hear(self, sound: str) -> Reaction:
        return sense(self._participant, "hear", sound)

    def feel(self, stimulator: str) -> Reaction:
        return sense(self._participant, "feel", stimulator)


def sense(participant: Participant, how: Literal["hear", "feel"], name: str) -> Reaction:
    """The reaction to a sound or a stimulator. Without that method, the pupil dilates a little."""
    react = getattr(participant, how, None)
    return react(name) if react else Reaction(arousal=0.5)


class Guesser:
    """Stands in where a paradigm has no participant of its own: answers at random."""

    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._rng = rng

    def see(self, scene: Scene) -> Reaction:
        return Reaction(after_s=self._rng.uniform(0.4, 1.2), place=self._rng.random())

    def taste(self, liquid: str) -> Reaction:
        return Reaction(arousal=0.8)
