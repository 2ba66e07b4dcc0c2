"""`pavctl try`: its course in virtual time, and its keys in a real window."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from controller.bus.messages.doses import Sent
from controller.bus.messages.visit import Armed, PhaseStart, Recorded, TrialStart
from controller.cli.commentary import Commentary
from controller.rehearsal.tryout import Tryout, find_phase, prepare_tryout
from controller.runtime.host import VirtualHost
from devices.pumps.connection import records_folder
from labfiles.errors import Refused
from paradigms.loading.catalogue import BUILT_IN

SHORT = ["runs=2", "trials_per_run=10"]
OWN = """
from paradigms.api import *

def plan(settings, subject):
    yield Phase("first")
    yield Trial(1)
    answer = yield Ask(Text("?"), (1, 2), 600, expected=1)
    yield Record(1, {"key": answer.key})
    yield Ask(Text("?"), (1,))
    if answer.key == 1:
        yield Phase("followup")
        yield Show(Cross(), 1)
    yield Run("run", 1, tr_s=1)
    yield Trial(1)
    yield Show(Cross(), 3)
    yield Deliver("juice", 0.5)
    yield Stimulate("shock")
    yield Show(Cross(), 1)
    yield Play("beep")
    yield Show(Cross(), 600)

PARADIGM = Paradigm("own", Settings, plan, sounds=lambda _: {"beep": tone(440, 0.1)})
"""
REAL_RIG = """
scanner = { port = "FOLDER/box", start = { port = "FOLDER/start", send = "s" } }
buttons = { port = "FOLDER/box" }
tracker = { kind = "none" }
screen = { index = 1, width_px = 2048, height_px = 1536, mirror = true }
markers = { kind = "byte", port = "FOLDER/markers" }
stream = { lsl = true }
sound = { device = "Scanner headphones" }
lines.juice = { pump = "new-era", port = "FOLDER/pump", syringe = "BD 60 ml" }

[stimulators.shock]
kind = "byte"
port = "FOLDER/shock"
bit = 0
max_pulses = 1
spacing_s = 1
max_per_visit = 5
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return str(tmp_path / "own.py")


@pytest.fixture
def go(tmp_path):
    """Tries a protocol with a simulated participant, and gives its events by kind."""

    def run(protocol, phase=None, react=lambda tryout, event: None, **options):
        visit, events = prepare_tryout(protocol, tmp_path / "data", window=False, **options), []
        tryout = Tryout(visit, VirtualHost())
        tryout.supervisor.listeners += [events.append, lambda event: react(tryout, event)]
        with Commentary(tryout), tryout:
            tryout.go_through(phase and find_phase(visit.phases, phase))
        return lambda kind: [event for event in events if isinstance(event, kind)]

    return run


def test_one_phase_alone_is_as_it_would_be_after_the_others(go, capsys):
    seen = go("sequential", "Knowledge", assignments=SHORT)
    assert [start.name for start in seen(PhaseStart)] == ["knowledge"]
    assert len(seen(TrialStart)) == 12 and not seen(Sent)
    assert "trial 12: " in capsys.readouterr().err


@pytest.mark.parametrize("at", [Armed, TrialStart, Sent])
def test_a_run_can_be_skipped_at_any_point(go, at):
    def react(tryout, event):
        if isinstance(event, at) and tryout.performing.tr_s:
            tryout.skip()

    seen = go("sequential", react=react, assignments=[*SHORT, "ratings=false"])
    assert len(seen(Armed)) == 2 and len(seen(Sent)) == 2 * (at is Sent)
    assert seen(PhaseStart)[-1].name == "knowledge" and seen(Recorded)[-1].trial == 12


@pytest.mark.parametrize("protocol", sorted(set(BUILT_IN.values()) - {"sequential"}))
def test_every_phase_can_be_skipped(go, protocol):
    seen = go(protocol, react=lambda tryout, event: isinstance(event, TrialStart) and tryout.skip())
    starts = [start.phase for start in seen(PhaseStart)]
    assert starts == list(range(len(starts))) and not seen(PhaseStart)[-1].later


def test_stop_is_a_plain_end_and_a_fault_is_not(go, own, tmp_path):
    seen = go(
        own, react=lambda tryout, event: isinstance(event, TrialStart) and tryout.panic("Esc")
    )
    assert len(seen(PhaseStart)) == 1
    shutil.rmtree(tmp_path / "data")
    with pytest.raises(Refused, match="Run 1 ended early"):
        go(own, "run", lambda tryout, event: isinstance(event, Sent) and tryout.host.kill("engine"))


def test_a_real_rig_file_lends_its_shape_and_no_device(go, own, tmp_path, capsys):
    rig_file = tmp_path / "rig.toml"
    rig_file.write_text(REAL_RIG.replace("FOLDER", tmp_path.as_posix()))
    devices = ("lines.juice", "stimulators.shock", "markers", "scanner", "buttons")
    options = {"rig_file": rig_file, "assignments": [f"rig.{one}.mock=false" for one in devices]}
    rig = prepare_tryout(own, tmp_path / "data", window=False, **options).launch.rig
    ported = [*rig.lines.values(), *rig.trigger_ports, rig.scanner, rig.scanner.start, rig.buttons]
    assert len(ported) == 6 and all(device.port.startswith("mock:") for device in ported)
    assert rig.sound.mock and rig.stream is None and not rig.tracker.present
    screen = rig.screen
    assert (screen.width_px, screen.height_px, screen.index, screen.mirror) == (960, 720, 0, False)
    go(own, "run-1", **options)
    assert "0.5 ml juice\n  stimulator shock\n  sound beep" in capsys.readouterr().err
    assert not rig_file.with_suffix(".state").exists()
    assert not records_folder().exists()


def test_a_later_day_has_its_earlier_one_made_up(go, tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "sessions.md").read_text("utf-8")
    (tmp_path / "days.py").write_text(re.findall(r"```python\n(.*?)```", page, re.S)[0])
    assert len(go(str(tmp_path / "days.py"), session="2")(TrialStart)) == 4


def test_a_phase_that_needs_earlier_answers_says_so(go, own):
    with pytest.raises(Refused, match="does not come to followup"):
        go(own, "followup")


@pytest.mark.skipif(not (find_spec("psychopy") and shutil.which("xdotool")), reason="needs both")
def test_keys_in_a_real_window_answer_skip_and_end_and_nothing_is_kept(xvfb, own, tmp_path, pavctl):
    wrong = pavctl("try", own, "--phase", "second")
    assert wrong.code == 2 and "first, followup, run 1" in wrong.err
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | {"DISPLAY": xvfb, "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "controller", "try", own]

    def type_once_shown(text, key):
        """A key counts once its question is up, which the terminal does not say."""
        while not any(text in path.read_text() for path in scratch.rglob("journal-*.jsonl")):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        subprocess.run(["xdotool", "mousemove", "600", "300", "key", key], env=env, check=True)

    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            type_once_shown('"?"', "2")
            type_once_shown("trial.record", "n")
            type_once_shown('"cross"', "Escape")
            said = process.communicate()[1]
        finally:
            process.kill()
    assert process.returncode == 0, said
    assert "trial 1: key=2" in said and "run 1" in said and "followup" not in said
    assert not list(scratch.glob("pavctl-*"))
