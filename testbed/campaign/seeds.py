"""One seed: a short visit with its faults, taken to its end and judged."""

import hashlib
import random
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from controller.export.dataset import export
from controller.journal.history import History
from devices.clock import sleep
from testbed.campaign.faults import plan_mischief
from testbed.campaign.judge import violations
from testbed.campaign.lab import Lab
from testbed.campaign.operator import RandomOperator
from testbed.campaign.setups import draw_setup

_PATIENCE_S = 600.0  # of virtual time, for a visit of 40 s
_MEMORY = Path("/dev/shm")


@dataclass
class Verdict:
    seed: int
    violations: list[str] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    story: list[str] = field(default_factory=list)  # what was done to the visit, and what flowed
    digest: str = ""  # of every event and stroke


def run_seed(seed: int, keep: Path | None = None, exporting: bool = True) -> Verdict:
    """`keep` is a new folder for the dataset, which is otherwise thrown away."""
    with tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None) as scratch:
        rng, verdict = random.Random(seed), Verdict(seed)
        with Lab(keep or Path(scratch) / "data", draw_setup(seed, rng), seed) as lab:
            try:
                if not _visit(lab, rng):
                    verdict.violations.append("the visit could not be finished")
                verdict.violations += violations(lab)
                if exporting:
                    export(lab.out)
            except Exception:
                verdict.violations.append(f"unexpected error: {traceback.format_exc()}")
            _sum_up(lab, verdict)
        return verdict


def _visit(lab: Lab, rng: random.Random) -> bool:
    plan_mischief(lab, rng)
    staff, give_up = RandomOperator(lab, rng), lab.clock.now() + _PATIENCE_S
    while not staff.done and (left_s := give_up - lab.clock.now()) > 0:
        if not lab.run(staff.operate, left_s):
            return False
        sleep(lab.clock, rng.choice((0.2, 2, 7)))
    sleep(lab.clock, 30)  # a pump that was left running shows itself
    for pump in lab.hardware.pumps.values():
        pump.power_cycle(lab.clock.now())
    return staff.done


def _sum_up(lab: Lab, verdict: Verdict) -> None:
    told = [(d.t, f"{d.what} {d.detail}") for d in lab.deeds]
    told += [(s.start, f"{line} pumped {s.liquid_ml:.3f} ml") for line, s in lab.strokes()]
    verdict.story = [str(lab.setup), *(f"{t:9.3f}  {text}" for t, text in sorted(told))]
    digest = hashlib.sha256(repr(lab.strokes()).encode())
    for content in lab.left_behind.values():  # less the header, which has the date
        digest.update(content.partition(b"\n")[2].replace(bytes(lab.out), b""))
    verdict.digest = digest.hexdigest()[:16]
    verdict.tally.update(f"fault {deed.detail}" for deed in lab.deeds if deed.what == "fault")
    verdict.tally.update(
        f"dose {d.outcome}" for d in History.read(lab.launch.folder).doses.values()
    )
    verdict.tally.update(strokes=len(lab.strokes()), launches=lab.room.launches)
