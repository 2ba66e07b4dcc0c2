"""Sounds: the order for one, what became of it, and the operator's level check."""

from typing import Literal

from controller.bus.messages.base import ENGINE, ROOM, SOUND, TRACKER, Event
from controller.bus.messages.visit import Columns

SoundOutcome = Literal["completed", "cut", "dropped", "unknown"]


class SoundOpened(Event, tag="sound.opened"):
    device: str
    sounds: list[str]  # all that are loaded, the loudest first


class SoundQueued(Event, tag="sound.queued"):
    """`due` is on the clock, and `planned_s` in scanner time. A level check has no `planned_s`."""

    to = (SOUND,)
    id: str
    sound: str
    due: float
    planned_s: float | None = None
    trial: int = 0
    event: str | None = None
    columns: Columns = {}
    marker: int | None = None


class SoundStarted(Event, tag="sound.started"):
    """`t` is when its first sample reaches the ear, by the library's account."""

    to = (TRACKER, ROOM)
    id: str
    sound: str
    length_s: float
    planned: bool = True  # False in a level check


class SoundEnded(Event, tag="sound.ended"):
    to = (ENGINE,)
    id: str
    outcome: SoundOutcome
    played_s: float | None  # None if that is not known
    reason: str | None = None
    dropouts: int = 0  # times that the sound card ran out of samples meanwhile


class LevelConfirmed(Event, tag="operator.sound_level"):
    """The operator's word that the level suits the participant, who has just heard `sound`."""

    durable = True
    device: str
    sound: str
    setting: str = ""  # as typed, such as the amplifier's dial or a meter's reading
