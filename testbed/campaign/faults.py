"""All that the campaign does to a visit, and when."""

import functools
import random
from collections.abc import Callable
from contextlib import suppress

from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, TRACKER
from controller.bus.messages.doses import Intent
from controller.bus.messages.faults import FillDisk
from controller.rehearsal.faults import FAULTS
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep, wait_for
from labfiles.errors import Refused
from testbed.campaign.lab import Lab
from testbed.campaign.operator import ask_for_liquid
from testbed.campaign.setups import LINES

Mischief = Callable[[Lab, random.Random], object]
_WORKERS = (ENGINE, PUMPS, JOURNAL, INPUTS, TRACKER)


def plan_mischief(lab: Lab, rng: random.Random) -> None:
    """One to three bursts of one to three faults. Most are aimed at a dose's weakest moments."""
    for _ in range(rng.randint(1, 3)):
        dose, at_s = rng.randint(1, 6), rng.uniform(0, 30)
        aim = rng.choice(("anytime", "intent", "due", "due", "between"))
        for name in rng.choices(list(MISCHIEF), k=rng.randint(1, 3)):
            own = random.Random(rng.random())
            task = functools.partial(_strike, lab, own, name, aim, dose, at_s)
            lab.clock.spawn(task, name, "mischief")


def _strike(lab: Lab, rng: random.Random, name: str, aim: str, dose: int, at_s: float) -> None:
    def intents() -> list[Intent]:
        return [event for event in lab.heard if isinstance(event, Intent)]

    if aim == "anytime":
        sleep(lab.clock, at_s + rng.uniform(0, 1))
    else:
        wait_for(lab.clock, lab.news, lambda: len(intents()) >= dose)
        intent = intents()[dose - 1]
        moments = {
            "intent": intent.t + rng.uniform(0, 0.01),
            "due": intent.due + rng.gauss(0, rng.choice((0.005, 0.05))),
            "between": rng.uniform(intent.t, intent.due + 5),
        }
        lab.clock.sleep_until(moments[aim])
    lab.note("fault", name)
    MISCHIEF[name](lab, rng)


def _hardware(name: str, lab: Lab, rng: random.Random) -> None:
    lab.injector.strike(name)


def _power_blip(lab: Lab, rng: random.Random) -> None:
    lab.hardware.pumps[rng.choice(LINES)].power_cycle(lab.clock.now())


def _cable(hang: bool, lab: Lab, rng: random.Random) -> None:
    cable = lab.cable(rng.choice(LINES))
    if hang:
        cable.hung = True
    else:
        cable.unplug()
    sleep(lab.clock, rng.choice((0.1, 3, 10)))
    cable.mend()


def _replies(how: str, lab: Lab, rng: random.Random) -> None:
    """For a while, what the pumps of one port say is spoilt on its way."""
    end, held = lab.cable(rng.choice(LINES)).device, list[bytes]()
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
    sleep(lab.clock, rng.uniform(0.1, 0.9) if how == "late" else rng.uniform(1, 5))
    vars(end).pop("write", None)
    for data in held:
        end.write(data)


def _process(hang: bool, name: str, lab: Lab, rng: random.Random) -> None:
    host = lab.session and lab.session.host
    if isinstance(host, VirtualHost) and host.alive(name):
        for_s = rng.choice((0.03, 0.3, 1, 3, 20))
        lab.note(f"{name}-gone", str(for_s if hang else 20))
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
        if lab.session:
            lab.session.supervisor.node.send(JOURNAL, FillDisk(full))
        sleep(lab.clock, 4)


def _blackout(lab: Lab, rng: random.Random) -> None:
    lab.crash(power_cut=True)
    for pump in lab.hardware.pumps.values():
        pump.power_cycle(lab.clock.now())


def _at_the_console(act: Callable[[Lab, OpenVisit, random.Random], object]) -> Mischief:
    def mischief(lab: Lab, rng: random.Random) -> None:
        if session := lab.session:

            def task() -> None:
                with suppress(Refused):
                    act(lab, session, rng)

            lab.clock.spawn(task, "console", lab.group)

    return mischief


def _stop(lab: Lab, session: OpenVisit, rng: random.Random) -> None:
    lab.note("stop")
    results = session.stop("the campaign")
    lab.note("stop-answered", ",".join(line for line, stop in results.items() if stop.confirmed))


MISCHIEF: dict[str, Mischief] = {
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
    **{f"{name}-dies": functools.partial(_process, False, name) for name in _WORKERS},
    **{f"{name}-hangs": functools.partial(_process, True, name) for name in _WORKERS},
    "disk-slow": _slow_disk,
    "disk-full": _full_disk,
    "disk-full-but-reserve": _filling_disk,
    "crash": lambda lab, rng: lab.crash(),
    "power-cut": lambda lab, rng: lab.crash(power_cut=True),
    "blackout": _blackout,
    "stop": _at_the_console(_stop),
    "manual-doses": _at_the_console(lambda lab, session, rng: ask_for_liquid(session, rng)),
}
