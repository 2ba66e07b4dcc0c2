"""A stand-in for the pylink module: the calls that the driver makes, fed by a simulated eye."""

import re
from collections import deque
from pathlib import Path

import numpy as np

from devices.clock import NEVER, Clock, sleep
from devices.tracker.eye import LATENCY_S, Eye

_QUEUE_S = 4.0  # the link holds this much, then drops samples
HOST_DISK = "simulated-tracker"  # its folder, beside the journal


class Pylink:
    """Takes the module's place. The tracker's clock has its own origin and rate."""

    SAMPLE_TYPE = 200
    LOSTDATAEVENT = 0x3F
    MISSING_DATA = -32768

    def __init__(self, clock: Clock, eye: Eye, disk: Path, drift_ppm: float = 0.0) -> None:
        self.clock, self.eye = clock, eye
        self.disk = disk  # the host computer's, which outlasts a connection
        self.faults: set[str] = set()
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
        self._settings = {"sample_rate": "1000"}
        self._file: Path | None = None
        self._messages: list[str] = []
        self._calibrated = False
        self._recording = False
        self._queue: deque[tuple[float, tuple[float, float], float]] = deque()
        self._next_ms = self._now_ms = 0.0
        self._sample = Sample()

    def sendCommand(self, command_text: str) -> int:
        self._module.require_link()
        key, _, value = command_text.partition("=")
        self._settings[key.strip()] = value.strip()
        return 0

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
        sleep(self._module.clock, 1)
        self._module.require_link()
        self._calibrated = True

    def getCalibrationResult(self) -> int:
        return 1000 if not self._calibrated else -1 if "eye_closed" in self._module.faults else 0

    def getCalibrationMessage(self) -> str:
        return "simulated" if self._calibrated else ""

    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        if not self._module.reachable:
            return -1
        self._recording, self._next_ms = True, float(round(self.trackerTimeUsec() / 1000))
        self._queue.clear()
        return 0

    def stopRecording(self) -> None:
        self._recording = False

    def setOfflineMode(self) -> None:
        self._recording = False

    def isRecording(self) -> int:
        return 0 if self._recording and self._module.reachable else -1

    def getNextData(self) -> int:
        queue = self._queue
        if not (queue and queue[0][0] <= self._now_ms) and (kind := self._catch_up()) != 200:
            return kind
        self._sample.row = queue.popleft()
        return 200

    def getFloatData(self) -> "Sample":
        return self._sample

    def close(self) -> None:
        self._module.hang_if("close_hang")
        self._recording = False

    def _stored(self, edf_name: str) -> Path:
        return self._module.disk / f"{Path(edf_name).stem}.txt"

    def _catch_up(self) -> int:
        if self.isRecording():
            return 0
        self._now_ms = self._module.to_tracker_ms(self._module.clock.now())
        step_ms = 1000 / int(self._settings["sample_rate"])
        if (behind_ms := self._now_ms - self._next_ms) > 1000 * _QUEUE_S:
            self._next_ms += behind_ms // step_ms * step_ms
            return self._module.LOSTDATAEVENT
        if not self._queue and behind_ms >= 0:
            times_ms = np.arange(self._next_ms, self._now_ms + 1000 * LATENCY_S, step_ms)
            x, y, pupil = self._module.eye.sample(self._module.to_clock(times_ms))
            if "eye_closed" in self._module.faults:
                pupil[:] = 0
            x[pupil == 0] = y[pupil == 0] = self._module.MISSING_DATA
            gaze = zip(x.tolist(), y.tolist(), strict=True)
            self._queue.extend(zip(times_ms.tolist(), gaze, pupil.tolist(), strict=True))
            self._next_ms = float(times_ms[-1]) + step_ms
        return 200 if self._queue and self._queue[0][0] <= self._now_ms else 0


class Sample:
    """Serves as both pylink's Sample and its SampleData. Valid until the next one is read."""

    __slots__ = ("row",)
    row: tuple[float, tuple[float, float], float]

    def getTime(self) -> float:
        return self.row[0]

    def getRightEye(self) -> "Sample":
        return self

    getLeftEye = getRightEye

    def getGaze(self) -> tuple[float, float]:
        return self.row[1]

    def getPupilSize(self) -> float:
        return self.row[2]
