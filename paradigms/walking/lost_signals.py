"""The rule that a lost signal never leads to a stimulus, checked on paper."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence

from labfiles.errors import BadInput
from paradigms.plan.steps import Answer, Reading, Stimulate, Until, Watching
from paradigms.walking.answers import Options, Way, typical
from paradigms.walking.walk import Walked


def check_lost_signals(
    usual: Sequence[Walked], explore: Callable[[str, Way], list[Walked]], where: str
) -> None:
    """Refuse a plan that stimulates more without its signals than with some way of answering.

    `explore` walks the plan in a way, which its first argument describes.
    """
    if not any(isinstance(step, Watching) for _, _, step in usual):
        return
    given = _stimuli(explore("whose signals are lost", _lost))
    keys = max((len(step.keys) for _, _, step in usual if isinstance(step, Until)), default=0)
    for index in range(keys + 1) if given else ():
        how = f"who meets condition {index + 1}" if index < keys else "who meets no condition"
        if more := given - _stimuli(explore(how, functools.partial(_meeting, index))):
            raise BadInput(
                f"{where}: a lost signal would trigger {min(more)}, which someone {how} is spared.",
                "Give no stimulus after an answer whose `lost` is true.",
            )


def _stimuli(walked: Sequence[Walked]) -> Counter[str]:
    return Counter(step.name for _, _, step in walked if isinstance(step, Stimulate))


def _lost(options: Options) -> Answer:
    return Reading(lost=True) if options.sampled else typical(options)


def _meeting(index: int, options: Options) -> Answer:
    if not (options.sampled and options.keys):
        return typical(options)
    if index >= len(options.keys):
        return options.no_answer
    return options.answer(options.keys[index], options.typical_s, 0.5)
