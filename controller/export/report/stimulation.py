"""The report's account of each stimulator: its work-up, its levels, and the stimuli of the plan."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from controller.bus.messages.stimuli import LevelTried
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, listing
from controller.export.source import Source
from controller.outputs.stimulus import LevelChoice, TrainRecord


@dataclass(frozen=True)
class WorkUpRow:
    time: str
    where: str
    name: str
    step: str
    level: str
    rating: str = ""
    off: bool = False  # not as planned


def work_up_rows(source: Source) -> list[WorkUpRow]:
    """Every try and every choice, in their order."""
    rows, tries = [], Counter[str]()
    choices = {id(choice.event): choice for choice in source.stimuli.choices}
    for event, context in source.log:
        if isinstance(event, LevelTried):
            one, name = source.stimuli.trains[event.train.id], event.train.name
            refused, off = one.outcome == "dropped", one.outcome != "completed"
            tries[name] += not refused
            step = "Refused try" if refused else f"Try {tries[name]}" + f" ({one.outcome})" * off
            told = name, step, event.level
            rating = one.rating or "–"
        elif choice := choices.get(id(event)):
            off, rating = not choice.tried, ""
            why = f": {choice.event.reason}" if choice.event.reason else ""
            told = choice.event.name, "Chosen" + ", never tried" * off + why, choice.event.level
        else:
            continue
        time, where = source.time_of(context, event.t), source.where(context)
        rows.append(WorkUpRow(time, where, *told, rating, off))
    return rows


def level_faults(source: Source) -> Found:
    """A level that changed between the plan's stimuli, or a real device's that was never tried."""
    for name in sorted(source.stimuli.used):
        used = _choices_used(source, name)
        for before, after in itertools.pairwise(choice.event for choice in used):
            if before.level != after.level:
                yield Flaw(False, f"The level of {name} was changed to", after, quote=after.level)
        for event in (choice.event for choice in used if not choice.tried):
            if not source.log[source.index_of(event)][1].launch.rig["stimulators"][name]["mock"]:
                text = f"The work-up had never tried this level of {name}:"
                yield Flaw(False, text, event, quote=event.level)


def key_figures(source: Source) -> Iterator[tuple[str, str]]:
    planned, given = _planned(source), source.stimuli.given
    for name in sorted({*planned, *given}):
        if own := planned.get(name):
            whole = sum(one.outcome == "completed" for one in own)
            yield f"{whole} of {len(own)}", f"stimuli of {name}"
        if tries := len(list(source.stimuli.tries(name))):
            yield str(given[name]), f"of {name} in all, with {tries} in the work-up"


def methods(source: Source) -> Iterator[str]:
    for name in sorted(source.stimuli.given.keys() - _planned(source).keys()):
        yield f"The participant got {_stimuli(source.stimuli.given[name])} of {name} in a work-up."
    for name, planned in _planned(source).items():
        trains = sorted({(one.train.pulses, one.train.interval_s) for one in planned})
        shapes = dict.fromkeys(
            f"{pulses} pulses {1000 * interval_s:g} ms apart" if pulses > 1 else "a single pulse"
            for pulses, interval_s in trains
        )
        yield f"Each {name} stimulus was triggered by {' or '.join(shapes)}."
        if used := _choices_used(source, name):
            tries = len(list(source.stimuli.tries(name)))
            how = f"after a work-up of {_stimuli(tries)}" if tries else "without a work-up"
            levels = (text for text, _ in itertools.groupby(_level(source, one) for one in used))
            yield f"Its level was set by hand {how}, and noted as {', then '.join(levels)}."
        outcomes = Counter(one.outcome for one in planned)
        others = listing(f"{n} {how}" for how, n in sorted(outcomes.items()) if how != "completed")
        yield (
            f"The trigger pulses of {outcomes['completed']} of {_stimuli(len(planned))} were sent "
            f"in full{f' ({others})' if others else ''}."
        )


def _level(source: Source, choice: LevelChoice) -> str:
    """The chosen level in words, with what the participant last said of it."""
    name, level = choice.event.name, choice.event.level
    if not choice.tried:
        return f"{level} (never tried)"
    ratings = [one.rating for one in source.stimuli.tries_at(name, level) if one.rating]
    return f"{level} (rated {ratings[-1]})" if ratings else level


def _choices_used(source: Source, name: str) -> list[LevelChoice]:
    """The chosen levels under which a stimulus of the plan may have been given."""
    given = (one for one in _planned(source).get(name, ()) if one.outcome != "dropped")
    used = {id(one.choice) for one in given}
    return [choice for choice in source.stimuli.choices if id(choice) in used]


def _planned(source: Source) -> dict[str, list[TrainRecord]]:
    found: dict[str, list[TrainRecord]] = {}
    for one in (one for attempt in source.attempts for one in attempt.trains):
        found.setdefault(one.train.name, []).append(one)
    return found


def _stimuli(number: int) -> str:
    return count(number, "stimulus", "stimuli")
