"""The EyeLink driver, on SR Research's pylink. pylink keeps the GIL: give it its own process."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal

import numpy as np

from devices.clock import Clock, sleep
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.tracker.graphics import setup_window
from devices.tracker.samples import SAMPLE, Samples
from devices.tracker.settings import Tracker

_LONGEST_MESSAGE = 120
_SETTLE_S = 0.1
Verdict = Literal["good", "poor", "failed", "unfinished"]
_VERDICTS: dict[int, Verdict] = {0: "good", 1: "poor", -1: "failed"}


def load_pylink() -> Any:
    """SR Research's module. Two unrelated packages install one of the same name."""
    install = 'In the pavctl folder, run: pip install ".[eyelink]"'
    try:
        pylink = importlib.import_module("pylink")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pylink":
            raise DeviceError("SR Research's pylink is not installed.", install) from None
        pylink = None
    if not hasattr(pylink, "EyeLink"):
        raise DeviceError(
            "The pylink that is installed is not SR Research's, or is damaged.",
            f"Run: pip uninstall pylink pylink-square sr-research-pylink. {install}",
        )
    return pylink


@contextmanager
def _doing(what: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(
            f"The eye tracker could not {what} ({error}).",
            "Check that its host computer is on and running the tracker program, "
            "and its network cable.",
        ) from None


class EyeLink:
    """`pylink` is the real module, or its stand-in."""

    def __init__(self, clock: Clock, pylink: Any, settings: Tracker, screen: Screen) -> None:
        self._clock, self._pylink, self._settings, self._screen = clock, pylink, settings, screen
        with _doing("be reached"):
            self._link = pylink.EyeLink(settings.address or None)
            self._link.setOfflineMode()
            self._configure()
            self.version = str(self._link.getTrackerVersionString() or "The EyeLink")
        self.overflows = 0  # times that the link's queue dropped samples

    def calibrate(self) -> tuple[Verdict, str]:
        """The tracker's own set-up, until the operator leaves it. Gives its last result."""
        pylink, link = self._pylink, self._link
        with _doing("be calibrated"):
            link.setOfflineMode()
            with nullcontext() if self._settings.mock else setup_window(pylink, link, self._screen):
                link.doTrackerSetup()
            link.setOfflineMode()
            self._configure()  # the operator may have changed the eye or the rate on the host
            verdict = _VERDICTS.get(link.getCalibrationResult(), "unfinished")
            return verdict, " ".join(str(link.getCalibrationMessage()).split())

    def start(self, edf_name: str) -> None:
        with _doing("start recording"):
            self._link.setOfflineMode()
            if code := self._link.openDataFile(edf_name):
                raise RuntimeError(f"error {code} on opening {edf_name}")
            self._link.setOfflineMode()
            self._link.sendMessage(f"DISPLAY_COORDS {self._corners}")
            if code := self._link.startRecording(1, 1, 1, 1):
                raise RuntimeError(f"error {code}")
        sleep(self._clock, _SETTLE_S)

    def mark(self, text: str, t: float) -> None:
        """Put a message in the EDF. A leading number dates it back to `t`, in ms."""
        plain = "".join(c if " " <= c <= "~" else "?" for c in text)[:_LONGEST_MESSAGE]
        age_ms = max(round(1000 * (self._clock.now() - t)), 0)
        with _doing("take a message"):
            self._link.sendMessage(f"{age_ms} {plain}" if age_ms or plain < "A" else plain)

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
                elif kind == self._pylink.LOSTDATAEVENT:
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
        """The file gets its name only once it is whole."""
        partial = destination.with_name(f"{destination.stem}-partial{destination.suffix}")
        try:
            partial.unlink(missing_ok=True)  # or pylink picks another name
            with _doing(f"send {edf_name}"):
                size = self._link.receiveDataFile(edf_name, str(partial))
                if size <= 0 or not partial.is_file() or partial.stat().st_size != size:
                    partial.unlink(missing_ok=True)
                    raise RuntimeError("the file did not arrive whole")
            partial.replace(destination)
        except OSError as error:
            raise DeviceError(
                f"{destination} cannot be written ({error.strerror}).", "Free some disk space."
            ) from None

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
            "heuristic_filter = 1 2",
            f"calibration_type = {self._settings.calibration.upper()}",
            "file_event_filter = LEFT,RIGHT,FIXATION,SACCADE,BLINK,MESSAGE,BUTTON,INPUT",
            "file_sample_data = LEFT,RIGHT,GAZE,HREF,RAW,AREA,GAZERES,STATUS,INPUT",
            "link_event_filter = LEFT,RIGHT,BLINK",
            "link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS",
        ):
            if self._link.sendCommand(command) and command.startswith("sample_rate"):
                raise DeviceError(
                    f"The eye tracker cannot sample at {self._settings.rate_hz} Hz.",
                    "Lower tracker.rate_hz.",
                )
