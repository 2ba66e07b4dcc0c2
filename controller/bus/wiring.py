"""How messages travel: ZMQ between processes, and plain queues in virtual time.

Every worker pulls from one inbox, and anyone pushes to it. Queues have no limit, so a send
never blocks or drops, even before its receiver is up.
"""

import functools
import math
import re
import secrets
import sys
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import zmq

from controller.bus.messages.base import JOURNAL, SESSION
from devices.clock import Clock

LOOPBACK, _UNIX = "tcp://127.0.0.1:", "ipc://@pavctl-"
_LOCAL = re.compile(rf"({re.escape(LOOPBACK)}|{_UNIX})[0-9]+")
_KEEPERS = (JOURNAL, SESSION)  # they must hear all that a worker sent before it was killed
_AT_ONCE = int(zmq.NOBLOCK)
_LINGER_MS = 500
_LARGEST_MESSAGE = 64_000_000

Outbox = Callable[[bytes], object]


@dataclass(frozen=True)
class Inbox:
    address: str
    get: Callable[[float], bytes | None]  # None at the deadline


class Wiring(Protocol):
    def inbox(self, name: str) -> Inbox: ...
    def outbox(self, address: str) -> Outbox: ...

    def hotline(self, address: str) -> Outbox:
        """An outbox for a signal handler, or a thread that does not have the turn."""

    def close(self) -> None: ...


def is_local(address: str) -> bool:
    """Whether it can be the address of a process's inbox on this computer."""
    return bool(_LOCAL.fullmatch(address))


def bind_locally(socket: zmq.Socket[bytes], name: str = "") -> str:
    """Give a socket a new address. Only Linux has Unix sockets that leave no file behind.

    They pass a message on faster than loopback TCP does, but hold only about 170 for a stalled
    receiver, where TCP holds thousands. The rest would die with their sender.
    """
    if sys.platform != "linux" or name in _KEEPERS:
        return f"{LOOPBACK}{socket.bind_to_random_port(LOOPBACK.removesuffix(':'))}"
    socket.bind(address := f"{_UNIX}{secrets.randbits(64)}")
    return address


class ZmqWiring:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._context = zmq.Context()
        self._sockets: list[zmq.Socket[bytes]] = []
        self._context.socket(zmq.PUSH).close()  # the first socket starts ZMQ's own threads
        self._closing = False
        self._readers = 0
        self._left = clock.signal()

    def inbox(self, name: str) -> Inbox:
        address = bind_locally(socket := self._socket(zmq.PULL), name)
        # Below pyzmq's Python layer, which would run between a message's arrival and its use.
        watched, receive = [(socket, zmq.POLLIN)], socket.recv

        def get(deadline: float) -> bytes | None:
            self._readers += 1
            try:
                if not (deadline or self._closing):  # as the journal drains a burst
                    return receive(_AT_ONCE)
                while not self._closing:
                    left_s = min(max(deadline - self._clock.now(), 0), 0.1)
                    with self._clock.blocking():
                        if zmq.backend.zmq_poll(watched, math.ceil(1000 * left_s)):
                            return receive()
                    if self._clock.now() >= deadline:
                        break
                return None
            except zmq.Again:
                return None
            finally:
                self._readers -= 1
                if self._closing:
                    self._left.notify()

        return Inbox(address, get)

    def outbox(self, address: str) -> Outbox:
        if not is_local(address):
            raise ValueError(f"{address} is not an inbox on this computer")
        try:
            socket = self._socket(zmq.PUSH)
            socket.connect(address)
        except zmq.ZMQError as error:
            raise ValueError(f"{address} cannot be reached: {error}") from None
        send = functools.partial(zmq.backend.Socket.send, socket)  # below the Python layer too
        return lambda data: self._closing or send(data)

    def hotline(self, address: str) -> Outbox:
        send, lock = self.outbox(address), threading.RLock()

        def send_alone(data: bytes) -> None:
            with lock:
                send(data)

        return send_alone

    def close(self) -> None:
        self._closing = True
        while self._readers:  # a socket must not be closed under a thread that polls it
            self._left.wait()
        for socket in self._sockets:
            socket.close(_LINGER_MS)
        self._context.term()

    def _socket(self, kind: int) -> zmq.Socket[bytes]:
        socket: zmq.Socket[bytes] = self._context.socket(kind)
        socket.hwm, socket.maxmsgsize, socket.reconnect_ivl = 0, _LARGEST_MESSAGE, 20
        self._sockets.append(socket)
        return socket


class InprocWiring:
    """One queue per inbox serves all senders, which keeps messages in the order sent."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._outboxes: dict[str, Outbox] = {}

    def inbox(self, name: str) -> Inbox:
        address = f"inproc://{name}-{len(self._outboxes)}"
        queue, arrived, now = deque[bytes](), self._clock.signal(), self._clock.now

        def send(data: bytes) -> None:
            queue.append(data)
            arrived.notify()

        def get(deadline: float) -> bytes | None:
            while not queue:
                if now() >= deadline:
                    return None
                arrived.wait(deadline)
            return queue.popleft()

        self._outboxes[address] = send
        return Inbox(address, get)

    def outbox(self, address: str) -> Outbox:
        return self._outboxes[address]

    def hotline(self, address: str) -> Outbox:
        return lambda data: None  # virtual time has no urgency, and no other threads

    def close(self) -> None:
        """A queue holds nothing that must be given back."""
