"""What the participant saw, heard and pressed, noted at the monitor, the sound card and the box."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from unittest import mock

from devices.clock import Clock
from devices.display.headless import HeadlessDisplay
from devices.display.monitor import SimulatedMonitor
from devices.display.scene import Scene
from devices.ports import Port
from devices.sound.player import Samples
from devices.sound.standin import Psychtoolbox


class Seen(NamedTuple):
    t: float
    scene: Scene


class Pressed(NamedTuple):
    t: float
    button: int


@dataclass(eq=False)
class Heard:
    """A sound that the card was given. One that was taken back in time ends before it starts."""

    samples: Samples
    start: float = 0.0
    end: float = 0.0


class Senses:
    """Each list is in order of time."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.seen: list[Seen] = []
        self.heard: list[Heard] = []
        self.pressed: list[Pressed] = []

    def watch_buttons(self, box: Port, keys: tuple[str, ...]) -> None:
        write, buttons = box.write, {key.encode(): n for n, key in enumerate(keys, 1)}

        def noted(data: bytes) -> None:
            if data in buttons:  # the scanner may share the box
                self.pressed.append(Pressed(self._clock.now(), buttons[data]))
            write(data)

        box.write = noted  # type: ignore[method-assign]

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Note what reaches any emulated monitor or sound card meanwhile."""
        draw, swap, call = HeadlessDisplay.draw, SimulatedMonitor.swap, Psychtoolbox.PsychPortAudio
        drawn: dict[SimulatedMonitor, Scene] = {}
        tracks: dict[tuple[Psychtoolbox, int], Heard] = {}

        def noted_draw(display: HeadlessDisplay, scene: Scene) -> None:
            drawn[display.monitor] = scene
            draw(display, scene)

        def noted_swap(monitor: SimulatedMonitor) -> None:
            swap(monitor)
            if scene := drawn.pop(monitor, None):
                self.seen.append(Seen(monitor.shown_at, scene))

        def noted_call(card: Psychtoolbox, command: str, *arguments: Any) -> Any:
            result = call(card, command, *arguments)
            if command == "FillBuffer":
                self.heard.append(sound := Heard(arguments[1]))
                tracks[card, arguments[0]] = sound
            elif command in ("Start", "Stop") and (played := tracks.get((card, arguments[0]))):
                stream, ahead_s = card._streams[arguments[0]], card.GetSecs() - self._clock.now()
                played.start, played.end = stream.start - ahead_s, stream.end - ahead_s
            return result

        with (
            mock.patch.object(HeadlessDisplay, "draw", noted_draw),
            mock.patch.object(SimulatedMonitor, "swap", noted_swap),
            mock.patch.object(Psychtoolbox, "PsychPortAudio", noted_call),
        ):
            yield
