"""The EyeLink driver, on SR Research's pylink. pylink keeps the GIL: give it its own process."""

import importlib
import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from devices.clock import Clock, sleep
from devices.display.scene import DARK_GREY
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.sample_file import Samples
from devices.tracker.configuration import PUPIL_DIAMETER, configure, corners
from devices.tracker.graphics import setup_window
from devices.tracker.results import Calibration, Verdict, read_calibration, read_drift_deg
from devices.tracker.samples import RECORD, SAMPLE
from devices.tracker.settings import Side, Tracker
from labfiles.errors import load_failure
from labfiles.saving import write_remedy

_LONGEST_MESSAGE = 120
_UNPRINTABLE = re.compile("[^ -~]")
_SETTLE_S = 0.1
_FIRST_DATA_MS = 1000
_SETUP_EDF = "PAV_CAL.EDF"  # open during set-up, and overwritten by the next
_SIDES: dict[int, Side] = {0: "left", 1: "right"}  # 2 is both


def load_pylink() -> Any:
    """SR Research's module. Two unrelated packages install one of the same name."""
    install = 'In the pavctl folder, run: pip install ".[eyelink]"'
    try:
        pylink = importlib.import_module("pylink")
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pylink":
            raise DeviceError("SR Research's pylink is not installed.", install) from None
        if isinstance(error, ImportError | OSError) and not isinstance(error, ModuleNotFoundError):
            problem = load_failure("pylink", "eyelink", error)
            raise DeviceError(problem.cause, problem.remedy) from None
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

    def __init__(
        self, clock: Clock, pylink: Any, settings: Tracker, screen: Screen, key_help: bool = True
    ) -> None:
        self._key_help = key_help
        self._clock, self._pylink, self._settings, self._screen = clock, pylink, settings, screen
        with _doing("be reached"):
            self._link = pylink.EyeLink(settings.address or None)
            self._link.setOfflineMode()
            self.refused = configure(clock, self._link, settings, screen)
            self.version = str(self._link.getTrackerVersionString() or "The EyeLink")
        self.overflows = 0  # times that the link's queue dropped samples
        # What is recorded. The operator can change both on the host, so `start` reads them back.
        self.eye: Side = settings.eye
        self.rate_hz: int = settings.rate_hz
        self.calibration: Calibration | None = None
        self._setup_message = ""
        self._setup_filed = False

    def calibrate(self) -> tuple[Verdict, str]:
        """`set_up`, then the verdict and message of `read_set_up`."""
        self.set_up()
        found = self.read_set_up()
        return found.verdict, found.message

    def set_up(self, background: str = DARK_GREY) -> None:
        """Run the tracker's own set-up, until the operator leaves it."""
        link = self._link
        with _doing("be calibrated"):
            link.setOfflineMode()
            self._setup_filed = not link.openDataFile(_SETUP_EDF)
            with self._targets(background):
                link.doTrackerSetup()
                self._setup_message = self._last_result()
            link.setOfflineMode()
            link.closeDataFile()
            link.sendCommand(PUPIL_DIAMETER)  # the operator can change it on the host

    def read_set_up(self) -> Calibration:
        """The last set-up's result. Grades and errors are only in its EDF, so that is fetched."""
        edf = b""
        if self._setup_filed:
            with suppress(DeviceError, OSError), tempfile.TemporaryDirectory() as folder:
                self.fetch(_SETUP_EDF, path := Path(folder, _SETUP_EDF))
                edf = path.read_bytes()
        self.calibration = read_calibration(edf, self._setup_message, self.eye)
        self.eye = self.calibration.eye or self.eye
        return self.calibration

    def check_drift(self, background: str = DARK_GREY) -> float | None:
        """Show a central target, and give how far from it the gaze is, in degrees.

        None if the operator left the check, as they must when the host rejects the fixation.
        """
        centre = (self._screen.width_px // 2, self._screen.height_px // 2)
        with _doing("check for drift"):
            self._link.setOfflineMode()
            with self._targets(background):
                try:
                    left_it = self._link.doDriftCorrect(*centre, 1, 0)  # drawn; no way to set-up
                except RuntimeError:  # as pylink reports Escape
                    if not self._link.isConnected():
                        raise
                    left_it = True
                message = self._last_result()
            self._link.setOfflineMode()
        return None if left_it else read_drift_deg(message)

    def start(self, edf_name: str) -> None:
        with _doing("start recording"):
            self._link.setOfflineMode()
            if code := self._link.openDataFile(edf_name):
                raise RuntimeError(f"error {code} on opening {edf_name}")
            self._link.setOfflineMode()
            self._link.sendMessage(f"DISPLAY_COORDS {corners(self._screen)}")
            if code := self._link.startRecording(1, 1, 1, 1):
                raise RuntimeError(f"error {code}")
            if self._data_begin():
                self.eye = _SIDES.get(self._link.eyeAvailable(), self.eye)
                if (rate_hz := self._link.getSampleRate()) > 0:
                    self.rate_hz = int(rate_hz)
        sleep(self._clock, _SETTLE_S)

    def mark(self, text: str, t: float) -> None:
        """Put a message in the EDF. A leading number dates it back to `t`, in ms."""
        plain = _UNPRINTABLE.sub("?", text[:_LONGEST_MESSAGE])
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
        records: list[bytes] = []
        next_kind, take, sample_kind, missing = (
            self._link.getNextData, self._link.getFloatData, self._pylink.SAMPLE_TYPE,
            float(self._pylink.MISSING_DATA),  # floats compare fastest with floats
        )  # fmt: skip
        right, pack = self.eye == "right", RECORD.pack
        with _doing("go on recording"):
            while kind := next_kind():
                if kind == sample_kind:
                    sample = take()
                    if eye := sample.getRightEye() if right else sample.getLeftEye():
                        (x, y), pupil = eye.getGaze(), eye.getPupilSize()
                        if x == missing or pupil <= 0.0:
                            x = y = pupil = math.nan
                        records.append(pack(sample.getTime(), x, y, pupil))
                elif kind == self._pylink.LOSTDATAEVENT:
                    self.overflows += 1
            if not records and (code := self._link.isRecording()):  # 0 means that all is well
                raise RuntimeError(f"status {code}")
        return np.frombuffer(bytearray().join(records), SAMPLE)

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
                self._link.closeDataFile()  # a lost link may have left it open
                size = self._link.receiveDataFile(edf_name, str(partial))
                if size <= 0 or not partial.is_file() or partial.stat().st_size != size:
                    partial.unlink(missing_ok=True)
                    raise RuntimeError("the file did not arrive whole")
            partial.replace(destination)
        except OSError as error:
            raise DeviceError(
                f"{destination} cannot be written ({error.strerror}).", write_remedy(error)
            ) from None

    def close(self) -> None:
        with _doing("be closed"):
            self._link.close()

    def _data_begin(self) -> bool:
        """Whether samples come in time. If they do not, the host is recording all the same."""
        try:
            return bool(self._link.waitForBlockStart(_FIRST_DATA_MS, 1, 0))
        except RuntimeError:  # as pylink reports a timeout
            if not self._link.isConnected():
                raise
            return False

    def _targets(self, background: str) -> AbstractContextManager[Any]:
        if self._settings.mock:
            return nullcontext()
        return setup_window(self._pylink, self._link, self._screen, background, self._key_help)

    def _last_result(self) -> str:
        """Ask before any command, which would erase it. The result's code is already gone."""
        return " ".join(str(self._link.getCalibrationMessage() or "").split())
