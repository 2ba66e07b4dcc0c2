"""Byte streams to devices: the interface, and the real one on pyserial."""

import errno
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import serial
from serial.tools import list_ports

from devices.clock import Clock
from devices.errors import PortError

USB_PREFIX = "usb:"
_READ_SLICE_S = 0.02  # fixed, since changing a timeout reconfigures the adapter
_WRITE_TIMEOUT_S = 0.5


class Port(Protocol):
    name: str

    def read(self, deadline: float) -> bytes:
        """What has arrived, as soon as there is any; empty at the deadline."""

    def write(self, data: bytes) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Framing:
    baud: int
    data_bits: int = 8
    parity: str = "N"
    stop_bits: int = 1


PortOpener = Callable[[str, Framing], Port]


class SerialPort:
    """A port by name (`COM3`), pyserial URL, or adapter serial number (`usb:A50285BI`)."""

    def __init__(self, clock: Clock, name: str, framing: Framing) -> None:
        self._clock, self.name = clock, name
        try:
            with clock.blocking():
                self.serial = serial.serial_for_url(
                    _locate(name),
                    baudrate=framing.baud,
                    bytesize=framing.data_bits,
                    parity=framing.parity,
                    stopbits=framing.stop_bits,
                    timeout=_READ_SLICE_S,
                    write_timeout=_WRITE_TIMEOUT_S,
                    exclusive=True,
                )
        except (OSError, ValueError) as error:
            raise PortError(f"Port {name} {_why_not(error)}") from None

    def read(self, deadline: float) -> bytes:
        try:
            with self._clock.blocking():
                data = b""
                while not data and self._clock.now() < deadline:
                    data = self.serial.read(1)
                while len(data) < 4096 and (waiting := self.serial.in_waiting):
                    data += self.serial.read(waiting)
                return data
        except (OSError, TypeError) as error:  # TypeError: closed under a reader
            raise PortError(f"Port {self.name} was lost ({error}). Check its cable.") from None

    def write(self, data: bytes) -> None:
        try:
            with self._clock.blocking():
                self.serial.write(data)
        except OSError as error:
            raise PortError(f"Port {self.name} takes no data ({error}). Check its cable.") from None

    def close(self) -> None:
        with suppress(OSError), self._clock.blocking():
            self.serial.close()


def _locate(name: str) -> str:
    if not name.lower().startswith(USB_PREFIX):
        return name
    number = name[len(USB_PREFIX) :].lower()
    found = [p.device for p in list_ports.comports() if (p.serial_number or "").lower() == number]
    if len(found) == 1:
        return found[0]
    if found:
        raise PortError(f"Port {name} fits {' and '.join(found)}. Give one of them by name.")
    raise PortError(f"Port {name} is missing: no adapter has that serial number. {_present()}")


def _present() -> str:
    ports = [
        port.device + (f" ({USB_PREFIX}{port.serial_number})" if port.serial_number else "")
        for port in list_ports.comports()
    ]
    return f"Plug it in, or correct the port. Ports here: {', '.join(ports) or 'none'}."


def _why_not(error: Exception) -> str:
    code, text = getattr(error, "errno", None), str(error)
    if code in (errno.EBUSY, errno.EAGAIN) or "Access is denied" in text:
        return "is busy. Close the other program that uses it."
    if code == errno.EACCES:
        return "may not be opened by this user. On Linux, join the 'dialout' group."
    if code == errno.ENOENT or "FileNotFoundError" in text:
        return f"is missing. {_present()}"
    return f"cannot be opened ({text}). Check the port's name, and that the device is on."
