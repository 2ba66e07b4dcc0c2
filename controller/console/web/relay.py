"""The web process's end of the link: views in, commands out, and the short way for STOP."""

import asyncio
import itertools
import os
import queue
import threading
from collections import deque
from multiprocessing.connection import Connection

import msgspec

from controller.bus.messages import stop
from controller.bus.wiring import Outbox, ZmqWiring
from controller.console.frames import WHY_STOP, Order, Reply, Shown, Update
from devices.clock import RealClock

_MOST_A_SECOND = 20
_MOST_OPEN = 32


class Relay:
    """Lives in the server's event loop. Threads do the pipe's reading and writing."""

    def __init__(self, pipe: Connection, secret: str) -> None:
        self.latest: Update | None = None
        # A page asks for the scene of the view that it draws, which may not be the latest.
        self.scenes: deque[Shown] = deque(maxlen=32)
        self._pipe, self._secret, self._clock = pipe, secret, RealClock()
        self._loop, self._news = asyncio.get_running_loop(), asyncio.Event()
        self._numbers = itertools.count(os.getpid() << 20)  # not those of a server that died
        self._open: dict[int, asyncio.Future[Reply]] = {}
        self._recent: deque[float] = deque(maxlen=_MOST_A_SECOND)
        self._outgoing: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self._wiring: ZmqWiring | None = None
        self._hotline: Outbox | None = None
        for work in (self._read, self._write):
            threading.Thread(target=work, daemon=True).start()

    async def newer_than(self, seen: Update | None) -> Update:
        while self.latest is None or self.latest is seen:
            await self._news.wait()
        return self.latest

    def stop(self) -> None:
        """Send STOP to both the pumps and the controller, since either may be stuck."""
        if self._hotline:
            self._hotline(stop.without_secret(stop.Stop(WHY_STOP)))
        self._outgoing.put(Order(self._secret, 0, self._clock.now(), None))

    async def ask(self, command: bytes) -> Reply:
        now = self._clock.now()
        flooded = len(self._recent) == _MOST_A_SECOND and now - self._recent[0] < 1
        if flooded or len(self._open) >= _MOST_OPEN:
            return Reply(0, "Too many commands at once. Wait a moment, then try again.")
        self._recent.append(now)
        number = next(self._numbers)
        self._open[number] = self._loop.create_future()
        self._outgoing.put(Order(self._secret, number, now, command))
        try:
            return await self._open[number]
        finally:
            del self._open[number]

    def _hear(self, frame: Update | Reply) -> None:
        if isinstance(frame, Reply):
            if (waiting := self._open.get(frame.number)) and not waiting.done():
                waiting.set_result(frame)
            return
        if frame.pumps != (self.latest and self.latest.pumps):
            self._dial(frame.pumps)
        if frame.shown and frame.shown not in self.scenes:
            self.scenes.append(frame.shown)
        self.latest, news, self._news = frame, self._news, asyncio.Event()
        news.set()

    def _dial(self, address: str | None) -> None:
        """Connect now, so that STOP need not. A STOP for a dead worker goes with its socket."""
        if self._wiring:
            self._loop.run_in_executor(None, self._wiring.close)
        self._wiring = self._hotline = None
        if address:
            self._wiring = ZmqWiring(self._clock)
            self._hotline = self._wiring.outbox(address)

    def _read(self) -> None:
        decoder = msgspec.json.Decoder(Update | Reply)
        try:
            while True:
                self._loop.call_soon_threadsafe(self._hear, decoder.decode(self._pipe.recv_bytes()))
        finally:
            os._exit(0)  # the controller is gone, and a page must not look alive without it

    def _write(self) -> None:
        try:
            while True:
                self._pipe.send_bytes(msgspec.json.encode(self._outgoing.get()))
        finally:
            os._exit(0)
