"""Defects in how signals call for outputs."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from paradigms.plan.conditions import holds


def _holds_when_lost(condition: Any, value: Any) -> bool:
    return value is None or holds(condition, value)


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "stale-sample": lambda: mock.patch("controller.engine.watch.is_fresh", lambda *_: True),
    "lost-sample": lambda: mock.patch("controller.engine.watch.holds", _holds_when_lost),
}
