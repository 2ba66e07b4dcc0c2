"""What the bench is handed: one gated, journalled line, a person, and perhaps a balance."""

from typing import Protocol

from devices.gate.doses import Correction
from devices.pumps.ledger import Ledger
from labfiles.errors import BadInput
from labfiles.numbers import parse_number


class Line(Protocol):
    """Calls that move liquid return when it has moved, and raise if the gate or pump objects."""

    name: str
    capacity_ml: float | None
    tubing_ml: float  # 0 if the rig file does not say
    tube_ml: float  # the same, or else a guess
    step_ml: float  # the most that one `push` may move

    def ledger(self) -> Ledger: ...

    def refill(self, volume_ml: float) -> None:
        """Note what the syringe now holds. The line then counts as not primed."""

    def push(self, volume_ml: float) -> None:
        """Move liquid through the tubing, to prime or flush it."""

    def unreached_ml(self) -> float:
        """How much more must be pushed before the current load comes out."""

    def begin_flushing(self) -> None: ...

    def end_priming(self) -> None: ...

    def dose(self, volume_ml: float, rate_ml_min: float, correction: Correction) -> None:
        """Give one dose as a run would, but with this correction."""


class Scale(Protocol):
    title: str

    def tare(self) -> None: ...
    def weigh(self) -> float: ...


class Operator(Protocol):
    unattended: bool  # every question takes its default

    def say(self, text: str) -> None: ...

    def ask(self, question: str) -> str:
        """The answer as typed. Empty means the default."""


def confirm(operator: Operator, question: str, *, default: bool) -> bool:
    while True:
        answer = operator.ask(f"{question} [{'Y/n' if default else 'y/N'}]").strip().lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default
        operator.say("Answer y or n.")


def typed_number(text: str, unit: str, option: str = "") -> float:
    """Read a typed number. Nothing at the bench runs into thousands, so any mark is decimal."""
    try:
        return parse_number(text, unit, marks="," if "," in text else ".")
    except BadInput as error:
        raise BadInput(f"{option} {error}".strip()) from None


def ask_number(
    operator: Operator,
    question: str,
    unit: str,
    low: float,
    high: float,
    default: float | None = None,
) -> float:
    if operator.unattended and default is None:
        raise BadInput(
            f"A number is needed ({question.rstrip(':')}). Run this in a terminal, or give --ml."
        )
    if default is not None:
        question = f"{question.rstrip(':')} [{default:g}]:"
    while True:
        answer = operator.ask(question)
        if default is not None and not answer.strip():
            return default
        try:
            if low <= (value := typed_number(answer, unit)) <= high:
                return value
            operator.say(f"Give a number from {low:g} to {high:g} {unit}.")
        except BadInput as error:
            operator.say(str(error))
