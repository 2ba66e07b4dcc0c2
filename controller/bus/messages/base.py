"""What every message has, and the names of the workers."""

from typing import ClassVar

from msgspec import Struct

SESSION, JOURNAL, ENGINE = "session", "journal", "engine"
PUMPS, INPUTS, TRACKER, SOUND, ROOM = "pumps", "inputs", "tracker", "sound", "room"
SIGNALS = "signals"


class Message(Struct, tag_field="kind", kw_only=True):
    t: float = 0.0  # clock seconds
    source: str = ""


class Event(Message, kw_only=True):
    """Something that happened. It goes to the journal, which passes it on to the session."""

    seq: int = 0  # gapless per source, from 1
    to: ClassVar[tuple[str, ...]] = ()  # workers that also get it, directly
    durable: ClassVar[bool] = False  # the journal syncs it to disk at once, and says so
