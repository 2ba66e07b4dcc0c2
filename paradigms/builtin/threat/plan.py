"""Acquisition in session 1, and extinction in session 2."""

from PIL.Image import Image

from devices.display.scene import Cross, Picture, Scale, Scene
from labfiles.errors import BadInput
from paradigms.analysis.comparisons import ColumnBy, PupilBy
from paradigms.analysis.learning.task import Learning
from paradigms.builtin.threat import wording
from paradigms.builtin.threat.participant import Expecter
from paradigms.builtin.threat.settings import Threat
from paradigms.media.cues import equalise_cues
from paradigms.media.fractals import ALIKE_ON_ANY_SCREEN, fractal
from paradigms.media.pictures import picture_paths, read_picture
from paradigms.media.sounds import Sound, noise, read_sound
from paradigms.plan.orders import balanced, in_blocks, pauses_s
from paradigms.plan.overview import Assigned, Overview, Response
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.screens import instruct
from paradigms.plan.steps import (
    Cell,
    Collect,
    Listen,
    Phase,
    Plan,
    Play,
    Record,
    Run,
    Show,
    Stimulate,
    Trial,
)

ROLES = PLUS, MINUS = "csplus", "csminus"
CUES = ("cue-1", "cue-2")
CROSS = Scene((Cross(),))


def visit(settings: Threat, subject: Subject) -> Plan:
    extinction = subject.session == "2"
    plus = conditioned_cue(subject) if extinction else counterbalanced_cue(settings, subject)
    cues = {PLUS: plus, MINUS: CUES[1 - CUES.index(plus)]}
    brief = wording.EXTINCTION_BRIEF.format(gear=wording.GEAR[settings.us]) if extinction else ""

    if settings.instructions:
        yield Phase("instructions")
        yield from instruct(wording.TASK(us=wording.US[settings.us](), steps=settings.rating_steps))
    for run in range(1, settings.runs + 1):
        name = "extinction" if extinction else "acquisition"
        rng = subject.rng(f"{name} {run}")
        order = in_blocks if settings.design == 1 else balanced
        roles = order(ROLES, settings.trials_per_cue, rng)
        itis_s = pauses_s(settings.iti_min_s, settings.iti_max_s, len(roles), rng)
        first, *later = (number for number, role in enumerate(roles, 1) if role == PLUS)
        reinforced = (
            [] if extinction else [first, *rng.sample(later, settings.reinforced_trials - 1)]
        )
        yield Run(name, run, brief if run == 1 else "", settings.tr_s)
        yield Show(CROSS, settings.lead_in_s)
        for number, role in enumerate(roles, 1):
            yield from present(settings, number, role, cues[role], number in reinforced)
            yield Show(CROSS, itis_s.pop())
        yield Show(CROSS, settings.lead_out_s)


def counterbalanced_cue(settings: Threat, subject: Subject) -> str:
    """A, B, B, A over four IDs, so that a treatment given to every other ID meets both pictures."""
    return CUES[subject.group(2) if settings.design == 1 else subject.group(4) in (1, 2)]


def conditioned_cue(subject: Subject) -> str:
    """The picture that the US followed on day 1."""
    for record in subject.earlier("1", "threat"):
        if record.columns.get("reinforced"):
            return str(record.columns["cue"])
    raise BadInput(
        f"Subject {subject.id} had no reinforced trial in session 1, so nothing can extinguish.",
        "Open session 1, and put its runs back.",
    )


def present(settings: Threat, number: int, role: str, cue: str, reinforced: bool) -> Plan:
    keys = tuple(range(1, settings.rating_steps + 1))
    scale = Scale(tuple(map(str, keys)), wording.LOW(), wording.HIGH(), width=0.5, y=-0.25)
    about: dict[str, Cell] = {"role": role, "cue": cue, "reinforced": int(reinforced)}
    yield Trial(number, about)
    yield Listen(keys)
    yield Show(Picture(cue) + scale, settings.cue_s, event=role)
    if reinforced and settings.us == "noise":
        yield Play("noise", "us")
    elif reinforced:
        yield Stimulate(settings.stimulator, settings.pulses, settings.pulse_interval_s, "us")
    yield Record(number, about)  # also of a trial that breaks off after its US
    yield Show(CROSS, settings.outcome_s)
    answer = yield Collect()  # only now, so that no answer holds the US up
    in_time = answer.rt_s is not None and answer.rt_s < settings.cue_s
    rating, rt_s = (answer.key, answer.rt_s) if in_time else (None, None)
    yield Record(number, {"rating": rating, "response_time": rt_s})


def stimuli(settings: Threat) -> dict[str, Image]:
    if settings.images:
        paths = picture_paths(settings.images)
        if len(paths) != len(CUES):
            raise BadInput(f"{settings.images} holds {len(paths)} pictures.", "Put two cues there.")
        own = {str(path): read_picture(path) for path in paths}
        own = equalise_cues(own) if settings.equalise_images else own
        return dict(zip(CUES, own.values(), strict=True))
    indices = range(2) if settings.design == 1 else ALIKE_ON_ANY_SCREEN[:2]
    return dict(zip(CUES, map(fractal, indices), strict=True))


def sounds(settings: Threat) -> dict[str, Sound]:
    if settings.sound:
        if (own := read_sound(settings.sound)).duration_s > settings.outcome_s:
            cause = f"{settings.sound} lasts {own.duration_s:g} s."
            raise BadInput(cause, "Make outcome_s at least that long.")
        return {"noise": own}
    return {"noise": noise(settings.noise_s, level_db=-15, ramp_s=0.005)}


OVERVIEW = Overview(
    assigned=[Assigned("cue", by="role")],
    responses=[Response("rating", by="role")],
    most_missed=0.25,
    names={PLUS: "CS+", MINUS: "CS−", "rating": "expectancy"},
)
PARADIGM = Paradigm(
    "threat",
    Threat,
    visit,
    stimuli,
    Expecter,
    wording.COLUMNS,
    methods=wording.methods,
    takes_empty_answers=True,
    texts=wording.TEXTS,
    analyses={
        "behaviour": ColumnBy("rating", by="role", where="role=csplus,csminus"),
        "days": ColumnBy("rating", by=("role", "session", "run"), where="role=csplus,csminus"),
        "pupil": PupilBy(ROLES),
    },
    learning=Learning("cue", "reinforced", "rating", event=ROLES),
    sessions=["1", "2"],
    fixed_settings=["us", "design", "images"],
    former_settings={"design": 1, "images": None},
    sounds=sounds,
    overview=OVERVIEW,
)
