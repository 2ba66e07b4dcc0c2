"""A rig: the lab's hardware, as `rig.toml` describes it."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from controller.rig import trigger_ports
from controller.rig.known_pumps import note_pumps
from controller.rig.signals import compare_signals
from controller.rig.stream import Stream
from controller.rig.trigger_ports import MOCK_PORT
from devices.display.screen import Screen
from devices.ports import USB_PREFIX, port_identity
from devices.pumps.families import FAMILIES
from devices.pumps.line import Limits, Line
from devices.scanner.sources import Buttons, Scanner, Source
from devices.signals.settings import SignalInput
from devices.sound.settings import SoundOutput
from devices.tracker.settings import Tracker
from devices.triggers.codes import Codebook, Named
from devices.triggers.settings import Markers, PortPlan, TriggerOutput
from devices.triggers.stimulator import Stimulator
from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, merge, toml_of, validate
from labfiles.text import read_bytes

FORMAT = 1
_NONE = {"scanner": 'source = "none"', "buttons": 'source = "none"', "tracker": 'kind = "none"'}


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
    markers: Markers | None = None
    stimulators: dict[str, Stimulator] = Field(default_factory=dict, max_length=4)
    stream: Stream | None = None
    sound: SoundOutput | None = None
    signals: dict[str, SignalInput] = Field(default_factory=dict, max_length=16)

    @property
    def simulated(self) -> bool:
        """One mock device marks all the data as simulated."""
        others = (self.scanner, self.buttons, self.tracker)
        mocked = any(device.mock and device.present for device in others)
        mocked = mocked or any(output.mock for output in self.trigger_outputs.values())
        mocked = mocked or bool(self.sound and self.sound.mock)
        mocked = mocked or any(signal.mock for signal in self.signals.values())
        return mocked or self.screen.mock or any(line.mock for line in self.lines.values())

    @property
    def trigger_outputs(self) -> dict[str, TriggerOutput]:
        return trigger_ports.outputs(self.markers, self.stimulators)

    @property
    def trigger_ports(self) -> list[PortPlan]:
        return trigger_ports.plan_ports(self.markers, self.stimulators)

    def marker_objection(self, code: int) -> str | None:
        """Why the markers may not use this code, as the end of a sentence."""
        assert self.markers
        if code & trigger_ports.reserved_on(self.markers.port, self.stimulators):
            return "would fire a stimulator on the same port"
        if code >> self.markers.bits:
            return f"needs more than the recorder's {self.markers.bits} lines (markers.bits)"
        return None

    def codebook(self, events: Iterable[Named]) -> Codebook:
        if not self.markers:
            return Codebook()
        allowed = [code for code in range(1, 256) if not self.marker_objection(code)]
        return Codebook(allowed, self.markers.codes, events)

    def compare_trigger_ports(self, identify: Callable[[str], str | None] = str) -> None:
        """Raises ValueError if another device's bytes could reach a trigger port."""
        others = {f"line {name}": line.port for name, line in self.lines.items()}
        boxes = {"scanner": self.scanner, "buttons": self.buttons}
        others |= {name: box.port for name, box in boxes.items() if box.on_port}
        if self.scanner.start:
            others["scanner.start"] = self.scanner.start.port
        compare_signals(self.signals, others)
        others |= {f"signal {name}": signal.port for name, signal in self.signals.items()}
        trigger_ports.compare_outputs(self.trigger_outputs, others, identify)

    @property
    def gated_names(self) -> set[str]:
        """The names of the rig's liquids and stimulators."""
        return {*self.line_of, *self.stimulators}

    @property
    def line_of(self) -> dict[str, str]:
        """Each liquid's line. A rig's "Juice" also serves for a protocol's "juice"."""
        as_written = {line.liquid: name for name, line in self.lines.items()}
        return {liquid.lower(): name for liquid, name in as_written.items()} | as_written

    @property
    def typed_keys(self) -> frozenset[str]:
        """What a box that poses as a keyboard types into whichever window has the focus."""
        return frozenset(key.lower() for box in self._keyboards() for key in box.characters)

    def _keyboards(self) -> list[Source]:
        return [box for box in (self.scanner, self.buttons) if box.source == "keyboard"]

    @model_validator(mode="before")
    @classmethod
    def _says_what_it_lacks(cls, tables: Any) -> Any:
        if isinstance(tables, dict) and (lacking := [t for t in _NONE if t not in tables]):
            raise ValueError(
                ". ".join(
                    f"[{table}] is missing. If the rig has none, add it with {_NONE[table]}"
                    for table in lacking
                )
            )
        return tables

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in self.lines:
            if not re.fullmatch(r"\w[\w .'-]{0,39}", name):
                raise ValueError(f"name the line {name!r} with up to 40 letters and digits")
        for name in self.stimulators:
            if not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise ValueError(f"name the stimulator {name!r} with up to 40 letters and digits")
        self.compare_trigger_ports()
        if markers := self.markers:
            for event, code in markers.codes.items():
                if objection := self.marker_objection(code):
                    raise ValueError(f"markers.codes.{event} {objection}. Choose another code")
            if all(self.marker_objection(1 << bit) for bit in range(markers.bits)):
                raise ValueError("stimulators have all of the markers' lines. Raise markers.bits")
        _compare_boxes(self.scanner, self.buttons)
        _compare_start(self.scanner, self.buttons)
        pump_ports = {line.port for line in self.lines.values() if line.port}
        for table, source in (("scanner", self.scanner), ("buttons", self.buttons)):
            if source.on_port and source.port in pump_ports:
                raise ValueError(f"[{table}] has the port of a pump. Correct one of them")
        if self.scanner.start and self.scanner.start.port in pump_ports:
            raise ValueError("scanner.start has the port of a pump. Correct one of them")
        for (name, line), (other_name, other) in itertools.combinations(self.lines.items(), 2):
            _compare_lines(f"lines {name} and {other_name}", line, other)
        return self


def _compare_boxes(scanner: Scanner, buttons: Buttons) -> None:
    # A keyboard cannot tell the cases apart.
    fold: Callable[[str], str] = str.lower if buttons.source == "keyboard" else str
    keys = [fold(key) for key in buttons.keys]
    if len(set(keys)) < len(keys):
        raise ValueError("buttons.keys has a key twice. Give each button its own")
    if not (scanner.has_box and buttons.has_box):
        return
    if scanner.source != "line" and fold(scanner.key) in keys:
        raise ValueError(
            f"the trigger key '{scanner.key}' is also in buttons.keys. Remove it there"
        )
    one_box = scanner.on_port and buttons.on_port and scanner.port and scanner.port == buttons.port
    if one_box and (scanner.source, scanner.baud_rate) != (buttons.source, buttons.baud_rate):
        raise ValueError(
            "[scanner] and [buttons] share a port, so they need the same source and baud"
        )


def _compare_start(scanner: Scanner, buttons: Buttons) -> None:
    for table, box in (("scanner", scanner), ("buttons", buttons)):
        if (start := scanner.start) and box.on_port and start.port and start.port == box.port:
            if box.source == "xid":
                raise ValueError("scanner.start cannot share a Cedrus box's port. Give it its own")
            if start.baud not in (None, box.baud_rate):
                raise ValueError(f"scanner.start shares a port with [{table}]. Give both one baud")


def _compare_lines(both: str, line: Line, other: Line) -> None:
    if line.liquid and line.liquid.lower() == other.liquid.lower():
        raise ValueError(f"{both} hold the same liquid. Give each its own name")
    if line.port and line.port == other.port:
        if (line.pump, line.framing) != (other.pump, other.framing):
            raise ValueError(f"{both} share a port, so they need the same pump and baud")
        if objection := FAMILIES[line.pump].objection([line.address, other.address]):
            raise ValueError(f"{both} share a port. {objection.removesuffix('.')}")


def load_rig(path: Path) -> Rig:
    content = read_bytes(path, limit_mb=1)
    tables = toml_of(content, path)
    check_format(tables.get("format", FORMAT), FORMAT, path)
    identities: dict[str, str | None] = {}
    rig = make_rig(tables, path, path.parent)
    try:  # only this computer can tell that a name and a serial number are one adapter
        rig.compare_trigger_ports(lambda port: identities.setdefault(port, port_identity(port)))
    except ValueError as error:
        raise BadInput(f"{path}: {error}.") from None
    note_pumps(path, content, rig.lines, identities)
    return rig


def make_rig(tables: dict[str, Any], where: object, folder: Path = Path()) -> Rig:
    """Validate, then fill in each line's liquid, and put each mock on a port of its own kind.

    The font's path is relative to `folder`.
    """
    tables = validate(Rig, tables, where).model_dump()
    if font := tables["screen"]["font"]:
        tables["screen"]["font"] = (folder / font).absolute()
    for name, line in tables["lines"].items():
        line["liquid"] = line["liquid"].strip() or name
    for box in (tables["scanner"], tables["buttons"]):
        if box["mock"] and box["source"] in ("keyboard", "line"):  # these have no bytes to emulate
            box["source"] = "serial"
    outputs = [(f"stimulator {name}", one) for name, one in tables["stimulators"].items()]
    outputs += [("markers", tables["markers"])] if tables["markers"] else []
    for _, output in outputs:
        output["port"] = trigger_ports.plain_address(output["port"].strip())
        if output["mock"] and output["kind"] == "parallel":  # it too has no bytes to emulate
            output |= {"kind": "byte", "model": "triggerbox", "baud": 1_000_000}
    boxes = [(name, tables[name]) for name in ("scanner", "buttons")]
    for signal in tables["signals"].values():
        if signal["mock"] and signal["source"] == "lsl":  # a rehearsal opens no socket
            signal |= {"source": "serial", "port": signal["stream"], "stream": "", "network": False}
    signals = [(f"signal {name}", one) for name, one in tables["signals"].items()]
    for name, part in (*tables["lines"].items(), *boxes, *outputs, *signals):
        part["port"] = _plain_port(part["port"])
        if part["mock"] and not part["port"].startswith(MOCK_PORT):
            part["port"] = MOCK_PORT + (part["port"] or name)
    if tables["scanner"]["start"]:
        _place_start(tables["scanner"], tables["buttons"])
    return validate(Rig, tables, where)


def _place_start(scanner: dict[str, Any], buttons: dict[str, Any]) -> None:
    """Fill in the start command's port and baud. A mock scanner's never goes to a real port."""
    start = scanner["start"]
    start["port"] = _plain_port(start["port"]) or scanner["port"]
    if scanner["mock"] and not start["port"].startswith(MOCK_PORT):
        start["port"] = MOCK_PORT + start["port"]
    for box in (Scanner(**scanner), Buttons(**buttons)):
        if box.on_port and box.port == start["port"]:
            start["baud"] = start["baud"] or box.baud_rate


def _plain_port(port: str) -> str:
    """One spelling for each port, so that devices that share it are seen to."""
    port = port.strip()
    if windows := re.fullmatch(r"com ?(\d+):?", port, re.IGNORECASE):
        return f"COM{windows[1]}"
    return USB_PREFIX + port[4:].strip().upper() if port.lower().startswith(USB_PREFIX) else port


def find_line(rig: Rig, typed: str) -> str:
    """A line by its name or its liquid, in any case."""
    names = {line.liquid.casefold(): name for name, line in rig.lines.items()}
    names |= {name.casefold(): name for name in rig.lines}
    if typed not in rig.lines and typed.casefold() not in names:
        raise BadInput(
            f"There is no line '{typed}'.", f"The lines are: {', '.join(rig.lines) or 'none'}."
        )
    return typed if typed in rig.lines else names[typed.casefold()]


def mock_rig(
    liquids: Iterable[str] = ("juice", "neutral"),
    buttons: int = 4,
    *,
    like: Rig | None = None,
    window: bool = False,
    changes: dict[str, Any] | None = None,
    stimulators: Iterable[str] = (),
    sound: bool = False,
    signals: Iterable[str] = (),
) -> Rig:
    """A rig of mocks alone: chained New Era pumps and one interface box, or a copy of `like`."""
    box = {"port": "box"}
    lines = {
        liquid: {"pump": "new-era", "port": "pumps", "address": address, "syringe": "BD 60 ml"}
        for address, liquid in enumerate(sorted(liquids))
    }
    keys = tuple("123467890-"[: max(buttons, 4)])
    usual = {"lines": lines, "scanner": box, "buttons": box | {"keys": keys}, "tracker": {}}
    widest = {"width_ms": 1, "max_pulses": 100, "spacing_s": 1, "max_per_visit": 1000}
    usual["stimulators"] = {
        name: {"kind": "byte", "model": "triggerbox-plus", "port": "stimulators", "bit": bit}
        | widest
        for bit, name in enumerate(sorted(stimulators))
    }
    usual |= {"sound": {}} if sound else {}
    usual["signals"] = {name: {} for name in sorted(signals)}
    tables = merge(like.model_dump() if like else usual, changes or {})
    mocks = {name: {"mock": True} for name in ("scanner", "buttons", "tracker")}
    tables = merge(
        tables, mocks | {"screen": {"mock": not window, "fullscreen": False, "index": 0}}
    )
    groups = [tables["lines"], tables.get("stimulators"), {"markers": tables.get("markers")}]
    groups.append(tables.get("signals"))
    for device in (one for group in groups if isinstance(group, dict) for one in group.values()):
        if isinstance(device, dict):
            device["mock"] = True
    if isinstance(tables.get("sound"), dict):  # the stand-in has a device of its own
        tables["sound"] |= {"mock": True, "device": ""}
    return make_rig(tables, "The simulated rig")
