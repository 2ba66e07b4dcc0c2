"""One call in a process of its own, for libraries that may hang, crash or print."""

import ctypes
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Generic, Self, TypeVar, cast

from controller.runtime.windows import join_job_of_parent, leave_terminal
from devices.clock import Clock
from devices.errors import DeviceError
from labfiles.errors import ExplainedError

T = TypeVar("T")
START_S = 60.0  # for Python's own start, which a cold disk must not turn into a device's fault
_PR_SET_PDEATHSIG = 1


class IsolatedCall(Generic[T]):
    """The process is killed on leaving. Until then, what the call opened stays open."""

    def __init__(self, clock: Clock, call: Callable[..., T], *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self._clock = clock
        self._pipe, self._theirs = context.Pipe()
        self._process = context.Process(
            target=_carry_out, args=(self._theirs, call, arguments), daemon=True
        )

    def __enter__(self) -> Self:
        self._process.start()
        self._theirs.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        with self._clock.blocking():
            self._process.join(2)
        self._pipe.close()

    def result(self, limit_s: float, if_silent: str, remedy: str = "") -> T:
        """Wait for the call's result. Raises `DeviceError` if it failed, died or took too long."""
        problem, value = (if_silent, remedy), None
        with self._clock.blocking(), suppress(EOFError, OSError):
            started = self._pipe.poll(START_S) and self._pipe.recv()
            if started and self._pipe.poll(limit_s):
                problem, value = self._pipe.recv()
        if problem:
            raise DeviceError(*problem)
        return cast(T, value)


def ignore_terminal(log: int | None = None) -> None:
    """Outlast Ctrl-C and a closed terminal, which are the controller's to act on.

    What is printed goes to the open file `log`, or nowhere: a terminal that stops reading must
    hold up no process, and none may spoil --json.
    """
    for name in ("SIGINT", "SIGHUP"):
        if number := getattr(signal, name, None):
            signal.signal(number, signal.SIG_IGN)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY) if log is None else log, stream)
    leave_terminal()


def die_with_parent() -> None:
    """Have the system kill this process when its parent ends, even if a library keeps the GIL.

    macOS has no such call.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    join_job_of_parent()


def _carry_out(pipe: Connection, call: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    ignore_terminal()
    die_with_parent()
    pipe.send(True)
    try:
        pipe.send((None, call(*arguments)))
    except ExplainedError as error:
        pipe.send(((error.cause, error.remedy), None))
    except Exception as error:
        pipe.send(((f"Unexpected error: {error!r}.", ""), None))
    pipe.poll(None)
