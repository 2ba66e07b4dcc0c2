"""STOP to a running controller, before its rig file is read. `emergency` then sees it through."""

from contextlib import closing, suppress
from pathlib import Path

from controller.rig.folder_lock import RIG_LOCK, FolderLock, noted_holder
from devices.clock import RealClock


def tell_controller(folder: Path, reason: str) -> bool:
    """Whether one has the rig with this state folder, and was sent STOP. No answer is awaited."""
    # A crash leaves its note behind, and that port may be another rig's by now.
    if (holder := noted_holder(folder)) and FolderLock(folder, RIG_LOCK, "").taken:
        from controller.bus.messages.stop import Stop, without_secret
        from controller.bus.wiring import ZmqWiring

        with suppress(ValueError), closing(ZmqWiring(RealClock())) as wiring:
            wiring.outbox(holder.pumps)(without_secret(Stop(reason)))
            return True
    return False
