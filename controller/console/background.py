"""Slow work beside a clock's tasks, and its failures in words for the operator."""

import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from devices.clock import Clock, sleep
from labfiles.errors import ExplainedError
from labfiles.saving import write_remedy

T = TypeVar("T")


def in_thread(clock: Clock, work: Callable[[], T]) -> T:
    """Do slow work on a thread: `clock.blocking()` would still hold up virtual time."""
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(work)
        while not result.done():
            sleep(clock, 0.02)
    return result.result()


def explain(error: Exception) -> str:
    if isinstance(error, ExplainedError):
        return str(error)
    if isinstance(error, OSError):
        return (
            f"{error.filename or 'A file'}: {error.strerror or error}. "
            f"{write_remedy(error)} Then try again."
        )
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"Unexpected error in {Path(where.filename).name}, line {where.lineno}: {error!r}"
