"""The operator's work at the stimulator, and the slips in it."""

import random
from contextlib import suppress

from controller.bus.messages.findings import Check
from controller.visit.actions import work_up
from controller.visit.actions.base import Offer
from controller.visit.actions.stimulators import ChooseLevel, Electrodes, TryLevel
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from devices.gate.doses import Purpose, Train
from labfiles.errors import Refused
from testbed.campaign.actions import Actions
from testbed.campaign.mistakes import MISTAKES, WEIGHTS, Mistake
from testbed.campaign.operator import RandomOperator
from testbed.campaign.outputs.setups import STIMULATOR

_PURPOSES: tuple[Purpose, ...] = ("practice", "practice", "practice", "trial")


def set_electrodes(do: Actions, on: bool) -> None:
    do.take(Electrodes(STIMULATOR, on))


def ask_for_stimuli(opened: OpenVisit, rng: random.Random) -> None:
    """Trains that may be too long, too fast, too close or too many."""
    most = opened.launch.rig.stimulators[STIMULATOR].max_pulses
    for _ in range(3):
        pulses, interval_s = rng.choice((1, most, most, most + 1)), rng.choice((0.001, 0.1, 0.1))
        train = Train(opened.new_output_id(), STIMULATOR, pulses, interval_s, rng.choice(_PURPOSES))
        with suppress(Refused):
            opened.stimulate(train)
        sleep(opened.clock, rng.choice((0, 1.5)))


def _try_level(do: Actions, line: str, rng: random.Random) -> None:
    do.take(TryLevel(STIMULATOR, work_up.turn(do.opened), f"{rng.randint(1, 99)} mA"))


def _choose_level(do: Actions, line: str, rng: random.Random) -> None:
    level = f"{rng.randint(1, 99)} mA"
    do.take(ChooseLevel(STIMULATOR, work_up.turn(do.opened), level, "Between two tries"))


def _try_twice(do: Actions, line: str, rng: random.Random) -> None:
    with suppress(Refused):
        _try_level(do, line, rng)
    _try_level(do, line, rng)


def _try_without_electrodes(do: Actions, line: str, rng: random.Random) -> None:
    set_electrodes(do, False)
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
    "moves-the-electrodes": lambda do, line, rng: set_electrodes(do, rng.random() < 0.4),
    "asks-for-stimuli": lambda do, line, rng: ask_for_stimuli(do.opened, rng),
}


class OutputOperator(RandomOperator):
    mistakes, weights = MISTAKES | _SLIPS, WEIGHTS | dict.fromkeys(_SLIPS, 7)

    def _offers(self, opened: OpenVisit, step: Check) -> list[Offer]:
        """A work-up ends when the participant has had enough, or no try is left."""
        offers = super()._offers(opened, step)
        if step.step != "work_up":
            return offers
        choices = list(ChooseLevel.offers(opened))
        enough = any(not choice.quiet for choice in choices) and self._chance(0.7)
        return choices if enough else offers + choices
