"""Setting the eight lines of a trigger port. Opening one lowers them all, and raises none."""

import math
import re
import struct
from contextlib import ExitStack
from typing import Protocol

from devices.clock import Clock, sleep
from devices.errors import DeviceError, PortError
from devices.ports import Port, PortOpener, has_speed
from devices.triggers.settings import PortPlan

_ARDUINO_RESTART_S = 2.0
_XID_FORGETS_S = 0.15  # it discards an unfinished command after 0.1 s
_XID_REPLY_S = 0.4
_XID_TRIAL_MS = 7
_C_POD, _STIMTRACKER = b"4", b"S"  # answers to `_d2`
_ANALOG, _GRAEL = b"V", b"h"  # answers to `_d3`
_ANALOG_BINARY = (b"\x02", b"2")


class Driver(Protocol):
    description: str

    def set(self, lines: int, at_most_s: float) -> None:
        """Put a byte on the lines. A box that has a timer lowers them after `at_most_s`."""

    def check(self) -> None:
        """Raise if the device is known to be gone. Does not wait."""

    def close(self) -> None: ...


def open_driver(clock: Clock, plan: PortPlan, open_port: PortOpener) -> Driver:
    if plan.kind == "parallel":
        return ParallelPort(clock, plan.port)
    with clock.blocking():
        if plan.baud_is_guessed and has_speed(plan.port):
            raise DeviceError(
                f"The speed of the box on {plan.port} is not known, and a wrong one garbles codes.",
                "Give its model in the rig file (triggerbox, triggerbox-plus, mmbt-s or "
                "mmbt-s-simple), or else its baud.",
            )
    with ExitStack() as on_failure:
        port = open_port(plan.port, plan.framing)
        on_failure.callback(port.close)
        fires = bool(plan.reserved)
        driver = XidOutput(clock, port, fires) if plan.kind == "xid" else ByteBox(clock, port)
        on_failure.pop_all()
    return driver


class _SerialBox:
    def __init__(self, port: Port) -> None:
        self._port = port

    def check(self) -> None:
        self._port.read(0)  # it also discards what a box reports of its inputs

    def close(self) -> None:
        self._port.close()


class ByteBox(_SerialBox):
    """A box that copies each byte to its lines. It never answers, so nothing confirms it."""

    description = "a serial port"

    def __init__(self, clock: Clock, port: Port) -> None:
        super().__init__(port)
        self.set(0, 0)  # a line that a crash left high
        sleep(clock, _ARDUINO_RESTART_S)  # opening its port restarts one, and it is deaf meanwhile
        self.set(0, 0)

    def set(self, lines: int, at_most_s: float) -> None:
        self._port.write(bytes([lines]))


class XidOutput(_SerialBox):
    """A Cedrus StimTracker, or an XID 2 device such as the c-pod. One timer serves all lines.

    `fires` says that a stimulator is wired to it. No line is set until the box is found fit.
    """

    def __init__(self, clock: Clock, port: Port, fires: bool) -> None:
        super().__init__(port)
        self._clock = clock
        # After half of an `mh` from a program that died, our first bytes would be its lines.
        sleep(clock, _XID_FORGETS_S)
        if (mode := self._ask(b"_c1", rb"_xid(\d)")) is None:
            raise DeviceError(
                f"Port {port.name} is silent: no Cedrus box answers.",
                "Plug the box in, and set baud to the box's own speed.",
            )
        if mode != b"0":
            port.write(b"c10")
            sleep(clock, _XID_FORGETS_S)
        product, version = self._ask(b"_d2", rb"(.)"), self._ask(b"_d4", rb"(.)")
        if product != _STIMTRACKER and version != b"2":
            raise DeviceError(
                f"The Cedrus device on {port.name} is too old to time a pulse on its lines.",
                "Use a StimTracker, a c-pod or another XID 2 device.",
            )
        self.description = {_STIMTRACKER: "a Cedrus StimTracker", _C_POD: "a Cedrus c-pod"}.get(
            product or b"", "a Cedrus box"
        )
        model = self._ask(b"_d3", rb"(.)") if product == _C_POD else None
        if fires and (objection := self._objection_to_stimulator(model)):
            why, remedy = objection
            raise DeviceError(f"No stimulator may be on {port.name}: {why}.", remedy)
        if model == _ANALOG and self._ask(b"_vm", rb"_vm(.)") not in _ANALOG_BINARY:
            raise DeviceError(
                f"The Analog c-pod on {port.name} would send only the highest bit of each code.",
                "Set it to Binary mode with Cedrus's Xidon.",
            )
        self.set(0, 0)
        self._width_ms = _XID_TRIAL_MS
        port.write(b"mp" + (width := struct.pack("<I", self._width_ms)))
        if self._ask(b"_mp", rb"_mp(.{4})") != width:
            raise DeviceError(
                f"The Cedrus device on {port.name} does not keep a pulse width.",
                "Replug it, or update its firmware.",
            )

    def set(self, lines: int, at_most_s: float) -> None:
        command = b"mh" + bytes([lines, 0])
        width_ms = max(math.ceil(round(1000 * at_most_s, 3)), 1)  # 0 would mean for ever
        if lines and width_ms != self._width_ms:
            command, self._width_ms = b"mp" + struct.pack("<I", width_ms) + command, width_ms
        self._port.write(command)

    def _objection_to_stimulator(self, c_pod_model: bytes | None) -> tuple[str, str] | None:
        """A cause and a remedy, unless each line is shown to rest low and follow only its bit."""
        if c_pod_model is None:
            why = f"on {self.description}, a sensor or a key can raise a line too"
            return why, "Move the stimulator to a c-pod."
        if c_pod_model == _ANALOG:
            return "an Analog c-pod puts all bits on one line", "Use another model of c-pod."
        if c_pod_model == _GRAEL:
            return "this c-pod puts its bits on other lines", "Use another model of c-pod."
        if (logic := self._ask(b"_al", rb"_al(.)")) is None:
            why = "the c-pod does not say whether its lines rest at 0 V"
            return why, "Update its firmware to 2.2.7 or later."
        if logic != b"p":
            why = "the c-pod's lines rest at 5 V"
            return why, "Unplug the stimulator, and set positive logic with Cedrus's Xidon."
        if self._ask(b"_mr", rb"_mr(.)") != b"0":
            why = "the c-pod may be playing another program's table of pulses"
            return why, "Unplug the stimulator, and replug the c-pod."
        return None

    def _ask(self, query: bytes, answer: bytes) -> bytes | None:
        self._port.read(0)
        self._port.write(query)
        reply, deadline = b"", self._clock.now() + _XID_REPLY_S
        while self._clock.now() < deadline:
            reply += self._port.read(deadline)
            if found := re.search(answer, reply, re.DOTALL):
                return found[1]
        return None


class ParallelPort:
    """The data pins, 2 to 9, through PsychoPy: pyparallel on Linux, InpOut on Windows."""

    description = "a parallel port"

    def __init__(self, clock: Clock, address: str) -> None:
        self._address = address = address.lower() if address.startswith("0X") else address
        try:
            with clock.blocking():
                from psychopy import parallel

                self._pins = parallel.ParallelPort(address)
                # InpOut's library loads without its driver, and a read then gives a false value.
                driver_is_open = getattr(self._pins.port, "IsInpOutDriverOpen", lambda: True)()
                self._pins.setData(0)
                read_back = self._pins.readData() & 0xFF
        except Exception as error:  # each system's driver fails in its own way
            raise PortError(
                f"Parallel port {address} cannot be opened ({error}).",
                "It needs pavctl[display], and InpOut on Windows. On Linux, run "
                "'sudo rmmod lp' and 'sudo modprobe ppdev'.",
            ) from None
        if not driver_is_open:
            raise PortError(
                f"InpOut's driver is not running, so nothing would reach parallel port {address}.",
                "Run InpOut's InstallDriver.exe as an administrator.",
            )
        if read_back:
            raise PortError(
                f"No parallel port answers at {address}.",
                "Take its address from the Device Manager, under Resources.",
            )

    def set(self, lines: int, at_most_s: float) -> None:
        try:
            self._pins.setData(lines)
        except OSError as error:
            raise PortError(f"Parallel port {self._address} was lost ({error}).") from None

    def check(self) -> None:
        """Nothing tells whether a cable is in it."""

    def close(self) -> None:
        del self._pins  # which is how PsychoPy releases it
