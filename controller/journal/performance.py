"""Whether the participant is doing the task: their assignment, responses and missed answers.

It reads a `History` alone, so the console during a run and the report afterwards show the same.
"""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from controller.bus.messages.lifecycle import Header
from controller.bus.messages.visit import Columns
from controller.journal.attempt import Attempt
from controller.journal.history import History
from devices.display.scene import Picture
from paradigms.loading.catalogue import BUILT_IN, find_paradigm
from paradigms.plan.overview import Assigned, Overview, Response

MOST_CONDITIONS = 6  # a response with more is drawn as one series
_FEWEST_MISSED, _FEWEST_VALUES = 2, 4  # fewer say nothing of the person
# The first of these that a phase has is drawn, if the paradigm names no response.
_USUAL = (Response("rating"), Response("correct"), Response("response_time"))
_USUAL_ASSIGNED = Assigned("stim_file", by="trial_type")  # if the paradigm names none
_MOST_USUAL_FACTS = 12  # with more, the pictures are a stock and not an assignment
_NAMES = {"stim_file": "picture", "trial_type": "event", "response_time": "response time (s)"}


@dataclass(frozen=True)
class Assignment:
    """One fact, such as that the `condition` CS+ had as `what`, its cue, the `value` cue-2."""

    by: str  # the kind of condition, such as role
    condition: str
    what: str
    value: str
    phases: list[str]  # the titles of those in which it held


@dataclass(frozen=True)
class Series:
    condition: str  # empty if the response is not split
    trials: list[int]
    values: list[float]
    mean: float


@dataclass(frozen=True)
class Responses:
    """One chart: a response by trial, with a series for each condition."""

    name: str
    series: list[Series]
    declared: bool  # by the paradigm
    yes_or_no: bool = False  # every value is 0 or 1


@dataclass(frozen=True)
class PhasePerformance:
    phase: int
    title: str
    trials: int  # the latest that was begun
    asked: int  # the trials that called for an answer
    missed: list[int]  # those of them that got none
    missed_in_a_row: int  # up to the latest that called for one
    responses: list[Responses]
    lapses: list[str]  # each is a sentence on why this counts as not doing the task


@dataclass(frozen=True)
class Performance:
    assigned: list[Assignment]
    phases: list[PhasePerformance]


@dataclass
class _Trial:
    columns: Columns = field(default_factory=dict)
    questions: int = 0
    answered: bool = False

    @property
    def called_for_answer(self) -> bool:
        """Whether an answer was due.

        None is if holding still was `correct`, as in a no-go trial.
        """
        return self.answered or (self.questions > 0 and self.columns.get("correct") != 1)


def performance(history: History, phase: int | None = None) -> Performance:
    """How the participant did in every phase, or in that one.

    It covers the attempts that count, and the one under way.
    """
    overview = _overview(history.headers[-1]) if history.headers else Overview()
    begun = {attempt.start.phase for attempt in history.attempts} if phase is None else {phase}
    counting = [one for index in sorted(begun) if (one := history.account(index).attempts)]
    return Performance(
        _assigned(overview, [attempt for attempts in counting for attempt in attempts]),
        [_phase(overview, attempts, attempts[-1] is history.current) for attempts in counting],
    )


def _overview(header: Header) -> Overview:
    """A journal that stores none has its built-in paradigm's. A lab's code is never run."""
    if header.overview is None and header.paradigm and header.paradigm in BUILT_IN.values():
        return find_paradigm(header.paradigm).overview
    return header.overview or Overview()


def _worded(overview: Overview, name: object) -> str:
    text = str(name)
    return overview.names.get(text) or _NAMES.get(text, text)


def _assigned(overview: Overview, attempts: list[Attempt]) -> list[Assignment]:
    found: dict[tuple[str, ...], dict[str, None]] = {}
    rules = overview.assigned or [_USUAL_ASSIGNED]
    for attempt in attempts:
        wanted = [one for one in rules if one.phase in (None, attempt.start.name)]
        for row in _rows(attempt) if wanted else ():
            for one in wanted:
                fact = (one.by, row.get(one.by), one.column, row.get(one.column))
                if None not in fact:
                    worded = tuple(_worded(overview, part) for part in fact)
                    found.setdefault(worded, {})[attempt.title] = None
    if not overview.assigned and len(found) > _MOST_USUAL_FACTS:
        return []
    return [
        Assignment(by, condition, what, value.removesuffix(".png"), list(titles))
        for (by, condition, what, value), titles in found.items()
    ]


def _rows(attempt: Attempt) -> Iterator[Columns]:
    """The paradigm's columns of each named screen, and of each record."""
    for flip in attempt.flips:
        if flip.event:
            pictures = flip.scene.find(Picture)
            shown = f"{pictures[0].name}.png" if len(pictures) == 1 else None
            yield {"trial_type": flip.event, "stim_file": shown, **flip.columns}
    yield from attempt.records.values()


def _trials(attempts: list[Attempt]) -> dict[int, _Trial]:
    """The attempts' trials by number. A later attempt replaces those that it asked again."""
    trials: dict[int, _Trial] = {}
    for attempt in attempts:
        again = attempt.start.first_trial + attempt.start.mid_trial
        trials = {number: trial for number, trial in trials.items() if number < again}
        for flip in attempt.flips:
            trials.setdefault(flip.trial, _Trial()).columns |= flip.columns
        for answer in attempt.answers:
            if answer.reading and answer.rt_s is None:
                continue  # a measure, a held fixation or a lost signal is no missed question
            trial = trials.setdefault(answer.trial, _Trial())
            trial.questions += 1
            if not trial.answered and answer.rt_s is not None:
                trial.answered = True
                trial.columns.setdefault("response_time", answer.rt_s)
        for number, columns in attempt.records.items():
            trials.setdefault(number, _Trial()).columns |= columns
    return {number: trials[number] for number in sorted(trials) if number}


def _phase(overview: Overview, attempts: list[Attempt], under_way: bool) -> PhasePerformance:
    trials, last = _trials(attempts), attempts[-1]
    asked = [number for number, trial in trials.items() if trial.called_for_answer]
    if under_way:  # its trial may yet be answered
        asked = [number for number in asked if number != last.trial or trials[number].answered]
    missed = [number for number in asked if not trials[number].answered]
    latest_answer = max(set(asked) - set(missed), default=0)
    lapses = []
    if len(missed) >= _FEWEST_MISSED and len(missed) > overview.most_missed * len(asked):
        lapses.append(f"{len(missed)} of {len(asked)} trials got no answer.")
    declared = [one for one in overview.responses if one.phase in (None, last.start.name)]
    lapses += [words for one in declared for words in _shortfalls(overview, one, trials)]
    charts = [chart for one in declared if (chart := _chart(overview, one, trials, True))]
    split = (replace(one, by=_usual_condition(trials)) for one in _USUAL)
    usual = (chart for one in split if (chart := _chart(overview, one, trials, False)))
    if not overview.responses and (chart := next(usual, None)):
        charts = [chart]
    in_a_row = sum(number > latest_answer for number in missed)
    return PhasePerformance(
        last.start.phase, last.title, max(trials, default=0), len(asked), missed, in_a_row,
        charts, lapses,
    )  # fmt: skip


def _usual_condition(trials: dict[int, _Trial]) -> str | None:
    """`role`, or else the first column that puts every trial in one of a few named classes."""
    first = next(iter(trials.values()), _Trial())
    for name in sorted(first.columns, key=lambda name: name != "role"):
        levels = {trial.columns.get(name) for trial in trials.values()}
        if 1 < len(levels) <= MOST_CONDITIONS and all(isinstance(one, str) for one in levels):
            return name
    return None


def _values(trials: dict[int, _Trial], column: str) -> dict[int, float]:
    cells = ((number, trial.columns.get(column)) for number, trial in trials.items())
    return {n: cell for n, cell in cells if isinstance(cell, int | float) and math.isfinite(cell)}


def _shortfalls(overview: Overview, response: Response, trials: dict[int, _Trial]) -> Iterator[str]:
    for column in response.columns:
        values, least = _values(trials, column).values(), response.at_least
        if least is None or len(values) < _FEWEST_VALUES:
            continue
        if (mean := statistics.fmean(values)) < least:
            name = _worded(overview, column)
            yield f"The mean of “{name}” was {mean:.2f}, and the task needs {least:g}."


def _chart(
    overview: Overview, response: Response, trials: dict[int, _Trial], declared: bool
) -> Responses | None:
    """One response by trial. None if the phase has no value of it."""
    several, points = len(response.columns) > 1, dict[str, dict[int, float]]()
    for column in response.columns:
        values = _values(trials, column)
        levels = {number: trials[number].columns.get(response.by or "") for number in values}
        split = len(set(levels.values())) * len(response.columns) <= MOST_CONDITIONS
        for number, value in values.items():
            parts = [column if several else None, levels[number] if split else None]
            condition = ", ".join(_worded(overview, part) for part in parts if part is not None)
            points.setdefault(condition, {})[number] = value
    series = [
        Series(condition, list(own), list(own.values()), statistics.fmean(own.values()))
        for condition, own in sorted(points.items())
    ]
    name = " and ".join(_worded(overview, column) for column in response.columns)
    binary = all(set(one.values) <= {0, 1} for one in series) and response.columns != ["rating"]
    return Responses(name, series, declared, binary) if series else None
