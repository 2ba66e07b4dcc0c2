"""Setting up a visit on mock devices."""

import importlib.util
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from controller.rig.for_plan import mock_rig_for
from controller.visit.opening.person import Person
from controller.visit.opening.setup import Visit, check_labels, load_for_visit, prepare_visit
from labfiles.errors import BadInput, need_extra
from labfiles.settings import parse_assignments
from paradigms.plan.paradigm import Subject
from paradigms.walking.walk import outline


def prepare_simulation(
    protocol_name: str,
    subject_id: str,
    out: Path,
    seed: int = 0,
    assignments: Iterable[str] = (),
    rig_file: Path | None = None,
    window: bool = False,
    rig_folder: Path | None = None,
    session: str | None = None,
    newcomer: bool = False,
) -> Visit:
    """An assignment changes the protocol or, after `rig.` or `mock.`, the simulated room."""
    check_labels(subject_id, session)
    changes, rig_changes, mock_changes = split_assignments(assignments)
    subject = Subject(subject_id, seed, session)
    protocol = load_for_visit(protocol_name, changes, subject, out)
    if window and not importlib.util.find_spec("psychopy"):
        need_extra("psychopy", "display")
    who, explored = Person(out, subject, protocol).subject(), protocol
    phases = outline(protocol.plan(who))
    with suppress(BadInput):  # opening the visit reports a slip
        explored = protocol.proofread_for(who) if protocol.personal else protocol
    rig = mock_rig_for(explored, phases, rig_file, rig_changes, window=window)
    return prepare_visit(protocol, subject, out, rig, rig_folder, mock_changes, newcomer=newcomer)


def split_assignments(assignments: Iterable[str]) -> tuple[dict[str, Any], ...]:
    """The changes to the protocol, to the rig, and to the simulated room."""
    changes = parse_assignments(assignments)
    return changes, _table(changes, "rig"), _table(changes, "mock")


def _table(changes: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := changes.pop(name, {}), dict):
        raise BadInput(f"--set {name} needs a key: --set {name}.KEY=VALUE")
    return table
