"""Ctrl-C is STOP. So is being told to end, or losing the terminal, and those always end pavctl."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from controller.runtime.windows import terminal_events

_REASONS = {
    "SIGINT": "Ctrl-C",
    "SIGBREAK": "Ctrl-Break",
    "SIGTERM": "told to end",
    "SIGHUP": "the terminal closed",
}
GRACE_S = 20  # to stop the pumps and close in order


@contextmanager
def stop_signals(handler: Callable[[str], object]) -> Iterator[None]:
    """Call `handler` with the reason, in place of ending the process.

    After any but Ctrl-C, the block must be left within `GRACE_S`. Otherwise the process ends
    where it stands, and its workers close by themselves. On Windows `handler` is called on another
    thread, and for a key once more on the main thread.
    """
    before, left = {}, threading.Event()
    enforcers: list[threading.Thread] = []

    def hear(number: int, _: object) -> None:
        if number != signal.SIGINT:
            if enforcers:
                return
            enforcers.append(threading.Thread(target=_enforce, args=(number, left), daemon=True))
            enforcers[0].start()
        handler(_REASONS[signal.Signals(number).name])

    if threading.current_thread() is threading.main_thread():
        for name in _REASONS:
            if number := getattr(signal, name, None):
                before[number] = signal.signal(number, hear)
    try:
        with terminal_events(lambda name: handler(_REASONS[name])):
            yield
    finally:
        left.set()
        for enforcer in enforcers:
            enforcer.join()
        for number, usual in before.items():
            signal.signal(number, usual)


def _enforce(number: int, left: threading.Event) -> None:
    """Repeat the signal each second, which ends any prompt that comes up meanwhile."""
    for _ in range(GRACE_S):
        if left.wait(1):
            return
        if sys.platform != "win32":
            signal.pthread_kill(threading.main_thread().ident or 0, number)
    os._exit(1)
