"""Our own probe, which parts a model-based learner from one who learns by prediction errors.

X and Y come alone, with their liquids swapped. Then the old distal cues are rated, with no liquid.
Only someone who works their value out from what follows them has changed their mind.
"""

from collections.abc import Mapping, Sequence

from devices.display.scene import Picture
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.design import JUICE, conditioned, outcomes
from paradigms.builtin.sequential.ratings import rate_expectancy
from paradigms.builtin.sequential.screens import CROSS, drink
from paradigms.builtin.sequential.settings import Sequential
from paradigms.plan.orders import in_blocks
from paradigms.plan.paradigm import Subject
from paradigms.plan.past import Past
from paradigms.plan.screens import BLANK, instruct
from paradigms.plan.steps import LookBack, Phase, Plan, Record, Show, Trial

REVALUATION, PROBE, ALONE = "revaluation", "probe", "csp_alone"


def revalue_and_probe(
    settings: Sequential, subject: Subject, roles: Mapping[str, str], juice: str
) -> Plan:
    """The revaluation and its probe.

    Neither is scanned, so the analyses of the runs are as they would be without them.
    """
    yield Phase(REVALUATION)
    if settings.instructions:
        yield from instruct(wording.REVALUATION())
    yield Show(BLANK, settings.fixation_s)
    for number, (role, outcome) in enumerate(_trials(settings, subject), 1):
        picture = Picture(roles[role], settings.cue_size, y=settings.ring_radius)
        yield Trial(number, {"outcome": outcome})
        yield Show(CROSS, settings.fixation_s)
        yield Show(CROSS + picture, settings.proximal_min_s, ALONE, {"role": role})
        yield from drink(settings, juice if outcome == JUICE else outcome)
        yield Show(BLANK, settings.iti_min_s)

    yield Phase(PROBE)
    rng, meaning = subject.rng(PROBE), outcomes(settings, subject, settings.runs)
    past = yield LookBack()
    learned = conditioned(settings, subject, past, settings.runs)
    now = learned | revalued(settings, subject, past)
    distal = [role for role in meaning if role.startswith("D") and role in learned]
    if not distal:
        return
    if settings.instructions:
        yield from instruct(wording.PROBE())
    for number, role in enumerate(in_blocks(distal, settings.probes_per_cue, rng), 1):
        follows = "X" if int(role[1:]) % 2 else "Y"
        about = {"role": role, "led_to": learned[role], "implied": now.get(follows)}
        yield Trial(number, about)
        yield Show(BLANK, settings.gap_s)
        yield from rate_expectancy(settings, number, roles[role], juice, rng, PROBE)
        yield Record(number, about)


def revalued(settings: Sequential, subject: Subject, past: Sequence[Past] | None) -> dict[str, str]:
    """The new liquid of X and of Y, as far as their trials were really done."""
    trials = _trials(settings, subject) if settings.revaluation else []
    done = {trial for phase in past or () if phase.name == REVALUATION for trial in phase.trials}
    return dict(one for number, one in enumerate(trials, 1) if past is None or number in done)


def _trials(settings: Sequential, subject: Subject) -> list[tuple[str, str]]:
    """Each one's cue, with the liquid that a further run would give it."""
    swapped = outcomes(settings, subject, settings.runs + 1)
    order = in_blocks(("X", "Y"), settings.revaluations_per_cue, subject.rng(REVALUATION))
    return [(role, swapped[role]) for role in order]
