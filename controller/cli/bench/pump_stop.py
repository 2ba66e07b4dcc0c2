"""`pavctl pump stop`. It loads what it needs only then, since a pump may be running meanwhile."""

from pathlib import Path

from controller.delivery.first_stop import tell_controller
from controller.rig.folder_lock import state_folder
from labfiles.errors import BadInput
from labfiles.layout import SIMULATED_RIG

_REASON = "pavctl pump stop"
_USUAL_RIG = Path("rig.toml")


def first_stop(rig_file: Path | None) -> bool:
    """Whether a controller has that rig, and was sent STOP. The rig file is not read."""
    return tell_controller(state_folder(rig_file or _USUAL_RIG), _REASON)


def stop_everything(rig_file: Path | None, out: Path | None) -> dict[str, str | None]:
    """By line: None if it is confirmed stopped, or else the problem."""
    try:
        if out and not rig_file:
            return _stop_simulations(out)
        rig_file = rig_file or _USUAL_RIG
        from controller.delivery.emergency import stop_rig
        from controller.rig.settings import load_rig

        return stop_rig(load_rig(rig_file).lines, state_folder(rig_file), _REASON)
    except BadInput as error:
        told = rig_file and first_stop(rig_file)
        result = "STOP was sent, but NO pump is confirmed" if told else "NO pump was"
        raise BadInput(
            f"{result} stopped: if one is running, cut its power. Then give --rig FILE.\n{error}"
        ) from None


def _stop_simulations(out: Path) -> dict[str, str | None]:
    """Each simulated visit has a rig of its own, which its journal describes."""
    from controller.bus.messages.lifecycle import Header
    from controller.delivery.emergency import StopResults, stop_rig
    from controller.journal.files import journals, read_journal
    from controller.journal.folders import list_visits
    from controller.rig.lock import RigLock
    from controller.rig.settings import make_rig

    results: StopResults = {}
    visits = [visit for visit in list_visits(out) if journals(visit.path)]
    if not visits:
        raise BadInput(f"{out} holds no simulated visit.")
    for visit in visits:
        try:
            header = next(read_journal(journals(visit.path)[-1]), None)
        except (BadInput, OSError):  # a visit that is running has just written its header
            continue
        if isinstance(header, Header) and not header.simulated:
            raise BadInput(f"{visit.path} was recorded on a lab's rig, not in a simulation.")
        own = out / SIMULATED_RIG / visit.name
        kept = own if own.is_dir() else own.parent  # the training rig keeps one state for all
        if isinstance(header, Header) and RigLock(kept).holder():
            stopped = stop_rig(make_rig(header.rig, visit.path).lines, kept, _REASON)
            results |= {f"{visit.name} {line}": problem for line, problem in stopped.items()}
    return results
