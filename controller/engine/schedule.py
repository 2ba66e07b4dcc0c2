"""Reading a phase ahead, as far as the next step that needs an answer."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from devices.display.scene import Scene
from labfiles.errors import BadInput
from paradigms.plan.prepared import PreparedDoses
from paradigms.plan.steps import (
    Answer,
    Ask,
    Cell,
    Collect,
    Count,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Plan,
    Point,
    Preload,
    Question,
    Ready,
    Record,
    Screen,
    Show,
    Timed,
    Trial,
    lasts_s,
)
from paradigms.walking.cursor import advance


@dataclass(eq=False)
class ScheduledStep:
    """A timed step at its place in the phase, with the marks that come just before it."""

    step: Timed | Collect | Ready
    planned_s: float
    duration_s: float | None
    trial: int
    columns: dict[str, Cell]
    marks: list[Trial | Record]
    listen: Listen | None = None
    known_at: float | None = None  # the clock's time of the answer that led to it
    at_once: bool = False  # no time passes between that answer, or the phase's start, and this
    ready: "ScheduledStep | None" = None  # the Ready that prepared this dose

    @property
    def scene(self) -> Scene | None:
        if not isinstance(self.step, Screen):
            return None
        return (
            self.step.whole_scene + self.step.scale
            if isinstance(self.step, Point)
            else self.step.whole_scene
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
        self._prepared = PreparedDoses[ScheduledStep]()
        self._known_at: float | None = None
        self._at_once = True

    def read_ahead(
        self,
        answer: Answer | None = None,
        known_at: float | None = None,
        each: Callable[[ScheduledStep], object] = lambda _: None,
    ) -> list[ScheduledStep]:
        """`each` gets every step as soon as it is read, since the first may be due already."""
        new: list[ScheduledStep] = []
        self._known_at = known_at
        while not (new and isinstance(new[-1].step, Question)):
            try:
                step, answer = advance(self._steps, answer), None
            except BadInput as slip:
                step, self.slip = None, slip
            self._prepared.follow(step)
            if step is None or isinstance(step, Phase):
                break
            if isinstance(step, Trial | Record):
                self._trial = step if isinstance(step, Trial) else self._trial
                self.marks.append(step)
            elif isinstance(step, Preload):  # singly, so that each fits into a short pause
                self.unloaded += [Scene((item,)) for item in step.whole_scene.items]
            elif isinstance(step, Listen):
                self._listen = step
            elif isinstance(step, Collect):
                new.append(ScheduledStep(step, self.end_s, None, self._trial.number, {}, []))
                self._listen, self._at_once = None, False
            elif not isinstance(step, LookBack):  # the replay answers that itself
                new.append(self._place(step))
                each(new[-1])
        self.unloaded += [scene for scheduled in new if (scene := scheduled.scene)]
        self.queue += new
        return new

    def lapsed(self) -> list[ScheduledStep]:
        """Each Ready that has turned out to be unused, since the last call."""
        return [scheduled for _, scheduled in self._prepared.lapsed()]

    def delay(self, by_s: float) -> None:
        """Move all that is still to come."""
        self.end_s += by_s
        for scheduled in self.queue:
            scheduled.planned_s += by_s

    def _place(self, step: Timed | Ready) -> ScheduledStep:
        duration_s = lasts_s(step)
        if self._frame_s and duration_s and isinstance(step, Show | Count):
            duration_s = max(round(duration_s / self._frame_s), 1) * self._frame_s
        columns = {**self._trial.columns, **({} if isinstance(step, Ready) else step.columns)}
        scheduled = ScheduledStep(step, self.end_s, duration_s, self._trial.number, columns, [])
        scheduled.known_at, scheduled.at_once = self._known_at, self._at_once
        if isinstance(step, Ready):
            self._prepared.hold(step, scheduled)
        elif isinstance(step, Deliver):
            scheduled.ready = self._prepared.take(step)
        if isinstance(step, Screen) or duration_s:
            scheduled.marks, scheduled.listen = self.marks, self._listen
            self.end_s, self.marks, self._listen = self.end_s + (duration_s or 0), [], None
            self._at_once = isinstance(step, Ask | Point | Count)
        return scheduled
