"""The worker that plays everyone but the operator: the radiographer and the participant."""

import functools
from collections import deque
from collections.abc import Iterable, Mapping, Sequence

from controller.bus.messages.base import TRACKER, Event
from controller.bus.messages.faults import Struck
from controller.bus.messages.lifecycle import Header
from controller.bus.messages.room import Glance, Pumped
from controller.bus.messages.sound import SoundStarted
from controller.bus.messages.stimuli import TrainSent
from controller.bus.messages.visit import Click, Drag, Flip
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.mocks.fault_injector import FaultInjector
from controller.mocks.hardware import Hardware
from controller.mocks.movements import movement
from controller.mocks.radiographer import Radiographer
from controller.mocks.settings import Mock
from devices.clock import NEVER
from devices.display.scene import Picture, Scale, Scene
from devices.pumps.line import Line
from devices.pumps.motor import Stroke
from devices.scanner.emulator import press
from devices.scanner.sources import Buttons, Scanner
from paradigms.plan.participant import Participant, Reaction, sense
from paradigms.plan.slider import Slider
from paradigms.walking.answers import FASTEST_S

_RETRY_S = 3.0  # a person whose press did nothing presses again


class Room(Worker):
    def __init__(
        self,
        node: Node,
        hardware: Hardware,
        lines: Mapping[str, Line],
        scanner: Scanner,
        buttons: Buttons,
        mock: Mock,
        participant: Participant | None,
    ) -> None:
        super().__init__(node)
        self._hardware, self._lines = hardware, lines
        self._buttons, self._participant = buttons, participant
        self._peak = mock.peak
        self._act_at = NEVER
        self._act: int | tuple[float, float] = 0  # a button, or the place of a click
        self._committed = False
        self._slider: Slider | None = None  # on the screen
        self._steers = False  # the participant moves its marker press by press, and watches it
        self._presses: deque[tuple[float, int]] = deque()  # still to be made on this screen
        for name, pump in hardware.pumps.items():
            pump.motor.on_stroke = functools.partial(self._pumped, name)
        node.on(Flip, self._see)
        node.on(SoundStarted, self._notice)
        node.on(TrainSent, self._notice)
        self._radiographer = Radiographer(self, hardware, scanner.skip_pulses, mock)
        injector = FaultInjector(node.clock, hardware)
        node.on(Struck, lambda fault: injector.strike(fault.name))

    def remember(self, earlier: Iterable[Event]) -> None:
        """Remind the participant of what they saw and tasted in earlier launches."""
        liquids = {name: line.liquid for name, line in self._lines.items()}
        for event in earlier if self._participant else ():
            if isinstance(event, Header):  # that day's lines may not be today's
                liquids |= {name: line["liquid"] for name, line in event.rig["lines"].items()}
            elif isinstance(event, Flip) and self._participant and not event.feedback:
                self._participant.see(event.scene)
            elif isinstance(event, Pumped) and self._participant and event.line in liquids:
                self._participant.taste(liquids[event.line])
            elif isinstance(event, SoundStarted | TrainSent):
                self._sense(event)

    def offered_ports(self) -> dict[str, str]:
        return {name: port.name for name, port in self._hardware.ports.items()}

    def tick(self) -> float:
        if self.clock.now() >= self._act_at:
            self._act_at = NEVER if self._committed else self._act_at + _RETRY_S
            self._committed = False
            if isinstance(self._act, int):
                self._press(self._act)
            elif self._buttons.mock:
                self.node.emit(Click(*self._act))
                if self._slider:
                    self.node.emit(Drag(*self._act, ended=True))
        while self._presses and self.clock.now() >= self._presses[0][0]:
            self._press(self._presses.popleft()[1])
        return min(self._act_at, self._presses[0][0] if self._presses else NEVER)

    def _press(self, button: int) -> None:
        if self._hardware.button_box:
            press(self._hardware.button_box, self._buttons.keys[button - 1].encode())

    def close(self) -> None:
        self._radiographer.end_scan()
        for pump in self._hardware.pumps.values():
            pump.motor.on_stroke = None

    def _see(self, flip: Flip) -> None:
        if self._participant and (self._steers or not flip.feedback):
            reaction = self._participant.see(flip.scene)
            self._slider = self._slider if flip.feedback else flip.slider
            self._steers = bool(self._slider and reaction.key)
            self._presses = deque(sorted((flip.t + s, key) for key, s in _presses(reaction, flip)))
            act = 0 if self._presses else _act(reaction, flip)
            if act or not self._committed:
                self._act, self._committed = act, bool(act) and reaction.committed
                self._act_at = flip.t + reaction.after_s if act else NEVER
            self._move(reaction, flip)

    def _move(self, reaction: Reaction, flip: Flip) -> None:
        made, acts_at = movement(reaction, flip, self._peak), flip.t + reaction.after_s
        self._glance(made.rest or _focus(flip.scene), reaction, flip.t)
        if made.look:
            self._glance(made.look, Reaction(), acts_at)
        for name, effort in self._hardware.efforts.items():
            effort.move(acts_at if name in made.levels else flip.t, made.levels.get(name, 0))

    def _sense(self, event: SoundStarted | TrainSent) -> Reaction:
        if self._participant and isinstance(event, TrainSent):
            return sense(self._participant, "feel", event.name)
        if self._participant and isinstance(event, SoundStarted) and event.planned:
            return sense(self._participant, "hear", event.sound)
        return Reaction()

    def _notice(self, event: SoundStarted | TrainSent) -> None:
        if (reaction := self._sense(event)).key:
            self._act, self._committed = reaction.key, True
            self._act_at = event.t + reaction.after_s
        self._glance(None, reaction, event.t)

    def _pumped(self, line: str, stroke: Stroke) -> None:
        self.node.emit(Pumped(line, stroke.start, stroke.travel_ml, stroke.liquid_ml), stroke.end)
        if self._participant and stroke.liquid_ml > 0:
            self._glance(None, self._participant.taste(self._lines[line].liquid), stroke.end)

    def _glance(self, place: tuple[float, float] | None, reaction: Reaction, t: float) -> None:
        self.node.send(TRACKER, Glance(place, float(reaction.arousal)), t)


def _presses(reaction: Reaction, flip: Flip) -> Sequence[tuple[int, float]]:
    key, slider = _act(reaction, flip), flip.slider
    if slider and slider.moves and reaction.place is not None and not reaction.key:
        keys = _keys_to(slider, reaction.place)
        return [(one, reaction.after_s + n * FASTEST_S) for n, one in enumerate(keys)]
    if reaction.presses or not (flip.counting and key and isinstance(key, int)):
        return reaction.presses
    every_s = max(reaction.after_s, FASTEST_S)
    return [(key, n * every_s) for n in range(1, int((flip.duration_s or 0) / every_s) + 1)]


def _keys_to(slider: Slider, place: float) -> list[int]:
    """The presses that rate so. Without confirmation, even the start takes a move and back."""
    steps = round((place - slider.start) * slider.steps)
    if len(slider.moves) == 1:
        steps %= slider.steps + 1
    keys = [slider.moves[-1 if steps > 0 else 0]] * abs(steps)
    return [*keys, slider.confirm_key] if slider.confirm_key else keys or list(slider.moves)


def _act(reaction: Reaction, flip: Flip) -> int | tuple[float, float]:
    if flip.watches and not flip.keys:
        return 0
    if targets := flip.targets:
        if reaction.key or reaction.place is None:
            return targets[reaction.key - 1] if reaction.key and reaction.key <= len(targets) else 0
        return targets[min(int(reaction.place * len(targets)), len(targets) - 1)]
    if reaction.key or reaction.place is None:
        return reaction.key or 0
    if flip.keys:
        return flip.keys[min(int(reaction.place * len(flip.keys)), len(flip.keys) - 1)]
    scales = flip.scene.find(Scale) if flip.asks else []
    return (scales[-1].x_at(reaction.place), scales[-1].y) if scales else 0


def _focus(scene: Scene) -> tuple[float, float]:
    """The eye goes to the newest picture, or else rests at the centre."""
    places = [(item.x, item.y) for item in scene.find(Picture) if not item.degrees]
    return places[-1] if places else (0.0, 0.0)
