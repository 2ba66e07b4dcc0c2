"""Defects in what pavctl remembers of lines, people and days."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from controller.rig.electrodes import Electrodes
from controller.visit.opening.day_totals import Given
from controller.visit.opening.person import Person
from controller.visit.state import VisitState
from devices.pumps.ledger import SHED_ML, Ledger


def _always(owner: type, method: str, result: Any) -> Callable[[], AbstractContextManager[object]]:
    return lambda: mock.patch.object(owner, method, lambda *_: result)


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "short-prime": lambda: mock.patch("devices.pumps.ledger.reach_ml", lambda *_, **__: SHED_ML),
    "used-tube": _always(Ledger, "needs_new_tube", False),
    "old-load": _always(Ledger, "stale", False),
    "anew": lambda: mock.patch("controller.visit.opening.person.had_participant", lambda _: False),
    "two-tasks": _always(Person, "given_elsewhere", Given()),
    # These show only in visits with a stimulator and sounds.
    "old-level": _always(VisitState, "is_stale", False),
    "electrodes-forgotten": _always(Electrodes, "note", None),
}
