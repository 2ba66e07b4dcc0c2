"""The gate that every drop passes. It only decides: it has no clock, port or file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

from msgspec import Struct

from devices.pumps.ledger import (
    WATER,
    Flushed,
    Flushing,
    Ledger,
    LineChange,
    LiquidNamed,
    Loaded,
    NewTube,
    Primed,
    Pushed,
    Superseded,
    Weighed,
    WrongLiquid,
)
from devices.pumps.line import Limits, Line
from devices.pumps.pump import Load
from devices.pumps.state import RigState
from labfiles.errors import BadInput, Refused

LATEST_S = 0.05  # a dose that cannot start by then is dropped
LEASE_S = 0.5  # a queued dose expires this long after its requester was last heard
_LEAST = 0.001  # less would round to 0, which to a pump means "without end"
_SLACK = 1e-9
LARGEST_SYRINGE_ML = 500.0

Purpose = Literal["trial", "practice", "bench"]  # the first two go into a mouth


class Dose(Struct, frozen=True):
    noun: ClassVar[str] = "dose"
    id: str
    line: str
    volume_ml: float
    rate_ml_min: float
    purpose: Purpose
    calibrated: bool = True  # False while a calibration is being measured

    @property
    def oral(self) -> bool:
        return self.purpose != "bench"


class Train(Struct, frozen=True):
    """One stimulus: pulses to a stimulator's trigger input."""

    noun: ClassVar[str] = "stimulus"
    id: str
    name: str
    pulses: int
    interval_s: float
    purpose: Purpose


@dataclass(frozen=True)
class Correction:
    """A line's calibration: delivered = slope × commanded + intercept."""

    slope: float = 1.0
    intercept_ml: float = 0.0
    lag_s: float = 0.0

    def command(self, volume_ml: float, rate_ml_min: float) -> Load:
        """The rate is scaled with the volume, so that the dose still takes the same time."""
        commanded_ml = (volume_ml - self.intercept_ml) / self.slope
        return Load(commanded_ml, rate_ml_min * commanded_ml / volume_ml)


def check_size(
    limits: Limits, correction: Correction, volume_ml: float, rate_ml_min: float
) -> Load:
    """What to command for a dose. Neither that nor the dose as asked for may pass a limit."""
    if not (_LEAST <= volume_ml < math.inf and _LEAST <= rate_ml_min < math.inf):
        raise Refused(f"A dose of {volume_ml:g} ml at {rate_ml_min:g} ml/min makes no sense.")
    load = correction.command(volume_ml, rate_ml_min)
    if not min(load.volume_ml, load.rate_ml_min) >= _LEAST:
        raise Refused(f"{volume_ml:g} ml is below what the line's calibration covers.")
    _check_limits(limits, Load(volume_ml, rate_ml_min), load)
    return load


def check_load(name: str, line: Line, volume_ml: float) -> None:
    most_ml = line.holds_ml or LARGEST_SYRINGE_ML
    if not 0 <= volume_ml <= most_ml:
        raise BadInput(
            f"Line {name} cannot hold {volume_ml:g} ml: it holds 0 to {most_ml:g} ml.",
            "Enter the volume again, or correct the syringe in the rig file.",
        )


def _check_limits(limits: Limits, dose: Load, load: Load) -> None:
    for key, unit, asked, commanded in (
        ("dose_ml", "ml", dose.volume_ml, load.volume_ml),
        ("rate_ml_min", "ml/min", dose.rate_ml_min, load.rate_ml_min),
    ):
        if max(asked, commanded) > (limit := getattr(limits, key)) + _SLACK:
            why = f" ({commanded:.4g} after calibration)" if commanded > asked else ""
            raise Refused(
                f"{asked:g} {unit}{why} is over the rig's limit of {limit:g} {unit} "
                f"(limits.{key}). Ask for less."
            )


class Gate:
    """A dose is `admit`ted ahead of time, which counts it in full, and `release`d when due.

    Only a dose that is known not to have been sent may be `refund`ed. `person` names whose visit
    this is, and is empty at the bench.
    """

    def __init__(
        self,
        limits: Limits,
        lines: Mapping[str, Line],
        corrections: Mapping[str, Correction],
        state: RigState,
        total_ml: float,
        now: float,
        person: str = "",
        other_visits_ml: float = 0.0,
    ) -> None:
        self._other_visits_ml = other_visits_ml  # of that person, today
        self.state, self.total_ml, self._person = state, total_ml, person
        self.armed = False
        self._limits, self._lines, self._corrections = limits, lines, corrections
        self._seen: set[str] = set()
        self._admitted: dict[str, tuple[Load, int]] = {}
        self.halts = 0  # what was admitted before the latest one is void
        # The previous launch's last dose may have been a moment ago.
        self._last_oral_at = now if total_ml or other_visits_ml else -math.inf
        for name in lines:
            state.lines.setdefault(name, Ledger())

    def correction(self, dose: Dose) -> Correction:
        return self._corrections.get(dose.line, Correction()) if dose.calibrated else Correction()

    def admit(self, dose: Dose) -> Load:
        self.require_new(dose)
        self._require_open(dose)
        load = check_size(self._limits, self.correction(dose), dose.volume_ml, dose.rate_ml_min)
        self._count(dose, load, self.halts)
        if not dose.oral:
            self.state.lines[dose.line].begin_pushing()
        return load

    def amend(self, dose: Dose, load: Load) -> float:
        """Limit and count the dose as the pump has rounded it. Returns its part of the total."""
        halts = self._admitted[dose.id][1] if dose.id in self._admitted else -1
        self.refund(dose)
        _check_limits(self._limits, Load(dose.volume_ml, dose.rate_ml_min), load)
        self._count(dose, load, halts)
        return self.counted_ml(dose, load)

    def overran(self, dose: Dose, excess_ml: float) -> None:
        """Count what a pump gave beyond its dose."""
        self.total_ml += excess_ml if dose.oral else 0
        if (ledger := self.state.lines[dose.line]).left_ml is not None:
            ledger.left_ml = max(ledger.left_ml - excess_ml, 0)

    def _count(self, dose: Dose, load: Load, halts: int) -> None:
        counted_ml, ledger = self.counted_ml(dose, load), self.state.lines[dose.line]
        had_ml = self.total_ml + self._other_visits_ml
        if had_ml + counted_ml > self._limits.total_ml + _SLACK and dose.oral:
            raise Refused(
                f"The participant has had {had_ml:.2f} ml, and this dose would pass the limit "
                f"of {self._limits.total_ml:g} ml (limits.total_ml)."
            )
        if ledger.left_ml is not None:
            if load.volume_ml > ledger.left_ml + _SLACK:
                raise Refused(f"Line {dose.line} has only {ledger.left_ml:.2f} ml left. Refill it.")
            ledger.left_ml = max(ledger.left_ml - load.volume_ml, 0)
        self.total_ml += counted_ml
        self._admitted[dose.id] = (load, halts)

    def counted_ml(self, dose: Dose, load: Load) -> float:
        """What a dose adds to the visit's total: the most of asked, commanded and expected."""
        correction = self.correction(dose)
        expected_ml = round(correction.slope * load.volume_ml + correction.intercept_ml, 9)
        return max(dose.volume_ml, load.volume_ml, expected_ml) if dose.oral else 0.0

    def stands(self, dose: Dose) -> bool:
        """Whether it was admitted, and nothing has been stopped or disarmed since."""
        return dose.id in self._admitted and self._admitted[dose.id][1] == self.halts

    def release(self, dose: Dose, due: float, heard_at: float, now: float) -> None:
        """The last check before the run command, with no wait in between. Given once a dose."""
        self._require_open(dose)
        if not self.stands(dose):
            raise Refused("The dose was queued before the pumps were stopped or disarmed.")
        self.require_on_time(due, now)
        self.require_vouched(dose, heard_at, now)
        if dose.oral:
            if now - self._last_oral_at < self._limits.spacing_s - _SLACK:
                raise Refused(
                    f"The last dose or restart was {now - self._last_oral_at:.1f} s ago, and the "
                    f"rig's limit is {self._limits.spacing_s:g} s (limits.spacing_s). Wait."
                )
            self._last_oral_at = now
        del self._admitted[dose.id]

    def refund(self, dose: Dose) -> None:
        if admitted := self._admitted.pop(dose.id, None):
            self.total_ml -= self.counted_ml(dose, admitted[0])
            if (ledger := self.state.lines[dose.line]).left_ml is not None:
                ledger.left_ml += admitted[0].volume_ml

    def arm(self) -> None:
        self.require_unlatched()
        self.armed = True

    def disarm(self) -> None:
        self.armed = False
        self.halts += 1

    def stop(self, reason: str) -> None:
        self.disarm()
        self.state.stopped = self.state.stopped or reason

    def alarm(self, line: str, message: str) -> None:
        self.disarm()
        self.state.latch_alarm(line, message)

    def check_reset(self) -> None:
        """A blocked line may hold pressure, which must not be let out into a mouth."""
        if self.state.alarms and self.state.mouthpiece_in:
            raise Refused(
                "A pump raised an alarm. Take the mouthpiece out and clear the line first."
            )

    def reset(self) -> None:
        self.check_reset()
        self.state.stopped, self.state.alarms = None, {}

    def set_mouthpiece(self, inserted: bool) -> None:
        if inserted != self.state.mouthpiece_in:
            self.disarm()
        self.state.mouthpiece_in = inserted
        self.state.mouthpiece_of = self._person if inserted else None
        for ledger in self.state.lines.values() if inserted else ():
            ledger.enter_mouth(self._person)

    def change_line(self, name: str, change: LineChange) -> None:
        """Note a piece of work on a line."""
        self._require_line(name)
        line, ledger = self._lines[name], self.state.lines[name]
        if self.state.mouthpiece_in and not isinstance(change, LiquidNamed | Weighed | Superseded):
            raise Refused("The mouthpiece is in.", "Take it out before working on a line.")
        match change:
            case Loaded():
                check_load(name, line, change.volume_ml)
                self.disarm()
                self._admitted.clear()  # or a refund would add to the new fill
                ledger.load(change, line, self._person)
            case Flushing():
                ledger.begin_flushing()
            case Pushed():
                ledger.moved_ml += change.volume_ml
            case Primed():
                ledger.end_priming(line, change.by_hand)
            case Flushed():
                ledger.end_flushing(change.thorough)
            case LiquidNamed():
                self._name_liquid(name, change.liquid)
            case Weighed():
                ledger.note_weighing(change)
            case NewTube():
                ledger.replace_tube()
            case Superseded():
                ledger.forget_contents()

    def _name_liquid(self, name: str, liquid: str) -> None:
        line, ledger = self._lines[name], self.state.lines[name]
        if liquid == line.liquid:
            unready = ledger.unready(name, line, self._person)
            if unready and unready.step != "name_tip":
                raise Refused(unready.cause, unready.remedy)
            ledger.confirm_tip(line)
            return
        # The line that should give this liquid is wrong too. An unknown liquid may be any line's.
        owners = [other for other in self._lines if self._lines[other].liquid == liquid]
        self.disarm()
        for barred in {name, *(owners if owners or liquid == WATER else self._lines)}:
            self.state.lines[barred].bar(WrongLiquid(name, liquid))

    def _require_line(self, line: str) -> None:
        if line not in self._lines:
            raise Refused(f"There is no line '{line}'. The lines are: {', '.join(self._lines)}.")

    def _require_open(self, dose: Dose) -> None:
        self._require_line(dose.line)
        self.require_unlatched()
        if not dose.oral and self.state.mouthpiece_in:
            raise Refused("The mouthpiece is in. Take it out before priming, flushing or weighing.")
        if dose.oral:
            ledger = self.state.lines[dose.line]
            unready = ledger.unready(dose.line, self._lines[dose.line], self._person)
            if not self.state.mouthpiece_in:
                first = f"{unready.cause} {unready.remedy}" if unready else "Put it in first."
                raise Refused("The mouthpiece is out.", first)
            if unready:
                raise Refused(unready.cause, unready.remedy)
            if not self.state.in_mouth_of(self._person):
                raise Refused("The mouthpiece was put in for another visit.", "Say where it is.")
        self.require_arming_fits(dose)

    # The rules for all that acts on a person. `StimulusGate` applies them too.

    def require_new(self, output: Dose | Train) -> None:
        if output.id in self._seen:
            raise Refused(f"This {output.noun} was asked for before.")
        self._seen.add(output.id)

    def require_unlatched(self) -> None:
        if blocked := latch_message(self.state):
            raise Refused(blocked)

    def require_arming_fits(self, output: Dose | Train) -> None:
        if (output.purpose == "trial") != self.armed:
            raise Refused("A run is armed. Wait for its end." if self.armed else "No run is armed.")

    def require_on_time(self, due: float, now: float) -> None:
        if now > due + LATEST_S:
            raise Refused(f"It would have started {1000 * (now - due):.0f} ms late.")

    def require_vouched(self, output: Dose | Train, heard_at: float, now: float) -> None:
        if now > heard_at + LEASE_S:
            raise Refused(
                f"The {output.noun} was not confirmed in time by the process that asked for it."
            )


def latch_message(state: RigState) -> str | None:
    """Why nothing can be given, and what lifts that; None if nothing is latched."""
    for line, alarm in state.alarms.items():
        first = "Take the mouthpiece out, clear" if state.mouthpiece_in else "Clear"
        return f"Line {line}: {alarm} {first} the line, reset and prime."
    if state.stopped:
        return f"STOP is latched ({state.stopped}). Reset it to go on."
    return None
