"""What the bus alone costs: bare processes that pass ready bytes on over ZMQ, and do nothing else.

They make the hops that pavctl makes, at its priorities, and keep no journal.
"""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import zmq

from benchmarks.timing.children import Child, child, first_line
from benchmarks.timing.limit import call_times
from controller.bus.messages.base import ENGINE, INPUTS, JOURNAL, PUMPS, SESSION
from controller.bus.wiring import bind_locally, is_local
from controller.runtime.priority import bus_priority, raise_priority

_ROUTES = {"press": (INPUTS, ENGINE, PUMPS), "stop": (SESSION, PUMPS), "log": (ENGINE, JOURNAL)}
_MESSAGE = b"x" * 200


def start_route(stack: ExitStack, job: str, pump_port: str = "-", path: object = "-") -> Child:
    """Start a job's processes, and return the first. `path` is a button's port, or for results."""
    target = pump_port
    for worker in reversed(_ROUTES[job]):
        process = stack.enter_context(child("bare_bus", job, worker, target, path))
        target = first_line(process, [])
    return process


def main(job: str, worker: str, target: str, path: str) -> None:
    gc.disable()
    with bus_priority(worker):
        inbox: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PULL)
    raise_priority(worker)
    send = _sender(job, target)
    signal.signal(signal.SIGINT, lambda *_: send())
    print(bind_locally(inbox, worker), flush=True)
    if (job, worker) == ("log", ENGINE):
        Path(path).write_text(json.dumps(call_times(json.loads(input()), send)))
        return
    receive: Callable[[], object] = inbox.recv
    if worker == INPUTS:
        receive = partial(os.read, os.open(path, os.O_RDONLY | os.O_NOCTTY), 64)
    while receive():
        send()


def _sender(job: str, target: str) -> Callable[[], object]:
    if is_local(target):
        outbox: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PUSH)
        outbox.connect(target)
        return partial(zmq.backend.Socket.send, outbox, _MESSAGE)
    if job == "log":
        return lambda: None
    pump, command = (
        os.open(target, os.O_RDWR | os.O_NOCTTY),
        b"0STP\r" if job == "stop" else b"0RUN\r",
    )
    return lambda: (os.write(pump, command), os.read(pump, 64))


if __name__ == "__main__":
    main(*sys.argv[1:])
