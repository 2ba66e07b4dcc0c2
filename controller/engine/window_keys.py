"""The keyboard as a button box, for trying a protocol.

Keys are read from the window, so they count only while it has the focus, and their times are
only as fine as its polling. A visit's answers never come this way.
"""

from controller.bus.messages.base import SESSION
from controller.bus.messages.inputs import NextPhase, Press
from controller.bus.messages.stop import Stop
from controller.bus.node import Node
from devices.display.window import WindowDisplay

BUTTON_KEYS = "1234567890"
NEXT_KEY = "n"


def answer_by_keyboard(node: Node, display: WindowDisplay, buttons: int) -> None:
    numbers = {key: number for number, key in enumerate(BUTTON_KEYS[:buttons], 1)}

    def typed(key: str) -> None:
        if key in numbers:
            node.emit(Press(numbers[key]))
        elif key.lower() == NEXT_KEY:
            node.send(SESSION, NextPhase())

    display.listen(typed, lambda: node.send(SESSION, Stop("the window was closed")))
