"""The two buttons, as squares on the screen."""

from devices.display.scene import Box, Cross, Scene

KEYS = (1, 2)
CROSS = Scene((Cross(),))


def square(key: int, lit: bool) -> Box:
    return Box(0.1, 0.1, filled=lit, x=-0.2 if key == KEYS[0] else 0.2, y=-0.3)


def buttons(*lit: int) -> Scene:
    return Scene(tuple(square(key, key in lit) for key in KEYS))
