"""What each maker's balance is asked, and how its answers read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from devices.errors import DeviceError
from devices.ports import Framing
from labfiles.errors import BadInput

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
    legend = r"(N|NET|G|\d\d:\d\d:\d\d)?"  # a time, if it was left to print at intervals
    if found := re.fullmatch(rf"{_VALUE} *(?P<unit>[a-zA-Z%]+) *(?P<moving>\??) *{legend}", line):
        return UNSETTLED if found["moving"] else _settled(found)
    return None


DIALECTS = {
    "mt-sics": Dialect("Mettler Toledo (MT-SICS)", Framing(9600), b"SI", b"T", _mt_sics),
    "sartorius": Dialect("Sartorius (SBI)", Framing(9600, parity="O"), b"\x1bP", b"\x1bT", _sbi),
    "sartorius-cp": Dialect("Sartorius CP", Framing(1200, 7, "O"), b"\x1bP", b"\x1bT", _sbi),
    "ohaus": Dialect("Ohaus", Framing(9600), b"IP", b"T", _ohaus),
    "ohaus-scout-pro": Dialect(
        "Ohaus Scout Pro or Scout II", Framing(2400, 7, "N", 2), b"P", b"T", _ohaus
    ),
}


def find_dialect(typed: str) -> tuple[str, Dialect]:
    """A make's name and dialect, from `ohaus`, or with the balance's own settings: `ohaus:2400`,
    `mt-sics:2400:7E1`."""
    make, _, settings = typed.strip().lower().partition(":")
    found = re.fullmatch(r"(?:([1-9]\d{2,5})(?::([78])([neo])([12]))?)?", settings)
    if make not in DIALECTS or not found:
        raise BadInput(
            f"--balance is '{typed}'.",
            f"Use one of: {', '.join(DIALECTS)}. For other line settings, write ohaus:2400:7E1.",
        )
    framing = DIALECTS[make].framing
    if found[2]:
        framing = Framing(int(found[1]), int(found[2]), found[3].upper(), int(found[4]))
    elif found[1]:
        framing = replace(framing, baud=int(found[1]))
    return make, replace(DIALECTS[make], framing=framing)
