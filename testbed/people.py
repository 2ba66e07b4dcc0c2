"""Simulated people who face a plan directly, without devices."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from paradigms.builtin.rulememory.strategy.models import Person
from paradigms.builtin.rulememory.strategy.search import fit_all
from paradigms.builtin.rulememory.strategy.transitions import find_transitions, slowing_test
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.participant import Participant, Traits
from paradigms.plan.steps import Answer, Ask, Collect, Listen, Phase, Point, Record, Show
from paradigms.walking.cursor import advance

Tables = dict[tuple[str, int | None], pd.DataFrame]


def play(
    name: str, subject: Subject, traits: Traits, until: str = "", **changes: Any
) -> tuple[Tables, Participant]:
    """A visit's behaviour tables, with the participant facing the plan directly: no devices."""
    protocol = load_protocol(name, changes)
    person = protocol.paradigm.participant(traits, subject.rng("participant"))
    rows: dict[tuple[str, int | None], dict[int, dict[str, Any]]] = {}
    plan, answer, heard = protocol.plan(subject), None, Answer()
    while (step := advance(plan, answer)) is not None:
        answer = None
        if isinstance(step, Phase):
            if step.name == until:
                break
            table = rows[step.name, step.number] = defaultdict(dict)
        elif isinstance(step, Record):
            table[step.trial] |= {"trial": step.trial, **step.columns}
        elif isinstance(step, Listen | Collect):
            answer, heard = heard if isinstance(step, Collect) else None, Answer()
        elif isinstance(step, Show | Ask | Point):
            reaction = person.see(step.first_scene)
            given = Answer(reaction.key, reaction.after_s, reaction.place)
            if isinstance(step, Show):
                heard = given if reaction.key else heard
            else:
                late = isinstance(step, Ask) and reaction.after_s > (step.timeout_s or np.inf)
                answer = Answer() if late else given
    return {phase: pd.DataFrame(table.values()) for phase, table in rows.items()}, person


def scanner_trials(subject: Subject) -> tuple[pd.DataFrame, dict[str, int]]:
    """With each cue's true first memory trial."""
    tables, person = play("rulememory", subject, Traits())
    trials = pd.concat([table for (name, _), table in tables.items() if name == "run"])
    return trials.astype({"correct": bool}).reset_index(drop=True), vars(person)["transitions"]


def recovery(people: int) -> "pd.Series[Any]":
    """How far fitted transition points lie from the true ones, in showings of their cue."""
    pairs, everyone = [], []
    for number in range(people):
        trials, truth = scanner_trials(Subject(str(number)))
        person = Person(trials)
        everyone.append(find_transitions(trials, fit_all(person, {})["M0"].memory, person.kept))
        for one in everyone[-1]:
            shown = (trials["cue"] == one.cue).to_numpy()
            ends = (truth.get(one.cue), one.trial)
            pairs.append([shown[: (end or len(trials) + 1) - 1].sum() for end in ends])
    true, fitted = np.array(pairs).T
    slowing, _ = slowing_test(everyone)
    return pd.Series(
        {
            "exact": np.mean(true == fitted),
            "within_2": np.mean(np.abs(true - fitted) <= 2),
            "r": np.corrcoef(true, fitted)[0, 1],
            "slowing_s": slowing.estimate,
            "slowing_p": slowing.p,
        }
    )
