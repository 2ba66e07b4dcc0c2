"""Stopping the pumps without the pump worker's help, or from outside the controller.

`pavctl pump stop` loads this while a pump may be running, so slow imports come only when needed.
"""

import functools
import os
import signal
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from controller.rig.folder_lock import LockHolder
from controller.rig.lock import RigLock
from devices.clock import Clock, RealClock, sleep, wait_for
from devices.errors import DeviceError, PortError
from devices.ports import Port, PortOpener, SerialPort
from devices.pumps.connection import Connection
from devices.pumps.families import FAMILIES
from labfiles.errors import BadInput, Refused

if TYPE_CHECKING:
    from devices.pumps.state import RigState

ANSWER_S = 0.75  # a pump worker that takes longer is killed
CONFIRM_S = 4.0
_BUSY_S = 1.5
NO_WORD = "Its port does not respond."

StopResults = dict[str, str | None]  # by line: None if confirmed, or else the problem


def stop_directly(
    clock: Clock, lines: Mapping[str, Connection], open_port: PortOpener
) -> StopResults:
    """Open every port at once, and stop each pump on it."""
    results: StopResults = {}
    finished: set[str] = set()
    progress = clock.signal()

    def open_patiently(line: Connection) -> Port:
        """A killed process takes a moment to free its port, and another STOP may have it."""
        give_up = clock.now() + _BUSY_S
        while True:
            try:
                return open_port(line.port, line.framing)
            except PortError:
                if clock.now() >= give_up:
                    raise
                sleep(clock, 0.02)

    def stop_port(port_name: str) -> None:
        port: Port | None = None
        for name, line in lines.items():
            if line.port == port_name:
                try:
                    port = port or open_patiently(line)
                    FAMILIES[line.pump].driver(clock, port, line.address).stop()
                    results[name] = None
                except DeviceError as error:
                    results[name] = str(error)
        if port:
            port.close()
        finished.add(port_name)
        progress.notify()

    ports = dict.fromkeys(line.port for line in lines.values())
    for port_name in ports:
        clock.spawn(functools.partial(stop_port, port_name), "stop")
    wait_for(clock, progress, lambda: len(finished) == len(ports), clock.now() + CONFIRM_S)
    return {name: results.get(name, NO_WORD) for name in lines}


def latch_stop(
    folder: Path,
    reason: str | None,
    known: "RigState | None" = None,
    lines: Mapping[str, Connection] | None = None,
) -> "RigState":
    """Latch STOP in the folder and in the records of `lines`, while no pump worker holds them.

    `known` is the state that it last reported, whose alarms may not have reached the disk.
    Without a `reason`, only those alarms are latched.
    """
    from devices.pumps.records import PumpRecords
    from devices.pumps.state import RigState, encode_state, save_state

    state, records = known or RigState(), PumpRecords(lines or {})
    with suppress(OSError, BadInput):
        state = records.load(folder)
        for line, alarm in known.alarms.items() if known else ():
            state.latch_alarm(line, alarm)
        state.stopped = state.stopped or reason
        try:
            records.save(encode_state(state))
        except OSError:
            state.pumps = {}  # so that the older records cannot lift this STOP
        save_state(folder, encode_state(state))
    state.stopped = state.stopped or reason
    return state


def stop_rig(lines: Mapping[str, Connection], folder: Path, reason: str) -> StopResults:
    """`pavctl pump stop`: through each controller that has some of the pumps, and else directly."""
    clock, lock = RealClock(), RigLock(folder, lines)
    results: StopResults = {}
    served: dict[str, str] = {}
    try:
        holders, answered = lock.take_for_stop(reason), False
        for holder in holders:
            if (answers := _ask(clock, holder, holder.lines or lock.lines, reason)) is None:
                served |= holder.ports
                continue
            # Its rig file may give a pump's line another name. A mock has only that name.
            by_pump = {holder.lines.get(line) or line: result for line, result in answers.items()}
            ours = {line: pump or line for line, pump in lock.lines.items()}
            results |= {line: by_pump[pump] for line, pump in ours.items() if pump in by_pump}
            answered = True
        if (rest := {n: line for n, line in lines.items() if n not in results}) or not answered:
            present = {n: line for n, line in rest.items() if not line.mock or line.port in served}
            results |= stop_directly(
                clock,
                present,
                lambda name, framing: SerialPort(clock, served.get(name, name), framing),
            )
            latch_stop(folder, reason, lines=rest)
        return dict.fromkeys(lines) | results
    finally:
        lock.leave()


def _ask(
    clock: Clock, holder: LockHolder, lines: Collection[str], reason: str
) -> StopResults | None:
    """Ask the pump worker to stop. None if it did not answer, and has been killed."""
    from controller.bus.codec import decode
    from controller.bus.messages.doses import PumpStopped, Stopped
    from controller.bus.messages.stop import SECRET_BYTES, Stop, without_secret
    from controller.bus.wiring import ZmqWiring, is_local

    if not is_local(holder.pumps):
        raise Refused("That rehearsal runs in virtual time.", "Press Ctrl-C there.")
    wiring = ZmqWiring(clock)
    try:
        inbox = wiring.inbox("stop")
        wiring.outbox(holder.pumps)(without_secret(Stop(reason, inbox.address)))
        results: StopResults = {}
        answered, deadline = False, clock.now() + ANSWER_S
        while (not answered or len(results) < len(lines)) and (data := inbox.get(deadline)):
            reply = decode(data[SECRET_BYTES:])
            if isinstance(reply, Stopped):
                answered, deadline = True, clock.now() + CONFIRM_S
            elif isinstance(reply, PumpStopped):
                results[reply.line] = reply.problem
        if answered:
            return dict.fromkeys(lines, NO_WORD) | results
        wiring.outbox(holder.session)(without_secret(Stop(reason)))
        if holder.pumps_pid:
            with suppress(OSError):
                os.kill(holder.pumps_pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        return None
    finally:
        wiring.close()
