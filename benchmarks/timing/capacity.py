"""How much the bus carries, and how rehearsals scale."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.timing import rehearsal_limit, trials
from controller.bus.messages.base import JOURNAL
from controller.bus.messages.inputs import Press
from controller.journal.files import journals, read_journal
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.rig.launch import Launch
from controller.rig.settings import mock_rig
from controller.runtime.host import VirtualHost
from controller.runtime.processes import ProcessHost
from controller.runtime.supervisor import Supervisor
from controller.visit.conduct import conduct
from controller.visit.open_visit import OpenVisit

ROOMY = (  # enough liquid for ten times the trials
    "rig.limits.total_ml=1000",
    "rig.lines.juice.capacity_ml=140",
    "rig.lines.neutral.capacity_ml=140",
)


def bus_throughput(folder: Path, count: int) -> dict[str, float]:
    """From the first event sent until the journal's process has synced the last and ended."""
    folder.mkdir()
    supervisor = Supervisor(ProcessHost())
    supervisor.start([JOURNAL], Launch(mock_rig(), folder, folder))
    began = time.perf_counter()
    for _ in range(count):
        supervisor.node.emit(Press(1))
    supervisor.close()
    took_s = time.perf_counter() - began
    kept = sum(isinstance(event, Press) for event in read_journal(journals(folder)[0]))
    return {"events_per_s": round(kept / took_s), "sent": count, "lost": count - kept}


def rehearsal(folder: Path, *assignments: str) -> dict[str, Any]:
    """A whole process, from its start to its end."""
    command = [sys.executable, "-m", __name__, str(folder), *assignments]
    began = time.perf_counter()
    done = subprocess.run(
        command, stdout=subprocess.PIPE, check=True, cwd=Path(__file__).parents[2]
    )
    took_s, figures = time.perf_counter() - began, json.loads(done.stdout)
    figures |= {"took_s": took_s, "times_real_time": figures["visit_s"] / took_s}
    return {name: round(value, 1) for name, value in figures.items()}


def rehearsal_beside_limit(folder: Path, turns: int = 5) -> dict[str, list[int]]:
    """Times real time, in turns, since a machine's speed varies."""
    figures: dict[str, list[int]] = {"pavctl": [], "limit": []}
    for turn in range(turns):
        (bare := folder / f"limit-{turn}").mkdir(parents=True)
        began = time.perf_counter()
        command = [sys.executable, "-m", rehearsal_limit.__name__, str(bare)]
        subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
        figures["limit"].append(round(rehearsal_limit.VISIT_S / (time.perf_counter() - began)))
        figures["pavctl"].append(round(rehearsal(folder / str(turn))["times_real_time"]))
    return figures


def _rehearse(out: Path, assignments: list[str]) -> None:
    visit = prepare_simulation("sequential", trials.SUBJECT.id, out, assignments=assignments)
    with OpenVisit(visit, VirtualHost()) as opened:
        start = opened.clock.now()
        if not conduct(opened, SimulatedOperator()):
            sys.exit("The rehearsal ended early.")
        visit_s = opened.clock.now() - start
    print(json.dumps({"visit_s": visit_s, "peak_mb": _peak_kb() / 1024}))


def _peak_kb() -> int:
    """Not `getrusage`, which starts at the parent's peak."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    _rehearse(Path(sys.argv[1]), sys.argv[2:])
