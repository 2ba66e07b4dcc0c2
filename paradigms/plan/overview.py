"""How a paradigm's own columns show whether a person is doing its task.

It is plain data. A visit's journal stores it, so an export runs none of the paradigm's code.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True)
class Assigned:
    """What each condition was for this person: the `column`'s values, `by` another column.

    `stim_file` is the picture of a screen with an event's name.
    """

    column: str
    by: str
    phase: str | None = None  # only in the phases of this name


@dataclass(frozen=True)
class Response:
    """A column of numbers to draw by trial, split `by` a condition. Several share one chart.

    A phase in which a column's mean is below `at_least` counts as not doing the task.
    """

    column: str | Sequence[str]
    by: str | None = None
    phase: str | None = None  # only in the phases of this name
    at_least: float | None = None

    @property
    def columns(self) -> list[str]:
        return [self.column] if isinstance(self.column, str) else list(self.column)


@dataclass(frozen=True)
class Overview:
    """What the report and the console show of a task.

    A phase in which more than the share `most_missed` of the trials go unanswered counts as not
    doing the task. `names` gives words for columns and their values, such as "CS+" for "csplus".
    """

    assigned: Sequence[Assigned] = ()
    responses: Sequence[Response] = ()
    most_missed: Annotated[float, Meta(ge=0, le=1)] = 0.5
    names: Mapping[str, str] = field(default_factory=dict)
