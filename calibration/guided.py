"""The guided calibration and the daily weigh-check."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from calibration import records
from calibration.draft import Draft, Series
from calibration.fit import equation, fit, shortcomings, volumes
from calibration.line import Line, Operator, Scale, confirm
from calibration.priming import make_ready
from calibration.records import Calibration, Setup, Tolerance, WeighCheck
from calibration.weighing import Weigher
from devices.gate.doses import Correction

# Past these, the cause is a wrong syringe or a leak, which scaling must not hide.
_SLOPES = (0.75, 1.25)
_LARGEST_INTERCEPT = 0.25  # as a fraction of the dose
_SPARE = 1.1  # for the correction, and a dose or two repeated


def volumes_around(dose_ml: float, largest_ml: float) -> tuple[float, ...]:
    """Three volumes, a third of the dose apart, that the gate's limit allows."""
    thirds = (2, 3, 4) if dose_ml * 4 / 3 <= largest_ml else (1, 2, 3)
    return tuple(dose_ml if n == 3 else float(f"{dose_ml * n / 3:.2g}") for n in thirds)


@dataclass(frozen=True)
class Guide:
    folder: Path
    line: Line
    operator: Operator
    scale: Scale | None  # without one, weights are typed
    now: datetime
    tolerance: Tolerance
    signed: str = ""

    def calibrate(self, series: Series, lag_s: float = 0.0) -> Calibration:
        """Weigh, fit, verify with fresh doses, and store the result whether or not it passed."""
        draft, weigher = self._prepare(series)
        if all(weighing.stage == "fit" for weighing in draft.weighings):
            weigher.weigh_stage("fit", Correction())
        found = fit(volumes(draft.weighings, "fit", series.setup.density_g_ml))
        correction = Correction(found.slope, found.intercept_ml)
        self.operator.say(f"\nThe fit: {equation(found.slope, found.intercept_ml)}")
        if _correctable(correction, series.setup.dose_ml):
            self.operator.say(f"Now {series.doses_each} fresh doses, corrected, to verify that.")
            verdict = self._verify(draft, weigher, correction)
        else:
            reason = (
                "The error is too large to correct. Check the syringe's diameter in the rig file, "
                "and look for a leak or air."
            )
            verdict = {"passed": False, "reasons": (reason,)}
        fitted = {"slope": found.slope, "intercept_ml": found.intercept_ml, "lag_s": lag_s}
        made = Calibration(**self._common(draft), **verdict, **fitted)
        return self._store(draft, made)

    def check(self, setup: Setup, applied: Calibration, doses: int) -> WeighCheck:
        """Weigh a few doses as a run would give them."""
        series = Series(setup=setup, volumes_ml=(), doses_each=doses, corrects_by=applied.number)
        draft, weigher = self._prepare(series)
        verdict = self._verify(draft, weigher, Correction(applied.slope, applied.intercept_ml))
        made = WeighCheck(**self._common(draft), **verdict, calibration=applied.number)
        return self._store(draft, made)

    def _prepare(self, series: Series) -> tuple[Draft, Weigher]:
        draft = Draft(self.folder, series, self.now)
        if draft.weighings:
            question = (
                f"{len(draft.kept())} of {len(series.slots())} doses were weighed on "
                f"{draft.started:%Y-%m-%d at %H:%M}. Carry on from there?"
            )
            if not confirm(
                self.operator, question, default=draft.started.date() == self.now.date()
            ):
                draft.start_afresh()
        if draft.set_aside:
            self.operator.say(f"The earlier weights are kept in {draft.set_aside}")
        needed_ml = _SPARE * sum(slot.target_ml for slot in draft.pending())
        make_ready(self.line, self.operator, needed_ml, always_prime=series.corrects_by is None)
        weigher = Weigher(self.line, self.operator, self.scale, draft)
        weigher.begin()
        return draft, weigher

    def _verify(self, draft: Draft, weigher: Weigher, correction: Correction) -> dict[str, Any]:
        weigher.weigh_stage("verify", correction)
        (level,) = fit(volumes(draft.weighings, "verify", draft.series.setup.density_g_ml)).levels
        reasons = tuple(shortcomings(level, self.tolerance))
        return {
            "passed": not reasons,
            "reasons": reasons,
            "mean_ml": level.mean_ml,
            "bias_percent": level.bias_percent,
            "cv_percent": level.cv_percent,
        }

    def _common(self, draft: Draft) -> dict[str, Any]:
        return {
            **draft.series.setup.model_dump(),
            "made": self.now,
            "operator": self.signed,
            "balance": self.scale.title if self.scale else "",
            "tolerance": self.tolerance,
            "weighings": tuple(draft.weighings),
        }

    def _store(self, draft: Draft, made: records.R) -> records.R:
        stored = records.store(self.folder, made)
        draft.finish()
        return stored


def _correctable(found: Correction, dose_ml: float) -> bool:
    return (
        _SLOPES[0] <= found.slope <= _SLOPES[1]
        and abs(found.intercept_ml) <= _LARGEST_INTERCEPT * dose_ml
    )
