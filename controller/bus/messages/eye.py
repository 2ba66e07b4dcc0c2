"""The eye tracker's events. Its samples go straight to a file."""

from typing import Literal

from msgspec import field

from controller.bus.messages.base import SESSION, Event, Message
from devices.tracker.results import Verdict
from devices.tracker.settings import Side

GOOD_DRIFT_DEG = 1.0  # SR Research's limit for the average error of a good validation


class RecordingStart(Event, tag="tracker.start"):
    phase: int
    arming: int = field(name="attempt")
    samples: str  # the file's name, beside the journal
    edf: str
    rate_hz: int
    eye: str


class Sync(Event, tag="tracker.sync"):
    """The tracker's clock at `t`, and the recording's counts so far."""

    tracker_ms: float
    samples: int = 0
    with_pupil: int = 0


class Gap(Event, tag="tracker.gap"):
    """Samples are lacking between these clock times. Without `until`, to the end of the run."""

    reason: str
    since: float
    until: float | None = None


class RecordingEnd(Event, tag="tracker.stop"):
    samples: int
    with_pupil: int
    crc32: int | None = None  # of those samples' records; None in older journals


class Fetch(Message, tag="fetch"):
    edf: str


class Fetching(Event, tag="tracker.transfer"):
    to = (SESSION,)
    edf: str


class Fetched(Event, tag="tracker.edf"):
    edf: str
    problem: str | None = None


class Calibrate(Message, tag="calibrate"):
    """The screen is free: run the tracker's set-up on it."""


class Calibrated(Event, tag="tracker.calibration"):
    """The last calibration or validation of one set-up. `message` is the tracker's own."""

    durable = True
    verdict: Verdict
    message: str
    eye: Side | None = None
    error_deg: float | None = None  # the validation's average; None if there was none
    max_error_deg: float | None = None

    @property
    def words(self) -> str:
        if self.error_deg is not None:
            return (
                f"The {self.eye} eye's validation is {self.verdict}: the error is "
                f"{self.error_deg:.2f}° on average, and {self.max_error_deg:.2f}° at most."
            )
        if self.eye:
            unchecked = ", and is not validated" if self.verdict == "good" else ""
            state = "failed" if self.verdict == "failed" else f"is {self.verdict}"
            return f"The {self.eye} eye's calibration {state}{unchecked}."
        detail = f" ({self.message})" if self.message else ""
        return f"The eye tracker's last calibration or validation: {self.verdict}{detail}."


class CheckDrift(Message, tag="check_drift"):
    """The screen is free: show a central target on it, and measure the gaze's offset."""


class DriftChecked(Event, tag="tracker.drift"):
    """`offset_deg` is None if no fixation was accepted."""

    durable = True
    offset_deg: float | None

    @property
    def good(self) -> bool:
        return self.offset_deg is not None and self.offset_deg < GOOD_DRIFT_DEG

    @property
    def words(self) -> str:
        if self.offset_deg is None:
            return "The drift check ended without an accepted fixation."
        return f"The drift check found the gaze {self.offset_deg:.2f}° from the target."


class TrackerFault(Message, tag="tracker_fault"):
    """A fault for the tracker's stand-in to act out."""

    what: Literal[
        "link_drop", "transfer_hang", "transfer_cut", "eye_closed", "close_hang",
        "right_eye_hidden", "head_moved", "mend",
    ]  # fmt: skip


class Gaze(Message, tag="gaze"):
    """The latest sample, for the operator. All None when the pupil is lost."""

    x_px: float | None
    y_px: float | None
    pupil: float | None
