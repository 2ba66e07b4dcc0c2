"""What a plan can learn of the visit so far, and what a replay needs to tell it the same again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paradigms.plan.steps import Phase, Step, Trial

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


class Trail:
    """Follows a plan's steps, to answer its `LookBack`."""

    def __init__(self) -> None:
        self._phases: list[tuple[Phase, list[int]]] = []

    def add(self, step: Step) -> None:
        if isinstance(step, Phase):
            self._phases.append((step, []))
        elif isinstance(step, Trial) and self._phases:
            self._phases[-1][1].append(step.number)

    def look_back(self, tally: Tally = ()) -> tuple[Past, ...]:
        """The phases before the current one in which any trial was done."""
        earlier = self._phases[:-1]
        done = {index: trials for index, trials in tally if 0 <= index < len(earlier)}
        done |= {index: trials for index, (_, trials) in enumerate(earlier) if index not in done}
        return tuple(
            Past(earlier[index][0].name, earlier[index][0].number, tuple(trials))
            for index, trials in done.items()
            if trials
        )
