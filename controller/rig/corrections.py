"""Taking corrections to the rig file, such as another port, into a launch that is under way."""

from dataclasses import replace
from typing import Any

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS, SIGNALS, SOUND, TRACKER
from controller.rig.launch import Launch
from controller.rig.settings import Rig, load_rig
from labfiles.errors import Refused

_CONNECTION: dict[str, Any] = dict.fromkeys(("port", "baud", "address", "device", "key"), True) | {
    "start": {"port", "baud", "send"}
}
_READERS = {
    "lines": (PUMPS,),
    "markers": (PUMPS,),
    "stimulators": (PUMPS,),
    "scanner": (INPUTS,),
    "buttons": (INPUTS,),
    "screen": (ENGINE, TRACKER),
    "tracker": (TRACKER,),
    "sound": (SOUND,),
    "signals": (SIGNALS,),
}


def reread_rig(launch: Launch) -> tuple[Launch, set[str]]:
    """The launch with the rig file as it is now, and the workers whose part has changed."""
    if launch.rig_file is None:
        return launch, set()
    old, new = launch.rig, load_rig(launch.rig_file)
    before, now = _fixed_parts(old), _fixed_parts(new)
    if changed := [table for table in now if now[table] != before.get(table)]:
        raise Refused(
            f"The rig file's [{changed[0]}] has changed in a way that an open visit cannot follow.",
            "Close the visit and carry it on, or undo the change.",
        )
    corrected = (table for table in _READERS if getattr(old, table) != getattr(new, table))
    return replace(launch, rig=new), {worker for table in corrected for worker in _READERS[table]}


def _fixed_parts(rig: Rig) -> dict[str, Any]:
    """What the visit was checked against at its set-up, and what its emulators are built on."""
    devices = {"scanner": rig.scanner, "buttons": rig.buttons} | {
        f"lines.{name}": line for name, line in rig.lines.items()
    }
    outputs = {f"stimulators.{name}": one for name, one in rig.stimulators.items()}
    return {
        "markers": rig.markers
        and rig.markers.model_dump(exclude=set() if rig.markers.mock else _CONNECTION),
        "stimulators": [(plan.users, plan.reserved) for plan in rig.trigger_ports],
        "stream": rig.stream,
        "sound": rig.sound and rig.sound.mock,
        "signals": {n: one if one.mock else one.units for n, one in rig.signals.items()},
        "limits": rig.limits,
        "lines": list(rig.lines),
        "screen": (rig.screen.mock, rig.screen.font),
        "tracker": (rig.tracker.kind, rig.tracker.mock),
        **{
            table: device.model_dump(exclude=set() if device.mock else _CONNECTION)
            for table, device in (devices | outputs).items()
        },
    }
