"""The EyeLink driver, on SR Research's pylink. pylink keeps the GIL: give it its own process."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from devices.clock import Clock, sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker.samples import SAMPLE, Samples
from devices.tracker.settings import Tracker

_LOST_DATA_EVENT = 0x3F
_LONGEST_MESSAGE = 120
_SETTLE_S = 0.1


@contextmanager
def _doing(what: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(
            f"The eye tracker could not {what} ({error}). Check that its host computer is on "
            "and running the tracker program, and its network cable."
        ) from None


class EyeLink:
    """`pylink` is the real module, or its stand-in."""

    def __init__(self, clock: Clock, pylink: Any, settings: Tracker, screen: Screen) -> None:
        self._clock, self._pylink, self._settings, self._screen = clock, pylink, settings, screen
        with _doing("be reached"):
            self._link = pylink.EyeLink(settings.address or None)
            self._link.setOfflineMode()
            self._configure()
        self.overflows = 0  # times that the link's queue dropped samples

    def start(self, edf_name: str) -> None:
        with _doing("start recording"):
            if code := self._link.openDataFile(edf_name):
                raise RuntimeError(f"error {code} on opening {edf_name}")
            self._link.setOfflineMode()
            self._link.sendMessage(f"DISPLAY_COORDS {self._corners}")
            if code := self._link.startRecording(1, 1, 1, 1):
                raise RuntimeError(f"error {code}")
        sleep(self._clock, _SETTLE_S)

    def mark(self, text: str, t: float) -> None:
        """Put a message in the EDF. Its leading number dates it back to `t`, in ms."""
        plain = "".join(c if " " <= c <= "~" else "?" for c in text)[:_LONGEST_MESSAGE]
        with _doing("take a message"):
            self._link.sendMessage(f"{max(round(1000 * (self._clock.now() - t)), 0)} {plain}")

    def sync(self) -> tuple[float, float]:
        """Our clock and the tracker's (in ms) at one moment."""
        with _doing("tell its time"):
            before = self._clock.now()
            tracker_ms = self._link.trackerTimeUsec() / 1000
        return (before + self._clock.now()) / 2, tracker_ms

    def drain(self) -> Samples:
        """Every sample since the last call."""
        flat: list[float] = []
        next_kind, take, sample_kind = (
            self._link.getNextData, self._link.getFloatData, self._pylink.SAMPLE_TYPE,
        )  # fmt: skip
        right = self._settings.eye == "right"
        with _doing("go on recording"):
            while kind := next_kind():
                if kind == sample_kind:
                    sample = take()
                    if eye := sample.getRightEye() if right else sample.getLeftEye():
                        x, y = eye.getGaze()
                        flat += (sample.getTime(), x, y, eye.getPupilSize())
                elif kind == _LOST_DATA_EVENT:
                    self.overflows += 1
            if not flat and (code := self._link.isRecording()):  # 0 means that all is well
                raise RuntimeError(f"status {code}")
        table = np.array(flat, dtype=np.float64).reshape(-1, 4)
        table[(table[:, 1] == self._pylink.MISSING_DATA) | (table[:, 3] <= 0), 1:] = np.nan
        samples = np.empty(len(table), SAMPLE)
        for name, column in zip(SAMPLE.names or (), table.T, strict=True):
            samples[name] = column
        return samples

    def stop(self) -> Samples:
        """End the recording and close its file. Returns the last samples."""
        sleep(self._clock, _SETTLE_S)
        last = self.drain()
        with _doing("stop recording"):
            self._link.stopRecording()
            self._link.setOfflineMode()
            self._link.closeDataFile()
        return last

    def fetch(self, edf_name: str, destination: Path) -> None:
        with _doing(f"send {edf_name}"):
            size = self._link.receiveDataFile(edf_name, str(destination))
            if not destination.is_file() or destination.stat().st_size != size:
                raise RuntimeError("the file did not arrive whole")

    def close(self) -> None:
        with _doing("be closed"):
            self._link.close()

    @property
    def _corners(self) -> str:
        return f"0 0 {self._screen.width_px - 1} {self._screen.height_px - 1}"

    def _configure(self) -> None:
        """The tracker keeps its last user's settings, so all are sent every time."""
        for command in (
            f"screen_pixel_coords = {self._corners}",
            f"sample_rate = {self._settings.rate_hz}",
            "binocular_enabled = NO",
            f"active_eye = {self._settings.eye.upper()}",
            "pupil_size_diameter = YES",
            "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
            "file_sample_data = LEFT,RIGHT,GAZE,HREF,RAW,AREA,GAZERES,STATUS,INPUT",
            "link_event_filter = LEFT,RIGHT,BLINK",
            "link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS",
        ):
            self._link.sendCommand(command)
