"""Deliberate defects in the product. A campaign that passes with one of them proves nothing."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from controller.export.subject import Subject
from controller.visit.state import VisitState
from controller.workers.pumps import Pumps
from devices.pumps.driver import Driver
from devices.pumps.gate import Dose, Gate
from devices.pumps.ledger import Ledger
from devices.pumps.pump import NoReply

_start, _store, _require_open = Driver.start, Pumps.store, Gate._require_open
_first_trial, _build = VisitState.first_trial, Subject.build


def _start_again(self: Driver) -> None:
    try:
        _start(self)
    except NoReply:
        self._run()


def _store_without_waiting(self: Pumps, intent: Any) -> Callable[[], bool]:
    _store(self, intent)
    return lambda: True


def _one_trial_earlier(self: VisitState, choice: Any) -> int:
    return max(_first_trial(self, choice) - 1, 1)


def _build_without_doses(self: Subject) -> None:
    _build(self)
    outcome = re.compile(rb"\t(completed|partial|unknown|dropped)\t")
    for name, content in self.files.items():
        if name.endswith(("_doses.tsv", "_events.tsv")):
            rows = content.splitlines(keepends=True)
            self.files[name] = b"".join(row for row in rows if not outcome.search(row))


def _open_for_any_line(self: Gate, dose: Dose) -> None:
    """Only the gate is blind. The readiness list still asks for each step."""
    with mock.patch.object(Ledger, "unready", lambda *_: None):
        _require_open(self, dose)


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "gate": lambda: mock.patch.object(Gate, "release", lambda *_: None),
    "resend": lambda: mock.patch.object(Driver, "start", _start_again),
    "write-ahead": lambda: mock.patch.object(Pumps, "store", _store_without_waiting),
    "alarm": lambda: mock.patch.object(Pumps, "alarm", lambda *_: None),
    "retrial": lambda: mock.patch.object(VisitState, "first_trial", _one_trial_earlier),
    "export": lambda: mock.patch.object(Subject, "build", _build_without_doses),
    "unready-line": lambda: mock.patch.object(Gate, "_require_open", _open_for_any_line),
}
