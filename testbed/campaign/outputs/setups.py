"""A rig with a stimulator, whose limits leave little room."""

import functools
import random
from dataclasses import dataclass, field
from typing import Any, ClassVar

from devices.display.scene import Scene, Text
from devices.triggers.emulators import BYTE_MODELS
from paradigms.loading.catalogue import Protocol, restore_protocol
from testbed.campaign.bookings import draw_bookings
from testbed.campaign.outputs import plan
from testbed.campaign.setups import Setup, draw_setup

STIMULATOR = "shock"
STALE_S = 0.1  # of the grips
SQUEEZE_S = 0.03


@dataclass(frozen=True)
class OutputSetup(Setup):
    prompt: ClassVar[bool] = True
    first_event: ClassVar[str] = "choice"
    stimulator: dict[str, Any] = field(default_factory=dict)
    markers: dict[str, Any] = field(default_factory=dict)
    byte_box: str = "triggerbox"  # the model, if the stimulator's port is of that kind

    @functools.cached_property
    def loaded(self) -> Protocol:
        """Without the proofreading, which would take half of a seed's time."""
        return restore_protocol(plan.__file__, self.protocol)

    def event_of(self, before: Scene, scene: Scene) -> str | None:
        return next((one.text for one in scene.find(Text) if one.text in plan.SCREENS_S), None)

    def lasts_s(self, event: str) -> tuple[float, float]:
        if event != "choice":
            return plan.SCREENS_S[event], plan.SCREENS_S[event]
        dose_s = 60 * self.asked("volume_ml") / self.asked("rate_ml_min") * self.asked("wait")
        return 0, plan.SCREENS_S[event] + dose_s

    def further_tables(self) -> dict[str, Any]:
        tables: dict[str, Any] = {
            "stimulators": {STIMULATOR: self.stimulator},
            "markers": self.markers or None,
        }
        if self.squeezing:
            sensor = {"port": "sensor", "stale_s": STALE_S}
            tables["signals"] = {name: sensor | {"channel": n} for name, n in plan.GRIPS.items()}
        return tables | {"sound": {} if self.asked("sound") else None}


def draw_output_setup(seed: int, rng: random.Random) -> OutputSetup:
    """Its pumps, boxes and scanner are drawn as for any visit."""
    visits, volume_ml = rng.choice((1, 1, 2)), rng.choice((0.08, 0.3))
    runs, trials = rng.choice(((1, 3), (2, 2))) if visits == 1 else (1, 2)
    pulses, port = rng.choice((1, 3, 4)), {"kind": rng.choice(("byte", "xid")), "port": "trigger"}
    protocol = {
        "runs": runs, "trials": trials, "tr_s": rng.choice((0.5, 0.5, None)),
        "volume_ml": volume_ml, "wait": rng.random() < 0.25, "sound": rng.random() < 0.5,
        "pulses": pulses, "interval_s": rng.choice((0.05, 0.2)),
        "squeezing": seed % 7 >= 5,
    }  # fmt: skip
    stimulator = port | {
        "bit": rng.randrange(8), "width_ms": rng.choice((2, 5, 20)), "max_pulses": pulses,
        "spacing_s": 1.4, "max_per_visit": runs * trials + rng.choice((1, 3, 6)),
    }  # fmt: skip
    shared = port | {"width_ms": rng.choice((10, 60))}
    total_ml = volume_ml * (runs * trials + 2) * rng.choice((1.1, 2))
    usual = draw_setup(seed, rng)
    changes: dict[str, Any] = {
        "protocol": protocol,
        "limits": usual.limits | {"total_ml": total_ml},
        "bookings": tuple(draw_bookings(visits, rng)),
        "stimulator": stimulator,
        "markers": rng.choice((shared, shared, shared, shared | {"port": "recorder"}, {})),
        "byte_box": rng.choice(list(BYTE_MODELS)),
    }
    return OutputSetup(**vars(usual) | changes)
