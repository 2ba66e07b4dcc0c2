"""What an action of the operator is, and how it is offered. `table.py` lists them all."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from controller.bus.messages.findings import Check, Remedy
from controller.visit.open_visit import OpenVisit
from controller.visit.operator_text import LONGEST_NOTE

Typed = Annotated[str, Meta(max_length=200)]  # as the operator typed it, numbers too


class Command(Struct, tag_field="do", forbid_unknown_fields=True, frozen=True):
    """Something to ask for, with its arguments. As JSON: `{"do": "prime", "line": "juice"}`."""

    # What the console shows meanwhile. Commands that have this run one at a time, between phases.
    doing: ClassVar[str] = ""


class Field(Struct, frozen=True):
    """An argument that the operator types, or picks from `choices`."""

    name: str
    label: str
    placeholder: str = ""
    required: bool = True
    numeric: bool = False
    longest: int = 200
    choices: tuple[str, ...] = ()
    value: str = ""  # that it has at first


REASON = Field("reason", "Reason", "the reason, for the report", longest=LONGEST_NOTE)


class Offer(Struct):
    """One button or form of the console, and one answer in a terminal."""

    label: str
    action: Command  # with its `fields` left blank
    word: str = ""  # asks for it in a terminal
    about: str = ""  # its line, stimulator, phase or scan
    fields: tuple[Field, ...] = ()
    enabled: bool = True
    usual: bool = False  # it may be highlighted, since it presumes no answer and harms nobody
    quiet: bool = False  # it is seldom wanted
    pressed: bool | None = None  # of a switch
    amount: str = ""
    effect: str = ""  # in a sentence or two
    query: str | None = None  # asked first. `{level}` stands for the field of that name
    confirm: str = "Yes"
    anytime: bool = False  # it works during a phase, and while another command is carried out

    def __post_init__(self) -> None:
        self.anytime = not self.action.doing


class Action(Command, frozen=True):
    """A command that acts on an open visit. An offer is advice: `carry_out` has the last word."""

    mends: ClassVar[tuple[Remedy, ...]] = ()
    row: ClassVar[str] = ""  # its heading among the console's checks with the participant
    which: ClassVar[str] = "Which one?"  # a terminal's question, if it has several offers

    def carry_out(self, opened: OpenVisit) -> str | None:
        """Do it or raise `Refused`. Returns its result in words, if there is one to tell."""
        raise NotImplementedError

    def doing_in(self, opened: OpenVisit) -> str:
        return self.doing

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterable[Offer]:
        """What is on offer now, whatever the readiness list says."""
        return ()

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterable[Offer]:
        """The offers that put a finding right."""
        offers = cls.offers(opened) if finding.step in cls.mends else ()
        concerned = ("", finding.line, finding.stimulator)
        return [replace(offer, usual=True) for offer in offers if offer.about in concerned]
