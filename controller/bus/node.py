"""A worker's place on the bus."""

import hmac
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from controller.bus.codec import decode, encode
from controller.bus.messages.base import JOURNAL, SESSION, Event, Message
from controller.bus.messages.lifecycle import Alert, Directory, Heartbeat, OnDisk
from controller.bus.messages.stop import SECRET_BYTES, Stop
from controller.bus.wiring import Outbox, Wiring
from devices.clock import NEVER, Clock

HEARTBEAT_S = 1.0
_BACKLOG = 4096  # events; far more than a worker emits while the journal is restarted
M = TypeVar("M", bound=Message)


class Node:
    """Every message starts with the launch's secret. All others but STOP are ignored."""

    def __init__(self, name: str, source: str, clock: Clock, wiring: Wiring, secret: bytes) -> None:
        self.name, self.source, self.clock, self.wiring = name, source, clock, wiring
        self.inbox = wiring.inbox(name)
        self.ports: dict[str, str] = {}
        self.on_raw: Callable[[Message, bytes], object] | None = None
        self.on_unreadable: Callable[[bytes, Exception], object] | None = None  # or else it raises
        self.stored_seq = 0  # our events up to this one are on the disk
        self._secret = secret
        self._backlog: deque[bytes] = deque(maxlen=_BACKLOG)
        self._seq = 0
        self._addresses: dict[str, str] = {}
        self._outboxes: dict[str, Outbox] = {}
        self._handlers: dict[type, list[Callable[[Any], object]]] = defaultdict(list)
        self._next_beat = NEVER if name == SESSION else 0.0
        self.on(Directory, self.learn)
        self.on(OnDisk, self._stored)

    def on(self, kind: type[M], handler: Callable[[M], object]) -> None:
        self._handlers[kind].append(handler)

    def learn(self, directory: Directory) -> None:
        self.ports = directory.ports
        for name, address in directory.addresses.items():
            if self._addresses.get(name) != address:
                self._addresses[name] = address
                self._outboxes[name] = self.wiring.outbox(address)
                if name == JOURNAL:  # a new one keeps those that its predecessor did not write
                    for data in self._backlog:
                        self.forward(JOURNAL, data)

    def knows(self, name: str) -> bool:
        return name in self._outboxes

    def stamp(self, event: Event, t: float | None = None) -> bytes:
        self._seq += 1
        event.t, event.source = self.clock.now() if t is None else t, self.source
        event.seq = self._seq
        return encode(event)

    def emit(self, event: Event, t: float | None = None) -> int:
        """Publish what happened (at `t`, if not now), and return its sequence number."""
        data = self.journal(event, t)
        for name in event.to:
            self.forward(name, data)
        return self._seq

    def journal(self, event: Event, t: float | None = None) -> bytes:
        """Send an event to the journal alone."""
        self._backlog.append(data := self.stamp(event, t))
        self.forward(JOURNAL, data)
        return data

    def pass_on(self, event: Event) -> None:
        """Send a journalled event to the workers that its class names."""
        for name in event.to:
            self.forward(name, encode(event))

    def warn(self, text: str) -> None:
        self.emit(Alert("warning", text))

    def send(self, name: str, message: Message, t: float | None = None) -> None:
        message.t, message.source = self.clock.now() if t is None else t, self.source
        self.forward(name, encode(message))

    def forward(self, name: str, data: bytes) -> None:
        if outbox := self._outboxes.get(name):  # a rig may lack that worker
            outbox(self._secret + data)

    def beat(self, grace_s: float = 0.0) -> None:
        """Tell the session that this worker is alive, and how long it may now be silent."""
        self._next_beat = self.clock.now() + (0 if grace_s else HEARTBEAT_S)
        self.send(SESSION, Heartbeat(grace_s))

    def attend(self, deadline: float = NEVER) -> bool:
        """Handle one message; False if none came by the deadline. One task alone calls this."""
        while True:
            if self.clock.now() >= self._next_beat:
                self.beat()
            data = self.inbox.get(deadline if deadline < self._next_beat else self._next_beat)
            if data is not None:
                self._dispatch(data)
                return True
            if deadline <= self._next_beat:
                return False

    def _stored(self, stored: OnDisk) -> None:
        if stored.of == self.source:
            self.stored_seq = max(self.stored_seq, stored.seq)

    def _dispatch(self, data: bytes) -> None:
        trusted = hmac.compare_digest(data[:SECRET_BYTES], self._secret)
        body = data[SECRET_BYTES:]
        try:
            message = decode(body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if trusted and self.on_unreadable:
                self.on_unreadable(body, error)
            elif trusted:
                raise
            return
        if trusted and self.on_raw:
            self.on_raw(message, body)
        if trusted or isinstance(message, Stop):
            for handler in self._handlers.get(type(message), ()):
                handler(message)
