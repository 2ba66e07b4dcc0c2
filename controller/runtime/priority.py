"""Asking the system to wake the time-critical workers promptly."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS, SIGNALS

# A stamp cannot wait and takes microseconds, so it goes before a dose's 2 ms of spinning.
_REAL_TIME = {INPUTS: 30, PUMPS: 20, ENGINE: 10, SIGNALS: 5}
# The bus's threads pass a message on in microseconds, so that a killed worker takes none with it.
# Only those of the inputs and the pumps may take the core from the engine, if there is another.
_BUS = 30
_HIGH_PRIORITY_CLASS = 0x80
_POWER_THROTTLING = 4  # a class of SetProcessInformation
_SLOW_CORES, _COARSE_TIMER = 1, 4  # what Windows may throttle; the second from Windows 11 on


def raise_priority(worker: str) -> str:
    """Raise this thread as far as is allowed, and return how far.

    Threads that it starts are raised too, except the engine's: those are a graphics driver's.
    """
    if worker not in _REAL_TIME:
        return "normal"
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)  # waits end on a 15.6 ms tick otherwise
        this_process = ctypes.c_void_p(-1)
        # A process without a visible window loses that timer unless it opts out.
        for kinds in (_SLOW_CORES, _SLOW_CORES | _COARSE_TIMER):  # Windows 10 refuses the second
            state = (ctypes.c_uint32 * 3)(1, kinds, 0)  # version, what is set, what is throttled
            with suppress(AttributeError):  # a system without it throttles nothing
                ctypes.windll.kernel32.SetProcessInformation(
                    this_process, _POWER_THROTTLING, state, ctypes.sizeof(state)
                )
        raised = ctypes.windll.kernel32.SetPriorityClass(this_process, _HIGH_PRIORITY_CLASS)
        return "high" if raised else "normal"
    with suppress(OSError, AttributeError):
        policy = os.SCHED_FIFO | (os.SCHED_RESET_ON_FORK if worker == ENGINE else 0)
        os.sched_setscheduler(0, policy, os.sched_param(_REAL_TIME[worker]))
        return "real-time"
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, -10)
        return "high"
    return "normal"


@contextmanager
def bus_priority(worker: str) -> Iterator[None]:
    """Threads that start in this block get the priority of that worker's bus, where allowed."""
    if sys.platform != "linux":  # on Windows the whole process is raised
        yield
        return
    before = os.sched_getscheduler(0), os.sched_getparam(0)
    # On one core, an engine that spins would otherwise hold up STOP.
    urgent = worker in (INPUTS, PUMPS) or len(os.sched_getaffinity(0)) == 1
    with suppress(OSError):
        os.sched_setscheduler(
            0, os.SCHED_FIFO, os.sched_param(_BUS if urgent else _REAL_TIME[ENGINE])
        )
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setscheduler(0, *before)
