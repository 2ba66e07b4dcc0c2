"""The operator's work at the stimulator, and the slips in it."""

import random
from contextlib import suppress

from controller.bus.messages.base import PUMPS
from controller.bus.messages.findings import Check
from controller.visit.actions import work_up
from controller.visit.open_visit import OpenVisit
from controller.visit.sound_level import confirm_level, play_sound
from devices.clock import sleep
from devices.gate.doses import Purpose, Train
from labfiles.errors import Refused
from testbed.campaign.actions import Actions
from testbed.campaign.lab import Lab
from testbed.campaign.mistakes import MISTAKES, WEIGHTS, Mistake
from testbed.campaign.operator import RandomOperator
from testbed.campaign.outputs.setups import STIMULATOR

_PURPOSES: tuple[Purpose, ...] = ("practice", "practice", "practice", "trial")


def set_electrodes(lab: Lab, opened: OpenVisit, on: bool) -> None:
    """They are handled between phases, and before pavctl is told."""
    opened.require_idle()
    lab.note("electrodes-on" if on else "electrodes-off")
    opened.set_electrodes(STIMULATOR, on)


def ask_for_stimuli(opened: OpenVisit, rng: random.Random) -> None:
    """Trains that may be too long, too fast, too close or too many."""
    most = opened.launch.rig.stimulators[STIMULATOR].max_pulses
    for _ in range(3):
        pulses, interval_s = rng.choice((1, most, most, most + 1)), rng.choice((0.001, 0.1, 0.1))
        train = Train(opened.new_output_id(), STIMULATOR, pulses, interval_s, rng.choice(_PURPOSES))
        with suppress(Refused):
            opened.stimulate(train)
        sleep(opened.clock, rng.choice((0, 1.5)))


def _turn_dial(do: Actions, rng: random.Random) -> str:
    """Never during a phase, and always with a word to pavctl straight after."""
    do.opened.require_idle()
    do.lab.note("dial", level := f"{rng.randint(1, 99)} mA")
    return level


def _try_level(do: Actions, line: str, rng: random.Random) -> None:
    work_up.try_level(do.opened, STIMULATOR, _turn_dial(do, rng))


def _choose_level(do: Actions, line: str, rng: random.Random) -> None:
    work_up.choose_level(do.opened, STIMULATOR, _turn_dial(do, rng), "Between two tries")


def _try_twice(do: Actions, line: str, rng: random.Random) -> None:
    with suppress(Refused):
        _try_level(do, line, rng)
    _try_level(do, line, rng)


def _try_without_electrodes(do: Actions, line: str, rng: random.Random) -> None:
    set_electrodes(do.lab, do.opened, False)
    _try_level(do, line, rng)


def _begin_after_a_try(do: Actions, line: str, rng: random.Random) -> None:
    with suppress(Refused):
        _try_level(do, line, rng)
    do.begin()


_SLIPS: dict[str, Mistake] = {
    "tries-a-level": _try_level,
    "tries-twice": _try_twice,
    "tries-without-electrodes": _try_without_electrodes,
    "tries-no-level": lambda do, line, rng: work_up.try_level(do.opened, STIMULATOR, " "),
    "begins-after-a-try": _begin_after_a_try,
    "rates": lambda do, line, rng: work_up.rate_level(do.opened, STIMULATOR, "7\tor so"),
    "chooses-a-level": _choose_level,
    "moves-the-electrodes": lambda do, line, rng: set_electrodes(
        do.lab, do.opened, rng.random() < 0.4
    ),
    "asks-for-stimuli": lambda do, line, rng: ask_for_stimuli(do.opened, rng),
}


class OutputOperator(RandomOperator):
    mistakes, weights = MISTAKES | _SLIPS, WEIGHTS | dict.fromkeys(_SLIPS, 7)

    def recover(self, opened: OpenVisit) -> None:
        if opened.supervisor.health[PUMPS].problem and not self._strays(0.2):
            set_electrodes(self._lab, opened, False)  # or it cannot be started again
        super().recover(opened)

    def _mend(self, do: Actions, blocker: Check) -> bool:
        match blocker.step:
            case "electrodes_on" | "electrodes_off":
                set_electrodes(do.lab, do.opened, blocker.step == "electrodes_on")
            case "locate_electrodes":
                set_electrodes(do.lab, do.opened, True)
            case "check_level":
                play_sound(do.opened)
                do.lab.note("sound-checked")
                confirm_level(do.opened)
            case "work_up":
                self._work_up(do)
            case "retry" if blocker.stimulator and self._strays(0.3):
                do.reset()  # which also opens a lost port again
            case "retry" if blocker.stimulator:
                do.retry(PUMPS)
            case _:
                return super()._mend(do, blocker)
        return True

    def _work_up(self, do: Actions) -> None:
        while self._chance(0.4):
            with suppress(Refused):
                _try_level(do, "", self._rng)
                work_up.rate_level(do.opened, STIMULATOR, "5")
            sleep(do.lab.clock, self._rng.choice((0.5, 1.5)))
        _choose_level(do, "", self._rng)

    def _clear_up(self, do: Actions) -> None:
        if self._chance(0.6):
            set_electrodes(do.lab, do.opened, False)
        super()._clear_up(do)
