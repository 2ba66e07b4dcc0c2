"""Stimulators: orders to the gate, and its account of every train of pulses."""

from controller.bus.messages.base import ENGINE, ROOM, TRACKER, Event, Message
from controller.bus.messages.doses import Outcome
from controller.bus.messages.visit import Columns
from devices.gate.doses import Train
from devices.triggers.codes import Code


class TrainQueued(Event, tag="stimulus.queued"):
    """The engine asked for a train. The `stimulus.*` events with its id tell what came of it."""

    train: Train
    planned_s: float
    trial: int
    event: str | None = None
    columns: Columns = {}
    marker: int | None = None
    prepared: bool = False  # it is queued a second time, without this, if the plan calls for it

    @property
    def id(self) -> str:
        return self.train.id

    @property
    def name(self) -> str:
        return self.train.name


class TrainRequest(Message, tag="train_request"):
    train: Train
    due: float | None = None  # None is as soon as possible
    phase: int | None = None
    trial: int | None = None
    marker: Code | None = None  # for its first pulse
    prepared: bool = False  # store its intent, then wait for a `TrainRelease` or `TrainLapse`


class TrainRelease(Message, tag="train_release"):
    """Give a prepared train."""

    id: str
    name: str
    due: float
    marker: Code | None = None


class TrainLapse(Message, tag="train_lapse"):
    """A prepared train is not needed."""

    id: str
    name: str


class TrainPrepared(Event, tag="stimulus.ready"):
    """The intent of a prepared train is on the disk."""

    to = (ENGINE,)
    id: str


class TrainIntent(Event, tag="stimulus.intent"):
    """A train that is about to be given.

    It is on disk before the first pulse. Without a `TrainDone`, the train is unknown and counts.
    """

    durable = True
    train: Train
    due: float
    phase: int | None
    trial: int | None

    @property
    def id(self) -> str:
        return self.train.id


class TrainSent(Event, tag="stimulus.sent"):
    """`t` is when its first pulse went out."""

    to = (TRACKER, ROOM)
    id: str
    name: str
    due: float | None = None  # a prepared train's intent could not know that yet


class TrainDone(Event, tag="stimulus.done"):
    """What was written to the port. Whether the stimulator fired, it cannot tell."""

    to = (ENGINE,)
    id: str
    name: str
    outcome: Outcome
    pulses: int = 0  # that were written
    reason: str | None = None


class LevelTried(Event, tag="workup.try"):
    """The operator has set this level on the device, and asks for one stimulus."""

    durable = True
    train: Train
    level: str


class LevelRated(Event, tag="workup.rating"):
    durable = True
    id: str  # of the train
    rating: str


class LevelChosen(Event, tag="workup.level"):
    durable = True
    name: str
    level: str
    reason: str | None = None  # the operator's, for a level that was not among the recent tries
