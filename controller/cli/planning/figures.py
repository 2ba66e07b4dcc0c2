"""A protocol's figures and obstacles, for one person and across several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from controller.rig.feasibility import events_of, obstacles, obstacles_on_any_branch
from controller.rig.for_plan import mock_rig_for
from controller.rig.settings import Rig
from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.media.pictures import Pictures
from paradigms.plan.paradigm import Subject
from paradigms.walking.efficiency import correlations
from paradigms.walking.longest import full_outline
from paradigms.walking.loudness import clipped_mixes
from paradigms.walking.possible_outputs import with_possible_outputs
from paradigms.walking.proofread import MOST_FINDINGS, Slips
from paradigms.walking.shown_pictures import pictures_for
from paradigms.walking.walk import Outline, dry_walk, outline, trains_of

_COMPARED_IDS, _COMPARED_TRIALS = 20, 3000  # unasked, IDs are compared up to the first of these


@dataclass(frozen=True)
class RigChoice:
    file: Path | None
    changes: dict[str, Any]

    def for_plan(self, protocol: Protocol, phases: Sequence[Outline]) -> Rig:
        """The mock rig on which this plan would be rehearsed."""
        return mock_rig_for(protocol, phases, self.file, self.changes)


@dataclass(frozen=True)
class Planned:
    protocol: Protocol  # as it runs with the rig's buttons
    subject: Subject
    phases: list[Outline]
    rig: Rig
    obstacles: list[str]


def plan_for(protocol: Protocol, subject: Subject, choice: RigChoice) -> Planned:
    rig = choice.for_plan(protocol, outline(protocol.plan(subject)))
    fitted = protocol.for_buttons(rig.buttons.count)
    phases = full_outline(lambda: fitted.plan(subject))
    found = obstacles_on_any_branch(fitted, phases, rig, {})
    phases = with_possible_outputs(fitted, phases, lambda: fitted.plan(subject), rig.gated_names)
    return Planned(fitted, subject, phases, rig, found)


def media_obstacles(people: Sequence[Planned]) -> list[str]:
    """Reads the pictures and sounds that these people would get, which shows a faulty file."""
    protocol, found = people[0].protocol, list[str]()
    try:
        if protocol.pictures or any(isinstance(value, Path) for _, value in protocol.settings):
            offered = protocol.stimuli()
            for one in people if isinstance(offered, Pictures) else ():  # others are read already
                for name in pictures_for(one.protocol, one.subject, offered):
                    offered.get(name)
        if any(one.protocol.plays(one.phases) for one in people):
            sounds = protocol.sounds()
            found += [mix for one in people for mix in clipped_mixes(one.phases, sounds)]
    except BadInput as fault:
        found += str(fault).splitlines()
    return list(dict.fromkeys(found))


def with_obstacles(slips: Slips, choice: RigChoice) -> BadInput:
    """A plan's slips, and what the rig has against as much of it as could be walked."""
    if not (slips.protocol and slips.phases):
        return slips
    rig = choice.for_plan(slips.protocol, slips.phases)
    return BadInput("\n".join([str(slips), *obstacles(slips.phases, rig, {})]))


def likely_others(planned: Planned) -> dict[str, list[Outline]]:
    """The phases of the first IDs, as far as their plans can be walked, where a run is scanned."""
    found, trials = {planned.subject.id: planned.phases}, 0
    for number in range(1, _COMPARED_IDS + 1) if any(p.tr_s for p in planned.phases) else ():
        other = replace(planned.subject, id=f"{number:02}")
        if other.id not in found and trials < _COMPARED_TRIALS:
            try:
                found[other.id] = phases = _outline(planned.protocol, other)
            except BadInput:  # such as an ID without a list
                continue
            trials += sum(phase.trials for phase in phases)
    return found


def _outline(protocol: Protocol, subject: Subject) -> list[Outline]:
    return full_outline(lambda: protocol.plan(subject))


def findings(by_subject: dict[str, list[str]]) -> list[str]:
    """Each once, with the IDs that it holds for unless that is all of them."""
    whose: dict[str, list[str]] = {}
    for subject, found in by_subject.items():
        for finding in found:
            whose.setdefault(finding, []).append(subject)
    lines = [
        finding if len(ids) == len(by_subject) else f"ID {', '.join(ids)}: {finding}"
        for finding, ids in whose.items()
    ]
    more = len(lines) - MOST_FINDINGS
    return lines[:MOST_FINDINGS] + [f"And {more} more."] * (more > 0)


def report_of(planned: Planned, compared: dict[str, list[Outline]]) -> dict[str, Any]:
    protocol, phases = planned.protocol, planned.phases
    per_run = iter(correlations(dry_walk(protocol.plan(planned.subject))))
    rows: list[dict[str, Any]] = []
    for phase in phases:
        same = (one for others in compared.values() for one in others if one.title == phase.title)
        volumes = [one.volumes for one in same if one.volumes]
        rows.append(
            {
                "name": phase.title,
                "duration_s": round(phase.duration_s, 3),
                "exact": phase.exact and len(set(volumes)) < 2,
                "depends_on_answers": not phase.exact,
                "trials": phase.trials,
                "tr_s": phase.tr_s,
                "volumes": phase.volumes,
                "volumes_range": [min(volumes), max(volumes)] if volumes else None,
                "liquid_ml": _liquid_ml([phase]),
                "correlations": next(per_run) if phase.tr_s else {},
                **_most([phase]),
            }
        )
    report: dict[str, Any] = {
        "paradigm": protocol.paradigm.name,
        "subject": planned.subject.id,
        "session": planned.subject.session,
        "duration_s": round(sum(phase.duration_s for phase in phases), 3),
        "liquid_ml": _liquid_ml(phases),
        **_most(phases),
        "phases": rows,
        "compared": list(compared),
        "settings": protocol.settings.model_dump(mode="json"),
    }
    if trains := _stimuli(phases):
        report["stimuli"] = trains
        for row, phase in zip(rows, phases, strict=True):
            row["stimuli"] = phase.stimuli
    if codes := planned.rig.codebook(events_of(protocol, phases)).listed:
        report["markers"] = [{"code": code.value, "event": code.event} for code in codes]
    return report


def summary_of(subject: str, phases: Sequence[Outline]) -> dict[str, Any]:
    return {
        "subject": subject,
        "duration_s": round(sum(phase.duration_s for phase in phases), 3),
        "volumes": {phase.title: phase.volumes for phase in phases if phase.volumes},
        "liquid_ml": _liquid_ml(phases),
        "stimuli": _stimuli(phases),
        **_most(phases),
    }


def _most(phases: Sequence[Outline]) -> dict[str, dict[str, float]]:
    """The liquids and stimuli of which other answers give more, each with its most."""
    most: dict[str, dict[str, float]] = {
        "most_liquid_ml": {
            name: round(sum((p.liquid_ml | p.most_ml).get(name, 0) for p in phases), 4)
            for phase in phases
            for name in phase.most_ml
        },
        "most_stimuli": {
            name: sum((p.stimuli | p.most_stimuli).get(name, 0) for p in phases)
            for phase in phases
            for name in phase.most_stimuli
        },
    }
    return {key: amounts for key, amounts in most.items() if amounts}


def _liquid_ml(phases: Iterable[Outline]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for phase in phases:
        total.update(phase.liquid_ml)
    return {liquid: round(ml, 4) for liquid, ml in sorted(total.items())}


def _stimuli(phases: Iterable[Outline]) -> dict[str, int]:
    return {name: len(steps) for name, steps in trains_of(phases).items()}
