"""What the emulators of pumps that take lines of text have in common."""

from abc import ABC, abstractmethod

from devices.pumps.motor import Motor

_LONGEST_LINE = 1024


class LineEmulator(ABC):
    """Implements `PumpEmulator`: gathers lines, and keeps the volume counters."""

    def __init__(self, address: int, motor: Motor | None) -> None:
        self.address, self.motor = address, motor or Motor()
        self._counters_ml = {1: 0.0, -1: 0.0}  # by direction: 1 infuses
        self._buffer = b""

    @abstractmethod
    def _answer(self, line: str, now: float) -> str: ...

    @abstractmethod
    def _wake(self, now: float) -> str:
        """Do what was due at `wake_at`, and return what the pump says unasked."""

    def wake_at(self) -> float:
        return self.motor.ends_at

    def exchange(self, data: bytes, now: float) -> bytes:
        said = self._catch_up(now)
        *lines, rest = (self._buffer + data).split(b"\r")
        self._buffer = rest[-_LONGEST_LINE:]
        for line in lines:
            text = line[-_LONGEST_LINE:].lstrip(b"\n").decode("ascii", "replace")
            said += self._answer(text, now) + self._catch_up(now)
        return said.encode("ascii", "replace")

    def power_cycle(self, now: float) -> None:
        self._catch_up(now)
        self._halt(now)
        self._counters_ml, self._buffer = {1: 0.0, -1: 0.0}, b""

    def _catch_up(self, now: float) -> str:
        said = ""
        while (due := self.wake_at()) <= now:
            said += self._wake(due)
        return said

    def _halt(self, now: float) -> None:
        travel_ml = self.motor.halt(now)
        self._counters_ml[1 if travel_ml > 0 else -1] += abs(travel_ml)

    def _counter_ml(self, direction: int, now: float) -> float:
        return self._counters_ml[direction] + max(direction * self.motor.travel_ml(now), 0)

    def _clear_counter(self, direction: int, now: float) -> None:
        self._counters_ml[direction] -= self._counter_ml(direction, now)
