"""From a sample's arrival at a serial port to the frame that shows it, beside a PsychoPy loop.

Run with `python -m benchmarks.timing.sampling` on an idle Linux computer, after scripts/test.
The contestants take turns. Each frame's centre pixel is read back, so nobody's word is taken.
"""

import argparse
import gc
import multiprocessing
import os
import random
import select
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import monitor, sampling_plan
from benchmarks.timing.children import Child, above_all, child
from benchmarks.timing.one_phase import perform
from benchmarks.timing.wires import open_pty
from controller.bus.messages.base import ENGINE
from controller.rig.settings import make_rig
from controller.runtime.priority import raise_priority
from controller.runtime.processes import ProcessHost
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import prepare_visit
from devices.display import window as our_window
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject

_CONTESTANTS = {"gauge": "pavctl, `Gauge`", "until": "pavctl, `Until`", "peer": "PsychoPy loop"}
_HOLD_S = 0.2  # of each level, at least. A change that is not shown by then is missed
_START_S = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=400)
    parser.add_argument("--rate", type=float, default=500, help="samples a second")
    options = parser.parse_args()
    print("| In ms | Median | p99 | Missed |\n|---|---|---|---|")
    for name, title in _CONTESTANTS.items():
        with tempfile.TemporaryDirectory() as folder:
            delays_s = _delays_s(name, Path(folder), options.changes, options.rate)
        median, p99 = 1000 * np.percentile(np.minimum(delays_s, _HOLD_S), (50, 99))
        missed = sum(delay_s > _HOLD_S for delay_s in delays_s)
        print(f"| {title} | {median:.1f} | {p99:.1f} | {missed} of {len(delays_s)} |", flush=True)


class _Sensor:
    def __init__(self, rate_hz: float) -> None:
        self._fd, self.port = open_pty()
        os.set_blocking(self._fd, False)
        self._period_s = 1 / rate_hz

    def hold(self, level: float, duration_s: float) -> float:
        """Send that level for so long. Returns when its first sample was written."""
        first = due = time.perf_counter()
        while due < first + duration_s:
            if select.select([], [self._fd], [], 0)[1]:  # nobody reads while a contestant starts
                os.write(self._fd, b"%.2f\r\n" % level)
            time.sleep(max((due := due + self._period_s) - time.perf_counter(), 0))
        return first

    def await_ready(self, process: Child) -> None:
        assert process.stdout
        give_up = time.perf_counter() + _START_S
        while time.perf_counter() < give_up and not select.select([process.stdout], [], [], 0)[0]:
            self.hold(0, _HOLD_S)
        if time.perf_counter() >= give_up or process.poll() is not None:
            raise RuntimeError(f"{process.args!r} did not start.")
        self.hold(0, 1)


def _delays_s(name: str, folder: Path, count: int, rate_hz: float) -> list[float]:
    sensor, rng, changes = _Sensor(rate_hz), random.Random(0), []
    with (
        monitor.xvfb() as display,
        child("sampling", name, sensor.port, count, DISPLAY=display, FRAMES=str(folder)) as process,
    ):
        sensor.await_ready(process)
        with above_all():
            for high in (number % 2 == 0 for number in range(count)):
                time.sleep(rng.uniform(0, 1 / rate_hz))  # so that the samples meet every phase
                held_s = _HOLD_S + rng.uniform(0, 2 * monitor.FRAME_S)
                changes.append((sensor.hold(high * sampling_plan.HIGH, held_s), high))
    times, lit = ((folder / file).read_text().split() for file in ("times", "lit"))
    frames = [(float(t), one == "1") for t, one in zip(times, lit, strict=False)]
    return [
        next((t for t, shows in frames if t > sent and shows == high), np.inf) - sent
        for sent, high in changes
    ]


def _observe(window: Any) -> Any:
    """Put the window behind the emulated monitor, and note whether each frame's centre is lit."""
    from pyglet import gl

    folder = Path(os.environ["FRAMES"])
    swap = monitor.attach(window, folder / "times").winHandle.flip
    file, pixel = (folder / "lit").open("ab", buffering=0), (gl.GLubyte * 4)()

    def noted_swap() -> None:
        x, y = (int(side) // 2 for side in window.size)
        gl.glReadPixels(x, y, 1, 1, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixel)
        file.write(b"%d\n" % (pixel[0] > 200))
        swap()

    window.winHandle.flip = noted_swap
    return window


def _pavctl(gauge: bool, port: str, count: int) -> None:
    folder, none = Path(os.environ["FRAMES"]), {"source": "none"}
    tables = {"scanner": none, "buttons": none, "tracker": {"kind": "none"}}
    rig = make_rig(
        tables | {"screen": {"fullscreen": False}, "signals": {"grip": {"port": port}}}, ""
    )
    protocol = load_protocol(sampling_plan.__file__, {"gauge": gauge, "changes": count})
    visit = prepare_visit(protocol, Subject("01"), folder / "data", rig, folder / "state")
    with OpenVisit(visit, ProcessHost()) as opened:
        perform(opened)


def _peer(port: str) -> None:
    """The usual frame loop: read all that has come, set the bar to the newest sample, and flip."""
    import serial
    from psychopy import event, visual

    window = _observe(visual.Window((1280, 720), units="height", checkTiming=False, autoLog=False))
    tube = visual.Rect(window, 0.08, 0.5, lineColor="white", fillColor=None, autoLog=False)
    bar = visual.Rect(
        window, 0.08, 0.5, pos=(0, -0.25), anchor="bottom", fillColor="white", autoLog=False
    )
    sensor, rest = serial.Serial(port, 115_200, timeout=0), b""
    gc.disable()
    raise_priority(ENGINE)
    print("ready", flush=True)
    while True:
        *lines, rest = (rest + sensor.read(4096)).split(b"\n")
        if lines and lines[-1].strip():
            bar.height = max(0.5 * float(lines[-1]) / sampling_plan.HIGH, 0.001)
        tube.draw()
        bar.draw()
        window.flip()
        event.getKeys(["escape"])


if __name__ == "__main__":
    match sys.argv[1:]:
        case "peer", port, _:
            _peer(port)
        case "gauge" | "until" as kind, port, count:
            _pavctl(kind == "gauge", port, int(count))
        case _:
            main()
elif multiprocessing.current_process().name == ENGINE:  # a worker imports its parent's main module
    _open = our_window.open_window
    our_window.open_window = lambda *settings, **more: _observe(_open(*settings, **more))
