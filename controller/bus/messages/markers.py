"""Markers to a physiology recorder, and the state of each trigger port."""

from controller.bus.messages.base import SESSION, Event, Message
from devices.errors import Problem
from devices.triggers.codes import Code


class Mark(Message, tag="mark"):
    """Asks for a marker. `t` is its event's real onset, which for a sound may be just ahead."""

    code: Code
    held: bool = False  # it stays on the lines until an `Unmark`


class Unmark(Message, tag="unmark"):
    """The event whose marker is held has left the screen."""


class Marked(Event, tag="marker"):
    """What became of one event's marker. `t` is when it was written, or given up."""

    code: int
    event: str
    onset: float  # the `t` of the flip, run command, sound or pulse that it stands for
    held_up: bool = False  # it had to wait, since the lines were in use
    lost: str | None = None  # why it was not sent


class TriggerPortState(Event, tag="trigger.port"):
    """A trigger port was opened, or failed."""

    to = (SESSION,)
    port: str
    users: tuple[str, ...]  # "markers" and "stimulator NAME"
    description: str = ""
    problem: Problem | None = None
