"""Every usual fault and the trigger port's own, aimed at presses, pulses and their intents."""

import functools
import random

from controller.bus.messages.base import PUMPS, SIGNALS
from controller.bus.messages.markers import Mark
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep, wait_for
from devices.triggers.codes import Code
from testbed.campaign.actions import Actions
from testbed.campaign.faults import (
    FAULT_KINDS,
    FAULT_WEIGHTS,
    Fault,
    at_the_console,
    break_cable,
    lose_process,
    spoil_cable,
    strike_now,
)
from testbed.campaign.lab import Lab
from testbed.campaign.outputs.lab import OutputLab
from testbed.campaign.outputs.operator import ask_for_stimuli, set_electrodes

_OFTEN = ("stop", "crash", "power-cut", "pumps-dies", "pumps-hangs", "engine-hangs", "disk-slow")


def plan_output_faults(lab: OutputLab, rng: random.Random) -> None:
    """One to three bursts of one to three faults."""
    own = _own_faults(lab) | (_sensor_faults(lab) if lab.setup.squeezing else {})
    kinds, weights = FAULT_KINDS | own, FAULT_WEIGHTS | dict.fromkeys([*own, *_OFTEN], 3)
    weights |= {"signals-lags": 10, "samples-garbled": 10}
    for _ in range(rng.randint(1, 3)):
        aim = rng.choice(("intent", "press", "press", "pulse", "pulse", "anytime"))
        number, at_s = rng.randint(1, 9 if aim == "intent" else 3), rng.uniform(0, 25)
        shares = [weights.get(name, 1) for name in kinds]
        for name in rng.choices(list(kinds), shares, k=rng.randint(1, 3)):
            strike = functools.partial(_strike, lab, random.Random(rng.random()), name, kinds[name])
            lab.clock.spawn(functools.partial(strike, aim, number, at_s), name, "faults")


def _strike(
    lab: OutputLab, rng: random.Random, name: str, fault: Fault, aim: str, number: int, at_s: float
) -> None:
    if aim == "anytime":
        sleep(lab.clock, at_s + rng.uniform(0, 1))
    else:
        wait_for(lab.clock, lab.new_moment, lambda: len(lab.moments[aim]) >= number)
        off_s = rng.gauss(0, rng.choice((0.005, 0.05)))
        lab.clock.sleep_until(lab.moments[aim][number - 1] + off_s)
    strike_now(lab, rng, name, fault)


def _stray_markers(lab: Lab, opened: OpenVisit, rng: random.Random) -> None:
    """Any code, with or without the stimulator's bit, faster than the lines can carry them."""
    for _ in range(8):
        opened.supervisor.node.send(PUMPS, Mark(Code(rng.randint(1, 255), "stray")))
        sleep(lab.clock, rng.uniform(0, 0.02))


def _sensor_faults(lab: OutputLab) -> dict[str, Fault]:
    cable = lab.room.cables[lab.launch.rig.signals["left"].port]

    def spoil(how: str, _: Lab, rng: random.Random) -> None:
        spoil_cable(how, cable, rng)

    def lag(_: Lab, rng: random.Random) -> None:
        """The process hangs through the next squeeze, and wakes while its question may be up."""
        known = len(presses := lab.moments["press"])
        wait_for(lab.clock, lab.new_moment, lambda: len(presses) > known)
        lab.clock.sleep_until(presses[known] - 0.01)
        host = lab.opened and lab.opened.host
        if isinstance(host, VirtualHost) and host.alive(SIGNALS):
            lab.clock.freeze(host.groups[SIGNALS], lab.clock.now() + rng.choice((0.05, 0.35, 0.4)))

    def garble(_: Lab, rng: random.Random) -> None:
        for _line in range(30):
            cable.device.write(rng.choice((b"999\r\n", b"\xfe99,99,99\r\n", b"nan,inf,inf\r\n")))
            sleep(lab.clock, rng.uniform(0.05, 0.2))

    return {
        "signals-lags": lag,
        "samples-garbled": garble,
        **{f"samples-{how}": functools.partial(spoil, how) for how in ("lost", "late", "split")},
        "sensor-pulled": lambda _, rng: break_cable(cable, False, rng),
        "signals-dies": functools.partial(lose_process, False, SIGNALS),
        "signals-hangs": functools.partial(lose_process, True, SIGNALS),
    }


def _own_faults(lab: OutputLab) -> dict[str, Fault]:
    return {
        "trigger-hangs": lambda _, rng: break_cable(lab.trigger_cable, True, rng),
        "trigger-pulled": lambda _, rng: break_cable(lab.trigger_cable, False, rng),
        "stray-press": lambda _, rng: lab.press_any(rng),
        "stray-markers": at_the_console(_stray_markers),
        "manual-stimuli": at_the_console(lambda _, opened, rng: ask_for_stimuli(opened, rng)),
        "electrodes-removed": at_the_console(
            lambda _, opened, rng: set_electrodes(Actions(lab, opened, set()), False)
        ),
    }
