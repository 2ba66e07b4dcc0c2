"""All that release f0b0c1c offered to a program is still there."""

import functools
import importlib
import json
import subprocess
import sys
import warnings
from pathlib import Path

from labfiles.aliases import ALIASES
from tests.released import surface

OFFERED = json.loads((Path(__file__).parent / "offered.json").read_text())


def missing(before, now):
    lacking = {key: set(items) - set(now.get(key, ())) for key, items in before.items()}
    return {key: items for key, items in lacking.items() if items or key not in now}


def takes(function, before):
    """Whether it has these parameters in this order, by their names or by their aliases."""
    place = f"{function.__module__}:{function.__qualname__}"
    wanted = [ALIASES.get(f"{place}({name})", name) for name in before if name[0] != "_"]
    return surface.parameters(function)[: len(wanted)] == wanted


def test_commands_and_flags():
    assert missing(OFFERED["commands"], surface.commands()) == {}


def test_console_commands_and_their_fields():
    assert missing(OFFERED["console_commands"], surface.console_commands()) == {}


def test_json_keys(tmp_path):
    assert missing(OFFERED["json_keys"], surface.json_keys(tmp_path)) == {}


def test_view_keys(tmp_path):
    assert set(OFFERED["view_keys"]) - set(surface.view_keys(tmp_path)) == set()


def test_functions_classes_and_their_arguments():
    broken = []
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for module, names in OFFERED["python_names"].items():
            for name, before in names.items():
                try:
                    found = functools.reduce(
                        getattr, name.split("."), importlib.import_module(module)
                    )
                except (ImportError, AttributeError):
                    broken.append(f"{module}:{name} is gone")
                    continue
                if before and callable(found) and not takes(found, before):
                    broken.append(f"{module}:{name} no longer takes {before}")
    assert not broken, "\n".join(broken)


OLD_PROGRAM = """
import sys
from pathlib import Path
from controller.session import bench, tips
from controller.session.conduct import SimulatedOperator, conduct
from controller.session.host import VirtualHost
from controller.session.preflight import review
from controller.session.session import Session
from controller.session.simulation import prepare_simulation

visit = prepare_simulation("smoke", "01", Path(sys.argv[1]), 0, ["trials_per_run=2", "fractals=6"])
with Session(visit, VirtualHost()) as session:
    session.refill("juice", 20)
    bench.prime(station=session, line="juice")
    tips.name_tip(session, "juice", "juice")
    assert bench.GatedLine(station=session, name="juice").ledger().left_ml == 18
    assert tips.confirmed_tips(session.history) == {"juice"}
    assert "neutral" in "\\n".join(session.hindrances(session.upcoming()[0]))
    assert session.crew.working("pumps") and review(session)
    assert conduct(session, SimulatedOperator())
"""


def test_a_program_with_the_old_names_runs_and_is_told_the_new_ones(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", OLD_PROGRAM, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for new in ("controller.runtime.host", "OpenVisit", "supervisor", "running"):
        assert f"is deprecated. Use {new}." in done.stderr
