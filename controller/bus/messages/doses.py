"""Liquid: orders to the pump worker, and its account of every dose."""

from typing import Literal

from controller.bus.messages.base import ENGINE, INPUTS, SESSION, SOUND, TRACKER, Event, Message
from devices.gate.doses import Dose
from devices.pumps.ledger import LineChange
from devices.pumps.state import RigState
from devices.triggers.codes import Code

Outcome = Literal["completed", "partial", "unknown", "dropped"]


class Request(Message, tag="request"):
    dose: Dose
    due: float | None = None  # at the tip; None is as soon as possible
    phase: int | None = None
    trial: int | None = None
    prepared: bool = False  # load it and store its intent, then wait for a `Release` or `Lapse`
    marker: Code | None = None


class Release(Message, tag="release"):
    """Give a prepared dose. It was called for at `known_at`, which a line's lag cannot precede."""

    id: str
    line: str
    due: float
    known_at: float | None = None
    marker: Code | None = None


class Lapse(Message, tag="lapse"):
    """A prepared dose is not needed."""

    id: str
    line: str


class StandBy(Message, tag="stand_by"):
    """An answer may come soon, though not just now: the best moment for other serial traffic."""


class Lease(Message, tag="lease"):
    """The sender still wants the doses that it has queued."""


class GateOrder(Message, tag="gate_order"):
    """Answered by a `GateState` with the same `order`.

    A reset lifts only the STOPs and alarms that came before its `t`.
    """

    order: int
    action: Literal[
        "arm", "disarm", "reset", "mouthpiece_in", "mouthpiece_out", "ledger", "electrodes_on",
        "electrodes_off",
    ]  # fmt: skip
    line: str = ""  # or the stimulator
    change: LineChange | None = None  # for "ledger"


class GateState(Event, tag="gate.state"):
    to = (SESSION,)
    state: RigState
    armed: bool
    total_ml: float
    action: str | None = None
    order: int | None = None
    refusal: str | None = None
    electrodes_on: list[str] = []  # by stimulator
    stimuli: dict[str, int] = {}  # how many trains each has given in this visit


class Connected(Event, tag="pump.connected"):
    line: str
    model: str
    cautions: list[tuple[str, str]] = []  # cause and remedy of each weakness that it showed


class Stopped(Event, tag="gate.stop"):
    to = (SESSION, ENGINE, INPUTS, SOUND)
    reason: str


class PumpStopped(Event, tag="pump.stopped"):
    to = (SESSION,)
    line: str
    confirmed: bool  # if not, its power must be cut
    problem: str | None = None


class Alarm(Event, tag="pump.alarm"):
    to = (SESSION, ENGINE)
    line: str
    problem: str


class Intent(Event, tag="dose.intent"):
    """A dose that is about to be given.

    It is on disk before the run command. Without a `Done`, the dose is unknown and counts in full.
    """

    durable = True
    dose: Dose
    due: float  # of the run command, which is `lag_s` before the tip
    commanded_ml: float
    commanded_ml_min: float
    counted_ml: float  # towards the visit's total
    lag_s: float
    phase: int | None
    trial: int | None

    @property
    def id(self) -> str:
        return self.dose.id


class Prepared(Event, tag="dose.ready"):
    """A prepared dose is in its pump, and its intent on the disk."""

    to = (ENGINE,)
    id: str


class Sent(Event, tag="dose.sent"):
    """`t` is when the run command went out."""

    to = (TRACKER,)
    id: str
    line: str
    due: float | None = None  # of the command. A prepared dose's intent could not know that yet


class Acknowledged(Event, tag="dose.ack"):
    id: str


class Done(Event, tag="dose.done"):
    """What the pump did. Whether the liquid reached the participant, it cannot tell."""

    to = (ENGINE,)
    id: str
    line: str
    outcome: Outcome
    counter_ml: float | None = None
    reason: str | None = None
