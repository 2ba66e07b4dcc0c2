"""What the emulated Ultra pump remembers, and the commands that set and show it."""

import re
from dataclasses import dataclass, field

from devices.pumps.chain import Rejection
from devices.pumps.pump import flow_ml_min
from devices.pumps.ultra.wire import QUANTITY, quantity

_SPEEDS_MM_MIN = (0.15e-3, 159.0)
_MODES = {
    "i": "Infuse Only",
    "w": "Withdraw Only",
    "iw": "Infuse/Withdraw",
    "wi": "Withdraw/Infuse",
}
_BD_PLASTIC_MM = {10.0: 14.427, 20.0: 19.05, 30.0: 21.59, 60.0: 26.594}


def bad_argument(argument: str, message: str = "Out of range") -> Rejection:
    return Rejection(f"Argument error: {argument.partition(' ')[0]}\n   {message}")


def bad_command(message: str) -> Rejection:
    return Rejection(f"Command error:\n   {message}")


def shown(value_ml: float) -> str:
    """Replies choose their own unit."""
    for unit, size_ml in (("ml", 1.0), ("ul", 1e-3), ("nl", 1e-6)):
        if value_ml >= size_ml * 0.9999995:
            return f"{value_ml / size_ml:.6g} {unit}"
    return f"{value_ml / 1e-9:.0f} pl" if value_ml >= 1e-9 else "0 ul"


@dataclass
class Settings:
    """Each command takes its argument, which is empty for a query, and returns its reply."""

    mode: str = "iw"  # a Quick Start mode; anything else is the name of a stored method
    diameter_mm: float = 14.427
    syringe_ml: float = 10.0
    syringes: int = field(default=1, kw_only=True)
    maker: str = "Custom"
    rates_ml_min: dict[int, float] = field(default_factory=lambda: {1: 1.0, -1: 1.0})
    ramps: dict[int, tuple[float, float]] = field(default_factory=dict)
    target_ml: float | None = None
    target_s: float | None = None
    percent: dict[str, int] = field(default_factory=lambda: {"force": 50, "dim": 100})

    @property
    def quick_start(self) -> bool:
        return self.mode in _MODES

    @property
    def limits_ml_min(self) -> tuple[float, float]:
        slowest, fastest = (flow_ml_min(self.diameter_mm, speed) for speed in _SPEEDS_MM_MIN)
        return slowest, fastest

    def load(self, argument: str) -> str:
        if not argument:
            return (
                f"Quick Start - {_MODES[self.mode]} (qs {self.mode})"
                if self.quick_start
                else self.mode
            )
        if argument not in [f"qs {mode}" for mode in _MODES]:
            raise bad_argument(argument, "Method not found")
        self.mode = argument[3:]
        return ""

    def diameter(self, argument: str) -> str:
        if not argument:
            return f"{self.diameter_mm:.4f} mm"
        self._fit(_number(argument.removesuffix("mm").strip(), 0.1, 50), "Custom")
        return ""

    def svolume(self, argument: str) -> str:
        if not argument:
            return shown(self.syringe_ml)
        self.syringe_ml = _quantity(argument, 1e-9, 1000)
        return ""

    def gang(self, argument: str) -> str:
        if not argument:
            return f"{self.syringes} syringes"
        self.syringes = round(_number(argument, 1, 10))
        return ""

    def syrmanu(self, argument: str) -> str:
        """Tell or set the syringe's make. Only BD's plastic syringes are emulated."""
        maker, _, size = argument.partition(" ")
        if not maker:
            return f"{self.maker}, {shown(self.syringe_ml)}, {self.diameter_mm:g} mm"
        if size == "?":
            return "\n".join(map(shown, _BD_PLASTIC_MM))
        known = maker in ("bdp", "becton_dickinson_plasti_pak") and re.fullmatch(QUANTITY, size)
        if not known or quantity(size) not in _BD_PLASTIC_MM:
            raise bad_argument(size or maker, "Unknown syringe")
        self.syringe_ml = quantity(size)
        self._fit(_BD_PLASTIC_MM[self.syringe_ml], "Becton Dickinson Plasti-pak")
        return ""

    def rate(self, direction: int, argument: str) -> str:
        slowest, fastest = self.limits_ml_min
        if not argument:
            return f"{shown(self.rates_ml_min[direction])}/min"
        if argument == "lim":
            return f"{shown(slowest)}/min to {shown(fastest)}/min"
        named = {"min": slowest, "max": fastest}.get(argument)
        self.rates_ml_min[direction] = named or self._rate(argument)
        return ""

    def ramp(self, direction: int, argument: str) -> str:
        if not argument:
            if direction not in self.ramps:
                return "Ramp not set up."
            first, last = map(shown, self.ramps[direction])
            return f"{first}/min to {last}/min in {self.target_s:g} seconds"
        words = argument.split()
        rates = self._rate(" ".join(words[:2])), self._rate(" ".join(words[2:4]))
        self.target_s = _number(" ".join(words[4:]), 0.1, 360_000)
        self.ramps[direction] = rates
        return ""

    def tvolume(self, argument: str) -> str:
        if not argument:
            return "Target volume not set" if self.target_ml is None else shown(self.target_ml)
        self.target_ml = (
            _quantity(argument, 0, self.syringe_ml, "Target volume out of range") or None
        )
        return ""

    def ctvolume(self, argument: str) -> str:
        self.target_ml = None
        return ""

    def ttime(self, argument: str) -> str:
        if argument:
            parts = [_number(part, 0, 360_000) for part in argument.split(":", 2)]
            self.target_s = sum(part * 60**at for at, part in enumerate(reversed(parts))) or None
            if self.target_s is None:
                self.ramps = {}
            return ""
        if self.target_s is None:
            return "Target time not set"
        minutes, seconds = divmod(round(self.target_s), 60)
        clock = f"{minutes // 60:02d}:{minutes % 60:02d}:{seconds:02d}"
        return clock if minutes else f"{self.target_s:g} seconds"

    def cttime(self, argument: str) -> str:
        return self.ttime("0")

    def percentage(self, name: str, argument: str) -> str:
        if not argument:
            return f"{self.percent[name]}%"
        self.percent[name] = round(_number(argument, 1 if name == "force" else 0, 100))
        return ""

    def _fit(self, diameter_mm: float, maker: str) -> None:
        self.diameter_mm, self.maker = diameter_mm, maker
        slowest, fastest = self.limits_ml_min
        for direction, rate in self.rates_ml_min.items():
            self.rates_ml_min[direction] = min(max(rate, slowest), fastest)

    def _rate(self, text: str) -> float:
        slowest, fastest = self.limits_ml_min
        # The limits are shown rounded, and a client may send them back.
        return _quantity(text, slowest * 0.99999, fastest * 1.00001, is_rate=True)


def _number(text: str, lowest: float, highest: float) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text) or not lowest <= float(text) <= highest:
        raise bad_argument(text)
    return float(text)


def _quantity(
    text: str, lowest: float, highest: float, message: str = "Out of range", is_rate: bool = False
) -> float:
    if not re.fullmatch(QUANTITY, text) or ("/" in text) != is_rate:
        raise bad_argument(text, "Invalid value or units")
    if not lowest <= quantity(text) <= highest:
        raise bad_argument(text, message)
    return quantity(text)
