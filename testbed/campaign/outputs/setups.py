"""A rig with a stimulator, whose limits leave little room."""

import functools
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from devices.triggers.emulators import BYTE_MODELS
from paradigms.loading.catalogue import Protocol, load_protocol
from testbed.campaign.setups import Setup, draw_setup

STIMULATOR = "shock"


@dataclass(frozen=True)
class OutputSetup(Setup):
    prompt: ClassVar[bool] = True
    stimulator: dict[str, Any] = field(default_factory=dict)
    markers: dict[str, Any] = field(default_factory=dict)
    byte_box: str = "triggerbox"  # the model, if the stimulator's port is of that kind

    @functools.cached_property
    def _loaded(self) -> Protocol:
        return load_protocol(str(Path(__file__).with_name("plan.py")), self.protocol)

    def load(self) -> Protocol:
        return self._loaded

    def further_tables(self) -> dict[str, Any]:
        return {"stimulators": {STIMULATOR: self.stimulator}, "markers": self.markers or None}


def draw_output_setup(seed: int, rng: random.Random) -> OutputSetup:
    """Its pumps, boxes and scanner are drawn as for any visit."""
    participants, volume_ml = rng.choice((1, 1, 1, 1, 2)), rng.choice((0.08, 0.3))
    runs, trials = rng.choice(((1, 3), (2, 2))) if participants == 1 else (1, 2)
    pulses, port = rng.choice((1, 3, 4)), {"kind": rng.choice(("byte", "xid")), "port": "trigger"}
    protocol = {
        "runs": runs, "trials": trials, "tr_s": rng.choice((0.5, 0.5, None)),
        "volume_ml": volume_ml, "wait": rng.random() < 0.25,
        "pulses": pulses, "interval_s": rng.choice((0.05, 0.2)),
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
        "participants": participants,
        "stimulator": stimulator,
        "markers": rng.choice((shared, shared, shared, shared | {"port": "recorder"}, {})),
        "byte_box": rng.choice(list(BYTE_MODELS)),
    }
    return OutputSetup(**vars(usual) | changes)
