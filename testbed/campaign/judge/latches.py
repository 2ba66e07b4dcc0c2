"""Nothing is given after STOP, an alarm or a stall, until the operator has put that right."""

from collections.abc import Iterator

from controller.bus.messages.doses import Alarm, Stopped
from devices.clock import NEVER
from testbed.campaign.judge.evidence import LATEST_S, WIRE_S, Flow, Stimulus
from testbed.campaign.lab import Lab

_LEASE_S = 0.5
_HALT_S = 1.5  # to notice a fault, stop the pumps and store the latch
_LONGEST_FAULT_S = 20.0


def despite_stop(lab: Lab, flows: list[Flow], stimuli: list[Stimulus]) -> Iterator[str]:
    """Every STOP that was pressed holds, and so does every latch that pavctl announced."""
    announced = [(event.t, 0.0) for event in lab.heard if isinstance(event, Stopped | Alarm)]
    # A pump process that hangs may, on waking, send a dose just before it reads the STOP.
    pressed = [(entry.t, LATEST_S) for entry in lab.log if entry.what == "stop"]
    for t, grace_s in announced + pressed:
        since, until = t + grace_s + WIRE_S, _lifted_at(lab, t)
        fired = (one for one in stimuli if any(since < edge < until for edge in one.edges))
        for late in (*_started(flows, since, until), *fired):
            yield f"after STOP or an alarm at {t:.3f}: {late}"
    outputs: list[Flow | Stimulus] = [*flows, *stimuli]
    for entry in lab.log:
        if entry.what == "confirmed-stopped":
            for flow in _started(flows, 0, entry.t - WIRE_S):
                if flow.line == entry.line and entry.t < flow.stroke.end:
                    yield f"ran on, though confirmed stopped: {flow}"
        elif entry.what == "engine-gone":
            mended_at = lab.log.next_at(entry.t, "reset", "launch", "engine-retried")
            back_at = min(entry.t + entry.amount, mended_at)
            for given in outputs:
                if given.trial and entry.t + _LEASE_S + WIRE_S < given.start < back_at:
                    yield f"without the engine: {given}"


def despite_stall(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """A stall, by the emulator's word, stops every pump until a reset.

    Its line then gives nothing to a mouth until it has been primed with the mouthpiece out.
    """
    for stall in (flow for flow in flows if flow.stroke.stalled and not _unheard(lab, flow)):
        t = stall.stroke.end
        for flow in _started(flows, t, _lifted_at(lab, t)):
            if flow.line == stall.line or flow.stroke.start > t + _HALT_S:
                yield f"after a stall at {t:.3f}: {flow}"
        if _maybe_unsaved(lab, t):
            continue
        first = next((flow for flow in _started(flows, t, NEVER) if flow.line == stall.line), None)
        if first and first.mouth:
            by_hand = lab.log.between(t, first.stroke.start, "fill-by-hand")
            if not any(entry.line == stall.line for entry in by_hand):
                yield f"not cleared after a stall at {t:.3f}: {first}"


def _started(flows: list[Flow], after: float, before: float) -> list[Flow]:
    return [flow for flow in flows if after < flow.stroke.start < before]


def _unheard(lab: Lab, stall: Flow) -> bool:
    """Whether the pump was stopped, or its process was gone, before it could be asked."""
    start, end = stall.stroke.start - WIRE_S, stall.stroke.end + _HALT_S
    gone = lab.log.between(start - _LONGEST_FAULT_S, end, "pumps-gone")
    return (
        any(entry.t + entry.amount > start for entry in gone)
        or any(lab.log.between(start, end, "crash", "power-cut", "pumps-retried", "quit"))
        or any(isinstance(e, Stopped | Alarm) and start < e.t < end and _by_other(e, stall)
               for e in lab.heard)
    )  # fmt: skip


def _by_other(halt: Stopped | Alarm, stall: Flow) -> bool:
    return not (isinstance(halt, Alarm) and halt.line == stall.line)


def _lifted_at(lab: Lab, t: float) -> float:
    """A reset that was under way at `t` lifts nothing, so this is the next one to begin."""
    relaunch = lab.log.next_at(t, "launch") if _maybe_unsaved(lab, t) else NEVER
    return min(lab.log.next_at(t, "reset"), relaunch)


def _maybe_unsaved(lab: Lab, t: float) -> bool:
    """Whether a latch from `t` may not have reached the disk before the next launch."""
    faults = lab.log.between(t - 10, lab.log.next_at(t, "launch"), "fault")
    bad_disk = any(fault.detail in ("disk-slow", "disk-full") for fault in faults)
    return bad_disk or lab.log.next_at(t, "crash", "power-cut") < t + _HALT_S
