"""Settled weights from a serial balance. Every call ends, with a weight or a `DeviceError`."""

from devices.balance.dialects import BalanceError, Dialect, Reading
from devices.clock import Clock, sleep
from devices.ports import Port

SETTLE_WITHIN_S = 20.0
COARSEST_STEP_G = 0.01  # 1.3 % of a 0.75 ml dose
_REPLY_S = 1.5
_TRIES = 3
_POLL_S = 0.25
_AGREEING = 3
_AGREE_G = 0.002
_TARE_S = 1.5


class Balance:
    def __init__(self, clock: Clock, port: Port, dialect: Dialect) -> None:
        self._clock, self._port, self._dialect = clock, port, dialect
        self.title = dialect.title

    def tare(self) -> None:
        """Zero the display. Not every make confirms it, so weigh by difference all the same."""
        self.weigh()
        self._port.write(self._dialect.tare + b"\r\n")
        sleep(self._clock, _TARE_S)

    def weigh(self) -> float:
        """Grams, once several settled readings agree: the mark can lag behind a new drop."""
        deadline = self._clock.now() + SETTLE_WITHIN_S
        masses_g: list[float] = []
        while self._clock.now() < deadline:
            reading = self._read()
            if reading.step_g > COARSEST_STEP_G * 1.01:
                raise BalanceError(
                    f"The balance reads in steps of {reading.step_g:g} g, too coarse for one dose.",
                    f"Use one that shows {COARSEST_STEP_G:g} g or finer.",
                )
            masses_g = [*masses_g, reading.mass_g][-_AGREEING:] if reading.stable else []
            allowed_g = max(_AGREE_G, reading.step_g) * 1.01
            if len(masses_g) == _AGREEING and max(masses_g) - min(masses_g) <= allowed_g:
                return reading.mass_g
            sleep(self._clock, _POLL_S)
        raise BalanceError(
            f"The balance did not settle within {SETTLE_WITHIN_S:g} s.",
            "Shield it from draughts, and check that the tube neither drips nor pulls on the cup.",
        )

    def _read(self) -> Reading:
        heard = b""
        for _ in range(_TRIES):
            self._port.read(self._clock.now())  # whatever came earlier is an old weight
            self._port.write(self._dialect.read + b"\r\n")
            deadline, pending = self._clock.now() + _REPLY_S, b""
            while self._clock.now() < deadline:
                data = self._port.read(deadline)
                heard = (heard + data)[:40]
                *lines, pending = (pending + data)[-4096:].split(b"\n")
                for line in lines:
                    if reading := self._dialect.parse(line.decode("latin-1").strip()):
                        return reading
        symptom = f"sends {heard!r}, which is no weight" if heard else "does not answer"
        raise BalanceError(
            f"The balance on {self._port.name} {symptom}.",
            f"Check that it is on and plugged in, and that it is a {self.title} set to "
            f"{self._dialect.framing}.",
        )
