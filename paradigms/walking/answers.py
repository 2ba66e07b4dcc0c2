"""Answers that a participant could give, for walking a plan without one."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from paradigms.plan.steps import (
    Answer,
    Ask,
    Collect,
    Count,
    Listen,
    Measure,
    Phase,
    Point,
    Presses,
    Question,
    Reading,
    Show,
    Slide,
    Step,
    Trial,
    Until,
    lasts_s,
)

FASTEST_S = 0.15
SLOWEST_S = 10.0  # where a question has no time-out
_TYPICAL_LISTEN_S = 0.5
_TYPICAL_PRESS_S = 0.5  # between the presses of a Count
_TYPICAL_PEAK = 100.0  # of a signal, whose units a plan cannot know
_ADMITTING = Question | Listen | Phase  # the steps that admit answers, or bear on them
_TURN = 60  # answers in a row


@dataclass(frozen=True)
class Assumed(Answer):
    """Stands in for an answer that was never given, in a trial that is passed over."""


@dataclass(frozen=True)
class _AssumedPresses(Presses, Assumed):
    pass


@dataclass(frozen=True)
class _AssumedReading(Reading, Assumed):
    pass


def assume(answer: Answer) -> Assumed:
    kinds: dict[type, type[Assumed]] = {Presses: _AssumedPresses, Reading: _AssumedReading}
    return kinds.get(type(answer), Assumed)(**vars(answer))


@dataclass(frozen=True)
class Options:
    """What one question admits. Without keys, it wants a place on a scale."""

    phase: int  # its index in the plan
    keys: Sequence[int]
    limit_s: float | None
    typical_s: float
    expected: int | None = None
    counting: bool = False  # it takes every press until its limit
    sampled: bool = False  # signals answer it. Without keys, it measures one
    turn: int = 0  # how many questions came before it in its trial

    @property
    def no_answer(self) -> Answer:
        if self.sampled:
            return _reading(None, None, 0) if self.keys else Reading(lost=True)
        return Presses() if self.counting else Answer()

    def answer(self, key: int | None, rt_s: float, place: float) -> Answer:
        """Where presses are counted, the key is pressed again every `rt_s`."""
        if self.sampled:
            return _reading(key, key and min(rt_s, self.limit_s or 0), place)
        if self.counting:
            count = int((self.limit_s or 0) / max(rt_s, FASTEST_S))
            return Presses.of([Answer(key, round(n * rt_s, 4)) for n in range(1, count + 1)])
        if self.limit_s is not None:
            if self.limit_s <= 0:
                return Answer()
            rt_s = min(rt_s, self.limit_s)
        return Answer(key, rt_s) if self.keys else Answer(None, rt_s, place)


def _reading(key: int | None, rt_s: float | None, place: float) -> Reading:
    peak = _TYPICAL_PEAK * (0.1 + 1.8 * place)
    return Reading(key, rt_s, peak=peak, mean=peak / 2)


Way = Callable[[Options], Answer]


class Questions:
    """Follows a plan's steps, since what a `Collect` admits depends on those before it."""

    def __init__(self) -> None:
        self._listen: Listen | None = None
        self._phase, self._listened_s, self._turn = -1, 0.0, 0

    def options(self, step: Step) -> Options | None:
        """The answers that a question admits, or None for another step. Call it with every step."""
        if isinstance(step, Show):  # most are, and every walk comes through here
            self._listened_s += step.duration_s or 0
            return None
        turn, options = 0 if isinstance(step, Phase | Trial) else self._turn, self._admitted(step)
        self._turn = turn + (options is not None)
        return replace(options, turn=turn) if options and turn else options

    def _admitted(self, step: Step) -> Options | None:
        self._listened_s += lasts_s(step) or 0
        if not isinstance(step, _ADMITTING):
            return None
        if isinstance(step, Count):
            return Options(self._phase, step.keys, step.duration_s, _TYPICAL_PRESS_S, counting=True)
        if isinstance(step, Measure):
            return Options(self._phase, (), step.duration_s, step.duration_s, sampled=True)
        if isinstance(step, Until):
            self._listened_s += min(step.typical_s, step.timeout_s)
            return Options(
                self._phase, step.keys, step.timeout_s, step.typical_s, step.expected, sampled=True
            )
        if isinstance(step, Ask | Point | Slide):
            limit_s = step.timeout_s or None
            self._listened_s += 0 if lasts_s(step) else min(step.typical_s, limit_s or math.inf)
            if not isinstance(step, Ask):
                keys = step.keys if isinstance(step, Point) else ()
                return Options(self._phase, keys, limit_s, step.typical_s)
            return Options(self._phase, step.keys, limit_s, step.typical_s, step.expected)
        elif isinstance(step, Listen | Phase):
            self._phase += isinstance(step, Phase)
            self._listen, self._listened_s = step if isinstance(step, Listen) else None, 0.0
        elif isinstance(step, Collect):
            listen, self._listen = self._listen, None
            if listen is None:
                return Options(self._phase, (), 0, 0)
            limit_s = self._listened_s - Collect.EARLY_S
            return Options(self._phase, listen.keys, limit_s, _TYPICAL_LISTEN_S, listen.expected)
        return None


def typical(options: Options) -> Answer:
    """The expected key or else the last, or a click in the middle, after the typical time."""
    last = options.keys[-1] if options.keys else None
    key = options.expected if options.expected in options.keys else last
    return options.answer(key, options.typical_s, 0.5)


def silent(options: Options) -> Answer:
    """A time-out, if the question has one."""
    return typical(options) if options.limit_s is None else options.no_answer


def nth_key(index: int, options: Options, hasty: bool = False) -> Answer:
    """The answer with that key.

    Even indices are the fastest and click at the left end; odd ones the slowest, and right.
    """
    key = options.keys[index % len(options.keys)] if options.keys else None
    rt_s = _slowest_s(options) if index % 2 and not hasty else FASTEST_S
    return options.answer(key, rt_s, float(index % 2))


def by_chance(rng: random.Random, options: Options) -> Answer:
    if options.limit_s is not None and rng.random() < 0.2:
        return options.no_answer
    key = rng.choice(options.keys) if options.keys else None
    rt_s = FASTEST_S + (_slowest_s(options) - FASTEST_S) * rng.random() ** 2
    return options.answer(key, round(rt_s, 4), round(rng.random(), 4))


def only_at(turn: int, others: Way, way: Way) -> Way:
    """One question of each trial is answered in that `way`, and the rest as `others` has it."""
    return lambda options: way(options) if options.turn == turn else others(options)


def _slowest_s(options: Options) -> float:
    return SLOWEST_S if options.limit_s is None else options.limit_s


class StubbornAnswers:
    """Answers in one way, and yet gets out of a loop that waits for another answer.

    In each phase it keeps to `way` for `patience` questions. Then typical answers and seeded
    chance take turns.
    """

    def __init__(self, way: Way, patience: int = 200) -> None:
        self._way, self._patience = way, patience
        self._phase, self._asked, self._rng = -1, 0, random.Random(0)
        self.gave_up: set[int] = set()  # the phases in which its patience ran out

    def __call__(self, options: Options) -> Answer:
        if options.phase != self._phase:
            self._phase, self._asked, self._rng = options.phase, 0, random.Random(0)
        beyond, self._asked = self._asked - self._patience, self._asked + 1
        if beyond < 0:
            return self._way(options)
        self.gave_up.add(options.phase)
        return by_chance(self._rng, options) if beyond // _TURN % 2 else typical(options)
