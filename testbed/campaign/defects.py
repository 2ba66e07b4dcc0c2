"""Deliberate defects in the product. A campaign that passes with one of them proves nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from controller.workers.pumps import Pumps
from devices.pumps.driver import Driver
from devices.pumps.gate import Gate
from devices.pumps.pump import NoReply

_start, _store = Driver.start, Pumps.store


def _start_again(self: Driver) -> None:
    try:
        _start(self)
    except NoReply:
        self._run()


def _store_without_waiting(self: Pumps, intent: Any) -> Callable[[], bool]:
    _store(self, intent)
    return lambda: True


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "gate": lambda: mock.patch.object(Gate, "release", lambda *_: None),
    "resend": lambda: mock.patch.object(Driver, "start", _start_again),
    "write-ahead": lambda: mock.patch.object(Pumps, "store", _store_without_waiting),
}
