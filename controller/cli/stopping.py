"""`pavctl pump stop`. It loads little, since a pump may be running meanwhile."""

from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.journal.files import journals, list_visits, read_journal
from controller.pumping.emergency import StopResults, stop_rig
from controller.rig.lock import RigLock
from controller.rig.settings import load_rig, make_rig, state_folder
from labfiles.errors import BadInput

_REASON = "pavctl pump stop"


def stop_everything(rig_file: Path | None, out: Path | None) -> StopResults:
    try:
        if out and not rig_file:
            return _stop_simulations(out)
        rig_file = rig_file or Path("rig.toml")
        return stop_rig(load_rig(rig_file).lines, state_folder(rig_file), _REASON)
    except BadInput as error:
        raise BadInput(
            f"NO pump was stopped: if one is running, cut its power. Then give --rig FILE.\n{error}"
        ) from None


def _stop_simulations(out: Path) -> StopResults:
    """Each simulated visit has a rig of its own, which its journal describes."""
    results: StopResults = {}
    visits = [visit for visit in list_visits(out) if journals(visit.path)]
    if not visits:
        raise BadInput(f"{out} holds no simulated visit.")
    for visit in visits:
        header = next(read_journal(journals(visit.path)[-1]), None)
        if isinstance(header, Header) and not header.simulated:
            raise BadInput(f"{visit.path} was recorded on a lab's rig, not in a simulation.")
        own = out / "sourcedata" / "rig" / visit.name
        kept = own if own.is_dir() else own.parent  # the training rig keeps one state for all
        if isinstance(header, Header) and RigLock(kept).holder():
            stopped = stop_rig(make_rig(header.rig, visit.path).lines, kept, _REASON)
            results |= {f"{visit.name} {line}": problem for line, problem in stopped.items()}
    return results
