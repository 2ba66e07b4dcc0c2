"""The commented rig file that `init` writes, with just the devices that a protocol needs."""

import json
import re
from contextlib import suppress
from importlib import resources

from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.plan.conditions import GAZE
from paradigms.walking.example_subject import on_paper
from paradigms.walking.walk import liquids_of, outline, trains_of

# These stay comments. No example may stand in for the limits of a lab's approved protocol.
_LABS_OWN = ("fires_on", "max_pulses", "spacing_s", "max_per_visit")


def rig_template(protocol: Protocol) -> str:
    """A device that is not needed stays in it as a comment."""
    text = resources.files("controller.cli").joinpath("templates/rig.toml").read_text("utf-8")
    phases = [phase for branch in protocol.branches for phase in branch]
    with suppress(BadInput):  # it may need a list or a visit that does not exist yet
        walkable, subject = on_paper(protocol)
        phases += outline(walkable.plan(subject))
    if not phases:
        return text
    liquids, parts = liquids_of(phases), list[str]()
    for part in text.strip().split("\n\n"):
        if "[lines.juice]" in part:
            parts.append(_line(part, liquids[0]) if liquids else _commented(part))
        elif "[lines.neutral]" in part:
            parts += [_line(part, liquid, n) for n, liquid in enumerate(liquids[1:], 2)]
        elif "\n[limits]" in part and not liquids:
            parts.append(_commented(part))
        elif "[stimulators.shock]" in part:
            parts += [_in_use(part, name) for name in trains_of(phases)] or [part]
        elif "[signals.grip]" in part:
            names = sorted({name for phase in phases for name in phase.signals} - {GAZE})
            parts += [_in_use(part, name) for name in names] or [part]
        elif "[sound]" in part and any(phase.plays for phase in phases):
            parts.append(_in_use(part))
        else:
            parts.append(part)
    return "\n\n".join(parts) + "\n"


def _line(part: str, liquid: str, number: int = 1) -> str:
    name = re.sub(r"[^a-z0-9_-]+", "-", liquid.lower()).strip("-_")[:30] or f"line-{number}"
    part = re.sub(r"\[lines\.\w+\]", f"[lines.{name}]", part)
    part = re.sub(r'(?<=liquid = )"\w+"', lambda _: json.dumps(liquid), part)
    return re.sub(r"SERIAL\d", f"SERIAL{number}", part)


def _commented(part: str) -> str:
    return re.sub(r"(?m)^(?!#)", "# ", part)


def _in_use(part: str, name: str | None = None) -> str:
    """The commented table made real, under that name."""
    part = re.sub(rf"(?m)^# (?!{'|'.join(_LABS_OWN)})(?=\[|\w+ = )", "", part)
    key = name if name is None or re.fullmatch(r"[a-z0-9_-]+", name) else json.dumps(name)
    return re.sub(r"(?m)^(\[\w+\.)\w+", lambda table: f"{table[1]}{key}", part)
