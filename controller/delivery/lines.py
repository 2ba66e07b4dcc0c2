"""The operator's work on one line. The console, the terminal and the bench all call these."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from calibration import priming, records
from calibration.density import ml_per_g, typical_g_ml
from calibration.fit import fit, shortcomings
from controller.bus.messages.tips import TipNamed
from controller.bus.messages.visit import Note
from controller.delivery.running_rig import RunningRig
from controller.rig.settings import find_line
from devices.clock import wall_time
from devices.gate.doses import Correction
from devices.pumps.ledger import (
    WATER,
    Flushed,
    Ledger,
    LiquidNamed,
    NewTube,
    Primed,
    Pushed,
    Weighed,
    is_water,
)
from devices.pumps.pump import Load, flow_ml_min
from labfiles.errors import BadInput, Refused
from paradigms.walking.walk import Outline

CHECK_DOSES = 3
UNKNOWN_LIQUID = "another liquid"
_PUSH_MM_MIN = 40  # of the plunger, which the slowest pump manages
PUSH_ML = 1.0  # the largest step of a prime or a flush
_HEADROOM = 0.95  # below a limit, so that the pump's rounding cannot pass it


def usual_dose(phases: Sequence[Outline], liquid: str) -> Load:
    """The protocol's commonest dose of this liquid, or else of any."""
    doses = [counted for phase in phases for counted in phase.dose_counts().items()]
    if not doses:
        raise BadInput("That protocol gives no liquid.", "Name one that does with --protocol.")
    own = [(dose, count) for dose, count in doses if dose.liquid.casefold() == liquid.casefold()]
    loads: Counter[Load] = Counter()
    for dose, count in own or doses:
        loads[Load(dose.volume_ml, dose.rate_ml_min)] += count
    return loads.most_common(1)[0][0]


@dataclass(frozen=True)
class WeighResult:
    passed: bool
    words: str


class GatedLine:
    """Calls that move liquid return when it has moved, and raise `Refused` if it did not."""

    def __init__(self, running: RunningRig, name: str) -> None:
        rig = running.launch.rig
        self._running, self.name = running, find_line(rig, name)
        self._line = line = rig.lines[self.name]
        self.liquid, self.capacity_ml, self.tubing_ml = line.liquid, line.holds_ml, line.tubing_ml
        self.tube_ml, self.flush_approved = line.tube_ml, line.flush_approved
        self.step_ml = min(PUSH_ML, _HEADROOM * rig.limits.dose_ml)
        self.to_weigh_ml: float | None = None  # dispensed into a cup whose weight is still due
        self._push_ml_min = min(
            flow_ml_min(line.bore_mm, _PUSH_MM_MIN), _HEADROOM * rig.limits.rate_ml_min
        )

    def ledger(self) -> Ledger:
        return self._running.ledger(self.name)

    def unreached_ml(self) -> float:
        return self.ledger().unreached_ml(self._line)

    def refill(self, volume_ml: float, liquid: str | None = None) -> None:
        """Note what the syringe now holds: the line's liquid, or water to rinse it with."""
        liquid = liquid and self._spelt(liquid)
        liquid = WATER if is_water(liquid) and liquid != self.liquid else liquid
        if liquid not in (None, self.liquid, WATER):
            raise BadInput(
                f"Line {self.name} is not for {liquid}.", f"Load {self.liquid} or water."
            )
        self._running.refill(self.name, volume_ml, liquid)
        self.to_weigh_ml = None

    def replace_tube(self) -> None:
        """Note that a new tube has just been fitted. It is empty."""
        self._running.change_line(self.name, NewTube())

    def prime(self, volume_ml: float | None = None, say: priming.Say = str) -> None:
        """Pump liquid through, by default enough to carry the load to where it is checked."""
        priming.prime(self, priming.prime_ml(self) if volume_ml is None else volume_ml, say)

    def set_primed(self, primed: bool) -> None:
        """Note whether the operator has pushed the current load through the tube by hand."""
        self._running.set_primed(self.name, primed)

    def end_priming(self) -> None:
        self._running.change_line(self.name, Primed(by_hand=False))

    def begin_flushing(self) -> None:
        self._running.set_primed(self.name, False)

    def flush(self, volume_ml: float | None = None, say: priming.Say = str) -> None:
        volume_ml = priming.flush_ml(self) if volume_ml is None else volume_ml
        priming.flush(self, volume_ml, say)
        if self._line.tube_known and volume_ml >= self.tube_ml:
            thorough = volume_ml >= priming.flush_ml(self) - 1e-9
            self._running.change_line(self.name, Flushed(thorough))

    def name_tip(self, liquid: str) -> None:
        """Note what came out of the tip. A wrong liquid bars every line that it may concern."""
        running, liquid = self._running, self._spelt(liquid)
        running.change_line(self.name, LiquidNamed(liquid))
        running.supervisor.emit(TipNamed(self.name, liquid, liquid == self.liquid))
        if liquid != self.liquid:
            barred = (name for name in running.launch.rig.lines if running.ledger(name).wrong)
            running.alert(
                "error",
                f"Line {self.name} gives {liquid}, and should give {self.liquid}. Barred until "
                f"flushed and named rightly: {', '.join(barred)}.",
            )

    def dispense(self, dose: Load) -> float:
        """Give a few calibrated doses into one cup. Returns the millilitres that it should hold."""
        if not self.ledger().primed:
            raise Refused(f"Line {self.name} is not primed.", "Prime it first.")
        for _ in range(CHECK_DOSES):
            self.give(dose.volume_ml, dose.rate_ml_min, calibrated=True)
        self.to_weigh_ml = CHECK_DOSES * dose.volume_ml
        return self.to_weigh_ml

    def weigh(self, grams: float) -> WeighResult:
        """Judge that cup. The result is journalled, and kept with the line and its calibration."""
        if (expected_ml := self.to_weigh_ml) is None:
            raise Refused(f"Dispense from line {self.name} first.")
        running = self._running
        applied = running.launch.calibrations.get(self.name)
        held = self.ledger().liquid or self.liquid
        density_g_ml = (
            applied.density_g_ml if applied and held == self.liquid else typical_g_ml(held)
        )
        expected_g = expected_ml / ml_per_g(density_g_ml)
        if not 0 <= grams <= 3 * expected_g:  # a slip of the finger, or a very wrong syringe
            self.note_weighing(False, 100 * (grams / expected_g - 1))
            raise BadInput(
                f"{grams:g} g is implausible: about {expected_g:.2f} g was expected.",
                "Give the mass of the liquid alone. Until then, the check counts as failed.",
            )
        (level,) = fit([(expected_ml, grams * ml_per_g(density_g_ml))]).levels
        tolerance = applied.tolerance if applied else records.Tolerance()
        reasons = shortcomings(level, tolerance)
        self.note_weighing(not reasons, level.bias_percent)
        self.to_weigh_ml = None
        if applied:
            check = records.WeighCheck(
                **applied.model_dump(include=set(records.Setup.model_fields)),
                made=wall_time(),
                tolerance=tolerance,
                weighings=(
                    records.Weighing(stage="verify", dose=1, target_ml=expected_ml, mass_g=grams),
                ),
                passed=not reasons,
                reasons=tuple(reasons),
                mean_ml=applied.dose_ml * level.mean_ml / expected_ml,
                bias_percent=level.bias_percent,
                calibration=applied.number,
            )
            with running.clock.blocking():
                records.store(running.launch.state_folder, check)
        verdict = (
            f"Weigh-check of {self.name} {'FAILED' if reasons else 'passed'}: {level.mean_ml:.3f} "
            f"ml of {expected_ml:g} ml ({level.bias_percent:+.1f} %) at {density_g_ml:.3f} g/ml."
        )
        running.supervisor.emit(Note(words := " ".join([verdict, *reasons])))
        return WeighResult(not reasons, words)

    def note_weighing(
        self, passed: bool, bias_percent: float | None, calibration: int | None = None
    ) -> None:
        self._running.change_line(self.name, Weighed(passed, bias_percent, calibration))

    def push(self, volume_ml: float) -> None:
        self.give(volume_ml, self._push_ml_min, calibrated=False)
        if self.unreached_ml():
            self._running.change_line(self.name, Pushed(volume_ml))

    def dose(self, volume_ml: float, rate_ml_min: float, correction: Correction) -> None:
        load = correction.command(volume_ml, rate_ml_min)
        self.give(load.volume_ml, load.rate_ml_min, calibrated=False)

    def give(self, volume_ml: float, rate_ml_min: float, *, calibrated: bool) -> None:
        self._running.require_idle()
        self.to_weigh_ml = None
        done = self._running.dose(self.name, volume_ml, rate_ml_min, "bench", calibrated)
        if done.outcome != "completed":
            raise Refused(f"Line {self.name}: the dose was cut short. {done.reason}")

    def _spelt(self, liquid: str) -> str:
        """A liquid as the rig file spells it."""
        known = (WATER, *(line.liquid for line in self._running.launch.rig.lines.values()))
        return {name.casefold(): name for name in known}.get(liquid.strip().casefold(), liquid)
