"""Windows' terminal events and jobs. On other systems these functions do nothing."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Terminal events, as the signals that they resemble. The others are log-off and shutdown.
_SIGNAL_OF_EVENT = {0: "SIGINT", 1: "SIGBREAK", 2: "SIGHUP"}
_KEYS = ("SIGINT", "SIGBREAK")
_listeners: list[Callable[[str], object]] = []

if sys.platform == "win32":
    import _winapi

    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.CreateJobObjectW.restype = ctypes.c_void_p
    _EXTENDED_LIMITS = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _JobLimits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION of 64-bit Windows. Only its flags are used."""

        _fields_ = (
            ("time_limits", ctypes.c_int64 * 2),
            ("flags", ctypes.c_uint32),
            ("other_limits", ctypes.c_uint64 * 15),
        )

    def _hear(event: int) -> bool:
        name = _SIGNAL_OF_EVENT.get(event, "SIGTERM")
        for listener in _listeners[-1:]:
            listener(name)
        if name not in _KEYS:
            # The process is ended once this returns, or after 5 s. It needs those to wind up.
            threading.Event().wait()
        return False  # so Python's own signal handlers run too

    # Never removed again, since removing a handler waits for any that is running.
    _HANDLER = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint32)(_hear)
    _handler_is_set = False


@contextmanager
def terminal_events(listener: Callable[[str], object]) -> Iterator[None]:
    """Call `listener` with a signal's name, at once and on another thread.

    Python itself hears Ctrl-C only when its main thread wakes, and a closed terminal never.
    """
    if sys.platform == "win32":
        global _handler_is_set
        _handler_is_set = _handler_is_set or bool(_KERNEL.SetConsoleCtrlHandler(_HANDLER, True))
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def leave_terminal() -> None:
    """Closing a terminal ends every process that is attached to it, the newest first."""
    if sys.platform == "win32":
        _KERNEL.FreeConsole()


def join_job_of_parent() -> None:
    """Have Windows kill this process when its parent ends.

    It joins a job that kills on closing, and gives the parent the only handle to that job.
    """
    if sys.platform == "win32":
        try:
            parent = _winapi.OpenProcess(_winapi.PROCESS_DUP_HANDLE, False, os.getppid())
            job, us = _KERNEL.CreateJobObjectW(None, None) or 0, _winapi.GetCurrentProcess()
            _winapi.DuplicateHandle(us, job, parent, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        except OSError:
            return  # the parent has ended already, which the process finds out by its pipe
        handle, limits = ctypes.c_void_p(job), _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        _KERNEL.SetInformationJobObject(
            handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
        )
        _KERNEL.AssignProcessToJobObject(handle, ctypes.c_void_p(us))
        _winapi.CloseHandle(parent)
        _winapi.CloseHandle(job)
