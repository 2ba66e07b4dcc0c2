"""Texts that a wording file can replace.

A paradigm declares each once, in English, and calls it in its plan:

    TEXTS = Texts("liking")
    TASTE = TEXTS.add("taste", "Please taste the {liquid}.")
    yield Show(Text(TASTE(liquid=liquid_name("juice"))), 3)
"""

import re
import string
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

LIQUIDS = "liquids"  # the table of liquids' names


@dataclass(frozen=True)
class Wording:
    """How one visit addresses its participant. It is stored in the journal's header."""

    texts: Mapping[str, str] = field(default_factory=dict)  # by "table.key"; the rest is English
    two_buttons: bool = False  # instructions and scales do without a third button

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _applied.set(self)
        try:
            yield
        finally:
            _applied.reset(token)


ENGLISH = Wording()
_applied = ContextVar("wording", default=ENGLISH)


def current_wording() -> Wording:
    """The wording of the plan, or of the simulated participant, that is running."""
    return _applied.get()


class Phrase(str):
    """An English text with a key. Call it, with its placeholders' values, for the visit's own."""

    key: str
    note: str
    only_with: tuple[str, ...] = ()

    def __call__(self, **values: object) -> str:
        if any(isinstance(value, float) for value in values.values()):
            return _Filler().format(str(self), **values)
        return str(self).format(**values)  # several times as fast

    def __str__(self) -> str:
        return current_wording().texts.get(self.key, self.english)

    def format(self, *_: object, **values: object) -> str:
        return self(**values)

    @property
    def english(self) -> str:
        return str.__str__(self)


class _Filler(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        written = format(value, format_spec)
        return written.replace(".", str(DECIMAL_MARK)) if isinstance(value, float) else written


class Texts:
    """One table of a wording file."""

    def __init__(self, table: str) -> None:
        self.table = _plain_key(table)
        self.phrases: dict[str, Phrase] = {}

    def add(
        self, key: str, english: str, note: str = "", *, only_with: Sequence[str] = ()
    ) -> Phrase:
        """`note` is written above the text, for its translator.

        `only_with` names settings: while all of them are off, a wording file may lack the text.
        """
        if _plain_key(key) in self.phrases:
            raise ValueError(f"the text {key} is added twice")
        if not all(name.isidentifier() for name in placeholders(english)):
            raise ValueError(f"each placeholder of the text {key} needs a name, such as {{count}}")
        self.phrases[key] = phrase = Phrase(english)
        phrase.key, phrase.note = f"{self.table}.{key}", note
        phrase.only_with = tuple(only_with)
        return phrase


def _plain_key(key: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", key):
        raise ValueError(f"{key!r} must be lower-case letters, digits and underscores")
    return key


def placeholders(text: str) -> dict[str, set[str]]:
    """Each name with its spellings, such as `{amount:.2f}`. ValueError for a stray brace."""
    found: dict[str, set[str]] = {}
    for _, name, spec, conversion in string.Formatter().parse(text):
        if name is not None:
            rest = (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            found.setdefault(name, set()).add(f"{{{name}{rest}}}")
    return found


SCREENS = Texts("screens")  # what every paradigm shares
WAIT = SCREENS.add("please_wait", "Please wait.")
SCAN_STARTS = SCREENS.add("scan_starts", "The scan is about to start.\nPlease lie still.")
PRESS_TO_GO_ON = SCREENS.add("go_on", "Press button {button} to go on.")
SCALE_HINT = SCREENS.add("scale_hint", "1: left      2: right      3: confirm")
TWO_BUTTON_HINT = SCREENS.add("scale_hint_two_buttons", "1: move      2: confirm")
CARD_QUESTION = SCREENS.add(
    "card_question", "Can you read this, and see the whole frame?", "The test card."
)
CARD_LEFT = SCREENS.add("card_left", "LEFT")
CARD_RIGHT = SCREENS.add("card_right", "RIGHT")
CARD_SQUARE = SCREENS.add("card_square", "The square is {width_cm:.1f} cm wide.")
DECIMAL_MARK = SCREENS.add("decimal_mark", ".")
_MONEY = SCREENS.add(
    "money", "{currency}{amount:.2f}", "The protocol sets the currency. Write .0f for no decimals."
)


def money(amount: float, currency: str) -> str:
    """An amount as the participant reads it, such as $1.50 or 1,50 €."""
    return _MONEY(amount=float(amount), currency=currency)


def liquid_name(liquid: str) -> str:
    """What the participant calls it. The operator and the data keep the protocol's name."""
    return current_wording().texts.get(f"{LIQUIDS}.{liquid.lower()}", liquid)
