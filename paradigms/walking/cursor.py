"""The one way to step through a plan: it knows the position, and hands each answer back."""

from collections.abc import Iterator, Mapping, Sequence

from paradigms.plan.past import Past, Progress
from paradigms.plan.steps import Answer, LookBack, Phase, Plan, Step, Trial
from paradigms.walking.answers import Options, Questions

Position = tuple[int, int]  # the phase's index in the plan, and the trial's number
Answers = Mapping[Position, Sequence[Answer]]


def advance(plan: Plan, answer: object = None) -> Step | None:
    """The next step, or None at the plan's end."""
    try:
        return plan.send(answer)
    except StopIteration:
        return None


class Cursor:
    """Iterates over a plan's steps. Set `answer` to reply to the current one.

    A `LookBack` is answered from `progress`. `first_phase` is the index of the plan's first phase.
    """

    def __init__(self, plan: Plan, progress: Progress | None = None, first_phase: int = 0) -> None:
        self._plan, self._progress, self._questions = plan, progress or Progress(), Questions()
        self._phases: list[tuple[Phase, list[int]]] = []  # so far, each with its trials
        self._asked = 0  # in this trial, the current question included
        self.phase, self.trial = first_phase - 1, 0
        self.options: Options | None = None  # what the current step admits, if it is a question
        self.answer: object = None

    def __iter__(self) -> Iterator[Step]:
        while (step := advance(self._plan, self.answer)) is not None:
            if isinstance(step, Phase):
                self.phase, self.trial, self._asked = self.phase + 1, 0, 0
                self._phases.append((step, []))
            elif isinstance(step, Trial) and self._phases:
                self.trial, self._asked = step.number, 0
                self._phases[-1][1].append(step.number)
            self.options = self._questions.options(step)
            self._asked += self.options is not None
            self.answer = self._look_back() if isinstance(step, LookBack) else None
            yield step

    @property
    def position(self) -> Position:
        return self.phase, self.trial

    def answer_in(self, answers: Answers) -> Answer | None:
        """The one among these that was given to the current question."""
        given = answers.get(self.position, ())
        return given[self._asked - 1] if self.options and self._asked <= len(given) else None

    def _look_back(self) -> tuple[Past, ...]:
        """The phases before the current one in which any trial was done."""
        earlier, tally = self._phases[:-1], self._progress.seen_from(self.phase)
        done = {index: trials for index, trials in tally if 0 <= index < len(earlier)}
        done |= {index: trials for index, (_, trials) in enumerate(earlier) if index not in done}
        return tuple(
            Past(earlier[index][0].name, earlier[index][0].number, tuple(trials))
            for index, trials in done.items()
            if trials
        )
