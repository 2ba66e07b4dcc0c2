"""Byte streams to devices: the interface, and the real one on pyserial."""

import errno
import os
import select
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import serial
from serial.tools import list_ports

from devices.clock import Clock
from devices.errors import PortError

USB_PREFIX = "usb:"
_PTYS = ("/dev/pts/", "/dev/ttys")
_READ_SLICE_S = 0.02  # fixed, since changing a timeout reconfigures the adapter
_WRITE_TIMEOUT_S = 0.5


class Port(Protocol):
    name: str

    def read(self, deadline: float) -> bytes:
        """What has arrived, as soon as there is any; empty at the deadline."""

    def write(self, data: bytes) -> None: ...
    def close(self) -> None: ...


@runtime_checkable
class WithControlLines(Port, Protocol):
    def level(self, line: str) -> bool:
        """Whether `dsr`, `cts`, `cd` or `ri` is asserted."""


@dataclass(frozen=True)
class Framing:
    baud: int
    data_bits: int = 8
    parity: str = "N"
    stop_bits: int = 1

    def __str__(self) -> str:
        return f"{self.baud} baud, {self.data_bits}{self.parity}{self.stop_bits}"


PortOpener = Callable[[str, Framing], Port]


class SerialPort:
    """A port by name (`COM3`), pyserial URL, or adapter serial number (`usb:A50285BI`)."""

    def __init__(self, clock: Clock, name: str, framing: Framing) -> None:
        self._clock, self.name = clock, name
        self._reading, self._closing = threading.Lock(), False
        over_telnet = name.lower().startswith("rfc2217://")  # pyserial bounds those writes itself
        try:
            with clock.blocking():
                self.serial = serial.serial_for_url(
                    _locate(name),
                    baudrate=framing.baud,
                    bytesize=framing.data_bits,
                    parity=framing.parity,
                    stopbits=framing.stop_bits,
                    timeout=_READ_SLICE_S,
                    write_timeout=None if over_telnet else _WRITE_TIMEOUT_S,
                    exclusive=True,
                )
        except PortError:
            raise
        except Exception as error:  # a mistyped URL gives many kinds
            raise _why_not(name, error) from None
        # On POSIX a plain port is a file, and going round pyserial's loops saves time per byte.
        plain = os.name == "posix" and type(self.serial) is serial.Serial
        self._fd: int | None = self.serial.fileno() if plain else None
        if plain:
            # This sets an FTDI adapter's latency timer to 1 ms. Only Linux has it.
            with suppress(ValueError, OSError, NotImplementedError):
                self.serial.set_low_latency_mode(True)

    def read(self, deadline: float) -> bytes:
        try:
            with self._clock.blocking():
                if self._fd is not None:
                    return self._read_file(self._fd, deadline)
                data = b""
                while not data and self._clock.now() < deadline:
                    data = self._read_slice(1)
                while len(data) < 4096 and (waiting := self.serial.in_waiting):
                    data += self._read_slice(waiting)
                return data
        except (OSError, TypeError, ValueError, AttributeError) as error:  # or closed under us
            raise PortError(f"Port {self.name} was lost ({error}).", "Check its cable.") from None

    def write(self, data: bytes) -> None:
        try:
            with self._clock.blocking():
                if self._fd is not None and self.serial.is_open:
                    with suppress(BlockingIOError):
                        data = data[os.write(self._fd, data) :]
                if data:
                    self.serial.write(data)
        except OSError as error:
            raise PortError(
                f"Port {self.name} takes no data ({error}).", "Check its cable."
            ) from None

    def level(self, line: str) -> bool:
        try:
            with self._clock.blocking():
                return bool(getattr(self.serial, line))
        except (OSError, TypeError) as error:
            raise PortError(
                f"Port {self.name} does not report its {line.upper()} line ({error}).",
                "Check its cable, and that it is a real serial port.",
            ) from None

    def close(self) -> None:
        self._closing = True
        with suppress(OSError), self._clock.blocking():
            # Closed under a read, pyserial frees buffers that Windows has yet to write to.
            if self._reading.acquire(timeout=_WRITE_TIMEOUT_S):
                self._reading.release()
            self.serial.close()

    def _read_slice(self, size: int) -> bytes:
        with self._reading:
            if self._closing:
                raise OSError("it was closed")
            return self.serial.read(size)

    def _read_file(self, fd: int, deadline: float) -> bytes:
        while self.serial.is_open:
            left_s = deadline - self._clock.now()
            # Once the port is closed, its number may be another file's.
            if (
                select.select([fd], [], [], min(max(left_s, 0), _READ_SLICE_S))[0]
                and self.serial.is_open
            ):
                with suppress(BlockingIOError):
                    if data := os.read(fd, 4096):
                        return data
                    raise OSError("it was unplugged, or another program reads it")
            if self._clock.now() >= deadline:
                return b""
        raise OSError("it was closed")


def latency_ms(name: str, sysfs: Path = Path("/sys/bus/usb-serial/devices")) -> int | None:
    """How long an FTDI adapter holds a short message back. None for other ports, or if unknown."""
    with suppress(OSError, ValueError, PortError):
        device = _locate(name)
        if sys.platform == "win32":
            import winreg

            for port in list_ports.comports():
                if port.device.upper() == device.upper() and port.vid and port.pid:
                    adapter = f"VID_{port.vid:04X}+PID_{port.pid:04X}+{port.serial_number}"
                    path = rf"SYSTEM\CurrentControlSet\Enum\FTDIBUS\{adapter}\0000"
                    with winreg.OpenKey(
                        winreg.HKEY_LOCAL_MACHINE, rf"{path}\Device Parameters"
                    ) as key:
                        return int(winreg.QueryValueEx(key, "LatencyTimer")[0])
        return int((sysfs / Path(os.path.realpath(device)).name / "latency_timer").read_text())
    return None


def port_identity(name: str) -> str | None:
    """One name for a port, however it is spelled: its adapter's serial number, if that is unique.

    The system hands a pseudo-terminal's name out again, so its time of creation is added. One that
    is gone has no identity.
    """
    if name.lower().startswith(USB_PREFIX):
        return name.lower()
    if "://" in name:
        return name.lower().partition("?")[0].replace("//localhost:", "//127.0.0.1:")
    device = name.upper().removeprefix("\\\\.\\") if os.name == "nt" else os.path.realpath(name)
    if device.startswith(_PTYS):
        with suppress(OSError):
            return f"{device}@{Path(device).stat().st_ctime_ns}"
        return None
    numbers = {port.device: port.serial_number for port in list_ports.comports()}
    if (number := numbers.get(device)) and list(numbers.values()).count(number) == 1:
        return USB_PREFIX + number.lower()
    return device


def is_virtual(name: str) -> bool:
    """Whether a port is a pseudo-terminal or a socket on this computer, as an emulator's is."""
    local = name.lower().startswith(("socket://127.0.0.1:", "socket://localhost:"))
    return local or os.path.realpath(name).startswith(_PTYS)


def has_speed(name: str) -> bool:
    """Whether a port is on hardware. A pseudo-terminal or a socket ignores the baud rate."""
    listed = {port_identity(port.device) for port in list_ports.comports()}
    return port_identity(_locate(name)) in listed


def _locate(name: str) -> str:
    if not name.lower().startswith(USB_PREFIX):
        return name
    number = name[len(USB_PREFIX) :].lower()
    found = [p.device for p in list_ports.comports() if (p.serial_number or "").lower() == number]
    if len(found) == 1:
        return found[0]
    if found:
        raise PortError(f"Port {name} fits {' and '.join(found)}.", "Give one of them by name.")
    raise PortError(f"Port {name} is missing: no adapter has that serial number.", _present())


def _present() -> str:
    ports = [
        port.device + (f" ({USB_PREFIX}{port.serial_number})" if port.serial_number else "")
        for port in list_ports.comports()
    ]
    return f"Plug it in, or correct the port. Ports here: {', '.join(ports) or 'none'}."


def _why_not(name: str, error: Exception) -> PortError:
    code, text = getattr(error, "errno", None), str(error)
    # On Windows pyserial gives only the cause's repr, whose words are in the system's language.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError(" in text:
        return PortError(f"Port {name} is busy.", "Close the other program that uses it.")
    if code == errno.EACCES:
        return PortError(
            f"Port {name} may not be opened by this user.", "On Linux, join the 'dialout' group."
        )
    if code == errno.ENOENT or "FileNotFoundError" in text:
        return PortError(f"Port {name} is missing.", _present())
    return PortError(
        f"Port {name} cannot be opened ({text}).",
        "Check the port's name, and that the device is on.",
    )
