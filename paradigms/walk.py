"""Walking a plan with all effects off: to resume it, and to total it up."""

import math
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from devices.display.scene import Picture
from labfiles.errors import BadInput
from paradigms.answers import Assumed, Habit, Questions, Way, silent, typical
from paradigms.past import Progress, Trail
from paradigms.steps import (
    Answer,
    Ask,
    Deliver,
    Listen,
    LookBack,
    Phase,
    Plan,
    Point,
    Preload,
    Question,
    Record,
    Run,
    Show,
    Step,
    Timed,
    Trial,
)

Answers = Mapping[tuple[int, int], Sequence[Answer]]  # by phase index and trial number
Walked = tuple[float, float, Step]  # onset in its phase, duration, step
MOST_STEPS = 1_000_000


def advance(plan: Plan, answer: object = None) -> Step | None:
    """The next step, or None at the plan's end."""
    try:
        return plan.send(answer)
    except StopIteration:
        return None


class Tolerant(Generator[Step, Any, Any]):
    """Marks a plan that takes an empty `Answer` for any question, so that none need be assumed."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def send(self, answer: Any) -> Step:
        return self._plan.send(answer)

    def throw(self, *error: Any) -> Step:
        return self._plan.throw(*error)


def resume(
    plan: Plan, answers: Answers, phase: int, first_trial: int = 1, progress: Progress | None = None
) -> Plan:
    """The plan from one phase on, having been fed the answers given before.

    That phase keeps its opening steps, such as a run's lead-in, and goes on at `first_trial`,
    after whatever `progress` says was given in that trial.
    A question that was passed over gets an answer that it admits: a time-out, or else the typical
    one. Its trial gets no further records.
    """
    progress = progress or Progress()
    index, trial = -1, 0
    given: Iterator[Answer] = iter(())
    questions, habit, assumed, trail = Questions(), Habit(silent), set[int](), Trail()
    broken = _BrokenTrial(progress.answers_given, progress.doses_given)
    answer: object = None
    while (step := advance(plan, answer)) is not None:
        options, answer = questions.options(step), None
        trail.add(step)
        if isinstance(step, Phase):
            assumed.clear()
        if isinstance(step, Phase | Trial):
            index, trial = (index, step.number) if isinstance(step, Trial) else (index + 1, 0)
            given = iter(answers.get((index, trial), ()))
        passed_over = 0 <= index < phase or (index == phase and 0 < trial < first_trial)
        if isinstance(step, LookBack):
            answer = trail.look_back(progress.seen_from(index))
        elif not (passed_over or ((index, trial) == (phase, first_trial) and broken.had(step))):
            if not (isinstance(step, Record) and step.trial in assumed):
                answer = yield step
        elif options and (answer := next(given, None)) is None:
            if isinstance(plan, Tolerant):
                answer = Answer()
            else:
                answer = Assumed(**vars(habit(options)))
                assumed.add(trial)


class _BrokenTrial:
    """Tells which steps of a trial that is taken up again must not come twice."""

    def __init__(self, answers: int, doses: int) -> None:
        self._answers, self._doses, self._dosed = answers, doses, doses > 0

    def had(self, step: Step) -> bool:
        """True up to its last answer or dose. After liquid and a break, it gives no more."""
        if isinstance(step, Trial | Preload | Listen):  # what follows may need these
            return False
        behind = self._answers > 0 or self._doses > 0
        if isinstance(step, Deliver):
            self._doses -= 1
            return behind or self._dosed
        if isinstance(step, Question):
            self._answers -= 1
        return behind


def dry_walk(plan: Plan, way: Way = typical) -> Iterator[Walked]:
    """Every step with its onset in its phase and its duration, answering in that `way`."""
    onset_s, questions, trail = 0.0, Questions(), Trail()
    answer: Answer | None = None
    step: Step | None = None
    for _ in range(MOST_STEPS):
        reply = trail.look_back() if isinstance(step, LookBack) else answer
        if (step := advance(plan, reply)) is None:
            return
        if not isinstance(step, Step):
            raise BadInput(f"The plan yields {step!r:.80}, which is no step.", "Mend the plan.")
        duration_s, answer = 0.0, None
        trail.add(step)
        if options := questions.options(step):
            answer = way(options)
        if isinstance(step, Phase):
            onset_s = 0.0
        elif isinstance(step, Show | Deliver):
            duration_s = step.duration_s
        elif answer and isinstance(step, Ask | Point):
            duration_s = answer.rt_s if answer.rt_s is not None else step.timeout_s or 0.0
        if not 0 <= duration_s < math.inf:
            raise BadInput(f"The plan has a step of {duration_s} s.", "Give it a real duration.")
        yield onset_s, duration_s, step
        onset_s += duration_s
    raise BadInput(f"The plan has over {MOST_STEPS} steps.", "Does a loop never end?")


@dataclass
class Outline:
    """One phase in numbers. Where it waits for answers, its duration is an estimate."""

    phase: Phase
    duration_s: float = 0.0
    exact: bool = True
    trials: int = 0
    last_trial: int = 0
    buttons: int = 0
    doses: list[tuple[float, Deliver]] = field(default_factory=list)
    notice_s: float = math.inf  # the least time by which a dose is known in advance
    spare_s: float = 0.0  # how much longer it is if every answer takes its whole time
    height_deg: float = 0.0  # of a screen that holds every picture sized in degrees

    @property
    def title(self) -> str:
        return f"{self.phase.name} {self.phase.number or ''}".strip()

    @property
    def tr_s(self) -> float | None:
        return self.phase.tr_s if isinstance(self.phase, Run) else None

    @property
    def volumes(self) -> int | None:
        """To set on the scanner. Unless the length is `exact`, enough for the slowest answers."""
        if not (isinstance(self.phase, Run) and self.tr_s):
            return None
        longest_s = self.phase.longest_s or self.duration_s + self.spare_s
        return math.ceil(round(longest_s / self.tr_s, 6))

    @property
    def liquid_ml(self) -> dict[str, float]:
        doses = Counter((dose.liquid, dose.volume_ml) for _, dose in self.doses)
        totals = dict.fromkeys((liquid for liquid, _ in doses), 0.0)
        for (liquid, volume_ml), count in doses.items():
            totals[liquid] += count * volume_ml
        return totals


def outline(plan: Plan) -> list[Outline]:
    """Each phase in numbers, given typical answers."""
    return outline_of(dry_walk(plan))


def outline_of(walked: Iterable[Walked]) -> list[Outline]:
    phases: list[Outline] = []
    known_since_s = 0.0
    for onset_s, duration_s, step in walked:
        if isinstance(step, Phase):
            phases.append(Outline(step, exact=not (isinstance(step, Run) and step.longest_s)))
        elif not phases:
            raise BadInput("A plan must yield a Phase or a Run before any other step.")
        current = phases[-1]
        if isinstance(step, Phase | Question):
            known_since_s = onset_s + duration_s
        if isinstance(step, Timed):
            current.duration_s = onset_s + duration_s
        if isinstance(step, Trial):
            if step.number <= current.last_trial:
                raise BadInput(f"In {current.title}, number the trials upward from 1.")
            current.trials, current.last_trial = current.trials + 1, step.number
        elif isinstance(step, Deliver):
            current.doses.append((onset_s, step))
            current.notice_s = min(current.notice_s, onset_s - known_since_s)
        elif isinstance(step, Ask | Point):
            current.exact = False
            current.spare_s += (step.timeout_s or duration_s) - duration_s
        for item in step.scene.items if isinstance(step, Show | Ask | Point) else ():
            if item.degrees and isinstance(item, Picture):
                current.height_deg = max(current.height_deg, item.height + 2 * abs(item.y))
        if isinstance(step, Ask | Listen):
            current.buttons = max(current.buttons, *step.keys)
    return phases
