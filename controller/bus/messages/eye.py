"""The eye tracker's events. Its samples go straight to a file."""

from typing import Literal

from controller.bus.messages.base import SESSION, Event, Message

Verdict = Literal["good", "poor", "failed", "unfinished"]


class RecordingStart(Event, tag="tracker.start"):
    phase: int
    attempt: int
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

    @property
    def words(self) -> str:
        detail = f" ({self.message})" if self.message else ""
        return f"The eye tracker's last calibration or validation: {self.verdict}{detail}."


class TrackerFault(Message, tag="tracker_fault"):
    """For the stand-in alone."""

    what: Literal["link_drop", "transfer_hang", "transfer_cut", "eye_closed", "close_hang", "mend"]


class Gaze(Message, tag="gaze"):
    """The latest sample, for the operator. All None when the pupil is lost."""

    x_px: float | None
    y_px: float | None
    pupil: float | None
