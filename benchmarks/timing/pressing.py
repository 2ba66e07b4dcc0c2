"""From a button's byte to the run command at the pump. The contestants take turns."""

import gc
import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.timing import bare_bus, monitor, ours, press_plan, trials
from benchmarks.timing.children import above_all, child, first_line
from benchmarks.timing.contest import BARE_BUS
from benchmarks.timing.one_phase import perform
from benchmarks.timing.wires import Wires, serve
from controller.bus.messages.base import ENGINE
from controller.rig.folder_lock import state_folder
from controller.rig.settings import load_rig
from controller.runtime.priority import raise_priority
from controller.runtime.processes import ProcessHost
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import prepare_visit
from paradigms.loading.catalogue import load_protocol

__all__ = ["ours", "press_times"]  # importing `ours` gives the engine its monitor
_MISSED_S = 0.2  # what a press without a dose counts as
_TURN_S = (press_plan.REST_S + 0.3) / 4  # so each press comes 0.3 s or more into its question


def press_times(folder: Path, count: int) -> dict[str, list[float]]:
    folder.mkdir()
    wires = {name: Wires() for name in ("pavctl", "peer", "limit", BARE_BUS)}
    everyone, rng = list(wires.values()), random.Random(0)
    ports = {name: (wire.scanner_port, wire.pump_port) for name, wire in wires.items()}
    trials.write_rig(rig := folder / "rig.toml", *ports["pavctl"], buttons=True)
    times: dict[str, list[float]] = {name: [] for name in wires}
    with ExitStack() as stack:
        start = stack.enter_context

        def screen() -> dict[str, str]:
            return {"DISPLAY": start(monitor.xvfb()), "BENCHMARK_FOLDER": str(folder)}

        bare_bus.start_route(stack, "press", *reversed(ports[BARE_BUS]))
        for process in (
            start(child("pressing", "pavctl", rig, count, **screen())),
            start(child("pressing", "peer", folder, *ports["peer"], **screen())),
            start(child("limit", "press", *ports["limit"])),
        ):
            first_line(process, everyone)
        with above_all():
            for name, wire in list(wires.items()) * count:
                serve(everyone, time.perf_counter() + _TURN_S + rng.uniform(0, 2 * monitor.FRAME_S))
                known, pressed = len(wire.runs), wire.press()
                given = serve(everyone, pressed + _MISSED_S, lambda: len(wire.runs) > known)  # noqa: B023
                times[name].append(wire.runs[known] - pressed if given else _MISSED_S)
    return times


def _pavctl(rig: Path, count: int) -> None:
    protocol = load_protocol(press_plan.__file__, {"trials": count})
    visit = prepare_visit(
        protocol, trials.SUBJECT, rig.parent / "data", load_rig(rig), state_folder(rig)
    )
    with OpenVisit(visit, ProcessHost()) as opened:
        opened.set_mouthpiece(True)
        perform(opened)


def _peer(folder: Path, button_port: str, pump_port: str) -> None:
    """The usual frame loop, which writes the run command as soon as it sees the press."""
    import serial
    from psychopy import event, visual

    window = visual.Window((1280, 720), units="height", checkTiming=False, autoLog=False)
    monitor.attach(window, folder / "peer.frames")
    prompt = visual.TextStim(window, "Press", height=0.04, autoLog=False)
    buttons, pump = (serial.Serial(port, 19200, timeout=0) for port in (button_port, pump_port))
    gc.disable()
    raise_priority(ENGINE)
    print("ready", flush=True)
    while True:
        prompt.draw()
        window.flip()
        if buttons.read(64):
            pump.write(b"0RUN\r")
        pump.read(64)
        event.getKeys(["escape"])


if __name__ == "__main__":
    if sys.argv[1] == "peer":
        _peer(Path(sys.argv[2]), *sys.argv[3:])
    else:
        _pavctl(Path(sys.argv[2]), int(sys.argv[3]))
