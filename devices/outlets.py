"""Ports that an emulator serves to other processes: a pty, or a loopback socket."""

import os
import select
import socket
import sys
from contextlib import suppress

from devices.clock import Clock
from devices.errors import PortError
from devices.ports import Port

_SLICE_S = 0.25


def open_outlet(clock: Clock, *, use_socket: bool = False, tcp_port: int | None = None) -> Port:
    """The device's end of a new port. Clients open its `name` with pyserial."""
    if use_socket or tcp_port or sys.platform == "win32":
        return SocketOutlet(clock, tcp_port or 0)
    return PtyOutlet(clock)


class PtyOutlet:
    def __init__(self, clock: Clock) -> None:
        import pty
        import tty

        self._clock, self._closed = clock, False
        # The client's end stays open here too, so that clients can come and go.
        self._ours, self._theirs = pty.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.name = os.ttyname(self._theirs)

    def read(self, deadline: float) -> bytes:
        while not self._closed:
            left_s = deadline - self._clock.now()
            with suppress(OSError):
                with self._clock.blocking():
                    ready = select.select([self._ours], [], [], min(max(left_s, 0), _SLICE_S))[0]
                if ready and not self._closed:  # once closed, the number may be another file's
                    return os.read(self._ours, 4096)
            if left_s <= _SLICE_S:
                return b""
        raise PortError(f"Port {self.name} is closed.", "Start the emulator again.")

    def write(self, data: bytes) -> None:
        if not self._closed:
            with suppress(OSError):  # as on a wire, what nobody reads is lost
                os.write(self._ours, data)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            os.close(self._ours)
            os.close(self._theirs)


class SocketOutlet:
    """Serves one client at a time, as a serial port does."""

    def __init__(self, clock: Clock, tcp_port: int = 0) -> None:
        self._clock, self._closed = clock, False
        try:
            self._server = socket.create_server(("127.0.0.1", tcp_port))
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else error
            raise PortError(
                f"TCP port {tcp_port} cannot be served ({reason}).", "Choose another."
            ) from None
        self._client: socket.socket | None = None
        self.name = f"socket://127.0.0.1:{self._server.getsockname()[1]}"

    def read(self, deadline: float) -> bytes:
        while not self._closed:
            left_s = deadline - self._clock.now()
            if data := self._attend(min(max(left_s, 0), _SLICE_S)):
                return data
            if left_s <= 0:
                return b""
        raise PortError(f"Port {self.name} is closed.", "Start the emulator again.")

    def write(self, data: bytes) -> None:
        if self._client is None and not self._closed:
            self._attend(0)
        if self._client:
            try:
                self._client.send(data)
            except BlockingIOError:
                pass  # as on a wire, what nobody reads is lost
            except OSError:
                self._hang_up()

    def close(self) -> None:
        self._closed = True
        self._hang_up()
        self._server.close()

    def _attend(self, timeout_s: float) -> bytes:
        watched = self._client or self._server
        try:
            with self._clock.blocking():
                if not select.select([watched], [], [], timeout_s)[0]:
                    return b""
            if watched is self._server:
                if self._client is None:
                    self._client = self._server.accept()[0]
                    self._client.setblocking(False)
                    self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return b""
            if data := watched.recv(4096):
                return data
        except (OSError, ValueError):
            pass
        if watched is self._client:  # a writer may have taken a new client meanwhile
            self._hang_up()
        return b""

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
            self._client = None
