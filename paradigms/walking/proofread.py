"""Finding the slips in a lab's plan on paper, rather than with someone in the scanner."""

import functools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from PIL import Image

from labfiles.errors import BadInput
from labfiles.settings import Settings
from paradigms.loading.guard import Findings, GuardedPlan
from paradigms.media.pictures import Pictures, check_size, to_png
from paradigms.media.sounds import storable_names
from paradigms.plan.earlier import NoEarlierVisit
from paradigms.plan.files import MissingFile
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.prepared import Device, device_of
from paradigms.plan.steps import (
    Answer,
    Ask,
    Count,
    Deliver,
    Listen,
    Phase,
    Plan,
    Point,
    Question,
    Ready,
    Stimulate,
    Trial,
    Until,
    Watching,
)
from paradigms.walking.answers import (
    Options,
    StubbornAnswers,
    Way,
    by_chance,
    nth_key,
    silent,
    typical,
)
from paradigms.walking.lost_signals import check_lost_signals, lost
from paradigms.walking.preparations import with_preparations
from paradigms.walking.walk import Outline, Walked, Writing, dry_walk, outline_of, writing_in

_RANDOM_WALKS, _RANDOM_STEPS = 100, 20_000  # whichever is reached first
_SPARE_QUESTIONS = 50
MOST_FINDINGS = 50


class Proof(NamedTuple):
    pictures: set[str]
    branches: list[list[Outline]]  # where each key, the time-outs, and chance with new outputs lead
    writing: set[Writing]  # of every screen that a walk came to


class Slips(BadInput):
    """All that proofreading found, one to a line. `phases` are the typical ones, if known."""

    phases: Sequence[Outline] = ()
    protocol: Any = None  # the one that was being loaded


def proofread(
    paradigm: Paradigm[Any],
    settings: Settings,
    where: str,
    person: Callable[[str], Subject] = Subject,
) -> Proof:
    """Walk the plan with typical answers, each key, time-outs and chance. Raises `Slips`.

    `person` makes the subject of a walk from an ID.
    """
    pictures = _pictures(paradigm.stimuli(settings), where)
    sounds = storable_names(paradigm.sounds(settings), where)
    if paradigm.methods:
        paradigm.methods(settings)
    plan, found, slips = paradigm.plan, Findings(), list[BadInput]()
    if isinstance(plan, GuardedPlan):
        slips += map(BadInput, plan.forgotten_yields)
        plan = functools.partial(plan, pictures=pictures, sounds=sounds, found=found)
    writing: set[Writing] = set()

    def new_plan(subject: Subject) -> Plan:
        return with_preparations(lambda: plan(settings, subject))

    def explore(number: int, how: str = "", way: Way = typical) -> list[Walked]:
        """Walk one person's plan, and note its slips. Empty if one ends the walk."""
        subject, known, walked = person(f"{number:02}"), len(found), []
        try:
            if not (walked := _walk(new_plan, subject, where, way)):
                raise BadInput(f"{where}: the plan is empty.", "Yield a Phase or a Run first.")
        except (NoEarlierVisit, MissingFile):
            if not (slips and how):
                raise
        except BadInput as slip:  # the same line may end other walks, at other trials
            found.setdefault((re.sub(r"trial \d+", "", slip.cause), ""), slip)
        whom = f" This happens to subject {subject.id}, {how}." if how else ""
        slips.extend(BadInput(s.cause + whom, s.remedy) for s in list(found.values())[known:])
        writing.update(writing_in(step) for _, _, step in walked)
        return walked

    branches: list[list[Outline]] = []
    if (first := explore(1)) and (second := explore(2)):
        patience = max(_most_questions(first), _most_questions(second)) + _SPARE_QUESTIONS

        def branch(number: int, how: str, way: Way) -> list[Walked]:
            return explore(number, how, StubbornAnswers(way, patience))

        def supposing(number: int, way: Way) -> list[Walked]:
            """Walk a plan with answers that need not be possible, so without reporting slips."""
            subject, stubborn = person(f"{number:02}"), StubbornAnswers(way, patience)
            try:
                return list(dry_walk(paradigm.plan(settings, subject), stubborn))
            except BadInput:
                return []

        ways = enumerate(_ways(first + second))
        walks = [branch(index % 2 + 1, *way) for index, way in ways]
        branches, walks = [outline_of(walked) for walked in walks], [first, second, *walks]
        try:
            if any(isinstance(step, Watching) for walked in walks for _, _, step in walked):
                walks.append(branch(1, "whose signals are lost", lost))
                for number in (1, 2):
                    check_lost_signals(walks, functools.partial(supposing, number), where)
        except BadInput as slip:
            slips.append(slip)
        known = {output for walked in walks for output in _gated_outputs(walked)}
        steps = 0 if all(branches) else _RANDOM_STEPS  # a walk that breaks may take long
        for number in range(1, _RANDOM_WALKS + 1):
            if steps >= _RANDOM_STEPS:
                break
            walked = branch(number, "with some answers", _chance(number))
            steps += len(walked) or _RANDOM_STEPS
            if branches and not (reached := _gated_outputs(walked)) <= known:
                known |= reached
                branches.append(outline_of(walked))
    if slips:
        *others, last = slips[:MOST_FINDINGS]
        error = Slips("\n".join([*map(str, others), last.cause]), last.remedy)
        error.phases = outline_of(first)
        raise error
    return Proof(pictures, branches, writing)


def _gated_outputs(walked: list[Walked]) -> set[tuple[str, Device]]:
    """The liquids and stimulators that give something, each with its phase's title."""
    found, title = set(), ""
    for _, _, step in walked:
        if isinstance(step, Phase):
            title = step.title
        elif isinstance(step, Deliver | Stimulate):
            found.add((title, device_of(step)))
    return found


def _chance(seed: int) -> Way:
    """Some seeds are mostly right, and some mostly guess."""
    rng = random.Random(seed)
    skill = (0.0, 0.5, 0.9)[seed % 3]
    return lambda options: typical(options) if rng.random() < skill else by_chance(rng, options)


def _ways(walked: list[Walked]) -> Iterator[tuple[str, Way]]:
    if not any(isinstance(step, Question) for _, _, step in walked):
        return
    keyed = (
        step for _, _, step in walked if isinstance(step, Ask | Count | Listen | Point | Until)
    )
    keys = max((len(step.keys) for step in keyed), default=0)
    for index in range(max(keys, 2)):
        speed = "slowly" if index % 2 else "at once"
        how = f"who answers {speed}, with choice {index + 1} of each question"
        yield how, functools.partial(nth_key, index)
    if any(isinstance(step, Ready) for _, _, step in walked):  # haste brings doses closest
        for index in range(1, keys, 2):
            how = f"who answers at once, with choice {index + 1} of each question"
            yield how, functools.partial(nth_key, index, hasty=True)
    yield "who lets questions time out", silent


def _most_questions(walked: list[Walked]) -> int:
    """The most questions that any one phase asks."""
    phase, asked = 0, Counter[int]()
    for _, _, step in walked:
        phase += isinstance(step, Phase)
        asked[phase] += isinstance(step, Question)
    return max(asked.values())


def _walk(
    new_plan: Callable[[Subject], Plan], subject: Subject, where: str, way: Way = typical
) -> list[Walked]:
    """One walk, and a second with the same answers, to see that the plan can be replayed."""
    answers: list[Answer] = []

    def first(options: Options) -> Answer:
        answers.append(way(options))
        return answers[-1]

    walked, phase, trial = [], "the start", ""
    again = dry_walk(new_plan(subject), lambda _: answers[-1] if answers else Answer())
    for one, other in zip_longest(dry_walk(new_plan(subject), first), again):
        if one != other:
            raise BadInput(
                f"{where}, {phase}{trial}: two walks differ, at {(one or other)[2]!r:.80}.",
                "Take all chance from subject.rng(), and keep no state outside the plan.",
            )
        walked.append(one)
        if isinstance(step := one[2], Phase):
            phase, trial = step.title, ""
        elif isinstance(step, Trial):
            trial = f", trial {step.number}"
    return walked


def _pictures(pictures: Mapping[str, Image.Image], where: str) -> set[str]:
    """The pictures' names, once it is sure that each can be stored under its own."""
    files: dict[str, str] = {}
    lazy = isinstance(pictures, Pictures)  # its files are read only if a visit can show them
    for key, picture in (pictures.data if isinstance(pictures, Pictures) else pictures).items():
        name, unread = str(key), lazy and callable(picture)
        if not (
            re.fullmatch(r"[^\W_][\w-]*", name) and (unread or isinstance(picture, Image.Image))
        ):
            raise BadInput(
                f"{where}: stimuli must map plain names to Pillow images.", f"See {name!r}."
            )
        if (other := files.setdefault(name.casefold(), name)) != name:
            raise BadInput(f"{where}: pictures {other} and {name} differ by case.", "Rename one.")
        if unread:
            continue
        check_size(picture, f"{where}: the picture {name}")
        try:
            to_png(picture.crop((0, 0, min(picture.width, 1), min(picture.height, 1))))
        except (OSError, ValueError, SystemError) as error:
            raise BadInput(
                f"{where}: the picture {name} cannot be stored ({error}).",
                'Give it a size, and convert it with .convert("RGBA").',
            ) from None
    return set(files.values())
