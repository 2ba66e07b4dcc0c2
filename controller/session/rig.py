"""A rig: the lab's hardware, as `rig.toml` describes it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from devices.display.screen import Screen
from devices.pumps.line import Limits, Line
from devices.scanner.sources import Buttons, Scanner
from devices.tracker.settings import Tracker
from labfiles.settings import Settings, check_format, merge, read_toml, validate

FORMAT = 1
_MOCK_PORT = "mock:"


class Rig(Settings):
    """Scanner, buttons and tracker have no default: a rig that lacks one must say so."""

    format: int = FORMAT
    name: str = Field("", max_length=200)
    limits: Limits = Limits()
    lines: dict[str, Line] = Field(default_factory=dict, max_length=8)
    scanner: Scanner
    buttons: Buttons
    screen: Screen = Screen()
    tracker: Tracker

    @property
    def simulated(self) -> bool:
        """One mock device marks all the data as simulated."""
        others = (self.scanner.mock, self.buttons.mock, self.screen.mock, self.tracker.mock)
        return any(others) or any(line.mock for line in self.lines.values())

    @property
    def line_of(self) -> dict[str, str]:
        """Each liquid's line."""
        return {line.liquid: name for name, line in self.lines.items()}

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in self.lines:
            if not re.fullmatch(r"\w[\w .'-]{0,39}", name):
                raise ValueError(f"name the line {name!r} with up to 40 letters and digits")
        if self.scanner.present and self.buttons.present and self.scanner.key in self.buttons.keys:
            raise ValueError(
                f"the trigger key '{self.scanner.key}' is also in buttons.keys. Remove it there"
            )
        if len(set(self.buttons.keys)) < len(self.buttons.keys):
            raise ValueError("buttons.keys has a key twice. Give each button its own")
        for table, source in (("scanner", self.scanner), ("buttons", self.buttons)):
            if source.present and not (source.port or source.mock):
                raise ValueError(f'[{table}] needs a port, or source = "none"')
            if source.present and source.port in (
                line.port for line in self.lines.values() if line.port
            ):
                raise ValueError(f"[{table}] has the port of a pump. Correct one of them")
        named = list(self.lines.items())
        for index, (name, line) in enumerate(named):
            for other_name, other in named[:index]:
                _compare_lines(f"lines {other_name} and {name}", line, other)
        return self


def _compare_lines(both: str, line: Line, other: Line) -> None:
    if line.liquid and line.liquid == other.liquid:
        raise ValueError(f"{both} hold the same liquid. Give each its own name")
    if line.port and line.port == other.port:
        if (line.pump, line.framing) != (other.pump, other.framing):
            raise ValueError(f"{both} share a port, so they need the same pump and baud")
        if line.address == other.address:
            raise ValueError(f"{both} share a port, so they need different addresses")


def load_rig(path: Path) -> Rig:
    tables = read_toml(path)
    check_format(tables.get("format", FORMAT), FORMAT, path)
    return make_rig(tables, path)


def make_rig(tables: dict[str, Any], where: object) -> Rig:
    """Validate, then fill in each line's liquid, and put each mock on a port of its own kind."""
    tables = validate(Rig, tables, where).model_dump()
    for name, line in tables["lines"].items():
        line["liquid"] = line["liquid"] or name
    for name, part in (*tables["lines"].items(), *((n, tables[n]) for n in ("scanner", "buttons"))):
        if part["mock"] and not part["port"].startswith(_MOCK_PORT):
            part["port"] = _MOCK_PORT + (part["port"] or name)
    return validate(Rig, tables, where)


def state_folder(rig_file: Path) -> Path:
    """Where the rig's mouthpiece, alarms, ledger and calibrations are kept: beside its file."""
    return rig_file.resolve().with_suffix(".state")


def mock_rig(
    liquids: Iterable[str] = ("juice", "neutral"),
    buttons: int = 4,
    *,
    like: Rig | None = None,
    window: bool = False,
    changes: dict[str, Any] | None = None,
) -> Rig:
    """A rig of mocks alone: chained New Era pumps and one interface box, or a copy of `like`."""
    box = {"port": "box"}
    lines = {
        liquid: {"pump": "new-era", "port": "pumps", "address": address, "syringe": "BD 60 ml"}
        for address, liquid in enumerate(sorted(liquids))
    }
    keys = tuple("1234678900"[: min(max(buttons, 4), 9)])
    usual = {"lines": lines, "scanner": box, "buttons": box | {"keys": keys}, "tracker": {}}
    tables = merge(like.model_dump() if like else usual, changes or {})
    mocks = {name: {"mock": True} for name in ("scanner", "buttons", "tracker")}
    tables = merge(
        tables, mocks | {"screen": {"mock": not window, "fullscreen": False, "index": 0}}
    )
    for line in tables["lines"].values() if isinstance(tables["lines"], dict) else ():
        if isinstance(line, dict):
            line["mock"] = True
    return make_rig(tables, "The simulated rig")
