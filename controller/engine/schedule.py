"""Reading a phase ahead, as far as the next step that needs an answer."""

from collections import deque
from dataclasses import dataclass

from paradigms.steps import Answer, Ask, Cell, Deliver, Phase, Plan, Record, Show, Timed, Trial
from paradigms.walk import advance


@dataclass
class Cue:
    """A timed step at its place in the phase, with the marks that come just before it."""

    step: Timed
    planned_s: float
    duration_s: float | None
    trial: int
    columns: dict[str, Cell]
    marks: list[Trial | Record]


class Schedule:
    """With `frame_s`, scenes last whole frames. In scanner time each takes its nearest frame."""

    def __init__(self, steps: Plan, frame_s: float | None) -> None:
        self._steps, self._frame_s = steps, frame_s
        self.cues: deque[Cue] = deque()
        self.marks: list[Trial | Record] = []  # read, and not yet followed by a timed step
        self.end_s = 0.0
        self._trial = Trial(0)

    def read_ahead(self, answer: Answer | None = None) -> list[Cue]:
        new: list[Cue] = []
        while not (new and isinstance(new[-1].step, Ask)):
            step, answer = advance(self._steps, answer), None
            if step is None or isinstance(step, Phase):
                break
            if isinstance(step, Trial | Record):
                self._trial = step if isinstance(step, Trial) else self._trial
                self.marks.append(step)
            else:
                new.append(self._place(step))
        self.cues += new
        return new

    def delay(self, by_s: float) -> None:
        """Move all that is still to come."""
        self.end_s += by_s
        for cue in self.cues:
            cue.planned_s += by_s

    def _place(self, step: Timed) -> Cue:
        duration_s = step.duration_s if isinstance(step, Show | Deliver) else None
        if self._frame_s and duration_s and isinstance(step, Show):
            duration_s = max(round(duration_s / self._frame_s), 1) * self._frame_s
        columns = {**self._trial.columns, **step.columns}
        cue = Cue(step, self.end_s, duration_s, self._trial.number, columns, self.marks)
        self.end_s, self.marks = self.end_s + (duration_s or 0), []
        return cue
