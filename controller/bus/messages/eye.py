"""The eye tracker's events. Its samples go straight to a file."""

from controller.bus.messages.base import Event, Message


class RecordingStart(Event, tag="tracker.start"):
    phase: int
    attempt: int
    samples: str  # the file's name, beside the journal
    edf: str
    rate_hz: int
    eye: str


class Sync(Event, tag="tracker.sync"):
    """The tracker's clock at `t`."""

    tracker_ms: float


class RecordingEnd(Event, tag="tracker.stop"):
    samples: int
    with_pupil: int


class Fetched(Event, tag="tracker.edf"):
    edf: str
    problem: str | None = None


class Gaze(Message, tag="gaze"):
    """The latest sample, for the operator. All None when the pupil is lost."""

    x_px: float | None
    y_px: float | None
    pupil: float | None
