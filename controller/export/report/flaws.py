"""What the report's checks find, before it is given its place in the visit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from controller.bus.messages.base import Event

ECHO_S = 1.0  # events this close to one another are taken for parts of one incident
# What decides the verdict: a part of the visit is lacking, or the person did not do the task.
Concern = Literal["lacking", "task"]


@dataclass(frozen=True)
class Flaw:
    """Give the `event` that shows it or, within an attempt, the clock time `t`."""

    serious: bool  # data are lost or in doubt, or liquid was not given as planned
    text: str
    event: Event | None = None
    t: float | None = None
    quote: str = ""  # the operator's own words, which follow the text
    concern: Concern | None = None

    def __iter__(self) -> Iterator[bool | str]:
        """A flaw unpacks as `serious, text`."""
        return iter((self.serious, self.text))


Found = Iterator[Flaw]
