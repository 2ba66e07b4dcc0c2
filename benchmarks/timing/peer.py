"""The peer: the same trials as a careful lab writes them in PsychoPy.

Stimuli are made beforehand, timing is non-slip from the first pulse, a change comes on its
nearest frame, the serial ports are served every frame, and the log is flushed after each event.
It has the priority that pavctl's engine has, and no eye samples to handle.
"""

import gc
import json
import sys
import time
from pathlib import Path
from typing import Any

import serial
from psychopy import event, logging, visual

from benchmarks.timing import monitor, trials
from benchmarks.timing.marker import PeerMarkers
from controller.bus.messages.base import ENGINE
from controller.runtime.priority import raise_priority
from devices.display.scene import Cross, Picture, Text
from paradigms.plan.steps import Deliver, Show


def main(
    folder: Path, duration_s: float, scanner_port: str, pump_port: str, marker_port: str
) -> None:
    window = visual.Window(
        (1280, 720), units="height", color=-0.5, checkTiming=False, autoLog=False
    )
    monitor.attach(window, folder / "peer.frames")
    logging.LogFile(str(folder / "peer.log"), level=logging.EXP)
    protocol = trials.protocol(duration_s)
    pictures = {
        name: visual.ImageStim(window, image, size=0.24, autoLog=False)
        for name, image in protocol.paradigm.stimuli(protocol.settings).items()
    }
    cross = visual.ShapeStim(window, vertices="cross", size=0.04, autoLog=False)
    prompt = visual.TextStim(window, "Swallow", pos=(0, -0.08), height=0.04, autoLog=False)
    scanner, pumps = (serial.Serial(port, 19200, timeout=0) for port in (scanner_port, pump_port))
    markers = PeerMarkers(window, serial.Serial(marker_port, 9600, timeout=0))
    for address in (0, 1):
        for command in ("", "DIA26.59", f"RAT{trials.RATE_ML_MIN}MM", f"VOL{trials.DOSE_ML}"):
            pumps.write(f"{address}{command}\r".encode())
            time.sleep(0.05)
    said: dict[str, list[float]] = {"pulses": [], "flips": [], "log_calls": []}

    def log(text: str) -> None:
        before = time.perf_counter()
        logging.exp(text)
        logging.flush()
        said["log_calls"].append(time.perf_counter() - before)

    def frame(stimuli: list[Any]) -> float:
        for stimulus in stimuli:
            stimulus.draw()
        markers.before_flip()
        window.flip()
        flipped = time.perf_counter()
        for _ in scanner.read(64):
            said["pulses"].append(time.perf_counter())
            log("pulse")
        pumps.read(64)
        event.getKeys(["escape"])
        return flipped

    steps = trials.steps(duration_s)
    gc.disable()
    raise_priority(ENGINE)
    print("ready", flush=True)
    while not scanner.read(1):  # nothing is drawn yet, so the first pulse is polled tightly
        time.sleep(0.0002)
    said["pulses"].append(zero := time.perf_counter())
    stimuli: list[Any] = []
    for onset_s, lasts_s, step in steps:
        if isinstance(step, Show):
            stimuli = [cross] * len(step.whole_scene.find(Cross)) + [prompt] * len(
                step.whole_scene.find(Text)
            )
            for picture in step.whole_scene.find(Picture):
                pictures[picture.name].pos = (picture.x, picture.y)
                stimuli.append(pictures[picture.name])
        elif isinstance(step, Deliver):
            window.callOnFlip(pumps.write, f"{int(step.liquid == 'neutral')}RUN\r".encode())
        if step.event:
            markers.want()
        flipped = frame(stimuli)
        if isinstance(step, Show) and step.event:
            said["flips"].append(flipped)
        log(f"{step.event} {onset_s:.3f}")
        while flipped + 1.5 * monitor.FRAME_S < zero + onset_s + lasts_s:
            flipped = frame(stimuli)
    for _ in range(30):
        frame([])
    (folder / "peer.json").write_text(json.dumps(said))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]), *sys.argv[3:])
