"""Faults to practise on: struck in a simulation, at once or at a set time in a run."""

import difflib
import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from controller.bus.messages.base import ENGINE, JOURNAL, ROOM, TRACKER, Event
from controller.bus.messages.faults import FillDisk, StartScan, Struck
from controller.bus.messages.visit import Began
from controller.journal.attempt import Attempt
from controller.journal.history import History
from controller.mocks.fault_injector import MENDED_AFTER_S
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import Visit
from devices.clock import sleep
from labfiles.errors import BadInput, Refused
from paradigms.plan.steps import Run

FAULTS = {
    "pump-stall": "The next dose stalls part-way, as with a kinked tube.",
    "pump-reply-lost": "The pump starts the next dose, and its reply is lost.",
    "pump-power-cut": "The pump loses power during the next dose.",
    "port-unplugged": f"The pump's cable is out for {MENDED_AFTER_S:g} s, from mid-dose.",
    "pulse-missed": "The next scanner pulse is lost.",
    "pulse-doubled": "The next scanner pulse bounces after 3 ms.",
    "scanner-stops": "The scan ends early.",
    "tracker-lost": "The eye tracker's process dies.",
    "signal-lost": f"The sensors of all signals fall silent for {MENDED_AFTER_S:g} s.",
    "engine-freeze": "The process that draws the stimuli hangs.",
    "disk-full": f"The journal's disk is full for {MENDED_AFTER_S:g} s.",
    "crash": "Every process of the controller dies at once.",
}


@dataclass(frozen=True)
class Fault:
    name: str
    run: int  # counted through the visit, from 1
    at_s: float  # after the first stored volume

    def __str__(self) -> str:
        return f"{self.name}@{self.run}:{self.at_s:g}"


def parse_faults(typed: Iterable[str], visit: Visit) -> list[Fault]:
    """Each NAME@RUN:SECONDS. One that could never strike is refused."""
    return list(dict.fromkeys(_parse(text, visit) for text in typed))


def strike(opened: OpenVisit, name: str, planned: str | None = None) -> None:
    """Strike one of `FAULTS` now. Call it from a task of the session's clock."""
    _require_known(name)
    if not opened.launch.rig.simulated:
        raise Refused("Faults can only be struck in a simulation.")
    if lacking := _lacking(name, opened.visit):
        raise Refused(lacking)
    supervisor = opened.supervisor
    supervisor.record(struck := Struck(name, planned))
    supervisor.node.pass_on(struck)  # the room strikes those of the hardware
    if name == "tracker-lost":
        opened.host.kill(TRACKER)
    elif name == "engine-freeze":
        opened.host.freeze(ENGINE)
    elif name == "crash":
        opened.crash()
    elif name == "disk-full":
        supervisor.node.send(JOURNAL, FillDisk(True))

        def free_space() -> None:
            sleep(opened.clock, MENDED_AFTER_S)
            if not supervisor.closed:
                supervisor.node.send(JOURNAL, FillDisk(False))

        opened.clock.spawn(free_space, "fault")


def start_scan(opened: OpenVisit) -> None:
    """Press the emulated scanner's start button, which `mock.start_button` gives it."""
    attempt = opened.history.current
    if not (attempt and attempt.armed and not attempt.began):
        raise Refused("No run is waiting for the scanner. Arm one first.")
    opened.supervisor.node.send(ROOM, StartScan())


def schedule(opened: OpenVisit, faults: Sequence[Fault]) -> None:
    """Strike each fault when its time comes. Each strikes once in a visit, over all launches."""
    history = opened.history

    def strike_in_time(fault: Fault, attempt: Attempt, zero: float) -> None:
        opened.clock.sleep_until(zero + fault.at_s)
        if history.current is attempt and unstruck([fault], history):
            strike(opened, fault.name, str(fault))

    def hear(event: Event) -> None:
        if isinstance(event, Began) and (attempt := history.current) and attempt.start.is_run:
            before = opened.visit.phases[: attempt.start.phase]
            run = 1 + sum(isinstance(phase.phase, Run) for phase in before)
            for fault in faults:
                if fault.run == run:
                    task = functools.partial(strike_in_time, fault, attempt, event.t)
                    opened.clock.spawn(task, "fault")

    if faults:
        opened.supervisor.listeners.append(hear)


def unstruck(faults: Sequence[Fault], history: History) -> list[Fault]:
    struck = {event.planned for event in history.others if isinstance(event, Struck)}
    return [fault for fault in faults if str(fault) not in struck]


def _parse(text: str, visit: Visit) -> Fault:
    found = re.fullmatch(r"([\w-]+)@(\d{1,4}):(\d{1,6}(?:\.\d*)?)s?", text.strip(), re.ASCII)
    if not found:
        raise BadInput(
            f"--fault {text}: write NAME@RUN:SECONDS, such as pump-stall@1:30. "
            f"The names are: {', '.join(FAULTS)}."
        )
    fault = Fault(found[1].lower().replace("_", "-"), int(found[2]), float(found[3]))
    _require_known(fault.name)
    runs = [phase for phase in visit.phases if isinstance(phase.phase, Run)]
    if not 1 <= fault.run <= len(runs):
        known = f"Give a run from 1 to {len(runs)}." if runs else "It has no scanner runs."
        raise BadInput(f"--fault {text}: the protocol has no run {fault.run}. {known}")
    run = runs[fault.run - 1]
    if fault.at_s >= run.duration_s:
        raise BadInput(
            f"--fault {text}: run {fault.run} lasts {run.duration_s:.1f} s. Give an earlier time."
        )
    if fault.name.startswith(("pump-", "port-")) and all(s <= fault.at_s for s, _ in run.doses):
        last = f"its last is at {run.doses[-1][0]:.1f} s" if run.doses else "it has none"
        raise BadInput(
            f"--fault {text}: a pump fault strikes the next dose of run {fault.run}, and {last}. "
            "Give a time before a dose."
        )
    if lacking := _lacking(fault.name, visit):
        raise BadInput(f"--fault {text}: {lacking}")
    return fault


def _require_known(name: str) -> None:
    if name not in FAULTS:
        near = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, FAULTS, 1))
        raise BadInput(f"There is no fault '{name}'.{near} The faults are: {', '.join(FAULTS)}.")


def _lacking(name: str, visit: Visit) -> str | None:
    rig = visit.launch.rig
    for prefixes, device, emulated in (
        (("pump-", "port-"), "pump", any(line.mock for line in rig.lines.values())),
        (("pulse-", "scanner-"), "scanner", rig.scanner.present and rig.scanner.mock),
        (("pulse-",), "scanner with a pulse for each volume", rig.scanner.kind.pulses == "every"),
        (("tracker-",), "tracker", rig.tracker.present),
        (("signal-",), "signal", any(signal.mock for signal in rig.signals.values())),
    ):
        if name.startswith(prefixes) and not emulated:
            return f"This rig has no emulated {device}. Choose another fault."
    return None
