"""Walking a plan with all effects off: to resume it, and to total it up."""

import math
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from devices.display.scene import Picture, Scale, Text
from labfiles.errors import BadInput
from paradigms.plan.past import Progress
from paradigms.plan.prepared import PreparedOutputs
from paradigms.plan.steps import (
    Ask,
    Count,
    Deliver,
    Listen,
    LookBack,
    Output,
    Phase,
    Plan,
    Play,
    Preload,
    Question,
    Ready,
    Record,
    Run,
    Screen,
    Slide,
    Step,
    Stimulate,
    Timed,
    Trial,
    event_name,
    is_gated,
    lasts_s,
    signals_of,
    timeout_of,
)
from paradigms.walking.answers import StubbornAnswers, Way, assume, silent, typical
from paradigms.walking.cursor import Answers, Cursor

Walked = tuple[float, float, Step]  # onset in its phase, duration, step
Writing = tuple[Text | Scale, ...]  # what there is to read on one screen
MOST_STEPS = 1_000_000
OPENING_S = 2.0  # a Ready this early in its phase is prepared before the phase begins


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
    cursor, stubborn, assumed = Cursor(plan, progress), StubbornAnswers(silent), set[int]()
    broken = _BrokenTrial(progress.answers_given, progress.doses_given)
    for step in cursor:
        if isinstance(step, Phase):
            assumed.clear()
        if isinstance(step, LookBack):
            continue
        index, trial = cursor.position
        passed_over = 0 <= index < phase or (index == phase and 0 < trial < first_trial)
        if not (passed_over or ((index, trial) == (phase, first_trial) and broken.had(step))):
            if not (isinstance(step, Record) and step.trial in assumed):
                cursor.answer = yield step
        elif (given := cursor.answer_in(answers)) is not None or not cursor.options:
            cursor.answer = given
        elif isinstance(plan, Tolerant):
            cursor.answer = cursor.options.no_answer
        else:
            cursor.answer = assume(stubborn(cursor.options))
            assumed.add(trial)


class _BrokenTrial:
    """Tells which steps of a trial that is taken up again must not come twice."""

    def __init__(self, answers: int, doses: int) -> None:
        self._answers, self._doses, self._dosed = answers, doses, doses > 0
        self._just_answered = False  # no screen has followed the last answer before the break

    def had(self, step: Step) -> bool:
        """Whether the step came up to the trial's last answer or gated output before the break.

        A trial that has had a gated output gets no further one. Nor does an output come that
        would have followed the last answer at once.
        """
        if isinstance(step, Trial | Preload | Listen):  # what follows may need these
            return False
        if isinstance(step, Ready):
            return self._dosed
        behind = self._answers > 0 or self._doses > 0
        if is_gated(step):
            self._doses -= 1
            behind |= self._dosed
        if isinstance(step, Output):
            return behind or self._just_answered
        if isinstance(step, Question | Screen):
            self._answers -= isinstance(step, Question)
            self._just_answered = behind and isinstance(step, Question)
        return behind


def dry_walk(plan: Plan, way: Way = typical) -> Iterator[Walked]:
    """Every step with its onset in its phase and its duration, answering in that `way`."""
    onset_s, cursor = 0.0, Cursor(plan)
    for count, step in enumerate(cursor):
        if count >= MOST_STEPS:
            raise BadInput(f"The plan has over {MOST_STEPS} steps.", "Does a loop never end?")
        if not isinstance(step, Step):
            raise BadInput(f"The plan yields {step!r:.80}, which is no step.", "Mend the plan.")
        duration_s, answer = lasts_s(step) or 0.0, None
        if cursor.options:
            answer = cursor.answer = way(cursor.options)
        if isinstance(step, Phase):
            onset_s = 0.0
        elif answer is not None and lasts_s(step) is None:
            duration_s = answer.rt_s if answer.rt_s is not None else timeout_of(step) or 0.0
        if not 0 <= duration_s < math.inf:
            raise BadInput(f"The plan has a step of {duration_s} s.", "Give it a real duration.")
        yield onset_s, duration_s, step
        onset_s += duration_s


class DoseSize(NamedTuple):
    liquid: str
    volume_ml: float
    rate_ml_min: float


@dataclass
class Outline:
    """One phase in numbers. Where it waits for answers, its duration is an estimate."""

    phase: Phase
    duration_s: float = 0.0
    exact: bool = True
    trials: int = 0
    last_trial: int = 0
    buttons: int = 0
    # With their onsets. Those that a Ready prepared in vain are among them, unlike in `given`.
    doses: list[tuple[float, Deliver]] = field(default_factory=list)
    notice_s: float = math.inf  # the least time by which a dose is known in advance
    spare_s: float = 0.0  # how much longer other answers can make it
    height_deg: float = 0.0  # of a screen that holds every picture sized in degrees
    outputs: dict[type, list[tuple[float, Any]]] = field(default_factory=dict)  # by kind of step
    ready_s: float = math.inf  # the least time by which a given dose's Ready is known in advance
    most_ready: int = 0  # lines at one time
    spare_ml: float = 0.0  # the most that one trial prepares and does not give
    train_notice_s: float = math.inf  # as `notice_s`, counted from its Ready if it has one
    spare_trains: list[Stimulate] = field(default_factory=list)  # prepared in vain
    # Where other answers give more than the typical ones: the most, by liquid and by stimulator.
    most_ml: dict[str, float] = field(default_factory=dict)
    most_stimuli: dict[str, int] = field(default_factory=dict)
    held_markers: bool = False
    signals: set[str] = field(default_factory=set)  # that it watches or shows
    events: set[tuple[str, int | None]] = field(default_factory=set)  # name, and own marker
    writing: set[Writing] = field(default_factory=set, repr=False)

    starts: list[tuple[float, int]] = field(default_factory=list, repr=False)  # of each trial
    tightest: dict[str, int] = field(default_factory=dict)  # the trial of each least notice
    _counted: dict[tuple[bool, int], Counter[DoseSize]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def title(self) -> str:
        return self.phase.title

    def place(self, onset_s: float) -> str:
        """The place of an onset in words, such as "run 1, trial 3"."""
        return self.titled(max((n for start_s, n in self.starts if start_s <= onset_s), default=0))

    def titled(self, trial: int) -> str:
        return f"{self.title}, trial {trial}" if trial else self.title

    def note_notice(self, kind: str, notice_s: float) -> None:
        """Keep the least of `notice_s`, `ready_s` or `train_notice_s`, with its trial."""
        if notice_s < getattr(self, kind) - 1e-9:
            setattr(self, kind, notice_s)
            self.tightest[kind] = self.last_trial

    @property
    def given(self) -> list[tuple[float, Deliver]]:
        return self.outputs.get(Deliver, [])

    def dose_counts(self, *, given: bool = False) -> Counter[DoseSize]:
        """Of `doses`, or of those `given`. Counted once, since the console asks again and again."""
        doses = self.given if given else self.doses
        if (key := (given, len(doses))) not in self._counted:
            sizes = (DoseSize(one.liquid, one.volume_ml, one.rate_ml_min) for _, one in doses)
            self._counted[key] = Counter(sizes)
        return self._counted[key]

    @property
    def trains(self) -> list[tuple[float, Stimulate]]:
        return self.outputs.get(Stimulate, [])

    @property
    def plays(self) -> list[tuple[float, Play]]:
        return self.outputs.get(Play, [])

    @property
    def gated(self) -> bool:
        """Whether it gives or prepares anything that passes the gate, which must then be armed."""
        given = any(steps[0][1].gated for steps in self.outputs.values())
        return given or bool(self.doses or self.stimuli)

    @property
    def stimuli(self) -> dict[str, int]:
        """How many trains, by stimulator."""
        return {name: len(steps) for name, steps in trains_of([self]).items()}

    @property
    def tr_s(self) -> float | None:
        return self.phase.tr_s if isinstance(self.phase, Run) else None

    @property
    def volumes(self) -> int | None:
        """The volumes to set on the scanner.

        Unless the length is `exact`, they are enough for the slowest answers.
        """
        if not (isinstance(self.phase, Run) and self.tr_s):
            return None
        longest_s = self.phase.longest_s or self.duration_s + self.spare_s
        return math.ceil(round(longest_s / self.tr_s, 6))

    @property
    def liquid_ml(self) -> dict[str, float]:
        doses = Counter((dose.liquid, dose.volume_ml) for _, dose in self.given)
        totals = dict.fromkeys((liquid for liquid, _ in doses), 0.0)
        for (liquid, volume_ml), count in doses.items():
            totals[liquid] += count * volume_ml
        return totals


def liquids_of(phases: Iterable[Outline]) -> list[str]:
    """The liquids that these phases give or prepare."""
    return sorted({dose.liquid for phase in phases for _, dose in phase.doses})


def trains_of(phases: Iterable[Outline]) -> dict[str, list[Stimulate]]:
    """The phases' trains, by stimulator. One that is only made ready has none."""
    found: dict[str, list[Stimulate]] = {}
    for phase in phases:
        for _, step in phase.trains:
            found.setdefault(step.name, []).append(step)
        for step in phase.spare_trains:
            found.setdefault(step.name, [])
    return found


def writing_in(step: Step) -> Writing:
    scenes = step.scenes if isinstance(step, Screen | Preload) else ()
    items = dict.fromkeys(item for scene in scenes for item in scene.items)
    return tuple(item for item in items if isinstance(item, Text | Scale))


def outline(plan: Plan) -> list[Outline]:
    """Each phase in numbers, given typical answers."""
    return outline_of(dry_walk(plan))


def outline_of(walked: Iterable[Walked]) -> list[Outline]:
    phases: list[Outline] = []
    known_since_s = 0.0  # the steps up to the next question can be read from then on
    prepared = PreparedOutputs[tuple[float, float]]()  # its onset, and since when it was known

    def note_lapsed(step: Step | None) -> None:
        prepared.follow(step)
        if lapsed := [(onset_s, ready.output) for ready, (onset_s, _) in prepared.lapsed()]:
            unused = [(onset_s, one) for onset_s, one in lapsed if isinstance(one, Deliver)]
            phases[-1].spare_trains += [one for _, one in lapsed if isinstance(one, Stimulate)]
            phases[-1].doses += unused
            phases[-1].spare_ml = max(phases[-1].spare_ml, sum(d.volume_ml for _, d in unused))

    def doses_known_s() -> list[float]:
        return [
            since_s for (kind, _), (_, (_, since_s)) in prepared.held.items() if kind is Deliver
        ]

    for onset_s, duration_s, step in walked:
        note_lapsed(step)
        if isinstance(step, Phase):
            phases.append(Outline(step, exact=not (isinstance(step, Run) and step.longest_s)))
        elif not phases:
            raise BadInput("A plan must yield a Phase or a Run before any other step.")
        current = phases[-1]
        if isinstance(step, Phase | Question):
            known_since_s = onset_s + duration_s
        if isinstance(step, Timed):
            current.duration_s = onset_s + duration_s
            if name := event_name(step):
                current.events.add((name, step.marker))
        if isinstance(step, Output):
            current.outputs.setdefault(type(step), []).append((onset_s, step))
        if isinstance(step, Trial):
            if step.number <= current.last_trial:
                raise BadInput(f"In {current.title}, number the trials upward from 1.")
            current.trials, current.last_trial = current.trials + 1, step.number
            current.starts.append((onset_s, step.number))
        elif isinstance(step, Ready):  # a phase waits for those that it opens with
            opening = onset_s < OPENING_S and not (known_since_s or current.given or current.trains)
            prepared.hold(step, (onset_s, -math.inf if opening else known_since_s))
            current.most_ready = max(current.most_ready, len(doses_known_s()))
        elif isinstance(step, Deliver):
            # The pumps on a port are loaded in turn, so a prepared dose waits for the last.
            latest_s = max(doses_known_s(), default=0)
            if prepared.take(step):
                current.note_notice("ready_s", onset_s - latest_s)
            else:
                current.note_notice("notice_s", onset_s - known_since_s)
            current.doses.append((onset_s, step))
        elif isinstance(step, Stimulate):
            _, since_s = prepared.take(step) or (onset_s, known_since_s)
            current.note_notice("train_notice_s", onset_s - since_s)
        elif lasts_s(step) is None:
            current.exact = False
            current.spare_s += (timeout_of(step) or duration_s) - duration_s
        current.held_markers |= isinstance(step, Screen) and step.hold_marker
        for item in step.first_scene.items if isinstance(step, Screen) else ():
            if item.degrees and isinstance(item, Picture):
                current.height_deg = max(current.height_deg, item.height + 2 * abs(item.y))
        current.signals |= signals_of(step)
        current.writing.add(writing_in(step))
        if isinstance(step, Ask | Count | Listen | Slide):
            current.buttons = max((current.buttons, *step.keys))
    note_lapsed(None)
    return phases
