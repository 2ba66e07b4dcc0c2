"""Bench work on a running running: its lines as `calibration` wants them, with no questions."""

from calibration import priming, records
from calibration.density import ml_per_g, typical_g_ml
from calibration.fit import fit, shortcomings
from controller.bus.messages.visit import Note
from controller.rig.settings import Rig
from controller.pumping.running_rig import RunningRig
from devices.clock import wall_time
from devices.pumps.gate import Correction
from devices.pumps.pump import flow_ml_min
from devices.pumps.state import Ledger
from labfiles.errors import BadInput, Refused

CHECK_DOSES = 3
_PUSH_MM_MIN = 40  # of the plunger, which the slowest pump manages
_PUSH_ML = 1.0
_HEADROOM = 0.95  # below a limit, so that the pump's rounding cannot pass it


def find_line(rig: Rig, typed: str) -> str:
    """A line by its name or its liquid, in any case."""
    names = {line.liquid.casefold(): name for name, line in rig.lines.items()}
    names |= {name.casefold(): name for name in rig.lines}
    if typed.casefold() not in names:
        raise BadInput(
            f"There is no line '{typed}'. The rig has: {', '.join(rig.lines) or 'none'}."
        )
    return names[typed.casefold()]


class GatedLine:
    def __init__(self, running: RunningRig, name: str) -> None:
        rig = running.launch.rig
        self._station, self.name = running, find_line(rig, name)
        line = rig.lines[self.name]
        self.capacity_ml, self.tubing_ml = line.holds_ml, line.tubing_ml
        self.step_ml = min(_PUSH_ML, _HEADROOM * rig.limits.dose_ml)
        self._push_ml_min = min(
            flow_ml_min(line.bore_mm, _PUSH_MM_MIN), _HEADROOM * rig.limits.rate_ml_min
        )

    def ledger(self) -> Ledger:
        return self._station.gate.state.lines.get(self.name, Ledger())

    def refill(self, volume_ml: float) -> None:
        self._station.refill(self.name, volume_ml)

    def set_primed(self, primed: bool) -> None:
        self._station.set_primed(self.name, primed)

    def push(self, volume_ml: float) -> None:
        self.give(volume_ml, self._push_ml_min, calibrated=False)

    def dose(self, volume_ml: float, rate_ml_min: float, correction: Correction) -> None:
        load = correction.command(volume_ml, rate_ml_min)
        self.give(load.volume_ml, load.rate_ml_min, calibrated=False)

    def give(self, volume_ml: float, rate_ml_min: float, *, calibrated: bool) -> None:
        running = self._station
        done = running.dose(self.name, volume_ml, rate_ml_min, "bench", calibrated)
        if done.outcome != "completed":
            raise Refused(f"Line {self.name}: the dose was cut short. {done.reason}")


def prime(running: RunningRig, line: str, volume_ml: float | None = None) -> None:
    gated = GatedLine(running, line)
    priming.prime(gated, priming.prime_ml(gated) if volume_ml is None else volume_ml, _unsaid)


def flush(running: RunningRig, line: str, volume_ml: float | None = None) -> None:
    gated = GatedLine(running, line)
    priming.flush(gated, priming.flush_ml(gated) if volume_ml is None else volume_ml, _unsaid)


def _unsaid(progress: str) -> None:
    """Whoever watches a running sees its doses."""


def weigh_check(running: RunningRig, line: str, volume_ml: float, rate_ml_min: float) -> float:
    """Give a few calibrated doses into one cup, and return the millilitres that it should hold."""
    gated = GatedLine(running, line)
    if not gated.ledger().primed:
        raise Refused(f"Line {line} is not primed. Prime it first.")
    for _ in range(CHECK_DOSES):
        gated.give(volume_ml, rate_ml_min, calibrated=True)
    return CHECK_DOSES * volume_ml


def judge_weight(running: RunningRig, line: str, expected_ml: float, grams: float) -> str:
    """The verdict on that cup. It is journalled, and stored with the line's calibration."""
    launch = running.launch
    applied = launch.calibrations.get(line)
    density_g_ml = applied.density_g_ml if applied else typical_g_ml(launch.rig.lines[line].liquid)
    expected_g = expected_ml / ml_per_g(density_g_ml)
    if not 0 <= grams <= 3 * expected_g:
        raise BadInput(
            f"{grams:g} g is implausible: about {expected_g:.2f} g was expected. "
            "Give the mass of the liquid alone."
        )
    (level,) = fit([(expected_ml, grams * ml_per_g(density_g_ml))]).levels
    tolerance = applied.tolerance if applied else records.Tolerance()
    reasons = shortcomings(level, tolerance)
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
            records.store(launch.state_folder, check)
    verdict = (
        f"Weigh-check of {line} {'FAILED' if reasons else 'passed'}: {level.mean_ml:.3f} ml of "
        f"{expected_ml:g} ml ({level.bias_percent:+.1f} %) at {density_g_ml:.3f} g/ml."
    )
    running.supervisor.emit(Note(verdict := " ".join([verdict, *reasons])))
    return verdict
