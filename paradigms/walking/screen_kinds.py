"""One example of each kind of screen that a plan can show."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from devices.display.scene import Item, Picture, Scale, Scene, Text
from paradigms.plan.steps import Phase, Plan, Screen, Slide
from paradigms.walking.answers import StubbornAnswers, nth_key, silent, typical
from paradigms.walking.walk import dry_walk

MOST_ALIKE = 24  # that differ only in their words, as a list of words to learn does
_WAYS = (typical, functools.partial(nth_key, 0), functools.partial(nth_key, 1), silent)


@dataclass
class Example:
    phase: str
    event: str | None
    scene: Scene
    more: int = 0  # kinds with other words, which follow this one and are left out


def screen_kinds(new_plan: Callable[[], Plan]) -> list[Example]:
    """An example of each kind of screen in each phase.

    They come from walks with typical answers, the first two keys and time-outs.

    A phase's screens are of one kind if they differ only in pictures, places and numbers.
    """
    by_phase: dict[str, list[Example]] = {}
    seen, alike = set[Hashable](), dict[Hashable, list[Example]]()
    for example in _screens(new_plan):
        items, examples = example.scene.items, by_phase.setdefault(example.phase, [])
        # A blank screen is of one kind in all phases.
        place = (example.phase, example.event) if items else None
        kind = (place, example.scene.background, frozenset(Counter(map(_kind, items)).items()))
        if kind in seen:
            continue
        seen.add(kind)
        others = alike.setdefault((place, *map(type, items)), [])
        if len(others) < MOST_ALIKE:
            others.append(example)
            examples.append(example)
        else:
            others[-1].more += 1
    return [example for examples in by_phase.values() for example in examples]


def _screens(new_plan: Callable[[], Plan]) -> Iterator[Example]:
    phase = ""
    for way in _WAYS:
        for _, _, step in dry_walk(new_plan(), StubbornAnswers(way)):
            if isinstance(step, Phase):
                phase = step.name
            elif isinstance(step, Screen):
                scenes = step.scenes[:1] if isinstance(step, Slide) else step.scenes
                yield from (Example(phase, step.event, scene) for scene in scenes)


def _kind(item: Item) -> Hashable:
    match item:
        case Text():
            return re.sub(r"[-+−]?\d+", "0", item.text), item.colour
        case Scale():
            return item.labels, item.low, item.high
        case Picture():
            return Picture
    return type(item), getattr(item, "colour", None)
