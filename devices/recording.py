"""Saving every byte that crosses a rig's ports. `devices.replay` plays it back.

The file is JSON Lines. The first line has the format's version and the software's. Each other line
is one event on one port, in seconds from the start, with bytes as Latin-1 text. There is no date,
no name of a user or computer, and nothing about a visit.
"""

import json
import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, TextIO

from pydantic import TypeAdapter, ValidationError

from devices.clock import Clock
from devices.errors import PortError
from devices.ports import Framing, Port, PortOpener, WithControlLines
from labfiles.errors import BadInput
from labfiles.text import read_text

FORMAT, VERSION = "pavctl port recording", 1
Kind = Literal["opened", "sent", "received", "level", "failed"]


@dataclass(frozen=True)
class PortEvent:
    t: float
    port: str
    opening: int  # which use of a port this belongs to, counted over all ports from 1
    kind: Kind
    data: str  # bytes; the line settings; a control line and its level; or an error's cause
    remedy: str = ""


class Recorder:
    """Wraps a `PortOpener`. Each event is flushed, so a crash loses none; that makes it fit for
    checking a rig, and too slow for a run."""

    def __init__(self, clock: Clock, file: TextIO, open_port: PortOpener) -> None:
        self._clock, self._file, self._open_port = clock, file, open_port
        self._start, self._openings = clock.now(), 0
        software = {name: _installed(name) for name in ("pavctl", "pyserial")}
        software |= {"python": platform.python_version(), "system": platform.platform()}
        self._write({"format": FORMAT, "version": VERSION, "software": software})

    def open_port(self, name: str, framing: Framing) -> Port:
        self._openings += 1
        opening = self._openings
        try:
            port = self._open_port(name, framing)
        except PortError as error:
            self.note(name, opening, "failed", error.cause, error.remedy)
            raise
        self.note(name, opening, "opened", str(framing))
        wrapper = _RecordingLines if isinstance(port, WithControlLines) else RecordingPort
        return wrapper(self, port, name, opening)

    def note(self, port: str, opening: int, kind: Kind, data: str, remedy: str = "") -> None:
        t = round(self._clock.now() - self._start, 6)
        event = vars(PortEvent(t, port, opening, kind, data, remedy))
        self._write({key: value for key, value in event.items() if key != "remedy" or value})

    def _write(self, line: dict[str, Any]) -> None:
        self._file.write(json.dumps(line) + "\n")
        self._file.flush()


class RecordingPort:
    def __init__(self, recorder: Recorder, port: Port, name: str, opening: int) -> None:
        self._recorder, self._port, self._label = recorder, port, (name, opening)
        self.name, self._closed = port.name, False

    def read(self, deadline: float) -> bytes:
        try:
            data = self._port.read(deadline)
        except PortError as error:
            self._note("failed", error.cause, error.remedy)
            raise
        if data:
            self._note("received", data.decode("latin-1"))
        return data

    def write(self, data: bytes) -> None:
        self._note("sent", data.decode("latin-1"))
        try:
            self._port.write(data)
        except PortError as error:
            self._note("failed", error.cause, error.remedy)
            raise

    def close(self) -> None:
        self._closed = True
        self._port.close()

    def _note(self, kind: Kind, data: str, remedy: str = "") -> None:
        if not self._closed:  # closing makes a waiting read fail, which is no fault of the port
            self._recorder.note(*self._label, kind, data, remedy)


class _RecordingLines(RecordingPort):
    _level = ""

    def level(self, line: str) -> bool:
        assert isinstance(self._port, WithControlLines)
        level = self._port.level(line)
        if (shown := f"{line}={level:d}") != self._level:
            self._level = shown
            self._note("level", shown)
        return level


def read_recording(path: Path) -> list[PortEvent]:
    first, *lines = read_text(path).strip().split("\n")
    try:
        header = TypeAdapter(dict[str, Any]).validate_json(first)
    except ValidationError:
        header = {}
    if header.get("format") != FORMAT:
        raise BadInput(f"{path} is not a recording of ports.", "Check the file's name.")
    if header.get("version") != VERSION:
        raise BadInput(f"{path} was recorded by another version of pavctl.", "Update pavctl.")
    events, adapter = [], TypeAdapter(PortEvent)
    for number, line in enumerate(lines, 2):
        try:
            events.append(event := adapter.validate_json(line))
            if event.kind in ("sent", "received"):
                event.data.encode("latin-1")
        except ValueError:
            raise BadInput(f"{path}, line {number} is damaged.", "Record it again.") from None
    return events


def _installed(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # run from a source folder
        return "not installed"
