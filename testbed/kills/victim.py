"""The controller that gets killed: `simulate --realtime`, but with the emulators outside it."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import typer

from controller.rig.settings import Rig, make_rig
from controller.runtime.host import Host
from labfiles.errors import ExplainedError


def visit_once(
    out: Path, rig: Rig, new_host: Callable[[], Host], protocol: dict[str, float]
) -> int:
    """One launch and its export. Returns the exit status."""
    from controller.cli.run_visit import carry_out
    from controller.rehearsal.operator import SimulatedOperator
    from controller.visit.opening.setup import prepare_visit
    from paradigms.loading.catalogue import load_protocol
    from paradigms.plan.paradigm import Subject

    visit = prepare_visit(load_protocol("smoke", protocol), Subject("01"), out, rig)
    try:
        carry_out(visit, new_host, SimulatedOperator(), as_json=True)
    except typer.Exit as stop:
        return stop.exit_code
    except ExplainedError as error:  # as when a worker is killed before all have started
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    from controller.runtime.processes import ProcessHost

    tables, protocol = map(json.loads, sys.argv[2:])
    sys.exit(visit_once(Path(sys.argv[1]), make_rig(tables, "rig"), ProcessHost, protocol))
