"""Breaking into a lab's code when it does not come back, so that its line can be named."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_TICK_S = 0.25


class Overdue(BaseException):
    """Raised inside the code that took too long. Its own `except Exception` lets this pass."""


class Watchdog:
    """The watchdog's thread ends when no calls are being made, unless it is `kept`.

    It ends loops of Python code. One call that blocks, such as `input()`, is beyond it.
    """

    def __init__(self, limit_s: float) -> None:
        self.limit_s = limit_s
        self._lock = threading.Lock()
        self._calls, self._watching, self._kept = 0, False, False
        self._caller: int | None = None  # the thread that is in a call

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Keep the thread between calls. Starting one would delay a dose that answers a press."""
        self._kept = True
        try:
            yield
        finally:
            self._kept = False

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            self._calls, self._caller = self._calls + 1, threading.get_ident()
            start, self._watching = not self._watching, True
        if start:
            threading.Thread(target=self._watch, name="watchdog", daemon=True).start()
        try:
            return function(*arguments)
        finally:
            try:
                with self._lock:
                    self._caller = None
            finally:  # Overdue may have landed just above, and must not be raised ever after
                self._caller = None

    def _watch(self) -> None:
        seen, waited_s, never = 0, 0.0, threading.Event()
        while not never.wait(_TICK_S):
            with self._lock:
                if self._calls != seen:
                    seen, waited_s = self._calls, 0.0
                elif (caller := self._caller) is None:
                    if not self._kept:
                        self._watching = False
                        return
                elif (waited_s := waited_s + _TICK_S) >= self.limit_s:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(caller), ctypes.py_object(Overdue)
                    )
