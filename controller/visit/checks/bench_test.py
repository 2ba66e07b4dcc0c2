"""Telling a bench test from a participant's visit, since some findings bar only the latter."""

from dataclasses import replace

from controller.bus.messages.findings import Check
from controller.visit.state import VisitState
from devices.ports import is_virtual


def waived_on_the_bench(opened: VisitState, check: Check) -> Check:
    """The finding without its bar, if nobody's doses or data depend on it. The report keeps it."""
    if check.bench_waives and (opened.nobody_there or _emulated(opened, check.line)):
        return replace(check, bars=False, key=None)
    return check


def _emulated(opened: VisitState, line: str | None) -> bool:
    """A real pump can reach a mouth whatever else is emulated, so a line is judged by itself."""
    rig = opened.launch.rig
    if line:
        return is_virtual(rig.lines[line].port)
    ports = [rig.scanner.port, *(one.port for one in rig.lines.values())]
    return rig.simulated or any(map(is_virtual, ports))
