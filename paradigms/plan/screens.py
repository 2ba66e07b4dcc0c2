"""Screens that any plan can use with `yield from`: instructions and rating scales."""

from collections.abc import Generator, Mapping
from typing import Any

from msgspec.structs import replace

from devices.display.scene import INK, Item, Picture, Scale, Scene, Text
from paradigms.plan.slider import Slider
from paradigms.plan.steps import Answer, Ask, Cell, Plan, Slide, Step, as_scene
from paradigms.wording import phrases
from paradigms.wording.phrases import current_wording

LEFT, RIGHT, CONFIRM = 1, 2, 3
MOVE = 1  # on a two-button box
BLANK = Scene()
_BELOW_CENTRE = -0.25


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
    scene: Scene | Item,
    scale: Scale,
    start: float | None = None,
    timeout_s: float | None = None,
    *,
    stay: bool = False,
    confirm: bool = True,
    mouse: bool = False,
    event: str | None = None,
    columns: Mapping[str, Cell] | None = None,
    marker: int | None = None,
    continues: bool = False,
    hold_marker: bool = False,
) -> Generator[Step, Any, tuple[Any, float | None]]:
    """Let the participant move a marker along a scale. Returns its value and the time taken.

    A value, like `start`, is a tick's index, or on a line a place from 0 to 1. Both results are
    None if no rating was given in time. Without `confirm`, the rating lasts its whole time, and
    the marker counts where it was moved last.
    """
    two_buttons, last = current_wording().two_buttons, max(len(scale.labels) - 1, 1)
    if start is not None and not 0 <= start <= last:
        raise ValueError(f"the marker's start is {start}, and this scale goes from 0 to {last}")
    confirm_by = confirm_key() if confirm and not mouse else None
    moves = () if mouse else (MOVE,) if two_buttons and confirm else (LEFT, RIGHT)
    if start is None:
        start = last // 2 if scale.labels else 0.5
    if (scale.x, scale.y, scale.degrees) == (0, 0, False) and any(
        isinstance(item, Text | Picture) and item.x == item.y == 0 for item in as_scene(scene).items
    ):
        scale = replace(scale, y=_BELOW_CENTRE)  # or it would strike through the question
    slider = Slider(scale, float(start / last), moves, confirm, confirm_by)
    words = phrases.TWO_BUTTON_HINT if two_buttons else phrases.SCALE_HINT
    hint = Scene((Text(words(), 0.025, "#909090", y=-0.43),) if confirm_by else ())
    timed = timeout_s or stay or event or marker or continues
    if confirm_by and scale.labels and not timed:
        return (yield from _rate_press_by_press(as_scene(scene), slider, hint))
    answer: Answer = yield Slide(
        as_scene(scene) + hint, slider, timeout_s, event, columns or {}, marker=marker,
        stay=stay or not confirm, continues=continues, hold_marker=hold_marker,
    )  # fmt: skip
    return (None, None) if answer.place is None else (slider.value(answer.place), answer.rt_s)


def _rate_press_by_press(
    scene: Scene, slider: Slider, hint: Scene
) -> Generator[Step, Any, tuple[float | None, float | None]]:
    """Each press is an answer, so after a break the marker is where it was."""
    place, taken_s = slider.start, 0.0
    while True:
        answer: Answer = yield Ask(scene + slider.drawn(place) + hint, slider.keys)
        if answer.key is None or answer.rt_s is None:
            return None, None
        taken_s += answer.rt_s
        if answer.key == slider.confirm_key:
            return slider.value(place), round(taken_s, 4)
        place = slider.pressed(place, answer.key)


def key_towards(goal: int, at: int) -> int:
    """The button that a simulated participant presses on a scale, to choose the tick `goal`."""
    if at == goal:
        return confirm_key()
    return MOVE if current_wording().two_buttons else RIGHT if at < goal else LEFT
