"""Reading a phase ahead, as far as the next step that needs an answer."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from devices.display.scene import Scene
from labfiles.errors import BadInput
from paradigms.plan.events import ShownEvent
from paradigms.plan.prepared import PreparedOutputs
from paradigms.plan.steps import (
    Answer,
    Cell,
    Collect,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Plan,
    Preload,
    Prompt,
    Question,
    Ready,
    Record,
    Screen,
    Stimulate,
    Timed,
    Trial,
    event_name,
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
    ready: "ScheduledStep | None" = None  # the Ready that prepared this output
    continues: bool = False  # this screen is a part of the event before it

    @property
    def scene(self) -> Scene | None:
        return self.step.first_scene if isinstance(self.step, Screen) else None

    @property
    def end_s(self) -> float:
        return self.planned_s + (self.duration_s or 0)


class Schedule:
    """The steps that have been read ahead, each with its time.

    With `frame_s`, scenes last whole frames. In scanner time each takes its nearest frame.
    """

    def __init__(self, steps: Plan, frame_s: float | None) -> None:
        self._steps, self._frame_s = steps, frame_s
        self.queue: deque[ScheduledStep] = deque()
        self.marks: list[Trial | Record] = []  # read, and not yet followed by a timed step
        self.end_s = 0.0
        self.unloaded: deque[Scene] = deque()
        self.slip: BadInput | None = None  # why the plan broke off after the steps that were read
        self._trial = Trial(0)
        self._listen: Listen | None = None
        self._prepared = PreparedOutputs[ScheduledStep]()
        self._known_at: float | None = None
        self._at_once = True
        self._event = ShownEvent()

    def read_ahead(
        self,
        answer: Answer | None = None,
        known_at: float | None = None,
        each: Callable[[ScheduledStep], object] = lambda _: None,
        early: bool = False,
    ) -> list[ScheduledStep]:
        """`each` gets every step as soon as it is read, since the first may be due already.

        An answer is `early` if its screen stays on after it.
        """
        self._at_once &= not early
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
        self.unloaded += [s for one in new if isinstance(one.step, Screen) for s in one.step.scenes]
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
        if self._frame_s and duration_s and isinstance(step, Screen):
            duration_s = max(round(duration_s / self._frame_s), 1) * self._frame_s
        columns = {**self._trial.columns, **({} if isinstance(step, Ready) else step.columns)}
        scheduled = ScheduledStep(step, self.end_s, duration_s, self._trial.number, columns, [])
        scheduled.known_at, scheduled.at_once = self._known_at, self._at_once
        if isinstance(step, Ready):
            self._prepared.hold(step, scheduled)
        elif isinstance(step, Deliver | Stimulate):
            scheduled.ready = self._prepared.take(step)
        elif isinstance(step, Screen):
            scheduled.continues = self._event.runs_on(
                step.first_scene, scheduled.trial, event_name(step), step.continues
            )
        if isinstance(step, Screen) or duration_s:
            scheduled.marks, scheduled.listen = self.marks, self._listen
            self.end_s, self.marks, self._listen = self.end_s + (duration_s or 0), [], None
            self._at_once = isinstance(step, Prompt)
        return scheduled
