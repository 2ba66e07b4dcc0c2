"""What each maker's balance is asked, and how its answers read."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from devices.errors import DeviceError
from devices.ports import Framing

_VALUE = r"(?P<sign>[-+]?) *(?P<digits>\d+(?:[.,]\d+)?)"
_GRAMS = {"g": 1.0, "mg": 1e-3, "kg": 1e3}
_OVERLOAD = "The balance is overloaded.", "Empty the cup, or use a lighter one."
_UNDERLOAD = "The balance is underloaded.", "Check that its pan is in place."
_REFUSED = "The balance refused the command.", "Check its make, and the protocol set in its menu."


class BalanceError(DeviceError):
    """No weight can be had."""


@dataclass(frozen=True)
class Reading:
    mass_g: float
    step_g: float  # the size of the last digit
    stable: bool


UNSETTLED = Reading(0.0, 0.0, stable=False)


@dataclass(frozen=True)
class Dialect:
    title: str
    framing: Framing
    read: bytes  # answered at once, settled or not, so that the waiting is ours to bound
    tare: bytes
    parse: Callable[[str], Reading | None]  # None for a line that is no answer to `read`


def _settled(found: re.Match[str]) -> Reading:
    scale = _GRAMS.get(found["unit"])
    if scale is None:
        raise BalanceError(f"The balance weighs in '{found['unit']}'.", "Set it to grams.")
    digits = found["digits"].replace(",", ".")
    step = 10.0 ** -len(digits.partition(".")[2])
    return Reading(float(found["sign"] + digits) * scale, step * scale, stable=True)


def _mt_sics(line: str) -> Reading | None:
    if problem := {"S +": _OVERLOAD, "S -": _UNDERLOAD, "ES": _REFUSED, "EL": _REFUSED}.get(line):
        raise BalanceError(*problem)
    if found := re.fullmatch(rf"S S +{_VALUE} +(?P<unit>\S+)", line):
        return _settled(found)
    return UNSETTLED if line.startswith(("S D", "S I")) else None


def _sbi(line: str) -> Reading | None:
    if trouble := re.search(r"\b(High|Low|Err *\d+)\b", line):
        other = f"The balance shows '{trouble[1]}'.", "Look that up in its manual."
        raise BalanceError(*{"High": _OVERLOAD, "Low": _UNDERLOAD}.get(trouble[1], other))
    # The long form starts with a label. A bracket marks a digit that is not verified for trade.
    plain = re.sub(r"^(?:N1?|G#?) +|[\[\]]", "", line)
    if found := re.fullmatch(rf"{_VALUE} *(?P<unit>[a-zA-Z%/]*)", plain):
        return _settled(found) if found["unit"] else UNSETTLED
    return UNSETTLED if line.startswith("Stat") else None


def _ohaus(line: str) -> Reading | None:
    if line == "ES":
        raise BalanceError(*_REFUSED)
    if re.match(r"err", line, re.I):
        raise BalanceError(f"The balance shows '{line:.30}'.", "Check its pan and its load.")
    if found := re.fullmatch(rf"{_VALUE} *(?P<unit>[a-zA-Z%]+) *(?P<moving>\??) *(N|NET|G)?", line):
        return UNSETTLED if found["moving"] else _settled(found)
    return None


DIALECTS = {
    "mt-sics": Dialect("Mettler Toledo (MT-SICS)", Framing(9600), b"SI", b"T", _mt_sics),
    "sartorius": Dialect("Sartorius (SBI)", Framing(9600, parity="O"), b"\x1bP", b"\x1bT", _sbi),
    "ohaus": Dialect("Ohaus", Framing(9600), b"IP", b"T", _ohaus),
}
