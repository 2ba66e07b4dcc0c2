"""Reading a phase ahead, as far as the next step that needs an answer."""

from collections import deque
from dataclasses import dataclass

from devices.display.scene import Scene
from labfiles.errors import BadInput
from paradigms.steps import (
    Answer,
    Cell,
    Collect,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Plan,
    Point,
    Preload,
    Question,
    Record,
    Show,
    Timed,
    Trial,
)
from paradigms.walk import advance


@dataclass
class ScheduledStep:
    """A timed step at its place in the phase, with the marks that come just before it."""

    step: Timed | Collect
    planned_s: float
    duration_s: float | None
    trial: int
    columns: dict[str, Cell]
    marks: list[Trial | Record]
    listen: Listen | None = None

    @property
    def scene(self) -> Scene | None:
        if isinstance(self.step, Deliver | Collect):
            return None
        return (
            self.step.scene + self.step.scale if isinstance(self.step, Point) else self.step.scene
        )


class Schedule:
    """With `frame_s`, scenes last whole frames. In scanner time each takes its nearest frame."""

    def __init__(self, steps: Plan, frame_s: float | None) -> None:
        self._steps, self._frame_s = steps, frame_s
        self.queue: deque[ScheduledStep] = deque()
        self.marks: list[Trial | Record] = []  # read, and not yet followed by a timed step
        self.end_s = 0.0
        self.unloaded: deque[Scene] = deque()
        self.slip: BadInput | None = None  # why the plan broke off after the steps that were read
        self._trial = Trial(0)
        self._listen: Listen | None = None

    def read_ahead(self, answer: Answer | None = None) -> list[ScheduledStep]:
        new: list[ScheduledStep] = []
        while not (new and isinstance(new[-1].step, Question)):
            try:
                step, answer = advance(self._steps, answer), None
            except BadInput as slip:
                step, self.slip = None, slip
            if step is None or isinstance(step, Phase):
                break
            if isinstance(step, Trial | Record):
                self._trial = step if isinstance(step, Trial) else self._trial
                self.marks.append(step)
            elif isinstance(step, Preload):  # singly, so that each fits into a short pause
                self.unloaded += [Scene((item,)) for item in step.scene.items]
            elif isinstance(step, Listen):
                self._listen = step
            elif isinstance(step, Collect):
                new.append(ScheduledStep(step, self.end_s, None, self._trial.number, {}, []))
                self._listen = None
            elif not isinstance(step, LookBack):  # the replay answers that itself
                new.append(self._place(step))
        self.unloaded += [scene for scheduled in new if (scene := scheduled.scene)]
        self.queue += new
        return new

    def delay(self, by_s: float) -> None:
        """Move all that is still to come."""
        self.end_s += by_s
        for scheduled in self.queue:
            scheduled.planned_s += by_s

    def _place(self, step: Timed) -> ScheduledStep:
        duration_s = step.duration_s if isinstance(step, Show | Deliver) else None
        if self._frame_s and duration_s and isinstance(step, Show):
            duration_s = max(round(duration_s / self._frame_s), 1) * self._frame_s
        columns = {**self._trial.columns, **step.columns}
        scheduled = ScheduledStep(
            step, self.end_s, duration_s, self._trial.number, columns, self.marks, self._listen
        )
        self.end_s, self.marks, self._listen = self.end_s + (duration_s or 0), [], None
        return scheduled
