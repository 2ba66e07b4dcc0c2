"""The layout of the screens, in screen heights."""

from devices.display.scene import Box, Picture, Scene, Text
from paradigms.builtin.rulememory import wording
from paradigms.builtin.rulememory.design import Layout
from paradigms.plan.screens import BLANK, go_on

OPTIONS_Y = -0.2
RIGHT_COLOUR = "#58d68d"
_PITCH = 0.21


def options(layout: Layout, size: float) -> Scene:
    scene = BLANK
    for key, option in enumerate(layout.options, 1):
        scene += Picture(option, size, x=_option_x(key), y=OPTIONS_Y)
        scene += Text(str(key), x=_option_x(key), y=OPTIONS_Y - 0.145)
    return scene


def correction(key: int, verdict: str) -> Scene:
    frame = Box(_PITCH, _PITCH, RIGHT_COLOUR, filled=False, x=_option_x(key), y=OPTIONS_Y)
    return frame + Text(verdict, 0.05, "#ff8a80", y=-0.02)


def study(layout: Layout, size: float) -> Scene:
    scene = BLANK + go_on()
    for y, (name, tasks) in zip((0.26, -0.08), layout.sequences.items(), strict=True):
        scene += Text(wording.SEQUENCES[name](), 0.08, x=-0.57, y=y)
        for index, task in enumerate(tasks):
            x = round(0.22 * index - 0.38, 3)
            scene += Picture(task, size, x=x, y=y)
            scene += Text(wording.ITEMS[task](), 0.03, x=x, y=y - 0.125)
            if index:
                scene += Text("›", 0.05, x=x - 0.11, y=y)  # noqa: RUF001
    return scene


def _option_x(key: int) -> float:
    return round(_PITCH * (key - 3.5), 3)
