"""The simulated participant's interface: they get the screen and the liquid, and nothing else."""

from dataclasses import dataclass
from typing import Annotated, Protocol

from pydantic import Field

from devices.display.scene import Scene
from labfiles.settings import Settings


class Traits(Settings):
    learning_rate: Annotated[float, Field(ge=0, le=1)] = 0.25  # 0 is a non-learner
    noise: Annotated[float, Field(ge=0, le=10)] = 1.0


@dataclass(frozen=True)
class Reaction:
    """`key` is pressed after `after_s`, unless the screen has changed by then."""

    key: int | None = None
    after_s: float = 0.0
    arousal: float = 0.0  # the size of a pupil dilation; about 1 for a salient cue


class Participant(Protocol):
    def see(self, scene: Scene) -> Reaction: ...
    def taste(self, liquid: str) -> Reaction: ...
