"""The limit: a bare process that does one thing, at the priority that pavctl does it with."""

import gc
import json
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS
from controller.runtime.priority import raise_priority


def stamp(port: str, count: int) -> list[float]:
    fd, stamps = os.open(port, os.O_RDONLY | os.O_NOCTTY), list[float]()
    while len(stamps) < count:
        data = os.read(fd, 64)
        stamps += [time.perf_counter()] * len(data)
    return stamps


def dose(port: str, times: list[float]) -> None:
    fd = os.open(port, os.O_RDWR | os.O_NOCTTY)
    for due in times:
        time.sleep(max(due - 0.002 - time.perf_counter(), 0))
        while time.perf_counter() < due:
            pass
        os.write(fd, b"0RUN\r")
        os.read(fd, 64)


def stop(port: str) -> None:
    fd = os.open(port, os.O_RDWR | os.O_NOCTTY)
    signal.signal(signal.SIGINT, lambda *_: os.write(fd, b"0STP\r"))
    print("ready", flush=True)
    while True:
        os.read(fd, 64)


def press(button_port: str, pump_port: str) -> None:
    buttons, pump = (os.open(port, os.O_RDWR | os.O_NOCTTY) for port in (button_port, pump_port))
    print("ready", flush=True)
    while os.read(buttons, 64):
        os.write(pump, b"0RUN\r")
        os.read(pump, 64)


def log(times: list[float]) -> list[float]:
    """The least that gets an event out of a process: one write of ready bytes to a socket."""
    ours, theirs = socket.socketpair()
    return call_times(times, partial(ours.send, b"x" * 200), partial(theirs.recv, 200))


def call_times(
    times: list[float], call: Callable[[], object], then: Callable[[], object] = lambda: None
) -> list[float]:
    """How long the call takes at each of these times."""
    costs = []
    for due in times:
        time.sleep(max(due - time.perf_counter(), 0))
        before = time.perf_counter()
        call()
        costs.append(time.perf_counter() - before)
        then()
    return costs


def main(job: str, port: str, result: Path) -> None:
    gc.disable()
    raise_priority({"stamp": INPUTS, "log": ENGINE}.get(job, PUMPS))
    if job == "stop":
        stop(port)
    if job == "press":
        press(port, str(result))
    print("ready", flush=True)
    times = json.loads(input())
    if job == "dose":
        dose(port, times)
    else:
        result.write_text(json.dumps(stamp(port, len(times)) if job == "stamp" else log(times)))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
