"""All that the campaign does to a visit, and when."""

import functools
import random
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, TRACKER
from controller.bus.messages.doses import Intent
from controller.bus.messages.faults import FillDisk
from controller.rehearsal.faults import FAULTS
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from devices.cable import Cable
from devices.clock import sleep, wait_for
from labfiles.errors import Refused
from testbed.campaign.accidents import open_on_second_rig, remove_folder
from testbed.campaign.actions import press_stop
from testbed.campaign.lab import Lab
from testbed.campaign.mistakes import ask_for_liquid
from testbed.campaign.setups import LINES

Fault = Callable[[Lab, random.Random], object]
_WORKERS = (ENGINE, PUMPS, JOURNAL, INPUTS, TRACKER)
FAULT_WEIGHTS = {"pump-stall": 4, "pump-reply-lost": 5, "manual-doses": 2, "stop": 2}


class _Target(NamedTuple):
    """The nth dose of the day into a mouth, or the nth on the bench."""

    oral: bool
    number: int


def plan_faults(lab: Lab, rng: random.Random) -> None:
    """One to three bursts of one to three faults. Most are aimed at a dose's weakest moments."""
    weights = [FAULT_WEIGHTS.get(name, 1) for name in FAULT_KINDS]
    for _ in range(rng.randint(1, 3)):
        dose = _Target(oral=rng.random() < 0.8, number=rng.randint(1, 5))
        aim, at_s = rng.choice(("anytime", "intent", "due", "due", "between")), rng.uniform(0, 40)
        for name in rng.choices(list(FAULT_KINDS), weights, k=rng.randint(1, 3)):
            own = random.Random(rng.random())
            task = functools.partial(_strike, lab, own, name, aim, dose, at_s)
            lab.clock.spawn(task, name, "faults")


def _strike(lab: Lab, rng: random.Random, name: str, aim: str, dose: _Target, at_s: float) -> None:
    def intents() -> list[Intent]:
        return [intent for intent in lab.intents if intent.dose.oral == dose.oral]

    if aim == "anytime":
        sleep(lab.clock, at_s + rng.uniform(0, 1))
    else:
        wait_for(lab.clock, lab.new_intent, lambda: len(intents()) >= dose.number)
        intent = intents()[dose.number - 1]
        moments = {
            "intent": intent.t + rng.uniform(0, 0.01),
            "due": intent.due + rng.gauss(0, rng.choice((0.005, 0.05))),
            "between": rng.uniform(intent.t, intent.due + 5),
        }
        lab.clock.sleep_until(moments[aim])
    strike_now(lab, rng, name, FAULT_KINDS[name])


def strike_now(lab: Lab, rng: random.Random, name: str, fault: Fault) -> None:
    while lab.clock.now() < lab.calm_until:
        lab.clock.sleep_until(lab.calm_until)
    lab.note("fault", name)
    fault(lab, rng)


def _hardware(name: str, lab: Lab, rng: random.Random) -> None:
    lab.injector.strike(name)


def _power_blip(lab: Lab, rng: random.Random) -> None:
    lab.hardware.pumps[rng.choice(LINES)].power_cycle(lab.clock.now())


def _cable(hang: bool, lab: Lab, rng: random.Random) -> None:
    break_cable(lab.cable(rng.choice(LINES)), hang, rng)


def break_cable(cable: Cable, hang: bool, rng: random.Random) -> None:
    if hang:
        cable.hung = True
    else:
        cable.unplug()
    sleep(cable.clock, rng.choice((0.1, 3, 10)))
    cable.mend()


def _replies(how: str, lab: Lab, rng: random.Random) -> None:
    spoil_cable(how, lab.cable(rng.choice(LINES)), rng)


def spoil_cable(how: str, cable: Cable, rng: random.Random) -> None:
    """For a while, what the devices on it say is spoilt on its way."""
    end, held = cable.device, list[bytes]()
    send = functools.partial(type(end).write, end)

    def spoil(data: bytes) -> None:
        if how == "late":
            held.append(data)
        elif how == "split":
            for byte in data:
                send(bytes([byte]))
        elif rng.random() < 0.6:
            send(data)
        elif how == "noisy":
            at = rng.randrange(len(data))
            send(data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :])

    end.write = spoil  # type: ignore[method-assign]
    sleep(cable.clock, rng.uniform(0.1, 0.9) if how == "late" else rng.uniform(1, 5))
    vars(end).pop("write", None)
    for data in held:
        end.write(data)


def lose_process(hang: bool, name: str, lab: Lab, rng: random.Random) -> None:
    host = lab.opened and lab.opened.host
    if isinstance(host, VirtualHost) and host.alive(name):
        for_s = rng.choice((0.03, 0.3, 1, 3, 20))
        lab.note(f"{name}-gone", amount=for_s if hang else 20)
        if hang:
            lab.clock.freeze(host.groups[name], lab.clock.now() + for_s)
        else:
            host.kill(name)


def _slow_disk(lab: Lab, rng: random.Random) -> None:
    lab.disk.slow_until = lab.clock.now() + rng.choice((0.5, 4, 8))


def _full_disk(lab: Lab, rng: random.Random) -> None:
    lab.disk.full_until = lab.clock.now() + rng.choice((0.2, 3, 10))


def _filling_disk(lab: Lab, rng: random.Random) -> None:
    for full in (True, False):
        if lab.opened:
            lab.opened.supervisor.node.send(JOURNAL, FillDisk(full))
        sleep(lab.clock, 4)


def _blackout(lab: Lab, rng: random.Random) -> None:
    lab.crash(power_cut=True)
    for pump in lab.hardware.pumps.values():
        pump.power_cycle(lab.clock.now())


def at_the_console(act: Callable[[Lab, OpenVisit, random.Random], object]) -> Fault:
    def fault(lab: Lab, rng: random.Random) -> None:
        if opened := lab.opened:

            def task() -> None:
                with suppress(Refused):
                    act(lab, opened, rng)

            lab.clock.spawn(task, "console", lab.group)

    return fault


FAULT_KINDS: dict[str, Fault] = {
    **{
        name: functools.partial(_hardware, name)
        for name in FAULTS
        if name.startswith(("pump-", "port-", "pulse-", "scanner-"))
    },
    "pump-power-blip": _power_blip,
    "port-hangs": functools.partial(_cable, True),
    "port-pulled": functools.partial(_cable, False),
    **{
        f"replies-{how}": functools.partial(_replies, how)
        for how in ("lost", "late", "split", "noisy")
    },
    **{f"{name}-dies": functools.partial(lose_process, False, name) for name in _WORKERS},
    **{f"{name}-hangs": functools.partial(lose_process, True, name) for name in _WORKERS},
    "disk-slow": _slow_disk,
    "disk-full": _full_disk,
    "disk-full-but-reserve": _filling_disk,
    "crash": lambda lab, rng: lab.crash(),
    "power-cut": lambda lab, rng: lab.crash(power_cut=True),
    "blackout": _blackout,
    "folder-removed": remove_folder,
    "second-rig": open_on_second_rig,
    "stop": at_the_console(lambda lab, opened, rng: press_stop(lab, opened)),
    "manual-doses": at_the_console(lambda lab, opened, rng: ask_for_liquid(opened, rng)),
}
