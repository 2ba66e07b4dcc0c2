"""Where grips answer, each dose and stimulus follows a real squeeze of its own grip, and soon."""

from collections.abc import Iterator

from testbed.campaign.judge.evidence import BOX_S, LATEST_S, WIRE_S, Flow, Stimulus
from testbed.campaign.lab import Lab
from testbed.campaign.outputs.setups import SQUEEZE_S, STALE_S

_OVERDUE_S = 0.1  # a link may hold samples back this long without its being noticed
_SOON_S = SQUEEZE_S + _OVERDUE_S + STALE_S + BOX_S + LATEST_S + WIRE_S


def uncalled_for(lab: Lab, flows: list[Flow], stimuli: list[Stimulus]) -> Iterator[str]:
    """Unlike with presses, a process that hung excuses nothing: its samples are stale."""
    outputs: list[Flow | Stimulus] = [*flows, *stimuli] if lab.setup.squeezing else []
    for one in (one for one in outputs if one.trial):
        grip = one.line if isinstance(one, Flow) else ""
        squeezes = lab.log.between(one.start - _SOON_S, one.start, "press")
        if not any(squeeze.line == grip for squeeze in squeezes):
            yield f"without a fresh squeeze: {one}"
