"""Keyboards, and boxes that pose as one, read through Psychtoolbox's queues.

Its own thread stamps each key, whichever window has the focus and however brief the tap.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from devices.clock import Clock, sleep
from devices.errors import DeviceError
from devices.scanner.box import ESCAPE, Stroke
from labfiles.errors import need_extra

_POLL_S = 0.001  # it delays the news of a key, and not its stamp
_OLDEST_S = 60.0


def _row(first_code: int, keys: str) -> dict[int, str]:
    return dict(enumerate(keys, first_code))


# A box sends places on a US keyboard, so layout, Shift and Num Lock must not matter.
_X11_KEYS = (
    _row(10, ESCAPE + "1234567890") | _row(25, "qwertyuiop") | _row(39, "asdfghjkl")
    | _row(53, "zxcvbnm") | _row(80, "789-456+1230")
)  # fmt: skip
_WINDOWS_KEYS = (
    _row(48, "0123456789") | _row(65, "abcdefghijklmnopqrstuvwxyz") | _row(96, "0123456789")
    | {27: ESCAPE, 12: "5"}  # 12 is the keypad's 5 without Num Lock
)  # fmt: skip


def key_of(event: dict[str, Any], platform: str = sys.platform) -> str | None:
    known = {"linux": _X11_KEYS, "win32": _WINDOWS_KEYS}.get(platform, {})
    typed = int(event["CookedKey"])
    return known.get(int(event["Keycode"])) or (chr(typed).lower() if 32 < typed < 127 else None)


def is_named(wanted: str, device: str) -> bool:
    return wanted.strip().casefold() in device.casefold()


class Keyboards:
    """All of them, so that Escape is heard on any. Each name in `wanted` must be among them."""

    def __init__(self, clock: Clock, wanted: Iterable[str] = (), releases: bool = False) -> None:
        self._clock, self._closed, self._releases = clock, False, releases
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise DeviceError("No keyboard can be read without an X display.", "Set DISPLAY.")
        with _reading():
            hid = need_extra("psychtoolbox.hid", "display")
            self._their_now = need_extra("psychtoolbox", "display").GetSecs
            indices, self.names, _ = hid.get_keyboard_indices()
        for name in ("", *wanted):
            if not any(is_named(name, device) for device in self.names):
                raise DeviceError(
                    f"No keyboard is named '{name}'.",
                    "Plug the box in, or correct device. "
                    f"Keyboards here: {', '.join(self.names) or 'none'}.",
                )
        with _reading():
            self._queues = [hid.Keyboard(index) for index in indices]
            for queue in self._queues:
                queue.queue_start()

    def strokes(self) -> Iterator[Stroke]:
        while not self._closed:
            with _reading():
                strokes = sorted(self._collect())
            yield from strokes
            sleep(self._clock, _POLL_S)  # the library's own wait would keep the GIL

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            for queue in self._queues:
                queue.queue_stop()

    def _collect(self) -> Iterator[Stroke]:
        for name, queue in zip(self.names, self._queues, strict=True):
            while queue.flush(0):  # with 0 it only counts
                event, _ = queue.queue_get_event()
                if (event["Pressed"] or self._releases) and (key := key_of(event)):
                    yield Stroke(self._on_our_clock(event["Time"]), key, name, not event["Pressed"])

    def _on_our_clock(self, stamp: float) -> float:
        """A key's time on our clock, from its age.

        On Linux the stamp is wall-clock time, which can jump.
        """
        pairs = [(self._clock.now(), self._their_now(), self._clock.now()) for _ in range(3)]
        before, theirs, after = min(pairs, key=lambda pair: pair[2] - pair[0])
        age_s = float(theirs - stamp)
        return (before + after) / 2 - (age_s if 0 <= age_s < _OLDEST_S else 0)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__ != "builtins":
            raise
        # Psychtoolbox raises many built-in kinds, and prints the reason itself.
        raise DeviceError(
            f"The keyboard cannot be read ({str(error).strip(': .')}).",
            "Replug the box. On Linux, log in to an X11 session and not Wayland.",
        ) from None
