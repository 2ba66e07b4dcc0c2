"""Blocks of 20 s of free pressing. Each press flashes, and juice comes on a variable interval."""

from paradigms.api import (
    Ask, Count, Cross, Deliver, Disc, Paradigm, Ready, Record, Run, Settings, Show, Trial,
)  # fmt: skip

LEVER, FLASH = Disc(0.1, "grey"), {1: Disc(0.1, "white")}


class Pressing(Settings):
    blocks: int = 4
    block_s: float = 20
    least_interval_s: float = 4  # above the rig's limits.spacing_s
    mean_interval_s: float = 6
    rest_s: float = 8
    volume_ml: float = 0.3
    tr_s: float = 1


def block(settings, rng):
    """The first press after each interval is rewarded. Returns the presses and the rewards."""
    juice = Deliver("juice", settings.volume_ml, event="reward", wait=False)
    left_s, presses, rewards, event = settings.block_s, 0, 0, "pressing"
    while left_s > 0:
        beyond_s = rng.expovariate(1 / (settings.mean_interval_s - settings.least_interval_s))
        interval_s = min(settings.least_interval_s + beyond_s, left_s)
        yield Ready(juice)
        presses += len((yield Count(LEVER, (1,), interval_s, event, then=FLASH, then_s=0.1)))
        left_s, event = left_s - interval_s, None  # the event runs on while the lever is shown
        if left_s > 0:
            answer = yield Ask(LEVER, (1,), left_s, typical_s=0.3)
            if not answer.key:
                break
            yield juice
            left_s, presses, rewards = left_s - answer.rt_s, presses + 1, rewards + 1
    return presses, rewards


def plan(settings, subject):
    yield Run("run", 1, tr_s=settings.tr_s)
    yield Show(Cross(), settings.rest_s)
    for number in range(1, settings.blocks + 1):
        yield Trial(number)
        presses, rewards = yield from block(settings, subject.rng(f"block {number}"))
        yield Record(number, {"presses": presses, "rewards": rewards})
        yield Show(Cross(), settings.rest_s)


COLUMNS = {"presses": "In the block", "rewards": "That the presses earned"}
PARADIGM = Paradigm("pressing", Pressing, plan, columns=COLUMNS)
