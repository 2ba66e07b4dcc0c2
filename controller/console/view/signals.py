"""The part of the view that shows each signal's trace, during a phase and between phases."""

from msgspec import Struct

from controller.bus.messages.base import SIGNALS
from controller.visit.live_signals import TRACE_S
from controller.visit.open_visit import OpenVisit


class TracePoint(Struct):
    ago_s: float
    value: float | None  # None breaks the line


class SignalRow(Struct):
    name: str
    units: str
    value: float | None  # None while it is lost
    window_s: float
    samples: list[TracePoint]


def signal_rows(opened: OpenVisit) -> list[SignalRow]:
    rows = []
    for name, signal in opened.launch.rig.signals.items():
        state, trace = opened.signals.state(name), opened.signals.trace(name)
        usable = opened.supervisor.working(SIGNALS) and state and not state.cause
        samples = [
            TracePoint(round(ago_s, 2), value and float(f"{value:.5g}")) for ago_s, value in trace
        ]
        value = samples[-1].value if usable and samples else None
        rows.append(SignalRow(name, signal.units, value, TRACE_S, samples))
    return rows
