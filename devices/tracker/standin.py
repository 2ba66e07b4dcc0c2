"""A stand-in for the pylink module: the calls that the driver makes, fed by a simulated eye.

It follows SR Research's eyelink.h and pylink's docstrings, what PsychoPy's EyeLink plugin notes of
real trackers, and the messages in real EDF files.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from devices.clock import NEVER, Clock, sleep
from devices.tracker.eye import LATENCY_S, Eye, Series

_QUEUE_S = 4.0  # the link holds this much, then drops samples
_NO_REPLY = 1000
_NO_SAMPLES: Series = np.empty((4, 0))  # the rows are time, x, y and pupil
_RATES_HZ = ("250", "500", "1000", "2000")
HOST_DISK = "simulated-tracker"  # its folder, beside the journal
# The host keeps its last user's settings. PsychoPy's plugin leaves the eye locked.
_LEFT_OVER = {
    "sample_rate": "1000", "active_eye": "LEFT", "lock_active_eye": "YES",
    "binocular_enabled": "NO", "calibration_type": "HV9",
}  # fmt: skip
# Whether these discard a calibration is unknown, so the stand-in assumes that they do.
_DISCARDING = ("sample_rate", "active_eye", "binocular_enabled", "calibration_type")


@dataclass
class HostOperator:
    """What the person at the host computer does during a set-up or a drift check."""

    changes: dict[str, str] = field(default_factory=dict)  # to the settings, before calibrating
    calibrates: bool = True
    validation_deg: tuple[float, float] | None = (0.4, 0.7)  # average and largest error
    drift_deg: float | None = 0.3  # None: they leave the check with Escape


class Pylink:
    """A stand-in for the pylink module. The tracker's clock has its own origin and rate."""

    SAMPLE_TYPE = 200
    LOSTDATAEVENT = 0x3F
    MISSING_DATA = -32768

    def __init__(self, clock: Clock, eye: Eye, disk: Path, drift_ppm: float = 0.0) -> None:
        self.clock, self.eye = clock, eye
        self.disk = disk  # the host computer's, which outlasts a connection
        self.faults: set[str] = set()
        self.operator = HostOperator()
        self.settings = dict(_LEFT_OVER)
        self.rates_hz = _RATES_HZ  # another is ignored without an error
        self.unknown_commands: set[str] = set()
        self.calibrated = False
        self.block_start_s = 0.0  # from a recording's start to its first data on the link
        self._origin, self._ms_per_s = clock.now() - 7200, 1000 * (1 + drift_ppm / 1e6)

    @property
    def reachable(self) -> bool:
        return "link_drop" not in self.faults

    def hang_if(self, fault: str) -> None:
        if fault in self.faults:
            self.clock.sleep_until(NEVER)

    def EyeLink(self, trackeraddress: str | None) -> "Link":
        self.require_link()
        return Link(self)

    def require_link(self) -> None:
        if not self.reachable:
            raise RuntimeError("Link terminated")

    def to_tracker_ms(self, t: float) -> float:
        return (t - self._origin) * self._ms_per_s

    def to_clock(self, tracker_ms: np.ndarray) -> np.ndarray:
        return np.asarray(tracker_ms / self._ms_per_s + self._origin)


class Link:
    def __init__(self, module: Pylink) -> None:
        self._module = module
        self._settings = module.settings
        self._file: Path | None = None
        self._messages: list[str] = []
        self._reply = self._calibration_message = ""
        self._recording = False
        self._ahead = _NO_SAMPLES  # worked out, and not yet on the link
        self._next_ms = 0.0  # of the first sample after those
        self._sample = Sample()
        self.getNextData = self._link_data().__next__

    def sendCommand(self, command_text: str) -> int:
        self._module.require_link()
        key, _, value = command_text.partition("=")
        key, value, self._calibration_message = key.strip(), value.strip(), ""
        if key in self._module.unknown_commands:
            raise RuntimeError("Unknown command")
        locked = key == "active_eye" and self._settings["lock_active_eye"] == "YES"
        if not (locked or (key == "sample_rate" and value not in self._module.rates_hz)):
            self._settings[key] = value
            self._module.calibrated &= key not in _DISCARDING
        return 0

    def readRequest(self, text: str) -> int:
        self._module.require_link()
        self._reply = self._settings.get(text, "Unknown Variable Name")
        return 0

    def readReply(self) -> str:
        return self._reply

    def isConnected(self) -> int:
        return int(self._module.reachable)

    def sendMessage(self, message_text: str) -> int:
        tracker_ms = self.trackerTimeUsec() / 1000
        if self._file is not None:
            self._messages.append(f"MSG\t{tracker_ms:.0f} {message_text}\n")
        return 0

    def trackerTimeUsec(self) -> float:
        self._module.require_link()
        return round(1000 * self._module.to_tracker_ms(self._module.clock.now()))

    def openDataFile(self, filename: str) -> int:
        if not re.fullmatch(r"[A-Za-z0-9_]{1,8}\.EDF", filename, re.IGNORECASE):
            raise RuntimeError("Unexpected EOL")
        if not self._module.reachable:
            return -1
        self._file, self._messages = self._stored(filename), ["** SIMULATED\n"]
        self._module.disk.mkdir(exist_ok=True)
        self._file.write_text(self._messages[0])
        return 0

    def closeDataFile(self) -> int:
        if self._file:
            self._file.write_text("".join(self._messages))
        self._file = None
        return 0

    def receiveDataFile(self, src: str, dest: str) -> int:
        """The file holds the messages as text. It is not in the real, closed format."""
        self._module.require_link()
        if not self._stored(src).is_file():
            raise RuntimeError("File not found")
        data, faults = self._stored(src).read_bytes(), self._module.faults
        cut = not faults.isdisjoint(("transfer_cut", "transfer_hang"))
        Path(dest).write_bytes(data[: len(data) // 2] if cut else data)
        self._module.hang_if("transfer_hang")
        return len(data)

    def getTrackerVersionString(self) -> str:
        return "The simulated EyeLink"

    def doTrackerSetup(self) -> None:
        module, operator = self._module, self._module.operator
        sleep(module.clock, 1)
        module.require_link()
        self._settings |= operator.changes
        if "right_eye_hidden" in module.faults:
            self._settings["active_eye"] = "LEFT"
        if not operator.calibrates:
            return
        module.calibrated = "eye_closed" not in module.faults
        self._note("CALIBRATION", "  GOOD " if module.calibrated else "  FAILED ")
        self._calibration_message = f"calibration_result: {0 if module.calibrated else -1}"
        if module.calibrated and operator.validation_deg:
            mean, worst = operator.validation_deg
            fair = "FAIR" if mean < 1.5 and worst < 2 else "POOR"
            grade = "GOOD" if mean < 1 and worst < 1.5 else fair
            offset = "OFFSET 0.12 deg. 2.0,-1.0 pix."
            self._note("VALIDATION", f"{grade} ERROR {mean:.2f} avg. {worst:.2f} max  {offset}")
            self._calibration_message = "validation_result: 0.12 2.00 -1.00"

    def doDriftCorrect(self, x: int, y: int, draw: int, allow_setup: int) -> int:
        module = self._module
        sleep(module.clock, 1)
        module.require_link()
        drift_deg = 1.6 if "head_moved" in module.faults else module.operator.drift_deg
        if drift_deg is None or "eye_closed" in module.faults:
            raise RuntimeError("Escape key pressed")
        self._calibration_message = f"drift_correction: {drift_deg:.2f} {22 * drift_deg:.2f} 0.00"
        return 0

    def getCalibrationResult(self) -> int:
        """Reading the result resets it, and the set-up's own loop has read it."""
        return _NO_REPLY

    def getCalibrationMessage(self) -> str:
        """The calibration's message is lost with the next command."""
        return self._calibration_message

    def waitForBlockStart(self, timeout: int, samples: int, events: int) -> int:
        """SR Research's examples expect a timeout to raise."""
        late_s = self._module.block_start_s
        if late_s:
            sleep(self._module.clock, min(late_s, timeout / 1000))
        if late_s > timeout / 1000:
            raise RuntimeError("No link data")
        return int(self._recording)

    def eyeAvailable(self) -> int:
        return ["LEFT", "RIGHT", "LEFTRIGHT"].index("".join(self._eyes)) if self._recording else -1

    def getSampleRate(self) -> int:
        return int(self._settings["sample_rate"]) if self._recording else Pylink.MISSING_DATA

    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        if not self._module.reachable:
            return -1
        self._recording, self._next_ms = True, float(round(self.trackerTimeUsec() / 1000))
        self._ahead, sample = _NO_SAMPLES, self._sample
        sample.left, sample.right = (sample if e in self._eyes else None for e in ("LEFT", "RIGHT"))
        return 0

    def stopRecording(self) -> None:
        self._recording = False

    def setOfflineMode(self) -> None:
        self._recording, self._calibration_message = False, ""

    def isRecording(self) -> int:
        return 0 if self._recording and self._module.reachable else -1

    def getFloatData(self) -> "Sample":
        return self._sample

    def close(self) -> None:
        self._module.hang_if("close_hang")
        self._recording = False

    @property
    def _eyes(self) -> tuple[str, ...]:
        both = self._settings["binocular_enabled"] == "YES"
        return ("LEFT", "RIGHT") if both else (self._settings["active_eye"],)

    def _note(self, step: str, result: str) -> None:
        kind, letters = self._settings["calibration_type"], "".join(eye[0] for eye in self._eyes)
        for eye in self._eyes:
            self.sendMessage(f"!CAL {step} {kind} {letters} {eye:5} {result}")

    def _stored(self, edf_name: str) -> Path:
        return self._module.disk / f"{Path(edf_name).stem}.txt"

    def _link_data(self) -> Iterator[int]:
        """What `getNextData` returns. A generator, since a visit makes millions of those calls."""
        module, sample, kind = self._module, self._sample, Pylink.SAMPLE_TYPE
        while True:
            now_ms = module.to_tracker_ms(module.clock.now())
            if not self.isRecording():
                if self._overflowed(now_ms):
                    yield module.LOSTDATAEVENT
                times_ms, x, y, pupil = (row.data for row in self._arrived(now_ms))
                rows = zip(times_ms, zip(x, y, strict=True), pupil, strict=True)
                for sample.time_ms, sample.gaze, sample.pupil in rows:
                    yield kind
            yield 0

    @property
    def _step_ms(self) -> float:
        return 1000 / int(self._settings["sample_rate"])

    def _overflowed(self, now_ms: float) -> bool:
        """Whether the link's queue has dropped samples, which are then skipped."""
        if overflowed := (behind_ms := now_ms - self._next_ms) > 1000 * _QUEUE_S:
            self._next_ms += behind_ms // self._step_ms * self._step_ms
        return overflowed

    def _arrived(self, now_ms: float) -> Series:
        """The samples up to that time that have not been read."""
        module, samples = self._module, self._ahead
        if now_ms >= self._next_ms:
            times_ms = np.arange(self._next_ms, now_ms + 1000 * LATENCY_S, self._step_ms)
            x, y, pupil = module.eye.sample(module.to_clock(times_ms))
            if "eye_closed" in module.faults:
                pupil[:] = 0
            closed = pupil == 0
            x[closed] = y[closed] = module.MISSING_DATA
            samples = np.concatenate((samples, (times_ms, x, y, pupil)), axis=1)
            self._next_ms = float(times_ms[-1]) + self._step_ms
        count = samples[0].searchsorted(now_ms, "right")
        self._ahead = samples[:, count:]
        return samples[:, :count]


class Sample:
    """Serves as both pylink's Sample and its SampleData. Valid until the next one is read."""

    __slots__ = ("gaze", "left", "pupil", "right", "time_ms")
    left: "Sample | None"
    right: "Sample | None"
    time_ms: float
    gaze: tuple[float, float]
    pupil: float

    def getTime(self) -> float:
        return self.time_ms

    def getRightEye(self) -> "Sample | None":
        return self.right

    def getLeftEye(self) -> "Sample | None":
        return self.left

    def getGaze(self) -> tuple[float, float]:
        return self.gaze

    def getPupilSize(self) -> float:
        return self.pupil
