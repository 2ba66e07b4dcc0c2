"""The rig and protocol of a short visit."""

import random
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from PIL import Image

from calibration import records
from controller.rig.launch import simulation_folder
from controller.rig.settings import mock_rig
from controller.visit.setup import Visit, prepare_visit
from devices.pumps.families import FAMILIES
from paradigms.catalogue import load_protocol
from paradigms.paradigm import Subject
from paradigms.sequential.stimuli import DROPS, cue_names

LINES = ("juice", "neutral")
_MADE = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Setup:
    """By default the smoke protocol, on two chained New Era pumps and without a tracker."""

    families: tuple[str, str] = ("new-era", "new-era")
    chained: bool = True
    protocol: dict[str, Any] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)
    tracker: bool = False
    gain: float | None = None  # of both pumps, which are then calibrated for it
    lag_s: float = 0.0

    def visit(self, out: Path, subject: str = "01", seed: int = 0) -> Visit:
        """New or resumed. Its pictures are single pixels, since nobody looks."""
        protocol = load_protocol("smoke", self.protocol)
        dots = dict.fromkeys(
            [*cue_names(protocol.settings), *DROPS.values()],  # type: ignore[arg-type]
            Image.new("RGBA", (1, 1), "grey"),
        )
        protocol = replace(protocol, paradigm=replace(protocol.paradigm, stimuli=lambda _: dots))
        lines = {
            name: {"pump": family, "port": "pumps" if self.chained else name, "address": address}
            for address, (name, family) in enumerate(zip(LINES, self.families, strict=True), 1)
        }
        tracker = {"rate_hz": 250} if self.tracker else {"kind": "none"}
        rig = mock_rig(LINES, changes={"lines": lines, "limits": self.limits, "tracker": tracker})
        if self.gain and not out.exists():
            for name, line in rig.lines.items():
                calibration = records.Calibration(
                    line=name, pump=line.pump, diameter_mm=line.bore_mm, liquid=name, dose_ml=0.75,
                    rate_ml_min=25, density_g_ml=1, simulated=True, made=_MADE,
                    passed=True, slope=self.gain, intercept_ml=0, lag_s=self.lag_s,
                )  # fmt: skip
                records.store(simulation_folder(out), calibration)
        mock = {"dummy_s": 0.5, "pump_gain": dict.fromkeys(LINES, self.gain or 1)}
        return prepare_visit(protocol, Subject(subject, seed), out, rig, mock_changes=mock)


def draw_setup(seed: int, rng: random.Random) -> Setup:
    """The seeds take the families in turn. The limits leave little room, so that they are met."""
    family = list(FAMILIES)[seed % len(FAMILIES)]
    chained = rng.random() < 0.5
    volume_ml, runs = rng.choice((0.08, 0.3, 0.75)), rng.choice((1, 2))
    dose = {"volume_ml": volume_ml, "rate_ml_min": 22}
    return Setup(
        families=(family, family if chained else rng.choice(list(FAMILIES))),
        chained=chained,
        protocol={"runs": runs, "trials_per_run": 4 // runs, "fractals": 8} | dose,
        limits={"dose_ml": 1, "rate_ml_min": 30, "total_ml": volume_ml * rng.choice((4.6, 7, 12))},
        tracker=rng.random() < 0.15,
        gain=rng.choice((None, None, 0.94, 1.05)),
        lag_s=rng.choice((0, 0.15)),
    )
