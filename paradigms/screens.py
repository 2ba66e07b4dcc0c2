"""Screens that any plan can use with `yield from`: instructions and rating scales."""

from collections.abc import Generator
from typing import Any

from msgspec.structs import replace

from devices.display.scene import INK, Marker, Scale, Scene, Text
from paradigms.steps import Answer, Ask, Plan, Step

LEFT, RIGHT, CONFIRM = 1, 2, 3
BLANK = Scene()
GO_ON = Text("Press button 3 to go on.", size=0.03, y=-0.38)
_SCALE_HELP = Text("1: left      2: right      3: confirm", size=0.025, colour="#909090", y=-0.43)


def instruct(text: str, ground: Scene = BLANK, colour: str = INK) -> Plan:
    scene = ground + Text(text, colour=colour, y=0.04) + replace(GO_ON, colour=colour)
    yield Ask(scene, (CONFIRM,), typical_s=8)


def rate(
    scene: Scene, scale: Scale, start: int
) -> Generator[Step, Any, tuple[int | None, float | None]]:
    """Let the participant move a marker along the ticks. Returns its index and the time taken."""
    index, taken_s = start, 0.0
    while True:
        marker = Marker(x=scale.tick_x(index), y=scale.y + 0.02)
        answer: Answer = yield Ask(scene + scale + marker + _SCALE_HELP, (LEFT, RIGHT, CONFIRM))
        if answer.rt_s is None:
            return None, None
        taken_s += answer.rt_s
        if answer.key == CONFIRM:
            return index, round(taken_s, 4)
        index = min(max(index + (1 if answer.key == RIGHT else -1), 0), len(scale.labels) - 1)
