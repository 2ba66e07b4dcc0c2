"""One seed: one to three short visits on one rig, with faults, taken to the end and judged."""

import hashlib
import random
import tempfile
import time
import traceback
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from controller.export.dataset import rebuild
from controller.journal.history import History
from devices.clock import sleep
from testbed.campaign.accidents import damage_journal
from testbed.campaign.bookings import BREAKS_S
from testbed.campaign.faults import plan_faults
from testbed.campaign.judge import violations
from testbed.campaign.lab import Lab
from testbed.campaign.operator import RandomOperator
from testbed.campaign.outputs.faults import plan_output_faults
from testbed.campaign.outputs.lab import OutputLab
from testbed.campaign.outputs.operator import OutputOperator
from testbed.campaign.outputs.setups import OutputSetup, draw_output_setup
from testbed.campaign.setups import Setup, draw_setup
from testbed.campaign.shared_pumps import with_records

_PATIENCE_S = 600.0  # of virtual time, for a visit of 30 s
_MEMORY = Path("/dev/shm")


@dataclass
class Verdict:
    seed: int
    violations: list[str] = field(default_factory=list)
    tally: Counter[str] = field(default_factory=Counter)
    story: list[str] = field(default_factory=list)  # what was done to the visit, and what flowed
    digest: str = ""  # of every event, stroke and edge
    cpu_s: float = 0.0


def run_seed(
    seed: int,
    keep: Path | None = None,
    exporting: bool = True,
    outputs: bool = False,
    obedient: bool = False,
) -> Verdict:
    """`keep` is a new folder for the dataset, which is otherwise thrown away.

    With `outputs` the visits have prepared doses and a stimulator, and the seeds are their own.
    An `obedient` operator takes only what is offered.
    """
    began = time.process_time()
    with tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None) as scratch:
        rng, verdict = random.Random(f"outputs/{seed}" if outputs else seed), Verdict(seed)
        out, rig_folder = keep or Path(scratch) / "data", Path(scratch) / "rig-1"
        setup = draw_output_setup(seed, rng) if outputs else draw_setup(seed, rng)
        records = with_records(Path(scratch) / "user") if setup.rig_copies > 1 else nullcontext()
        with records, _lab(out, setup, seed, rig_folder) as lab:
            try:
                if not _work_through(lab, rng, obedient):
                    verdict.violations.append(
                        f"unfinished: the visit of {lab.booking.subject} is stuck"
                    )
                if exporting:
                    verdict.violations += _export(lab)
                verdict.violations += violations(lab, exporting)
            except Exception:
                verdict.violations.append(f"unexpected error: {traceback.format_exc()}")
            _sum_up(lab, verdict)
    verdict.cpu_s = time.process_time() - began
    return verdict


def _lab(out: Path, setup: Setup, seed: int, rig_folder: Path) -> Lab:
    if isinstance(setup, OutputSetup):
        return OutputLab(out, setup, seed, rig_folder)
    return Lab(out, setup, seed, rig_folder)


def _export(lab: Lab) -> list[str]:
    """It may complain only of a dataset that was damaged."""
    outcome = rebuild(lab.out)
    problems = outcome.unwritten if lab.damaged else outcome.problems
    return [f"not exported: {problem}" for problem in problems]


def _work_through(lab: Lab, rng: random.Random, obedient: bool) -> bool:
    if isinstance(lab, OutputLab):
        plan_output_faults(lab, rng)
        operator: RandomOperator = OutputOperator(lab, rng, obedient=obedient)
    else:
        plan_faults(lab, rng)
        operator = RandomOperator(lab, rng, obedient=obedient)
    finished = True
    for number, booking in enumerate(lab.setup.bookings):
        if number:
            lab.admit(booking)
        if not (finished := _visit(lab, operator, rng)):
            break
    sleep(lab.clock, 30)  # a pump that was left running shows itself
    for pump in lab.hardware.pumps.values():
        pump.power_cycle(lab.clock.now())
    return finished


def _visit(lab: Lab, operator: RandomOperator, rng: random.Random) -> bool:
    operator.done, give_up = False, lab.clock.now() + _PATIENCE_S
    while not operator.done and (left_s := give_up - lab.clock.now()) > 0:
        if not lab.run(operator.operate, left_s):
            return False
        sleep(lab.clock, rng.choice((0.2, 2, 7)))
        if rng.random() < (0.02 if operator.done else 0.12):
            damage_journal(lab, rng)
        if not operator.done and rng.random() < 0.4:
            lab.note("mistake", "comes-back-later")
            lab.send_home(rng.choice(BREAKS_S))
        lab.rig_folder = lab.spare_folder(f"rig-{rng.randint(1, lab.setup.rig_copies)}")
    return operator.done


def _sum_up(lab: Lab, verdict: Verdict) -> None:
    strokes, edges = lab.strokes(), lab.edges()
    told = [(entry.t, str(entry)) for entry in lab.log]
    told += [
        (s.start, f"{line} pumped {s.liquid_ml:.3f} ml{', and stalled' * s.stalled}")
        for line, s in strokes
    ]
    told += [(t, f"{name} fired") for name, t in edges]
    told.sort(key=lambda each: each[0])
    verdict.story = [str(lab.setup), *(f"{t:9.3f}  {text}" for t, text in told)]
    digest = hashlib.sha256(repr([*strokes, *edges]).encode())
    for content in lab.left_behind.values():  # less the header, which names the computer
        events = content.partition(b"\n")[2].replace(bytes(lab.out), b"")
        digest.update(events.replace(bytes(lab.launch.state_folder.parent), b""))
    verdict.digest = digest.hexdigest()[:16]
    tally = verdict.tally
    tally.update(f"{e.what} {e.detail}" for e in lab.log if e.what in ("fault", "mistake"))
    for folder in lab.folders.values():
        history = History.read(folder)
        tally.update(f"dose {dose.outcome}" for dose in history.doses.values())
        tally.update(f"stimulus {train.outcome}" for train in history.stimuli.trains.values())
    tally.update("rising edges" for _ in edges)
    tally.update(strokes=len(strokes), launches=lab.room.launches, visits=len(lab.folders))
    tally["strokes into a mouth"] = sum(bool(lab.log.mouth_at(s.start)) for _, s in strokes)
    tally["IDs passed on"] = len(lab.set_aside)
    tally.update({"screens": len(lab.senses.seen), "presses": len(lab.senses.pressed)})
    tally["sounds"] = sum(sound.start < sound.end for sound in lab.senses.heard)
    tally["stalls"] = sum(stroke.stalled for _, stroke in strokes)
