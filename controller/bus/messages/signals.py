"""Sampled inputs. Samples go to a file and to the engine, and are not journalled."""

from controller.bus.messages.base import Event, Message

Point = tuple[float, float]  # of gaze, in screen heights from the centre
Sample = tuple[float, float | Point | None]  # a clock time, and the value; None if it is lost


class Follow(Message, tag="follow"):
    """The engine wants these signals' samples as they come, and no others, until the phase ends."""

    names: list[str]


class Sampled(Message, tag="sampled"):
    """A signal's newest samples. Each tells the present for `stale_s`."""

    name: str
    stale_s: float
    samples: list[Sample]


class SignalState(Event, tag="signal.state"):
    """A signal has become usable, or has stopped being so for this `cause`."""

    name: str
    cause: str | None = None
    remedy: str = ""


class SignalStart(Event, tag="signal.start"):
    name: str
    phase: int
    attempt: int  # counted as in `phase.start`
    file: str  # beside the journal
    units: str


class SignalEnd(Event, tag="signal.stop"):
    file: str
    samples: int
    crc32: int  # of their records
