"""How long the computer has been asleep, by two system clocks of which only one counts sleep."""

import ctypes
import sys
import time

if sys.platform == "win32":
    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.GetTickCount64.restype = ctypes.c_uint64


def suspended_s() -> float:
    """The time slept since the computer started. An interrupted reading errs low, never high."""
    if sys.platform == "win32":
        with_sleep_ms, awake_100ns = int(_KERNEL.GetTickCount64()), ctypes.c_uint64()
        _KERNEL.QueryUnbiasedInterruptTime(ctypes.byref(awake_100ns))
        return with_sleep_ms / 1e3 - awake_100ns.value / 1e7
    elif sys.platform == "darwin":
        with_sleep, awake = time.CLOCK_MONOTONIC_RAW, time.CLOCK_UPTIME_RAW
        return time.clock_gettime(with_sleep) - time.clock_gettime(awake)
    else:
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.clock_gettime(time.CLOCK_MONOTONIC)
