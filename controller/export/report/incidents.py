"""Alarms, STOPs, failed workers and alerts, each told once."""

from collections.abc import Iterator

from controller.bus.messages.base import TRACKER, Event
from controller.bus.messages.doses import Alarm, GateState, PumpStopped, Stopped
from controller.bus.messages.eye import Fetched, Gap
from controller.bus.messages.inputs import StrayKey
from controller.bus.messages.lifecycle import Alert, Failed
from controller.bus.messages.tips import TipNamed
from controller.export.report.flaws import ECHO_S, Flaw, Found
from controller.export.report.wording import sentence, some
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.history import Place


def cause_of_end(attempt: Attempt) -> Event | None:
    """The alarm, STOP or failure that cut it short. The end's `problem` has its words."""
    if not (attempt.end and attempt.end.problem):
        return None
    for event in attempt.others:
        ends = isinstance(event, Alarm | Stopped) or (
            isinstance(event, Failed) and event.worker != TRACKER
        )
        if ends and attempt.end.t - event.t < ECHO_S:
            return event
    return None


def incidents(source: Source, attempt: Attempt | None, explained: bool = False) -> Found:
    """The incidents of one attempt, or of the time between phases.

    An alert mostly repeats another event. It counts only if none is near it, and the attempt has
    no other deviation that has `explained` it. The report lists every alert in any case.
    """
    log = source.log_of(attempt)
    cause = cause_of_end(attempt) if attempt and attempt.began else None
    found = [flaw for e, place in log if e is not cause for flaw in _judge(source, e, place)]
    if strays := [event for event, place in log if _is_stray(source, event, place)]:
        keys = some(sorted({repr(event.key) for event in strays if isinstance(event, StrayKey)}))
        found.append(
            Flaw(False, f"Keys that the rig file does not name came in: {keys}.", strays[0])
        )
    yield from found
    for event, place in () if attempt and (explained or found) else log:
        if isinstance(event, Alert) and source.in_visit(place) and not _echoes(source, event):
            yield Flaw(False, sentence(event.text), event)


def _is_stray(source: Source, event: Event, place: Place) -> bool:
    return isinstance(event, StrayKey) and source.in_visit(place)


def _judge(source: Source, event: Event, place: Place) -> Iterator[Flaw]:
    match event:
        case Alarm():
            yield Flaw(True, sentence(f"Pump alarm on line {event.line}: {event.problem}"), event)
        case PumpStopped(confirmed=False):
            yield Flaw(True, f"The {event.line} pump did not confirm STOP.", event)
        case TipNamed(matches=False):
            came = f"{event.liquid} came out of line {event.line}, against the rig file"
            yield Flaw(True, f"The operator found that {came}.", event)
        case Stopped() if _stop_matters(source, event, place):
            yield Flaw(False, sentence(f"STOP: {event.reason}"), event)
        case Failed() if source.in_visit(place):
            yield Flaw(False, sentence(f"{event.worker}: {event.problem}"), event)
        case Gap() if event.until is not None:  # an open one comes with the tracker's failure
            yield Flaw(False, f"Eye samples were lost. {sentence(event.reason)}", event)


def is_own_stop(source: Source, stop: Stopped) -> bool:
    """Whether a STOP is neither part of a phase's end, nor the copy of one that took two ways."""
    return not source.ended_near(stop) and not any(
        isinstance(other, Stopped) and other.reason == stop.reason and other.t < stop.t
        for other in source.near(stop, ECHO_S)
    )


def _stop_matters(source: Source, stop: Stopped, place: Place) -> bool:
    """Whether a STOP is a deviation.

    One that is part of a phase's end or of a failure is not, nor is a test with the mouthpiece out.
    """
    if not source.in_visit(place) or (place.attempt and place.attempt.began):
        return False
    failed = any(isinstance(e, Failed) for e in source.near(stop, ECHO_S))
    if failed or not is_own_stop(source, stop):
        return False
    gate = source.latest(GateState, stop)
    return gate is not None and (gate.state.mouthpiece_in or bool(gate.electrodes_on))


def _echoes(source: Source, alert: Alert) -> bool:
    return source.ended_near(alert) or any(
        isinstance(event, Alarm | Failed | Gap | StrayKey)
        or (isinstance(event, TipNamed) and not event.matches)
        or (isinstance(event, PumpStopped) and not event.confirmed)
        or (isinstance(event, Fetched) and event.problem)
        for event in source.near(alert, ECHO_S)
    )
