"""The one clock. Nothing else in pavctl reads the time or sleeps.

A clock also runs tasks, and they take turns: a task keeps its turn until it waits through the
clock, a port or the bus. Code between two waits therefore needs no lock, and behaves the same
on threads in real time as under `VirtualClock`.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Protocol

from devices.suspend import suspended_s

NEVER = math.inf
SPIN_S = 0.002
_SHORTEST_SUSPEND_S = 0.1  # Windows tells it only to a tick of 16 ms
_LONGEST_WAIT_S = 0.25  # then a wait looks for a failed task, and Windows for Ctrl-C


class Signal(Protocol):
    """Lets one task sleep until another has news. Waiters re-check their own condition."""

    def wait(self, deadline: float = NEVER) -> None: ...

    def notify(self, by: float = 0.0) -> None:
        """Wake those who wait now: at once, or by that time if the news can wait till then."""


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds, the same in every process."""

    def suspended_s(self) -> float:
        """How long the computer has been asleep in all. `now` may have stood still meanwhile."""

    def sleep_until(self, deadline: float, *, precise: bool = False) -> None:
        """Wait. `precise` spends the last 2 ms spinning."""

    def signal(self) -> Signal: ...

    def spawn(self, task: Callable[[], object], name: str) -> None:
        """Start a task. If it raises, so does the wait of the task that made the clock."""

    def blocking(self) -> AbstractContextManager[None]:
        """Let other tasks run during a call that may block, such as a disk write."""


def sleep(clock: Clock, duration_s: float) -> None:
    clock.sleep_until(clock.now() + duration_s)


def wait_for(
    clock: Clock, signal: Signal, condition: Callable[[], object], deadline: float = NEVER
) -> bool:
    """Wait until `condition` holds; False if the deadline came first."""
    while not condition():
        if clock.now() >= deadline:
            return False
        signal.wait(deadline)
    return True


class SuspendWatch:
    """Tells whether the computer has been asleep since this was made."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._before_s = clock, clock.suspended_s()

    @property
    def slept_s(self) -> float:
        """0 if it stayed awake."""
        slept_s = self._clock.suspended_s() - self._before_s
        return slept_s if slept_s > _SHORTEST_SUSPEND_S else 0


def wall_time() -> datetime:
    """The local date and time: for labels only, since it can jump."""
    return datetime.now().astimezone()


class RealClock:
    """Real time, with a thread per task. The thread that makes it has the first turn."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._turn.acquire()
        self._failures = _Failures()
        self._out_of_turn = _OutOfTurn(self._turn, self._failures)
        self._suspended_s = max(suspended_s() for _ in range(3))

    def now(self) -> float:
        return time.perf_counter()

    def suspended_s(self) -> float:
        self._suspended_s = max(self._suspended_s, suspended_s())
        return self._suspended_s

    def sleep_until(self, deadline: float, *, precise: bool = False) -> None:
        wake = deadline - SPIN_S if precise else deadline
        with self.blocking():
            while (left_s := wake - time.perf_counter()) > 0:
                if self._failures.due():
                    return  # and leaving the block raises it
                time.sleep(min(left_s, _LONGEST_WAIT_S))
            while time.perf_counter() < deadline:
                pass

    def signal(self) -> Signal:
        return _ThreadSignal(threading.Condition(self._turn), self._failures)

    def spawn(self, task: Callable[[], object], name: str) -> None:
        def take_turns() -> None:
            with self._turn:
                try:
                    task()
                except BaseException as error:
                    self._failures.errors.append(error)

        threading.Thread(target=take_turns, name=name, daemon=True).start()

    def blocking(self) -> AbstractContextManager[None]:
        return self._out_of_turn


class _Failures:
    """The errors of failed tasks, until they are raised in the thread that made the clock."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []
        self._thread = threading.get_ident()

    def due(self) -> bool:
        return bool(self.errors) and threading.get_ident() == self._thread

    def raise_due(self) -> None:
        if self.due():
            raise self.errors.pop(0)


class _OutOfTurn:
    """A class, since a generator would cost microseconds between a wake-up and its stamp."""

    def __init__(self, turn: threading.Lock, failures: _Failures) -> None:
        self._turn, self._failures = turn, failures

    def __enter__(self) -> None:
        self._turn.release()

    def __exit__(self, *_: object) -> None:
        self._turn.acquire()
        if self._failures.errors:
            self._failures.raise_due()


class _ThreadSignal:
    def __init__(self, condition: threading.Condition, failures: _Failures) -> None:
        self._condition, self._failures = condition, failures

    def wait(self, deadline: float = NEVER) -> None:
        self._condition.wait(min(max(deadline - time.perf_counter(), 0), _LONGEST_WAIT_S))
        self._failures.raise_due()

    def notify(self, by: float = 0.0) -> None:
        self._condition.notify_all()
