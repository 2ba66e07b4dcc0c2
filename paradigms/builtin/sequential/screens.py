"""What the runs and the revaluation share: the cross, and getting a liquid."""

from devices.display.scene import Cross, Scene, Text
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.settings import Sequential
from paradigms.plan.steps import Deliver, Plan, Show

CROSS = Scene((Cross(),))


def drink(settings: Sequential, liquid: str) -> Plan:
    yield Deliver(liquid, settings.volume_ml, settings.rate_ml_min, event="us")  # the cue stays
    yield Show(CROSS, settings.hold_s)
    yield Show(CROSS + Text(wording.SWALLOW(), y=-0.08), settings.swallow_s, event="swallow")
