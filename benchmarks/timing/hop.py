"""What one message costs between two bare processes, with ZMQ on loopback at pavctl's priorities.

STOP takes one such hop, a press that earns a dose two, and logging an event one send or more.
"""

import struct
import sys
import time

import numpy as np
import zmq

from benchmarks.timing.children import child, first_line
from controller.bus.messages.base import ENGINE, PUMPS
from controller.bus.wiring import LOOPBACK
from controller.runtime.priority import bus_priority, raise_priority

_MESSAGE = struct.Struct("d192x")  # when it was sent, padded to an event's size
_PAUSE_S = 0.05  # so that every thread is asleep again, as between events


def hop_times(count: int) -> dict[str, dict[str, float]]:
    """The length of the `send` call, and the time until the receiver has the message."""
    with (
        child("hop", "receive", count) as receiver,
        child("hop", "send", count, first_line(receiver, [])) as sender,
    ):
        lines = {"send_ms": first_line(sender, []), "hop_ms": first_line(receiver, [])}
    times_ms = {name: 1000 * np.array(line.split(), float) for name, line in lines.items()}
    return {
        name: {"median": round(np.median(each), 3), "p99": round(np.percentile(each, 99), 3)}
        for name, each in times_ms.items()
    }


def _socket(kind: int, worker: str) -> zmq.Socket[bytes]:
    with bus_priority():
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    raise_priority(worker)
    return socket


def _receive(count: int) -> list[float]:
    socket, times_s = _socket(zmq.PULL, PUMPS), []
    print(socket.bind_to_random_port(LOOPBACK.removesuffix(":")), flush=True)
    for _ in range(count):
        data = socket.recv()
        times_s.append(time.perf_counter() - _MESSAGE.unpack(data)[0])
    return times_s


def _send(count: int, port: str) -> list[float]:
    socket, times_s = _socket(zmq.PUSH, ENGINE), []
    socket.connect(LOOPBACK + port)
    time.sleep(_PAUSE_S)
    for _ in range(count):
        zmq.backend.Socket.send(socket, _MESSAGE.pack(before := time.perf_counter()))
        times_s.append(time.perf_counter() - before)
        time.sleep(_PAUSE_S)
    return times_s


if __name__ == "__main__":
    _, role, count, *port = sys.argv
    print(*(_send(int(count), *port) if role == "send" else _receive(int(count))), flush=True)
