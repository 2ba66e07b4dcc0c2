"""What a plan can learn of the visit so far, and what a replay needs to tell it the same again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# Phases by their index in the plan, in the order in which they were done, each with the trials
# that were done in it. One that was left out has none. One that is not listed goes as planned.
Tally = Sequence[tuple[int, Sequence[int]]]


@dataclass(frozen=True)
class Past:
    """An earlier phase, of which these trials were really done."""

    name: str
    number: int | None
    trials: tuple[int, ...]


@dataclass(frozen=True)
class Progress:
    """What a replay needs besides the answers. By default, all went as planned."""

    now: Tally = ()
    at_start: Mapping[int, Tally] = field(default_factory=dict)  # of each phase that has begun
    # The trial that is taken up goes on after so many of its answers and doses.
    answers_given: int = 0
    doses_given: int = 0

    def seen_from(self, phase: int) -> Tally:
        return self.at_start.get(phase, self.now)
