"""What a visit has given its participant today, so that the limits hold across their tasks."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from controller.bus.messages.base import Event
from controller.bus.messages.lifecycle import Header
from controller.journal.history import History
from devices.staleness import STALE_AFTER_H


@dataclass(frozen=True)
class Given:
    """The amounts that count towards a person's limits."""

    liquid_ml: float = 0.0
    stimuli: Counter[str] = field(default_factory=Counter)  # by stimulator

    def __add__(self, other: "Given") -> "Given":
        return Given(self.liquid_ml + other.liquid_ml, self.stimuli + other.stimuli)

    def __sub__(self, other: "Given") -> "Given":
        return Given(max(self.liquid_ml - other.liquid_ml, 0), self.stimuli - other.stimuli)


class DatedHistory(History):
    """A history that also knows how much had been given when each launch ended."""

    def __init__(self) -> None:
        super().__init__()
        self._ends: list[tuple[datetime, Given]] = []
        self._last_t = 0.0

    def add(self, event: Event) -> None:
        if isinstance(event, Header) and self.headers:
            self._ends.append(self._latest())
        super().add(event)
        self._last_t = event.t

    def given_today(self, now: datetime) -> Given:
        """What was given in launches that reached into today or the hours before midnight."""
        if not self.headers:
            return self._given()
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        start = min(midnight, now - timedelta(hours=STALE_AFTER_H))
        today, before = Given(), Given()
        for ended, given in (*self._ends, self._latest()):
            if ended.timestamp() >= start.timestamp():
                today += given - before
            before = given
        return today

    def _latest(self) -> tuple[datetime, Given]:
        return self.headers[-1].wall_time(self._last_t), self._given()

    def _given(self) -> Given:
        return Given(self.total_ml, self.stimuli.given)
