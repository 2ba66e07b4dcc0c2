"""Screens that any plan can use with `yield from`: instructions and rating scales."""

from collections.abc import Generator
from typing import Any

from devices.display.scene import INK, Marker, Scale, Scene, Text
from paradigms.plan.steps import Answer, Ask, Plan, Step
from paradigms.wording import phrases
from paradigms.wording.phrases import current_wording

LEFT, RIGHT, CONFIRM = 1, 2, 3
MOVE = 1  # on a two-button box
BLANK = Scene()


def confirm_key() -> int:
    """The button that confirms, and goes on: 3, or 2 on a two-button box."""
    return RIGHT if current_wording().two_buttons else CONFIRM


def go_on(colour: str = INK) -> Text:
    """The hint to press `confirm_key`."""
    return Text(phrases.PRESS_TO_GO_ON(button=confirm_key()), size=0.03, colour=colour, y=-0.38)


def instruct(text: str, ground: Scene = BLANK, colour: str = INK) -> Plan:
    scene = ground + Text(text, colour=colour, y=0.04) + go_on(colour)
    yield Ask(scene, (confirm_key(),), typical_s=8)


def rate(
    scene: Scene, scale: Scale, start: int
) -> Generator[Step, Any, tuple[int | None, float | None]]:
    """Let the participant move a marker along the ticks. Returns its index and the time taken.

    With two buttons the marker only moves right, and from the last tick to the first.
    """
    two_buttons, confirm, ticks = current_wording().two_buttons, confirm_key(), len(scale.labels)
    keys = (MOVE, confirm) if two_buttons else (LEFT, RIGHT, confirm)
    words = phrases.TWO_BUTTON_HINT if two_buttons else phrases.SCALE_HINT
    hint = Text(words(), 0.025, "#909090", y=-0.43)
    index, taken_s = start, 0.0
    while True:
        marker = Marker(x=scale.tick_x(index), y=scale.y + 0.02)
        answer: Answer = yield Ask(scene + scale + marker + hint, keys)
        if answer.rt_s is None:
            return None, None
        taken_s += answer.rt_s
        if answer.key == confirm:
            return index, round(taken_s, 4)
        if two_buttons:
            index = (index + 1) % ticks
        else:
            index = min(max(index + (1 if answer.key == RIGHT else -1), 0), ticks - 1)


def key_towards(goal: int, at: int) -> int:
    """The button that a simulated participant presses on a scale, to choose the tick `goal`."""
    if at == goal:
        return confirm_key()
    return MOVE if current_wording().two_buttons else RIGHT if at < goal else LEFT
