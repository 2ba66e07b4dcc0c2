"""Walking a plan with all effects off: to resume it, and to total it up."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from labfiles.errors import BadInput
from paradigms.steps import Answer, Ask, Deliver, Phase, Plan, Run, Show, Step, Timed, Trial

Answers = Mapping[tuple[int, int], Sequence[Answer]]  # by phase index and trial number
MOST_STEPS = 1_000_000


def advance(plan: Plan, answer: object = None) -> Step | None:
    """The next step, or None at the plan's end."""
    try:
        return plan.send(answer)
    except StopIteration:
        return None


def resume(plan: Plan, answers: Answers, phase: int, first_trial: int = 1) -> Plan:
    """The plan from one phase on, having been fed the answers given before.

    That phase keeps its opening steps, such as a run's lead-in, and goes on at `first_trial`.
    """
    index, trial = -1, 0
    given: Iterator[Answer] = iter(())
    answer: object = None
    while (step := advance(plan, answer)) is not None:
        if isinstance(step, Phase | Trial):
            index, trial = (index, step.number) if isinstance(step, Trial) else (index + 1, 0)
            given = iter(answers.get((index, trial), ()))
        if 0 <= index < phase or (index == phase and 0 < trial < first_trial):
            answer = next(given, Answer()) if isinstance(step, Ask) else None
        else:
            answer = yield step


def dry_walk(plan: Plan) -> Iterator[tuple[float, float, Step]]:
    """Every step with its onset in its phase and its duration, given typical answers."""
    onset_s, answer = 0.0, None
    for _ in range(MOST_STEPS):
        if (step := advance(plan, answer)) is None:
            return
        duration_s, answer = 0.0, None
        if isinstance(step, Phase):
            onset_s = 0.0
        elif isinstance(step, Ask):
            duration_s = min(step.typical_s, step.timeout_s or math.inf)
            answer = Answer(step.expected or step.keys[-1], duration_s)
        elif isinstance(step, Show | Deliver):
            duration_s = step.duration_s
        if not isinstance(step, Step) or not 0 <= duration_s < math.inf:
            raise BadInput(f"The plan yields {step!r:.80}, which is not a valid step.")
        yield onset_s, duration_s, step
        onset_s += duration_s
    raise BadInput(f"The plan has over {MOST_STEPS} steps. Does a loop never end?")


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

    @property
    def title(self) -> str:
        return f"{self.phase.name} {self.phase.number or ''}".strip()

    @property
    def tr_s(self) -> float | None:
        return self.phase.tr_s if isinstance(self.phase, Run) else None

    @property
    def volumes(self) -> int | None:
        return math.ceil(round(self.duration_s / self.tr_s, 6)) if self.tr_s else None

    @property
    def liquid_ml(self) -> dict[str, float]:
        doses = Counter((dose.liquid, dose.volume_ml) for _, dose in self.doses)
        totals = dict.fromkeys((liquid for liquid, _ in doses), 0.0)
        for (liquid, volume_ml), count in doses.items():
            totals[liquid] += count * volume_ml
        return totals


def outline(plan: Plan) -> list[Outline]:
    phases: list[Outline] = []
    known_since_s = 0.0
    for onset_s, duration_s, step in dry_walk(plan):
        if isinstance(step, Phase):
            phases.append(Outline(step))
        elif not phases:
            raise BadInput("A plan must yield a Phase or a Run before any other step.")
        current = phases[-1]
        if isinstance(step, Phase | Ask):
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
        elif isinstance(step, Ask):
            current.exact, current.buttons = False, max(current.buttons, *step.keys)
    return phases
