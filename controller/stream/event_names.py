"""Reducing the stream's messages to events' names, which analysis tools take for event types."""

from collections.abc import Mapping
from typing import Any


class EventNames:
    """Follows the messages in order, since a dose, sound or stimulus is named as it is queued."""

    def __init__(self) -> None:
        self._in_phase = False
        self._queued: dict[tuple[str, object], str | None] = {}  # by noun and id

    def onset_in(self, message: Mapping[str, Any]) -> str | None:
        """The name of the phase's event that begins with this message, if one does."""
        noun, _, stage = str(message["kind"]).partition(".")
        if noun == "phase" and stage in ("start", "end"):
            self._in_phase, self._queued = stage == "start", {}
        elif stage == "queued":
            self._queued[noun, message["id"]] = message["event"]
        elif self._in_phase and stage == "flip":
            return str(message["event"] or "") or None
        elif self._in_phase and stage in ("sent", "started"):
            return self._queued.get((noun, message["id"])) or noun
        return None
