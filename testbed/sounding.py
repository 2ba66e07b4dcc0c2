"""A visit in real time whose sounds go through the real library to a recording sound card."""

from dataclasses import dataclass
from pathlib import Path

from controller.outputs.sound import SoundRecord
from controller.rehearsal.operator import SimulatedOperator
from controller.rig.settings import make_rig
from controller.runtime.processes import ProcessHost
from controller.visit.conduct import conduct
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import prepare_visit
from devices.clock import sleep
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from testbed.sound_card import Recording, recording_card

ORDER = ("low", "burst", "left", "low")
# Each visit ends with a long sound, which STOP cuts.
_PLAN = f"""
import numpy as np
from paradigms.api import *

class Beeps(Settings):
    trials: int = 4

def sounds(settings):
    left = tone(2000, 0.1).samples * np.array([1, 0])
    burst = noise(0.1, level_db=-12)
    return dict(low=tone(500, 0.1), burst=burst, left=Sound(left), long=tone(300, 20))

def plan(settings, subject):
    yield Run("run", 1)
    yield Show(Cross(), 1)
    for trial in range(settings.trials):
        yield Trial(trial + 1)
        yield Play({ORDER}[trial % {len(ORDER)}], event="beep")
        yield Show(Disc(0.2), 0.4 + 0.05 * (trial % 3), event="cue")
    yield Play("long")
    yield Show(Cross(), 20)

PARADIGM = Paradigm("beeps", Beeps, plan, sounds=sounds)
"""


@dataclass(frozen=True)
class Heard:
    recording: Recording
    sounds: list[SoundRecord]  # the level check's, each trial's, and the long one
    stopped_at: float
    stimuli: Path


def record_visit(folder: Path, trials: int, buffer_ms: float | None = None) -> Heard:
    (plan := folder / "beeps.py").write_text(_PLAN)
    absent = {"source": "none"}
    tables = {"scanner": absent, "buttons": absent, "tracker": {"kind": "none"}}
    rig = make_rig(tables | {"screen": {"mock": True}, "sound": {"buffer_ms": buffer_ms}}, "Rig")
    protocol = load_protocol(str(plan), {"trials": trials})
    visit = prepare_visit(protocol, Subject("01"), folder / "data", rig)
    with recording_card() as recording, OpenVisit(visit, ProcessHost()) as opened:
        stopped_at = 0.0

        def sounds() -> list[SoundRecord]:
            return list(opened.history.of(SoundRecord).values())

        def stop() -> None:
            nonlocal stopped_at
            opened.supervisor.wait(lambda: any(one.sent and one.name == "long" for one in sounds()))
            sleep(opened.clock, 0.3)
            stopped_at = opened.clock.now()
            opened.stop("the long sound has begun")

        opened.clock.spawn(stop, "stop")
        conduct(opened, SimulatedOperator())
        opened.supervisor.wait(lambda: all(one.done for one in sounds()), 5)
        sleep(opened.clock, 0.5)
        return Heard(recording, sounds(), stopped_at, visit.launch.folder / "stimuli")
