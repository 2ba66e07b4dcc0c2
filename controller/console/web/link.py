"""The controller's end of the web process. Nothing here ever makes its caller wait."""

import hmac
import multiprocessing
import queue
import secrets
import socket
import sys
import threading
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from controller.console.frames import Order, Reply, Update
from labfiles.errors import Refused

LOOPBACK = "127.0.0.1"
_RESTART_S = 0.5


class ServerLink:
    """The port stays with the controller, so a server that dies comes back at the same address."""

    def __init__(self, port: int, dataset: Path) -> None:
        self._listener = _listen(port)
        self._token, self._secret = secrets.token_hex(16), secrets.token_hex(16)
        self._dataset = dataset
        self.address = f"http://{LOOPBACK}:{self._listener.getsockname()[1]}/{self._token}/"
        self._orders: deque[Order] = deque()
        self._stop = threading.Event()
        self._update: deque[Update] = deque(maxlen=1)  # a slow server misses views, and no more
        self._replies: deque[Reply] = deque(maxlen=256)
        self._wake: queue.Queue[None] = queue.Queue(1)
        self._closed = threading.Event()
        self._start_server()
        self._reader = threading.Thread(target=self._read, name="console-in", daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, name="console-out", daemon=True).start()

    def publish(self, update: Update) -> None:
        self._update.append(update)
        self._nudge()

    def reply(self, reply: Reply) -> None:
        self._replies.append(reply)
        self._nudge()

    def stop_pressed(self) -> bool:
        if pressed := self._stop.is_set():
            self._stop.clear()
        return pressed

    def next_order(self) -> Order | None:
        try:
            return self._orders.popleft()
        except IndexError:
            return None

    def close(self) -> None:
        self._closed.set()
        self._nudge()
        self._server.kill()
        self._reader.join(2)
        self._listener.close()

    def _nudge(self) -> None:
        with suppress(queue.Full):
            self._wake.put_nowait(None)

    def _start_server(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        arguments = (self._listener, theirs, self._token, self._secret, self._dataset)
        self._server = context.Process(target=_serve, args=arguments, name="console", daemon=True)
        self._server.start()
        theirs.close()

    def _read(self) -> None:
        while not self._closed.is_set():
            try:
                self._take(self._pipe.recv_bytes())
            except (EOFError, OSError):
                self._server.kill()
                self._server.join()
                if not self._closed.wait(_RESTART_S):
                    self._start_server()

    def _take(self, data: bytes) -> None:
        try:
            order = msgspec.json.decode(data, type=Order)
        except msgspec.DecodeError:
            return
        if not hmac.compare_digest(order.secret.encode(), self._secret.encode()):
            return
        if order.command is not None:
            self._orders.append(order)
            return
        # STOP overtakes, so what it passes must not follow it: a reset would lift it again.
        while overtaken := self.next_order():
            self.reply(Reply(overtaken.number, "STOP was pressed, so this was not done."))
        self._stop.set()

    def _write(self) -> None:
        while not self._closed.is_set():
            self._wake.get()
            for waiting in (self._update, self._replies):
                while waiting:
                    with suppress(OSError):  # the reader sees to a dead server
                        self._pipe.send_bytes(msgspec.json.encode(waiting.popleft()))


def _listen(port: int) -> socket.socket:
    listener = socket.socket()
    if sys.platform == "win32":  # where SO_REUSEADDR would let another program share the port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((LOOPBACK, port))
        listener.listen(128)
    except OSError as error:
        listener.close()
        raise Refused(
            f"Port {port} cannot be used ({error.strerror}). Give another --port, or none."
        ) from None
    return listener


def _serve(
    listener: socket.socket, pipe: Connection, token: str, secret: str, dataset: Path
) -> None:
    from controller.console.web.server import serve  # the controller has no need of FastAPI

    serve(listener, pipe, token, secret, dataset)
