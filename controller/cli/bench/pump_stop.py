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
    """Stop every pump. Returns each line's problem, or None if it is confirmed stopped."""
    try:
        if out and not rig_file:
            return _stop_simulations(out)
        rig_file = rig_file or _USUAL_RIG
        from controller.delivery.emergency import stop_rig
        from controller.rig.known_pumps import known_pumps

        if (lines := known_pumps(rig_file)) is None:
            from controller.rig.settings import load_rig

            lines = load_rig(rig_file).lines
        return stop_rig(lines, state_folder(rig_file), _REASON)
    except BadInput as error:
        told = rig_file and first_stop(rig_file)
        result = "STOP was sent, but NO pump is confirmed" if told else "NO pump was"
        raise BadInput(
            f"{result} stopped: if one is running, cut its power. Then give --rig FILE.\n{error}"
        ) from None


def report_stop(results: dict[str, str | None], as_json: bool, latched: bool = True) -> int:
    """Print what `stop_everything` gave, and return the exit status."""
    from controller.cli.output import out, print_json

    if as_json:
        lines = {line: {"stopped": not why, "problem": why} for line, why in results.items()}
        print_json({"stopped": not any(results.values()), "lines": lines})
    elif not results:
        effect = " STOP is latched, and bars any stimulator." if latched else ""
        out.print(f"There is no pump to stop.{effect}")
    for line, why in () if as_json else results.items():
        if why:
            out.print(f"{line}: NOT confirmed stopped. Cut its power. {why}", style="bold red")
        else:
            out.print(f"{line}: stopped")
    return int(any(results.values()))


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
