"""A visit that was opened and left at once, as after a mistyped ID, leaves nothing behind."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from controller.bus.messages.doses import GateState
from controller.journal.history import History
from controller.outputs.kinds import KINDS
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.setup import Visit
from labfiles.layout import SOURCES


def remove_if_empty(visit: Visit) -> bool:
    """Delete a closed visit's folder, if this launch made it and nothing happened in it."""
    folder = visit.where.path
    if not visit.new_folder or any(map(_holds_something, _histories(visit))):
        return False
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):  # at the first that holds another visit
        for parent in folder.parents:
            parent.rmdir()
            if parent.name == SOURCES:
                break
    return True


def _histories(visit: Visit) -> Iterator[History]:
    """The history that the controller heard, and the one on disk. Either may have more."""
    yield visit.history
    yield History.read(visit.where.path)


def _holds_something(history: History) -> bool:
    outputs = any(history.of(kind) for kind in KINDS)
    on_a_line = any(isinstance(e, GateState) and e.action == "ledger" for e in history.others)
    faults = any(alert.traceback for alert in history.alerts)
    done = faults or history.attempts or history.decisions or history.notes or outputs or on_a_line
    return bool(done or had_participant(history))
