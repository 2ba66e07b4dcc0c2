import random
from contextlib import ExitStack

import pytest

from controller.journal.history import History
from devices.clock import sleep
from testbed.campaign.judge import violations
from testbed.campaign.lab import Lab
from testbed.campaign.operator import RandomOperator
from testbed.campaign.setups import Setup


class Scene(Lab):
    """The campaign's lab, for one scripted mishap. The campaign's judge has the last word."""

    def play(self, script, ready=True):
        """One launch. With `ready`, the lines are first primed and the mouthpiece put in."""

        def operate(session):
            if ready:
                self.recover(session)
            script(session)

        assert self.run(operate, 2000)
        sleep(self.clock, 10)

    def recover(self, session):
        RandomOperator(self, random.Random(0), careful=True).recover(session)

    def finish(self, session, choice="continue"):
        while session.upcoming():
            sleep(self.clock, 3)  # for the pulses to end
            self.recover(session)
            session.begin(choice if session.interrupted else "continue")
            session.await_end()

    def until_moving(self, number=1):
        """Returns just after the run command of that dose from now, with its line."""
        motors = {line: pump.motor for line, pump in self.hardware.pumps.items()}
        wanted = number + sum(motor.starts for motor in motors.values())
        while sum(motor.starts for motor in motors.values()) < wanted:
            sleep(self.clock, 0.002)
        return next(line for line, motor in motors.items() if motor.running)

    def tasted(self):
        """What each stroke gave, in ml."""
        return [round(stroke.liquid_ml, 2) for _, stroke in self.strokes()]

    def history(self):
        return History.read(self.launch.folder)

    def outcomes(self):
        return [dose.outcome for dose in self.history().doses.values() if dose.queued]

    def alerts(self):
        return " ".join(alert.text for alert in self.history().alerts)


@pytest.fixture
def make_lab(tmp_path):
    labs = []
    with ExitStack() as exits:

        def make(family="new-era", **setup):
            out = tmp_path / f"data{len(labs)}"
            labs.append(exits.enter_context(Scene(out, Setup((family, family), **setup))))
            return labs[-1]

        yield make
        for lab in labs:
            assert violations(lab) == []


@pytest.fixture
def lab(make_lab):
    return make_lab()
