"""What is known of one line, how each piece of work changes that, and what it still needs.

A line is ready for a person's mouth once it has gone through

    load ──▶ prime ──▶ name the liquid at its tip

A new load, a flush or another person sends it back. After a wrong liquid, a flush comes first.
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from devices.pumps.line import Line

WATER = "water"
Step = Literal["flush", "load", "prime", "name_tip"]


class Loaded(Struct, frozen=True, tag="loaded"):
    volume_ml: float
    liquid: str | None = None  # None if nobody said, and the line's own liquid is assumed


class Flushing(Struct, frozen=True, tag="flushing"):
    """A flush begins. It may be cut short, and leave a mixture in the tube."""


class Primed(Struct, frozen=True, tag="primed"):
    pass


class Flushed(Struct, frozen=True, tag="flushed"):
    """At least the tube's volume has gone through."""


class LiquidNamed(Struct, frozen=True, tag="named"):
    liquid: str


class Weighed(Struct, frozen=True, tag="weighed"):
    passed: bool
    bias_percent: float | None


class NewTube(Struct, frozen=True, tag="new_tube"):
    pass


class Superseded(Struct, frozen=True, tag="superseded"):
    """The participant is about to choose this line's liquid, so what it holds no longer counts."""


LineChange = Loaded | Flushing | Primed | Flushed | LiquidNamed | Weighed | NewTube | Superseded


class WrongLiquid(Struct):
    """What came out of the tip of `line`, which bars that line and the one it was swapped with."""

    line: str
    liquid: str
    flushed: bool = False  # since then


class Unready(NamedTuple):
    step: Step
    cause: str
    remedy: str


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
    mouths: list[str] = []  # those whose mouth the tube was in since it was rinsed or replaced

    def load(self, loaded: Loaded, line: Line, person: str) -> None:
        self._end_other_use(person)
        self.left_ml = self.filled_ml = loaded.volume_ml
        self.liquid, self.assumed = loaded.liquid or line.liquid, loaded.liquid is None
        self.primed, self.tip_named_on = False, None

    def begin_pushing(self) -> None:
        if self.tube != self.liquid:
            self.primed, self.tube = False, None

    def begin_flushing(self) -> None:
        if self.assumed:  # a flush suggests rinse water, whatever was assumed
            self.liquid, self.assumed = None, False
        self.primed, self.tube, self.tip_named_on = False, None, None

    def end_priming(self, line: Line) -> None:
        self.primed, self.primed_on, self.tube = True, _pump_of(line), self.liquid

    def end_flushing(self) -> None:
        self.tube = self.liquid
        if is_water(self.liquid):
            self.mouths = []
        if self.wrong:
            self.wrong.flushed = True

    def replace_tube(self) -> None:
        self.primed, self.tube, self.tip_named_on, self.mouths = False, None, None, []

    def confirm_tip(self, line: Line) -> None:
        self.tip_named_on, self.assumed, self.wrong = _pump_of(line), False, None

    def bar(self, wrong: WrongLiquid) -> None:
        self.forget_contents()
        self.wrong = wrong

    def enter_mouth(self, person: str) -> None:
        self._end_other_use(person)
        self.last_mouth, self.mouths = person, sorted({*self.mouths, person})

    def used_by_other(self, person: str) -> bool:
        return self.last_mouth not in (None, person)

    def unrinsed(self, person: str) -> bool:
        """Whether the tube has been in another mouth than this person's."""
        return any(mouth != person for mouth in self.mouths)

    def tip_named(self, line: Line) -> bool:
        return self.tip_named_on == _pump_of(line)

    def unready(self, name: str, line: Line, person: str) -> Unready | None:
        """The next step before the line may give `person` liquid; None if it is ready."""
        found = self._next_step(name, line, person)
        if not (wrong := self.wrong):
            return found
        cause = f"Line {name} is barred: {wrong.liquid} came out of line {wrong.line}."
        if found and wrong.flushed:
            return found._replace(cause=cause)
        return Unready("flush", cause, "Put the syringes, tubes or ports right, then flush it.")

    def _next_step(self, name: str, line: Line, person: str) -> Unready | None:
        load = f"Load it with {line.liquid}."
        if self.used_by_other(person):
            cause = f"Line {name} was last in {'another' if person else 'a'} participant's mouth."
            return Unready("load", cause, load)
        if self.liquid is None or self.left_ml is None:
            return Unready("load", f"What line {name} holds is not known.", load)
        if self.liquid != line.liquid:
            return Unready("load", f"Line {name} holds {self.liquid}.", load)
        if not (self.primed and self.primed_on == _pump_of(line)):
            return Unready("prime", f"Line {name} is not primed.", "Prime it.")
        if not self.tip_named(line):
            cause = f"The tip of line {name} has not been checked."
            return Unready("name_tip", cause, "Name the liquid that comes out.")
        return None

    def _end_other_use(self, person: str) -> None:
        if self.used_by_other(person):
            self.forget_contents()
            self.last_mouth = None

    def forget_contents(self) -> None:
        self.liquid = self.tube = self.tip_named_on = None
        self.primed = self.assumed = False


def is_water(liquid: str | None) -> bool:
    """However a rig file spells it."""
    return (liquid or "").casefold() == WATER


def _pump_of(line: Line) -> str:
    return f"{line.port}#{line.address}"
