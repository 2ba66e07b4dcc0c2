"""Defects in how doses and stimuli are given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from unittest import mock

from controller.bus.messages.doses import Lapse, Release
from controller.visit.state import VisitState
from controller.workers.dispenser import Dispenser
from controller.workers.gate import Pumps
from controller.workers.trigger_port import TriggerPort
from devices.gate.doses import Correction, Dose, Gate
from devices.gate.stimuli import StimulusGate
from devices.pumps.driver import Driver
from devices.pumps.ledger import Ledger
from devices.pumps.pump import Load, NoReply
from devices.triggers.drivers import ByteBox

_start, _store, _require_open = Driver.start, Pumps.store, Gate._require_open
_first_trial, _command = VisitState.first_trial, Correction.command
_queue, _call, _open_box = Dispenser.queue, Dispenser._call, ByteBox.__init__
_new_gate, _release, _write = StimulusGate.__init__, StimulusGate.release, TriggerPort._write


def _start_again(self: Driver) -> None:
    try:
        _start(self)
    except NoReply:
        self._run()


def _store_without_waiting(self: Pumps, intent: Any) -> Callable[[], bool]:
    _store(self, intent)
    return lambda: True


def _one_trial_earlier(self: VisitState, choice: Any) -> int:
    return max(_first_trial(self, choice) - 1, 1)


def _calibrate_twice(self: Correction, volume_ml: float, rate_ml_min: float) -> Load:
    once = _command(self, volume_ml, rate_ml_min)
    return _command(self, once.volume_ml, once.rate_ml_min)


def _open_for_any_line(self: Gate, dose: Dose) -> None:
    """Only the gate is blind. The readiness list still asks for each step."""
    with mock.patch.object(Ledger, "unready", lambda *_: None):
        _require_open(self, dose)


def _give_what_lapses(self: Dispenser, order: Any) -> None:
    _queue(self, Release(order.id, order.line, order.t) if isinstance(order, Lapse) else order)


def _call_from_now(self: Dispenser, request: Any, load: Any, release: Release) -> Any:
    release.known_at = self._clock.now()
    return _call(self, request, load, release)


def _gate_with_electrodes_on(self: StimulusGate, *given: Any) -> None:
    _new_gate(self, *given)
    self.electrodes_on = set(self.stimulators)


def _gate_without_count(self: StimulusGate, *given: Any) -> None:
    _new_gate(self, *given)
    self.given.clear()


def _release_without_spacing(self: StimulusGate, *given: Any) -> None:
    self._last_pulse_at.clear()
    _release(self, *given)


def _write_unmasked(self: TriggerPort, now: float, fire: int, fire_until: float) -> bool:
    """A marker that waits has the stimulator's bit set."""
    for marker in self._waiting:
        marker.code |= self.plan.reserved * marker.held_up
    with mock.patch.object(self, "plan", replace(self.plan, reserved=0)):
        return _write(self, now, fire, fire_until)


def _open_with_lines_high(self: ByteBox, clock: Any, port: Any) -> None:
    port.write(b"\xff")
    _open_box(self, clock, port)


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "gate": lambda: mock.patch.object(Gate, "release", lambda *_: None),
    "resend": lambda: mock.patch.object(Driver, "start", _start_again),
    "write-ahead": lambda: mock.patch.object(Pumps, "store", _store_without_waiting),
    "alarm": lambda: mock.patch.object(Pumps, "alarm", lambda *_: None),
    "retrial": lambda: mock.patch.object(VisitState, "first_trial", _one_trial_earlier),
    "calibrated-twice": lambda: mock.patch.object(Correction, "command", _calibrate_twice),
    "uncalibrated": lambda: mock.patch.object(Gate, "correction", lambda *_: Correction()),
    "unready-line": lambda: mock.patch.object(Gate, "_require_open", _open_for_any_line),
    # These show only in visits with prepared doses and a stimulator.
    "lapse": lambda: mock.patch.object(Dispenser, "queue", _give_what_lapses),
    "stale-press": lambda: mock.patch.object(Dispenser, "_call", _call_from_now),
    "train": lambda: mock.patch.object(StimulusGate, "stands", lambda *_: True),
    "electrodes": lambda: mock.patch.object(StimulusGate, "__init__", _gate_with_electrodes_on),
    "count": lambda: mock.patch.object(StimulusGate, "__init__", _gate_without_count),
    "spacing": lambda: mock.patch.object(StimulusGate, "release", _release_without_spacing),
    "marker": lambda: mock.patch.object(TriggerPort, "_write", _write_unmasked),
    "start-up": lambda: mock.patch.object(ByteBox, "__init__", _open_with_lines_high),
}
