"""The rig and protocol of a short visit."""

import functools
import random
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from PIL import Image

from calibration import records
from controller.rig.launch import simulation_folder
from controller.rig.settings import mock_rig
from controller.visit.opening.setup import Visit, prepare_visit
from devices.display.scene import Cross, Picture, Scene, Text
from devices.pumps.families import FAMILIES
from paradigms.builtin.sequential.stimuli import DROPS, cue_names
from paradigms.loading.catalogue import Protocol, load_protocol
from paradigms.plan.paradigm import Subject
from testbed.campaign.bookings import Booking, draw_bookings

LINES = ("juice", "neutral")
TUBING_ML = 0.6  # more than a short prime pushes
_UNUSABLE_MODELS = ("phd-2000", "silent-chain")  # a visit on these is refused before it starts
_BOXES: tuple[dict[str, str], ...] = (
    {},
    {},
    {"source": "xid", "model": "lp-400"},
    {"source": "xid", "model": "3g"},
)
_START = {"port": "start", "send": "S", "delay_s": 0.5}
_SCANNERS: tuple[dict[str, Any], ...] = (
    *[{}] * 5,
    {"pulses": "first"},
    {"pulses_per_volume": 3},
    {"start": _START},
    {"start": _START, "source": "none", "model": ""},
)
_SHORT_TRIALS = {
    "lead_in_s": 1.5, "lead_out_s": 0.5, "fixation_s": 0.2, "hold_s": 0.2, "swallow_s": 0.2,
    "distal_min_s": 0.4, "distal_max_s": 0.4, "proximal_min_s": 0.4, "proximal_max_s": 0.4,
    "iti_min_s": 0.4, "iti_max_s": 0.4,
}  # fmt: skip
_MADE = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Setup:
    """By default the smoke protocol, on two chained New Era pumps and without a tracker."""

    prompt: ClassVar[bool] = False  # whether presses call for its trials' doses
    first_event: ClassVar[str] = "fixation"  # of each trial
    families: tuple[str, str] = ("new-era", "new-era")
    chained: bool = True
    protocol: dict[str, Any] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)
    tracker: bool = False
    gain: float | None = None  # of both pumps, which are then calibrated for it
    lag_s: float = 0.0
    models: tuple[str, str] = ("", "")  # of the pumps; each family's first if empty
    box: dict[str, Any] = field(default_factory=dict)  # keys of both [scanner] and [buttons]
    queued_swaps: int = 0
    bookings: tuple[Booking, ...] = (Booking(),)
    scanner: dict[str, Any] = field(default_factory=dict)  # its kind
    flush_approved: bool = False  # the lab flushes its tubes between people, and keeps them
    rig_copies: int = 1  # of the rig file, each with a state folder of its own

    @functools.cached_property
    def loaded(self) -> Protocol:
        """Its pictures are single pixels, each of another colour."""
        protocol = load_protocol("smoke", self.protocol)
        names = [*cue_names(protocol.settings), *DROPS.values()]  # type: ignore[arg-type]
        dots = {name: Image.new("RGBA", (1, 1), (n, 0, 0)) for n, name in enumerate(names)}
        return replace(protocol, paradigm=replace(protocol.paradigm, stimuli=lambda _: dots))

    @property
    def squeezing(self) -> bool:
        """Whether squeezes take the place of presses."""
        return bool(self.protocol.get("squeezing"))

    def asked(self, key: str) -> float:
        """One of the protocol's settings."""
        return float(getattr(self.loaded.settings, key))

    def event_of(self, before: Scene, scene: Scene) -> str | None:
        """The event that a screen is, as someone who had read the protocol would tell."""
        kinds = [type(item) for item in scene.items]
        if kinds == [Cross, Picture]:
            return "csp" if before.find(Picture) else "csd"
        if kinds == [Cross, Text]:
            return "swallow"
        return "fixation" if kinds == [Cross] and not before.find(Picture) else None

    def lasts_s(self, event: str) -> tuple[float, float]:
        """The shortest and the longest that the protocol asks of a screen."""
        if event in ("fixation", "swallow"):
            return self.asked(f"{event}_s"), self.asked(f"{event}_s")
        cue = "distal" if event == "csd" else "proximal"
        dose_s = 60 * self.asked("volume_ml") / self.asked("rate_ml_min") * (event == "csp")
        return self.asked(f"{cue}_min_s") + dose_s, self.asked(f"{cue}_max_s") + dose_s

    def further_tables(self) -> dict[str, Any]:
        """Of the rig file."""
        return {}

    def visit(
        self,
        out: Path,
        booking: Booking | None = None,
        rig_folder: Path | None = None,
        newcomer: bool = False,
        seed: int = 0,
    ) -> Visit:
        """New or resumed. By default it is the first booking's."""
        booking = booking or self.bookings[0]
        lines = {
            name: {
                "pump": self.families[index],
                "model": self.models[index],
                "port": "pumps" if self.chained else name,
                "address": index + 1,
                "tubing_ml": TUBING_ML,
                "flush_approved": self.flush_approved,
            }
            for index, name in enumerate(LINES)
        }
        tracker = {"rate_hz": 250} if self.tracker else {"kind": "none"}
        tables = {"lines": lines, "limits": self.limits, "tracker": tracker}
        boxes = {"scanner": self.box | self.scanner, "buttons": self.box}
        rig = mock_rig(LINES, changes=tables | boxes | self.further_tables())
        kept = rig_folder or simulation_folder(out)
        if self.gain and not kept.exists():
            for name, line in rig.lines.items():
                calibration = records.Calibration(
                    line=name, pump=line.pump, diameter_mm=line.bore_mm, liquid=name, dose_ml=0.75,
                    rate_ml_min=25, density_g_ml=1, simulated=True, made=_MADE,
                    passed=True, slope=self.gain, intercept_ml=0, lag_s=self.lag_s,
                )  # fmt: skip
                records.store(kept, calibration)
        gains = dict.fromkeys(LINES, self.gain or 1)
        mock = {"dummy_s": 0.5, "pump_gain": gains, "queued_swaps": self.queued_swaps}
        protocol, subject = self.loaded, Subject(booking.subject, seed, booking.session)
        if booking.task:
            protocol = replace(protocol, paradigm=replace(protocol.paradigm, name=booking.task))
        return prepare_visit(protocol, subject, out, rig, rig_folder, mock, newcomer=newcomer)


def draw_setup(seed: int, rng: random.Random) -> Setup:
    """The seeds take the families in turn. The limits leave little room, so that they are met."""
    family = list(FAMILIES)[seed % len(FAMILIES)]
    chained, model = rng.random() < 0.5, _draw_model(family, rng)
    other = family if chained else rng.choice(list(FAMILIES))
    visits = rng.choice((1, 1, 1, 2, 2, 3))
    runs, trials = rng.choice(((1, 4), (2, 2))) if visits == 1 else (1, 2)
    volume_ml = rng.choice((0.08, 0.3, 0.75))
    protocol = {"runs": runs, "trials_per_run": trials, "fractals": 2 * runs + 4}
    protocol["instructions"] = visits == 1 and rng.random() < 0.15  # a phase to pause
    total_ml = volume_ml * runs * trials * rng.choice((1.15, 2, 3.5))
    return Setup(
        families=(family, other),
        chained=chained,
        protocol=_SHORT_TRIALS | protocol | {"volume_ml": volume_ml, "rate_ml_min": 22},
        limits={"dose_ml": 1, "rate_ml_min": 30, "spacing_s": 1.7, "total_ml": total_ml},
        tracker=rng.random() < 0.1,
        gain=rng.choice((None, None, 0.94, 1.05)),
        lag_s=rng.choice((0, 0.15)),
        models=(model, model if chained else _draw_model(other, rng)),
        box=rng.choice(_BOXES),
        queued_swaps=rng.choice((0, 0, 0, 1, 2)),
        bookings=tuple(draw_bookings(visits, rng)),
        scanner=rng.choice(_SCANNERS),
        flush_approved=rng.random() < 0.25,
        rig_copies=rng.choice((1, 1, 1, 2)),
    )


def _draw_model(family: str, rng: random.Random) -> str:
    return rng.choice([name for name in FAMILIES[family].models if name not in _UNUSABLE_MODELS])
