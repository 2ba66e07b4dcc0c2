"""Preflight of a rig that nothing else is using."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from controller.bus.messages.findings import Check
from controller.preflight import probes, static_checks
from controller.preflight.findings import finding, in_order
from controller.preflight.liquid_checks import liquid_checks
from controller.preflight.signal_probe import probe_signals
from controller.preflight.supply import TRY_OUT_DOSES, plan_supply
from controller.preflight.trigger_checks import electrodes_left_on, input_checks, probe_trigger_port
from controller.rig import feasibility
from controller.rig.electrodes import Electrodes
from controller.rig.launch import Launch, corrections, current_calibrations, load_rig_state
from controller.rig.lock import RigLock
from controller.rig.settings import Rig
from controller.stream.publisher import EventStream
from devices.clock import NEVER, Clock, RealClock, wait_for, wall_time
from devices.errors import DeviceError, DevicesFailed, Problem
from devices.ports import PortOpener, SerialPort
from devices.pumps.ledger import Ledger
from devices.pumps.pump import Load
from devices.scanner.listener import by_box
from devices.signals.settings import by_device
from devices.triggers.settings import PortPlan
from labfiles.errors import BadInput, Refused
from paradigms.loading.catalogue import Protocol
from paradigms.plan.earlier import NoEarlierVisit
from paradigms.plan.files import MissingFile
from paradigms.walking.example_subject import on_paper
from paradigms.walking.walk import outline

_PORT_S = 5.0  # for each device on it


@dataclass(frozen=True)
class Probe:
    devices: list[str]
    limit_s: float  # NEVER for an isolated call, which has its own limit
    run: Callable[[], Iterable[Check]]
    port: str = ""


def check_rig(
    rig: Rig,
    state_folder: Path,
    protocol: Protocol | None = None,
    only: Collection[str] | None = None,
    on_check: Callable[[Check], object] = lambda check: None,
    *,
    clock: Clock | None = None,
    open_port: PortOpener | None = None,
) -> list[Check]:
    """Every device at once, or `only` those named. Raises `Refused` if the rig is in use.

    `on_check` hears of each device as it answers, since a window takes a while to open.
    """
    lock, clock = RigLock(state_folder, rig.lines), clock or RealClock()
    lock.take()
    try:
        checks, loads = _without_devices(rig, state_folder, protocol)
        open_port = open_port or functools.partial(SerialPort, clock)
        electrodes = Electrodes(rig, state_folder)
        checks += map(electrodes_left_on, sorted(electrodes.maybe_on()))
        checks = probe(clock, rig, loads, open_port, only, on_check, electrodes) + checks
    finally:
        lock.leave()
    return in_order(check for check in checks if only is None or check.device in only)


def require_ports(rig: Rig, state_folder: Path) -> None:
    """Stop the pumps, and name every port at fault, before a launch spends time on a window.

    A finding that has a step is left to the visit, which asks for that step.
    """
    boxes = [name for name in ("scanner", "buttons") if getattr(rig, name).on_port]
    boxes += ["scanner"] * (rig.scanner.start is not None and not rig.scanner.has_box)
    checks = check_rig(rig, state_folder, only=[*boxes, *(f"line {name}" for name in rig.lines)])
    if failed := [check for check in checks if check.status == "fail" and not check.step]:
        raise DevicesFailed([Problem(check.device, check.message, check.fix) for check in failed])


def _without_devices(
    rig: Rig, folder: Path, protocol: Protocol | None
) -> tuple[list[Check], dict[str, list[Load]]]:
    phases, checks = [], []
    try:
        if protocol:
            protocol, subject = on_paper(protocol.for_buttons(rig.buttons.count))
            phases = outline(protocol.plan(subject))
    except (NoEarlierVisit, MissingFile) as missing:
        cause = f"The protocol was not checked. {missing.cause}"
        protocol, checks = None, [Check("protocol", "warn", cause, missing.remedy)]
    checks += () if protocol else input_checks(rig.stimulators)  # or the protocol's check says it
    now = wall_time()
    checks += static_checks.described(rig, folder, phases, now)
    loads: dict[str, list[Load]] = {}
    try:
        applied = corrections(calibrations := current_calibrations(rig, folder))
        checks += static_checks.feasible(rig, phases, applied, protocol) if protocol else []
        try:
            loads = feasibility.commands(phases, rig, applied)
        except (KeyError, Refused):  # a missing liquid or a broken limit, both reported above
            phases = []
        launch, state = Launch(rig, folder, folder, calibrations), load_rig_state(folder, rig)
        supplies = {
            name: plan_supply(
                launch, name, state.lines.get(name) or Ledger(), phases, TRY_OUT_DOSES, now
            )
            for name in (loads if phases else rig.lines)
        }
        checks += liquid_checks(launch, state, supplies, now)
        if state.mouthpiece_in and supplies:
            fix = "If it is out, say so when the visit asks."
            checks.append(Check("rig", "warn", "The mouthpiece is noted as in.", fix))
    except BadInput as error:
        checks.append(finding("rig", "fail", error))
    return [replace(check, bars=False) for check in checks], loads


def probe(
    clock: Clock,
    rig: Rig,
    loads: Mapping[str, list[Load]],
    open_port: PortOpener,
    only: Collection[str] | None = None,
    on_check: Callable[[Check], object] = lambda check: None,
    electrodes: Electrodes | None = None,
) -> list[Check]:
    """A device that hangs is reported as such, and holds up no other."""
    wanted = [
        one
        for one in _probes(clock, rig, loads, open_port, electrodes)
        if only is None or set(one.devices) & set(only)
    ]
    found: list[Check] = []
    finished: list[Probe] = []
    answered: set[tuple[int, str]] = set()  # by probe, since a scanner may have two
    progress, start = clock.signal(), clock.now()

    def note(check: Check) -> None:
        found.append(check)
        on_check(check)

    def fail_the_rest(one: Probe, problem: object) -> None:
        for name in one.devices:
            if (id(one), name) not in answered:
                note(finding(name, "fail", problem))

    def run(one: Probe) -> None:
        try:
            for check in one.run():
                answered.add((id(one), check.device))
                note(check)
        except (DeviceError, BadInput) as error:
            fail_the_rest(one, error)
        except Exception as error:  # a device without a finding would look sound
            fail_the_rest(one, f"Unexpected error: {error!r}.")
        finished.append(one)
        progress.notify()

    for one in wanted:
        clock.spawn(functools.partial(run, one), "probe")
    for one in wanted:
        ended = functools.partial(finished.__contains__, one)
        if not wait_for(clock, progress, ended, start + one.limit_s):
            remedy = "Unplug it, plug it in again, and check again."
            fail_the_rest(one, Problem("", f"Port {one.port} hangs.", remedy))
    return list(found)


def _try_stream(clock: Clock, rig: Rig) -> list[Check]:
    with closing(EventStream(clock, rig.stream, rig.simulated)) as stream:
        stream.open()
        return list(stream.findings())


def _try_trigger_port(
    clock: Clock, plan: PortPlan, open_port: PortOpener, electrodes: Electrodes | None
) -> Iterator[Check]:
    if electrodes:
        electrodes.require_off(plan)
    yield from probe_trigger_port(clock, plan, open_port)


def _probes(
    clock: Clock,
    rig: Rig,
    loads: Mapping[str, list[Load]],
    open_port: PortOpener,
    electrodes: Electrodes | None,
) -> Iterator[Probe]:
    real = {name: line for name, line in rig.lines.items() if not line.mock}
    for port in dict.fromkeys(line.port for line in real.values()):
        lines = {name: line for name, line in real.items() if line.port == port}
        limit_s = sum(_PORT_S + len(loads.get(name, ())) for name in lines)
        run = functools.partial(probes.pumps, clock, lines, loads, open_port)
        yield Probe([f"line {name}" for name in lines], limit_s, run, port)
    for sources in by_box(*(s for s in (rig.scanner, rig.buttons) if not s.mock)):
        names = [probes.name_of(source) for source in sources]
        if sources[0].on_port:
            run = functools.partial(probes.box, clock, sources, open_port)
            yield Probe(names, _PORT_S, run, sources[0].port)
        else:
            run = functools.partial(probes.keyboards, clock, sources)
            yield Probe(names, NEVER, run)
    taken = [box.port for box in (rig.scanner, rig.buttons) if box.on_port]
    if (start := rig.scanner.start) and not rig.scanner.mock and start.port not in taken:
        yield Probe(["scanner"], _PORT_S, lambda: probes.start_port(start, open_port), start.port)
    for plan in (plan for plan in rig.trigger_ports if not plan.mock):
        limit_s = probes.LIBRARY_S if plan.kind == "parallel" else _PORT_S
        run = functools.partial(_try_trigger_port, clock, plan, open_port, electrodes)
        yield Probe(list(plan.users), limit_s, run, plan.port)
    for signals in by_device({name: one for name, one in rig.signals.items() if not one.mock}):
        first = next(iter(signals.values()))
        limit_s = 2 * _PORT_S + 3 * first.stale_s if first.port else NEVER
        listen = functools.partial(probe_signals, clock, signals, open_port)
        yield Probe([f"signal {name}" for name in signals], limit_s, listen, first.port)
    if rig.stream:
        yield Probe(["stream"], NEVER, lambda: _try_stream(clock, rig))
    if rig.sound and not rig.sound.mock:
        yield Probe(["sound"], NEVER, functools.partial(probes.sound, clock, rig.sound))
    if not rig.screen.mock:
        yield Probe(["screen"], NEVER, lambda: probes.screen(clock, rig.screen))
    if rig.tracker.present and not rig.tracker.mock:
        run = functools.partial(probes.tracker, clock, rig.tracker, rig.screen)
        yield Probe(["tracker"], NEVER, run)
