"""From Ctrl-C to the stop command at a running pump, with the engine frozen.

The peer has no figure: it reads Escape in its frame loop, so when that freezes it never stops.
"""

import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import bare_bus, trials
from benchmarks.timing.children import above_all, child, first_line
from benchmarks.timing.contest import BARE_BUS
from benchmarks.timing.wires import Wires, serve
from controller.bus.messages.base import ENGINE
from controller.cli.interrupts import stop_signals
from controller.rig.folder_lock import state_folder
from controller.rig.settings import load_rig
from controller.runtime.processes import ProcessHost
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import prepare_visit


def stop_times(folder: Path, count: int) -> dict[str, list[float]]:
    ours, bare, by_bus = wires = [Wires(), Wires(), Wires()]
    trials.write_rig(rig := folder / "stop.toml", ours.scanner_port, ours.pump_port, window=False)
    times: dict[str, list[float]] = {"pavctl": [], "limit": [], BARE_BUS: []}
    rng = random.Random(0)

    def press(pid: int, wire: Wires) -> float:
        serve(wires, time.perf_counter() + rng.uniform(0.02, 0.06))
        known, pressed = len(wire.stops), time.perf_counter()
        os.kill(pid, signal.SIGINT)
        if not serve(wires, pressed + 10, lambda: len(wire.stops) > known):
            raise RuntimeError("No stop command came.")
        return wire.stops[known] - pressed

    with ExitStack() as stack:
        bus = bare_bus.start_route(stack, "stop", by_bus.pump_port)
        limit = stack.enter_context(child("limit", "stop", bare.pump_port, "-"))
        controller = stack.enter_context(child("stopping", rig))
        engine = int(first_line(controller, wires))
        first_line(limit, wires)
        with above_all():
            for number in range(count):
                serve(wires, time.perf_counter() + 30, lambda: len(ours.runs) > number)  # noqa: B023
                os.kill(engine, signal.SIGSTOP)
                times["limit"].append(press(limit.pid, bare))
                times[BARE_BUS].append(press(bus.pid, by_bus))
                times["pavctl"].append(press(controller.pid, ours))
                os.kill(engine, signal.SIGCONT)
    return times


def command_times(folder: Path, count: int) -> dict[str, float]:
    """From starting `pavctl pump stop` to the stop command's arrival, as medians in ms."""
    wire = Wires()
    trials.write_rig(
        rig := folder / "command.toml", wire.scanner_port, wire.pump_port, window=False
    )
    command = [shutil.which("pavctl") or "pavctl", "pump", "stop", "--rig", str(rig)]

    def enter() -> float:
        known, entered = len(wire.stops), time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            serve([wire], entered + 30, lambda: process.poll() is not None)
        return wire.stops[known] - entered

    def during_a_dose() -> float:
        known = len(wire.runs)
        serve([wire], time.perf_counter() + 30, lambda: len(wire.runs) > known)
        return enter()

    with child("stopping", rig, 2) as controller:
        first_line(controller, [wire])
        times = {"during_a_visit_ms": [during_a_dose() for _ in range(count)]}
    serve([wire], time.perf_counter() + 1)
    times["without_a_controller_ms"] = [enter() for _ in range(count)]
    return {name: round(1000 * statistics.median(each), 1) for name, each in times.items()}


def _dose_until_killed(rig: Path, pause_s: float = 0.3) -> None:
    """The controller as `pavctl run` sets it up, but resetting after each STOP."""
    out = rig.with_suffix(".data")
    visit = prepare_visit(
        trials.protocol(10), trials.SUBJECT, out, load_rig(rig), state_folder(rig)
    )
    with OpenVisit(visit, host := ProcessHost()) as opened, stop_signals(opened.panic):
        opened.set_mouthpiece(True)
        print(host.pid(ENGINE), flush=True)
        while True:
            opened.dose("juice", 0.2, 2, "practice")
            opened.clock.sleep_until(opened.clock.now() + pause_s)  # a second STOP follows
            opened.await_end()
            opened.reset()


if __name__ == "__main__":
    _dose_until_killed(Path(sys.argv[1]), *map(float, sys.argv[2:]))
