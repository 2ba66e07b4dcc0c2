"""A person's sequences, keys and order of cues."""

import math
import random
from dataclasses import dataclass

from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.plan.paradigm import Subject

TASKS = ("helmet", "vest", "glasses", "weapon", "tools")
OPTIONS = (*TASKS, "boots")  # the last is never right
B_FROM_A = (4, 3, 1, 5, 2)
CUES = tuple(f"{sequence}{position}" for sequence in "AB" for position in range(1, 6))


@dataclass(frozen=True)
class Layout:
    sequences: dict[str, list[str]]
    options: list[str]  # from left to right, on keys 1 to 6

    def task(self, cue: str) -> str:
        return self.sequences[cue[0]][int(cue[1]) - 1]

    def key(self, cue: str) -> int:
        return self.options.index(self.task(cue)) + 1


def layout_of(subject: Subject) -> Layout:
    rng = subject.rng("layout")
    first = rng.sample(TASKS, len(TASKS))
    second = [first[position - 1] for position in B_FROM_A]
    return Layout({"A": first, "B": second}, rng.sample(OPTIONS, len(OPTIONS)))


def training_round(settings: RuleMemory, rng: random.Random) -> list[str]:
    """The cues whose task is asked for, as "what comes first?" or "what comes after this?"."""
    return [cue for _ in range(settings.training_repeats) for cue in rng.sample(CUES, len(CUES))]


def run_cues(settings: RuleMemory, subject: Subject, run: int) -> list[str]:
    """A and B alternate, from run to run too. Odd IDs begin with A."""
    rng, repeats = subject.rng(f"run {run}"), settings.cue_repeats
    halves = [rng.sample(cues * repeats, 5 * repeats) for cues in (CUES[:5], CUES[5:])]
    if subject.group(2) == 0:
        halves.reverse()
    return [cue for both in zip(*halves, strict=True) for cue in both]


def cue_interval_s(settings: RuleMemory, rt_s: float | None) -> float:
    """The time between two cues' onsets. Whole seconds keep the cues on the scanner's volumes."""
    return settings.after_timeout_s if rt_s is None else math.ceil(rt_s) + settings.pause_s


def longest_run_s(settings: RuleMemory) -> float:
    slowest_s = max(cue_interval_s(settings, rt_s) for rt_s in (None, settings.deadline_s))
    return settings.lead_in_s + len(CUES) * settings.cue_repeats * slowest_s + settings.lead_out_s
