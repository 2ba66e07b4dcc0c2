"""Finding how a plan counterbalances, by watching what it asks of `Subject.group`."""

import math
from dataclasses import dataclass, field

from paradigms.plan.paradigm import Subject


@dataclass(frozen=True)
class WatchedSubject(Subject):
    """Walk a plan with it, and then read `groups`."""

    _asked: set[int] = field(default_factory=set, compare=False, repr=False)
    # It equals no other, or a plan that caches by subject would not ask it.
    _identity: object = field(default_factory=object, repr=False)

    @classmethod
    def like(cls, subject: Subject) -> "WatchedSubject":
        return cls(**vars(subject))

    def group(self, groups: int) -> int:
        self._asked.add(groups)
        return super().group(groups)

    @property
    def groups(self) -> int:
        """How many kinds of participant the plan told apart: 6 if it asked of 2 and of 3."""
        return math.lcm(*(count for count in self._asked if isinstance(count, int)))
