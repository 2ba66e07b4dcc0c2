"""The mock rig that a plan needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from controller.rig.settings import Rig, load_rig, mock_rig
from paradigms.loading.catalogue import Protocol
from paradigms.plan.conditions import GAZE
from paradigms.walking.walk import Outline, liquids_of, trains_of


def mock_rig_for(
    protocol: Protocol,
    phases: Sequence[Outline],
    rig_file: Path | None = None,
    changes: dict[str, Any] | None = None,
    *,
    window: bool = False,
) -> Rig:
    """A mock rig with all that any answers can call for, or else a mock copy of `rig_file`."""
    possible = [*phases, *(phase for branch in protocol.branches for phase in branch)]
    return mock_rig(
        liquids_of(possible),
        max(phase.buttons for phase in possible),
        like=load_rig(rig_file) if rig_file else None,
        window=window,
        stimulators=trains_of(possible),
        sound=protocol.plays(phases),
        signals={name for phase in possible for name in phase.signals} - {GAZE},
        changes=changes,
    )
