"""Defects in what pavctl remembers of lines, people and days."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

from controller.rig.electrodes import Electrodes
from controller.visit.opening.day_totals import Given
from controller.visit.opening.person import Person
from controller.visit.state import VisitState
from devices.pumps.ledger import Ledger

_load = Ledger.load


def _always(owner: type, method: str, result: Any) -> Callable[[], AbstractContextManager[object]]:
    return lambda: mock.patch.object(owner, method, lambda *_: result)


def _load_as_if_at_the_tip(self: Ledger, *given: Any) -> None:
    """Behind a tube of the same name of liquid, a short prime will do."""
    moved_ml = self.moved_ml
    _load(self, *given)
    self.moved_ml = moved_ml if self.tube == self.liquid else 0


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "top-up": lambda: mock.patch.object(Ledger, "load", _load_as_if_at_the_tip),
    "used-tube": _always(Ledger, "needs_new_tube", False),
    "old-load": _always(Ledger, "stale", False),
    "anew": lambda: mock.patch("controller.visit.opening.person.had_participant", lambda _: False),
    "two-tasks": _always(Person, "given_elsewhere", Given()),
    # These show only in visits with a stimulator and sounds.
    "old-level": _always(VisitState, "is_stale", False),
    "electrodes-forgotten": _always(Electrodes, "note", None),
}
