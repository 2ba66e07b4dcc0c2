"""Listening to a rig's boxes, and telling what each key means."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from devices.clock import Clock
from devices.errors import DeviceError
from devices.ports import Framing, PortOpener
from devices.scanner.box import ESCAPE, Box, Stroke
from devices.scanner.control_line import ControlLine
from devices.scanner.keyboard import Keyboards, is_named
from devices.scanner.serial_box import SerialBox
from devices.scanner.sources import Buttons, Scanner, Source
from devices.scanner.xid import XidBox


class Heard(NamedTuple):
    t: float
    kind: Literal["pulse", "button", "release", "escape", "stray"]
    key: str
    button: int = 0


def by_box(*sources: Source) -> list[list[Source]]:
    """Scanner and buttons often share one."""
    boxes: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        if source.has_box:
            boxes.setdefault((source.source, source.port), []).append(source)
    return list(boxes.values())


class Listener:
    """Opens the one box that these sources share."""

    def __init__(
        self,
        clock: Clock,
        sources: Sequence[Source],
        open_port: PortOpener,
        every_key: bool = False,
        releases: bool = False,
    ) -> None:
        """`every_key` also passes on what is typed on any keyboard, to learn a box's keys.

        `releases` also passes on each button that goes up, where the box reports that.
        """
        self._sources, self._closed, self._every_key = sources, False, every_key
        self._keyboard = not sources[0].on_port
        self._box = _open(clock, sources, open_port, releases)
        self.releases = releases and isinstance(self._box, Keyboards | XidBox)

    def heard(self) -> Iterator[Heard]:
        """Ends when closed, and raises if the box is lost."""
        try:
            for stroke in self._box.strokes():
                if self._closed:
                    return
                if meaning := self._meaning(stroke):
                    yield meaning
        except DeviceError:
            if not self._closed:
                raise

    def close(self) -> None:
        self._closed = True
        self._box.close()

    def _meaning(self, stroke: Stroke) -> Heard | None:
        t, key, device, up = stroke
        if up:
            down = self._meaning(Stroke(t, key, device))
            return down._replace(kind="release") if down and down.kind == "button" else None
        if self._keyboard and key == ESCAPE:
            return Heard(t, "escape", key)
        sources = [s for s in self._sources if not self._keyboard or is_named(s.device, device)]
        for source in sources:
            keys = [k.lower() if self._keyboard else k for k in source.characters]
            if key in keys and isinstance(source, Buttons):
                return Heard(t, "button", key, keys.index(key) + 1)
            if key in keys:
                return Heard(t, "pulse", key)
        # What the operator types, in any program, is none of our business.
        private = self._keyboard and not any(source.device for source in sources)
        return None if private and not self._every_key else Heard(t, "stray", key)


def _open(clock: Clock, sources: Sequence[Source], open_port: PortOpener, releases: bool) -> Box:
    first = sources[0]
    if not first.on_port:
        return Keyboards(clock, [source.device for source in sources], releases)
    driver: Callable[..., Box] = SerialBox
    if first.source == "xid":
        trigger = next((source.key for source in sources if isinstance(source, Scanner)), "5")
        keys = [key for source in sources for key in source.characters]
        driver = functools.partial(XidBox, trigger=trigger, keys=keys, releases=releases)
    if isinstance(first, Scanner) and first.source == "line":
        driver = functools.partial(ControlLine, scanner=first)
    port = open_port(first.port, Framing(first.baud_rate))
    try:
        return driver(clock, port)
    except DeviceError:
        port.close()
        raise
