"""Findings about the trigger ports. No line is raised."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace

from controller.bus.messages.base import PUMPS
from controller.bus.messages.findings import Check
from controller.bus.messages.markers import TriggerPortState
from controller.preflight.findings import finding
from devices.clock import Clock
from devices.ports import PortOpener
from devices.triggers.drivers import open_driver
from devices.triggers.settings import PortPlan
from devices.triggers.stimulator import Stimulator
from labfiles.errors import Refused


def probe_trigger_port(clock: Clock, plan: PortPlan, open_port: PortOpener) -> Iterator[Check]:
    with closing(open_driver(clock, plan, open_port)) as driver:
        yield from (_is_open(user, plan.port, driver.description) for user in plan.users)


def input_checks(stimulators: Mapping[str, Stimulator]) -> Iterator[Check]:
    """A failure for each stimulator whose input may not be safe on its box."""
    for name, stimulator in stimulators.items():
        try:
            stimulator.check_input(name)
        except Refused as refusal:
            yield finding(f"stimulator {name}", "fail", refusal)


def electrodes_left_on(name: str) -> Check:
    """The finding for electrodes that were last noted as on, while the port is closed."""
    return Check(
        f"stimulator {name}", "fail",
        f"The electrodes of {name} were last noted as on, and a box may fire as its port opens.",
        "Take them off first.", step="electrodes_off", bars=True, stimulator=name,
    )  # fmt: skip


def marker_checks(state: TriggerPortState | None) -> Iterator[Check]:
    """The findings about the markers' port. A port that has never reported hangs."""
    if state is None:
        problem = finding("markers", "fail", "Its port hangs.", PUMPS)
    elif state.problem:
        problem = finding("markers", "fail", state.problem, PUMPS)
    else:
        yield _is_open("markers", state.port, state.description)
        return
    fix = f"{problem.fix} To go on without markers, overrule this."
    key = f"markers/{problem.message}"
    yield replace(problem, fix=fix, step="retry", bars=True, key=key, affects_data=True)


def _is_open(device: str, port: str, description: str) -> Check:
    return Check(device, "pass", f"{port} is open: {description}.")
