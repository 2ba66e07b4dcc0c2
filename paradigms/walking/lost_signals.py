"""The rule that a lost signal never leads to a stimulus, checked on paper."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from labfiles.errors import BadInput
from paradigms.plan.steps import Answer, Reading, Stimulate, Until
from paradigms.walking.answers import Options, Questions, Way, only_at, typical
from paradigms.walking.walk import Walked

_MOST_TURNS = 4  # of a trial's sampled questions, so many are lost singly
_LEVELS = {"very high": 1e6, "near zero": 1e-6, "very low": -1e6}  # past any plan's threshold


def check_lost_signals(
    walks: Sequence[Sequence[Walked]], walk: Callable[[Way], Sequence[Walked]], where: str
) -> None:
    """Refuse a plan that stimulates more without its signals than with some way of answering.

    They are lost for all questions, and for single ones of each trial. `walks` are those made so
    far. `walk` makes another, which is empty if the plan breaks off.
    """
    steps = [step for walked in walks for _, _, step in walked]
    keys = max((len(step.keys) for step in steps if isinstance(step, Until)), default=0)
    meeting: dict[str, Way] = {
        f"who meets condition {index + 1}": functools.partial(_meeting, index)
        for index in range(keys)
    } | {"who meets no condition": functools.partial(_meeting, keys)}
    ways = meeting | {
        f"whose signal is {word}": functools.partial(_at_level, level)
        for word, level in _LEVELS.items()
    }

    def check(among_others: Callable[[Way], Way]) -> None:
        given = _stimuli(walk(among_others(lost)))
        for how, way in ways.items() if given else ():
            if (walked := walk(among_others(way))) and (more := given - _stimuli(walked)):
                raise BadInput(
                    f"{where}: a lost signal would trigger {min(more)}, which someone {how} is "
                    "spared.",
                    "Give no stimulus after an answer whose `lost` is true.",
                )

    check(lambda way: way)
    turns = {one.turn for one in map(Questions().options, steps) if one and one.sampled}
    for turn in sorted(turns)[:_MOST_TURNS] if any(turns) else ():
        for others in meeting.values():
            check(functools.partial(only_at, turn, others))


def lost(options: Options) -> Answer:
    """The way of answering in which every signal is lost."""
    return Reading(lost=True) if options.sampled else typical(options)


def _stimuli(walked: Sequence[Walked]) -> Counter[str]:
    return Counter(step.name for _, _, step in walked if isinstance(step, Stimulate))


def _meeting(index: int, options: Options) -> Answer:
    if not (options.sampled and options.keys):
        return typical(options)
    if index >= len(options.keys):
        return options.no_answer
    return options.answer(options.keys[index], options.typical_s, 0.5)


def _at_level(level: float, options: Options) -> Answer:
    answer = typical(options)
    return replace(answer, peak=level, mean=level) if isinstance(answer, Reading) else answer
