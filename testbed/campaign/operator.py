"""An operator who recovers from whatever happens, as the manual says, and makes random choices."""

import random
from contextlib import suppress

from controller.bus.messages.base import JOURNAL, PUMPS
from controller.visit.open_visit import Choice, OpenVisit
from devices.clock import sleep
from devices.pumps.gate import Purpose, latch_message
from labfiles.errors import Refused
from testbed.campaign.lab import Lab

FILL_ML = 20.0
_LONGEST_RUN_S = 90.0
_CHOICES: tuple[Choice, ...] = ("continue", "continue", "repeat", "skip")
_PURPOSES: tuple[Purpose, ...] = ("practice", "practice", "practice", "bench", "trial")


def ask_for_liquid(session: OpenVisit, rng: random.Random) -> None:
    """Doses that may be too large, too fast, too close, too many, or not meant for a mouth."""
    for _ in range(4):
        line = rng.choice(list(session.launch.rig.lines))
        volume_ml, rate_ml_min = rng.choice((0, 0.05, 0.05, 0.99, 1.5)), rng.choice((22, 22, 33))
        with suppress(Refused):
            session.dose(line, volume_ml, rate_ml_min, rng.choice(_PURPOSES))


class RandomOperator:
    def __init__(self, lab: Lab, rng: random.Random) -> None:
        self._lab, self._rng = lab, rng
        self.done = False

    def operate(self, session: OpenVisit) -> None:
        while session.upcoming():
            try:
                self.recover(session)
                if session.supervisor.health[JOURNAL].problem:
                    return
                if self._rng.random() < 0.2:
                    ask_for_liquid(session, self._rng)
                session.begin(self._rng.choice(_CHOICES) if session.interrupted else "continue")
                if not session.await_end(_LONGEST_RUN_S):  # the scan ended before its first pulse
                    session.disarm()
                    session.await_end()
            except Refused as refusal:
                self._lab.note("refused", str(refusal))
                if any(check.step == "fewer_doses" for check in session.blockers()):
                    break
                sleep(session.clock, 1)
            if self._rng.random() < 0.1:
                return  # and starts the program again
        self.done = True

    def recover(self, session: OpenVisit) -> None:
        lab = self._lab
        for name in session.launch.workers:
            if session.supervisor.health[name].problem and name != JOURNAL:
                with suppress(Refused):
                    session.retry(name)
        state = session.gate.state
        if latch_message(state):
            if state.alarms:
                self._mouthpiece(session, False)
            lab.note("reset")
            session.reset()
        for line in session.launch.rig.lines:
            ledger = session.gate.state.lines[line]
            if ledger.liquid is None or (ledger.left_ml or 0) < 4:
                self._mouthpiece(session, False)
                lab.note("refill", line)
                session.refill(line, FILL_ML)
            if not session.gate.state.lines[line].primed:
                self._mouthpiece(session, False)
                if session.dose(line, 0.1, 20, "bench").outcome == "completed":
                    session.set_primed(line, True)
            if not session.ledger(line).tip_named_on:
                session.line(line).name_tip(line)
        if session.supervisor.working(PUMPS):
            self._mouthpiece(session, True)

    def _mouthpiece(self, session: OpenVisit, inserted: bool) -> None:
        """It is taken out before the program is told, and put in after."""
        if not inserted:
            self._lab.note("mouthpiece-out")
        session.set_mouthpiece(inserted)
        if inserted:
            self._lab.note("mouthpiece-in")
