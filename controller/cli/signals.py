"""Ctrl-C is STOP. So is being told to end, or losing the terminal."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REASONS = {"SIGINT": "Ctrl-C", "SIGTERM": "told to end", "SIGHUP": "the terminal closed"}


@contextmanager
def stop_signals(handler: Callable[[str], object]) -> Iterator[None]:
    """Call `handler` with the reason, in place of ending the process."""
    before = {}
    if threading.current_thread() is threading.main_thread():
        for name, reason in _REASONS.items():
            if number := getattr(signal, name, None):
                before[number] = signal.signal(number, lambda *_, why=reason: handler(why))
    try:
        yield
    finally:
        for number, usual in before.items():
            signal.signal(number, usual)
