"""What is known of one line, how each piece of work changes that, and what it still needs.

A line is ready for a person's mouth once it has gone through

    load ──▶ prime ──▶ name the liquid at its tip

The prime must carry the current load all the way to the tip. A new load, a flush or the passing of
hours sends the line back. Another person needs a new tube first, and a wrong liquid a flush.
"""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from devices.pumps.line import Line
from devices.staleness import STALE_AFTER_H, is_stale

WATER = "water"
SHED_ML = 0.5  # past the tubing's volume: takes up the plunger's slack, and sheds the first drops
_ROUNDING_ML = 0.02
LineStep = Literal["measure_tube", "new_tube", "flush", "load", "prime", "name_tip"]


class Loaded(Struct, frozen=True, tag="loaded"):
    volume_ml: float
    liquid: str | None = None  # None if nobody said, and the line's own liquid is assumed
    at: datetime | None = None


class Flushing(Struct, frozen=True, tag="flushing"):
    """A flush begins. It may be cut short, and leave a mixture in the tube."""


class Pushed(Struct, frozen=True, tag="pushed"):
    """The pump has completed one step of a prime or a flush."""

    volume_ml: float


class Primed(Struct, frozen=True, tag="primed"):
    by_hand: bool = True  # the operator says that the load is at the tip. A pump's steps add up


class Flushed(Struct, frozen=True, tag="flushed"):
    """A flush of at least the tube's volume."""

    thorough: bool = True  # all that a flush should take


class LiquidNamed(Struct, frozen=True, tag="named"):
    liquid: str


class Weighed(Struct, frozen=True, tag="weighed"):
    passed: bool
    bias_percent: float | None
    calibration: int | None = None  # its number, if these were a calibration's own doses
    number: int = 0  # counted by the ledger, so that two equal results can be told apart


class NewTube(Struct, frozen=True, tag="new_tube"):
    pass


class Superseded(Struct, frozen=True, tag="superseded"):
    """The participant is about to choose this line's liquid, so what it holds no longer counts."""


LineChange = (
    Loaded | Flushing | Pushed | Primed | Flushed | LiquidNamed | Weighed | NewTube | Superseded
)


class WrongLiquid(Struct):
    """What came out of the tip of `line`, which bars that line and the one it was swapped with."""

    line: str
    liquid: str
    flushed: bool = False  # since then


class Unready(NamedTuple):
    step: LineStep
    cause: str
    remedy: str

    @property
    def needs_load(self) -> bool:
        """Whether what the syringe holds now is of no use."""
        return self.step not in ("prime", "name_tip")


class Ledger(Struct):
    """One line's state. None means not known, and what is not known is not ready."""

    left_ml: float | None = None
    filled_ml: float | None = None
    primed: bool = False
    liquid: str | None = None  # in the syringe
    assumed: bool = False  # nobody has said what that liquid is, or seen it at the tip
    tube: str | None = None  # the liquid that fills the tube to its tip
    tip_named_on: str | None = None  # the pump's port and address when the tip was named rightly
    wrong: WrongLiquid | None = None
    weighed: Weighed | None = None  # the latest weigh-check
    last_mouth: str | None = None  # the person whose mouth the tip was last in
    primed_on: str | None = None  # as `tip_named_on`, for the prime
    mouths: list[str] = []  # those whose mouth the tube was in since it was flushed or replaced
    flushed_mouths: list[str] = []  # the last two before that flush
    tube_replaced: bool = False  # the operator has said that this tube was new
    loaded_at: datetime | None = None
    moved_ml: float = 0.0  # of the current load, into the tube
    at_tap: bool = False  # the tube beyond the tap is right, so the load is checked at the tap

    def __post_init__(self) -> None:
        # Older files do not say whether a used tube was replaced, or only flushed.
        if self.last_mouth and not (self.mouths or self.flushed_mouths or self.tube_replaced):
            self.mouths = [self.last_mouth]

    def load(self, loaded: Loaded, line: Line, person: str) -> None:
        liquid = loaded.liquid or line.liquid
        at_tap = liquid == line.liquid and self._tap_will_do(line, person, loaded.at)
        self._end_other_use(person)
        self.left_ml = self.filled_ml = loaded.volume_ml
        self.liquid, self.assumed, self.loaded_at = liquid, loaded.liquid is None, loaded.at
        self.primed, self.tip_named_on, self.moved_ml, self.at_tap = False, None, 0.0, at_tap

    def unreached_ml(self, line: Line) -> float:
        """How much more must be pumped before the current load is seen at the tip, or the tap."""
        short_ml = round(reach_ml(line, at_tap=self.at_tap) - self.moved_ml, 2)
        return short_ml if short_ml > _ROUNDING_ML else 0.0

    def next_reach_ml(self, line: Line, person: str, now: datetime) -> float:
        """What the prime would take after a new load."""
        return reach_ml(line, at_tap=self._tap_will_do(line, person, now))

    def _tap_will_do(self, line: Line, person: str, now: datetime | None) -> bool:
        """A tap shows nothing of the tube beyond it, so that must be known to be right."""
        if not line.tap_ml or self.used_by_other(person) or not now or self.stale(now):
            return False
        untouched = self.at_tap and self.left_ml == self.filled_ml
        return untouched or not self.unready("", line, person)

    def begin_pushing(self) -> None:
        if self.tube != self.liquid:
            self.primed, self.tube = False, None

    def begin_flushing(self) -> None:
        if self.assumed:  # a flush suggests rinse water, whatever was assumed
            self.liquid, self.assumed = None, False
        self.forget_tube()
        self.tip_named_on = None

    def end_priming(self, line: Line, by_hand: bool = True) -> None:
        self.primed, self.primed_on, self.tube = True, _pump_of(line), self.liquid
        if by_hand:
            self.moved_ml += self.unreached_ml(line)

    def end_flushing(self, thorough: bool = True) -> None:
        self.tube = self.liquid
        if thorough and is_water(self.liquid):
            latest = dict.fromkeys([*self.flushed_mouths, *self.mouths])
            self.mouths, self.flushed_mouths = [], list(latest)[-2:]
        if self.wrong:
            self.wrong.flushed = True

    def replace_tube(self) -> None:
        self.forget_tube()
        self.tip_named_on, self.mouths, self.flushed_mouths, self.tube_replaced = None, [], [], True
        if self.wrong:
            self.wrong.flushed = True

    def confirm_tip(self, line: Line) -> None:
        self.tip_named_on, self.assumed, self.wrong = _pump_of(line), False, None
        self.at_tap, self.moved_ml = False, max(self.moved_ml, reach_ml(line))

    def note_weighing(self, weighed: Weighed) -> None:
        self.weighed = replace(weighed, number=self.weighed.number + 1 if self.weighed else 1)

    def bar(self, wrong: WrongLiquid) -> None:
        self.forget_contents()
        self.wrong = wrong

    def enter_mouth(self, person: str) -> None:
        self._end_other_use(person)
        self.last_mouth, self.mouths = person, sorted({*self.mouths, person})

    def used_by_other(self, person: str) -> bool:
        return self.last_mouth not in (None, person)

    def needs_new_tube(self, line: Line, person: str) -> bool:
        """Whether the tube has been in another mouth, with no approved flush since."""
        mouths = self.mouths if line.flush_approved else self.mouths + self.flushed_mouths
        return any(mouth != person for mouth in mouths)

    @property
    def outlet(self) -> str:
        """Where the current load is checked."""
        return "tap" if self.at_tap else "tip"

    @property
    def rinsed(self) -> bool:
        return is_water(self.tube) and not self.primed

    def stale(self, now: datetime) -> bool:
        return is_stale(self.loaded_at, now)

    def tip_named(self, line: Line) -> bool:
        return self.tip_named_on == _pump_of(line)

    def unready(
        self, name: str, line: Line, person: str, now: datetime | None = None
    ) -> Unready | None:
        """The next step before the line may give `person` liquid; None if it is ready.

        The gate gives no `now`, since a load that goes stale must not end a run under way.
        """
        if not line.tube_known:
            return Unready(
                "measure_tube",
                f"The rig file does not say what the tube of line {name} holds.",
                "Give its tubing_ml there. An open visit must then be left, and carried on.",
            )
        if self.needs_new_tube(line, person):
            whose = "another" if person else "a"
            return Unready(
                "new_tube",
                f"The tube of line {name} has been in {whose} participant's mouth.",
                f"Fit a new one{', or flush it with water' if line.flush_approved else ''}.",
            )
        found = self._next_step(name, line, person, now)
        if not (wrong := self.wrong):
            return found
        cause = f"Line {name} is barred: {wrong.liquid} came out of line {wrong.line}."
        if found and wrong.flushed:
            return found._replace(cause=cause)
        return Unready("flush", cause, "Put the syringes, tubes or ports right, then flush it.")

    def _next_step(
        self, name: str, line: Line, person: str, now: datetime | None
    ) -> Unready | None:
        load = f"Load it with {line.liquid}."
        if self.used_by_other(person):
            cause = f"Line {name} was last in {'another' if person else 'a'} participant's mouth."
            return Unready("load", cause, load)
        if self.liquid is None or self.left_ml is None:
            return Unready("load", f"What line {name} holds is not known.", load)
        if self.liquid != line.liquid:
            return Unready("load", f"Line {name} holds {self.liquid}.", load)
        if now and self.stale(now):
            cause = f"Line {name} was not loaded in the last {STALE_AFTER_H:g} hours."
            return Unready("load", cause, f"Load it with fresh {line.liquid}.")
        prime = "Open its tap over a cup, and prime it." if self.at_tap else "Prime it."
        if not (self.primed and self.primed_on == _pump_of(line)):
            return Unready("prime", f"Line {name} is not primed.", prime)
        if self.unreached_ml(line):
            cause = f"The load of line {name} has not reached its {self.outlet} yet."
            return Unready("prime", cause, prime)
        if not self.tip_named(line):
            cause = f"The {self.outlet} of line {name} has not been checked."
            then = ", and turn the tap back to the tube" if self.at_tap else ""
            return Unready("name_tip", cause, f"Name the liquid that comes out{then}.")
        return None

    def _end_other_use(self, person: str) -> None:
        if self.used_by_other(person):
            self.forget_contents()
            self.last_mouth = None

    def forget_contents(self) -> None:
        self.forget_tube()
        self.liquid, self.tip_named_on, self.assumed = None, None, False

    def forget_tube(self) -> None:
        self.primed, self.tube, self.moved_ml, self.at_tap = False, None, 0.0, False


def reach_ml(line: Line, *, at_tap: bool = False) -> float:
    """What must be pumped for a new load to come out of the tip, or of the tap."""
    return SHED_ML + (line.tap_ml if at_tap and line.tap_ml else line.tube_ml)


def is_water(liquid: str | None) -> bool:
    """However a rig file spells it."""
    return (liquid or "").casefold() == WATER


def _pump_of(line: Line) -> str:
    return f"{line.port}#{line.address}"
