"""Deterministic time for rehearsals: it jumps to whichever task is due next.

Tasks are greenlets, so drivers keep their plain blocking calls. Each belongs to a *group*,
which stands for a process and can be frozen or ended as one.
"""

import heapq
import itertools
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from greenlet import GreenletExit, getcurrent, greenlet

from devices.clock import NEVER, Signal

MAIN = "main"


class _Task:
    __slots__ = ("group", "runner", "ticket")

    def __init__(self, runner: greenlet, group: str) -> None:
        self.runner, self.group = runner, group
        self.ticket = 0  # wake-ups booked for an earlier wait carry an older ticket


class VirtualClock:
    """The caller is the first task; the others run whenever it waits."""

    def __init__(self, start: float = 1000.0) -> None:
        self._now, self._suspended_s = start, 0.0
        self._due: list[tuple[float, int, _Task, int]] = []
        self._order = itertools.count()
        self._main = self._current = _Task(getcurrent(), MAIN)
        self._tasks: list[_Task] = []
        self._frozen: dict[str, float] = {}
        self._ending = False
        self._pace: tuple[float, float, float] | None = None
        self._hub = greenlet(self._dispatch)

    def now(self) -> float:
        return self._now

    def suspended_s(self) -> float:
        return self._suspended_s

    def suspend(self, duration_s: float) -> None:
        """The computer sleeps, and its clock stands still meanwhile, as on Linux."""
        self._suspended_s += duration_s

    def sleep_until(self, deadline: float, *, precise: bool = False) -> None:
        if self._ending:
            raise GreenletExit
        task, due = self._current, self._due
        if deadline < NEVER:
            self._book(task, task.ticket, deadline)
        while due and due[0][3] != due[0][2].ticket:
            heapq.heappop(due)
        if self._frozen or self._pace or not (due and due[0][2].runner):
            self._hub.switch()
        else:  # a task that is under way needs nothing of the hub, which saves a switch
            self._now, _, task, _ = heapq.heappop(due)
            self._current, task.ticket = task, task.ticket + 1
            task.runner.switch()

    def signal(self) -> Signal:
        return _VirtualSignal(self)

    def spawn(self, task: Callable[[], object], name: str, group: str | None = None) -> None:
        if self._ending:
            return
        runner = greenlet(lambda *_: task(), parent=self._hub)
        new = _Task(runner, group or self._current.group)
        self._tasks = [*(old for old in self._tasks if not old.runner.dead), new]
        self._book(new, 0, self._now)

    def blocking(self) -> AbstractContextManager[None]:
        return nullcontext()

    @property
    def group(self) -> str:
        """The group of the running task."""
        return self._current.group

    def freeze(self, group: str, until: float = NEVER) -> None:
        """Stop a group where it stands, as a hang does; for good, as a kill does."""
        self._frozen[group] = max(until, self._frozen.get(group, 0))

    def end(self, group: str | None = None) -> None:
        """Unwind a group's tasks, or all, to free what they hold. They get no further wait."""
        was_ending, self._ending = self._ending, True
        try:
            for task in list(self._tasks):
                if group in (None, task.group) and task is not self._current:
                    task.ticket = -1
                    task.runner.parent = getcurrent()
                    task.runner.throw(GreenletExit)
        finally:
            self._ending = was_ending

    def pace(self, speed: float | None) -> None:
        """Run at `speed` times real time, for a person to watch; None is as fast as possible."""
        self._pace = None if speed is None else (speed, self._now, time.perf_counter())

    def _book(self, task: _Task, ticket: int, when: float) -> None:
        when = when if when > self._now else self._now  # `max` takes longer than the booking
        heapq.heappush(self._due, (when, next(self._order), task, ticket))

    def _dispatch(self) -> None:
        while True:
            try:
                self._run_tasks()
            except GreenletExit:
                raise
            except BaseException as error:  # a task's failure surfaces in the caller
                self._current = self._main
                self._main.ticket += 1
                self._main.runner.throw(type(error), error, error.__traceback__)

    def _run_tasks(self) -> None:
        due, frozen = self._due, self._frozen
        while due:
            when, _, task, ticket = heapq.heappop(due)
            if ticket != task.ticket:
                continue
            if frozen and (thaw := frozen.get(task.group, 0)) > when:
                if thaw < NEVER:
                    self._book(task, ticket, thaw)
                continue
            if self._pace:
                speed, virtual_start, real_start = self._pace
                ahead_s = (when - virtual_start) / speed - (time.perf_counter() - real_start)
                if ahead_s > 0.002:
                    time.sleep(ahead_s)
            self._now, self._current = when, task
            task.ticket += 1
            task.runner.switch()
        raise RuntimeError("Deadlock: every task waits, and none has a deadline.")


class _VirtualSignal:
    def __init__(self, clock: VirtualClock) -> None:
        self._clock = clock
        self._waiting: dict[_Task, int] = {}

    def wait(self, deadline: float = NEVER) -> None:
        clock = self._clock
        if not clock._ending:  # or it is a task being unwound that waits, not the current one
            self._waiting[clock._current] = clock._current.ticket
        clock.sleep_until(deadline)

    def notify(self, by: float = 0.0) -> None:
        if waiting := self._waiting:
            for task, ticket in waiting.items():
                self._clock._book(task, ticket, by)
            if not by:  # or later news may have to wake them sooner
                waiting.clear()
