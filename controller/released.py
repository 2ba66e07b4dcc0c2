"""Naming the liquid at each tip: the only check that can find swapped syringes or tubes."""

from controller.bus.messages.doses import GateState
from controller.bus.messages.tips import TipNamed
from controller.journal.history import History
from controller.pumping.running_rig import RunningRig
from labfiles.errors import Refused


def name_tip(running: RunningRig, line: str, liquid: str) -> None:
    """A line with the wrong liquid counts as not primed, so the gate lets no dose through it."""
    lines = running.launch.rig.lines
    if line not in lines:
        raise Refused(f"There is no line '{line}'. The lines are: {', '.join(lines)}.")
    matches = liquid == (meant := lines[line].liquid)
    if not matches:
        running.set_primed(line, False)
        running.alert(
            "error",
            f"Line {line} gives {liquid}, and should give {meant}. Put the syringes or tubes "
            "right, then prime it again.",
        )
    running.supervisor.emit(TipNamed(line, liquid, matches))


def confirmed_tips(history: History) -> set[str]:
    """The lines whose liquid was named since they were last refilled, flushed or blocked."""
    confirmed: set[str] = set()
    for event in history.others:
        if isinstance(event, TipNamed) and event.matches:
            confirmed.add(event.line)
        elif isinstance(event, GateState):
            confirmed -= {name for name, line in event.state.lines.items() if not line.primed}
    return confirmed
