"""An NE-1000 at the level of bytes: framing, addresses, alarms and the watchdog."""

import re

from devices.clock import NEVER
from devices.pumps.chain import Rejection
from devices.pumps.motor import Motor
from devices.pumps.new_era.firmware import Firmware
from devices.pumps.new_era.wire import ETX, STX, safe_frame

_FRAME_GAP_S = 0.5
_IGNORED = re.compile(rb"[^!-~]")
_ADDRESSED = re.compile(r"^(\d{0,2})(.*)")
_LINK_COMMAND = re.compile(r"(SAF|ADR)(\d*)(B\d+)?")


class NewEraEmulator:
    """Starts as just powered up, so its first reply is the reset alarm."""

    def __init__(
        self,
        address: int = 0,
        motor: Motor | None = None,
        model: str = "1000",
        old_firmware: bool = False,
    ) -> None:
        self.address, self.motor = address, motor or Motor()
        self.motor.detects_stalls = model != "500"
        self._firmware = Firmware(self.motor, model, old_firmware)
        self._program = self._firmware.program
        self.watchdog_s = 0  # above 0 is safe mode
        self._bites_at = NEVER
        self._buffer = b""
        self._last_byte_at = 0.0

    def wake_at(self) -> float:
        return min(self._program.wake_at(), self._bites_at)

    def power_cycle(self, now: float) -> None:
        self._catch_up(now)
        self._bites_at, self._buffer = NEVER, b""
        self._firmware.power_cycle(now)

    def exchange(self, data: bytes, now: float) -> bytes:
        replies = self._catch_up(now) if self.wake_at() <= now else b""
        if not data:
            return replies
        if STX in self._buffer and now - self._last_byte_at > _FRAME_GAP_S:
            self._buffer = b""
        self._buffer, self._last_byte_at = (self._buffer + data)[-4096:], now
        while packet := self._next_packet():
            replies += self._answer(*packet, now)
        return replies

    def _catch_up(self, now: float) -> bytes:
        before = self._program.alarm
        self._program.advance(min(now, self._bites_at))
        if self._bites_at <= now:
            self._program.abort(self._bites_at, "T")
            self._bites_at = NEVER
        # Safe mode reports an alarm unasked, and that does not clear it.
        raised = self.watchdog_s and self._program.alarm != before
        return self._frame(f"A?{self._program.alarm}") if raised else b""

    def _next_packet(self) -> tuple[bytes | None, bool] | None:
        """A whole packet's payload (None if its CRC is wrong), and whether it was framed."""
        start, line_end = self._buffer.find(STX), self._buffer.find(b"\r")
        if line_end >= 0 and (start < 0 or line_end < start):
            line, self._buffer = self._buffer[:line_end], self._buffer[line_end + 1 :]
            return line, False
        if start < 0 or len(self._buffer) < start + 2:
            return None
        end = start + 1 + max(self._buffer[start + 1], 1)
        if len(self._buffer) < end:
            return None
        frame, self._buffer = self._buffer[start:end], self._buffer[end:]
        return (frame[2:-3] if frame == safe_frame(frame[2:-3]) else None), True

    def _answer(self, payload: bytes | None, framed: bool, now: float) -> bytes:
        if payload is None:
            return self._frame(self._program.status + "?COM") if self.address == 0 else b""
        if self.watchdog_s and not framed:
            return b""
        text = _IGNORED.sub(b"", payload).decode().upper()
        command = self._addressed_to_us(text)
        if command is None:
            return b""
        safe = None
        if alarm := self._program.alarm:  # reporting it clears it, and the command is lost
            self._program.alarm = ""
            body = f"A?{alarm}"
            if re.fullmatch(r"SAF\d+", command):  # its sender listens for the new mode
                safe = int(command[3:]) > 0
        else:
            try:
                data = self._carry_out(command, now)
            except Rejection as rejection:
                data = str(rejection)
            body = self._program.status + data
        self._bites_at = now + self.watchdog_s if self.watchdog_s else NEVER
        return self._frame(body, safe)

    def _addressed_to_us(self, text: str) -> str | None:
        if text.startswith("*"):
            return text[1:]
        for part in text.split("*")[:-1] if "*" in text else [text]:  # a burst, or one command
            digits, command = _ADDRESSED.findall(part)[0]
            if int(digits or 0) == self.address:
                return str(command)
        return None

    def _carry_out(self, command: str, now: float) -> str:
        link = _LINK_COMMAND.fullmatch(command)
        if not link:
            return self._firmware.carry_out(command, now)
        attribute, highest = ("watchdog_s", 255) if link[1] == "SAF" else ("address", 99)
        if not link[2]:
            return str(getattr(self, attribute))
        if int(link[2]) > highest:
            raise Rejection("?OOR")
        setattr(self, attribute, int(link[2]))
        return ""

    def _frame(self, body: str, safe: bool | None = None) -> bytes:
        payload = f"{self.address:02d}{body}".encode()
        safe = self.watchdog_s > 0 if safe is None else safe
        return safe_frame(payload) if safe else bytes([STX, *payload, ETX])
