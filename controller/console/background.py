"""Slow work beside a clock's tasks, and its failures in words for the operator."""

import re
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from devices.clock import Clock, sleep
from devices.errors import DeviceError
from labfiles.errors import BadInput, Refused

T = TypeVar("T")


def in_thread(clock: Clock, work: Callable[[], T]) -> T:
    """On a thread, since even `clock.blocking()` would hold up virtual time, and the page."""
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        while not result.done():
            sleep(clock, 0.02)
    return result.result()


def for_the_page(remedy: str) -> str:
    """No other command can have the rig while a visit is open, and the page has these controls."""
    remedy = re.sub(r"then run: pavctl pump refill .*", "and enter the volume under Lines.", remedy)
    return re.sub(r"Run: pavctl pump prime .*", "Prime it under Lines.", remedy)


def explain(error: Exception) -> str:
    if isinstance(error, BadInput | Refused | DeviceError):
        return for_the_page(str(error))
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'}: {error.strerror or error}. Close any program that has "
            "it open, check free space and permissions, and try again."
        )
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected error in {Path(where.filename).name}, line {where.lineno}: {error!r}"
