"""A slip that proofreading missed ends one run, and the text that runs is the stored one."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from controller.export.dataset import export
from labfiles.layout import report_path
from testbed.faces import PLAN

# Proofreading never gives so exact a reaction time.
SLIPS = """
from paradigms.api import *

class Nothing(Settings):
    pass

class Steady:
    def __init__(self, traits, rng):
        pass

    def see(self, scene):
        return Reaction(key=2, after_s=2.345)

    def taste(self, liquid):
        return Reaction()

def plan(settings, subject):
    for run in (1, 2):
        yield Run("run", run)
        for trial in (1, 2):
            yield Trial(trial)
            answer = yield Ask(Text("Which?"), (1, 2), 4, event="choice")
            if subject.id == "zq" and answer.rt_s and 2.3 < answer.rt_s < 2.4:
                yield Show(Text(wrod), 1)
            yield Show(Cross(), 3)
            yield Deliver("juice", 0.6, event="us")

PARADIGM = Paradigm("slips", Nothing, plan, participant=Steady)
"""
MENDED = SLIPS.replace("wrod", '"word"')
LINE = "line 24"


def words(ran):
    return " ".join(ran.said.split())


def begin(room, subject, do="open"):
    room.open(subject, do)
    room.make_ready("juice") if do == "open" else None
    room.do("mouthpiece", inserted=True)


def test_the_terminal_goes_on_with_the_mended_file(make_room):
    room = make_room(plan=SLIPS)
    for _ in range(2):  # the second time it is named before anything is armed
        ran = room.run(subject="zq")
        assert (ran.code, LINE in words(ran)) == (1, True), ran.said
    assert len(room.history("zq").attempts) == 1
    Path(room.protocol).write_text(MENDED.replace('Run("run"', 'Run("scan"'))
    assert "no longer has run 1" in words(room.run(subject="zq"))
    Path(room.protocol).write_text(MENDED)
    assert (room.run(subject="zq").code, room.doses()) == (0, 3)
    folder = room.out / "sourcedata" / "sub-zq"
    assert [(folder / f"paradigm{n}.py").read_text() for n in ("", "-2")] == [SLIPS, MENDED]
    assert "mended paradigm ran: paradigm-2.py" in report_path(room.out, "zq").read_text("utf-8")


def test_the_console_explains_the_slip_and_goes_on_once_it_is_mended(make_room):
    room = make_room(plan=SLIPS)
    begin(room, "zq")
    room.perform()
    assert LINE in room.view()["visit"]["next"]["ways"]["continue"]["hindrances"][0]
    assert LINE in room.perform("repeat")
    (listed,) = room.first_page()["lobby"]["people"][0]["visits"]
    assert not (listed["complete"] or listed["problem"])
    Path(room.protocol).write_text(MENDED)
    begin(room, "zq", "resume")
    assert [room.perform(), room.perform(), room.doses()] == [None, None, 3]
    room.close()
    assert export(room.out) and room.first_page()["lobby"]["people"][0]["visits"][0]["complete"]


def test_an_edit_reaches_neither_a_restarted_engine_nor_a_resumed_visit(room):
    begin(room, "01")
    room.do("mouthpiece", inserted=False)
    room.make_ready("neutral")
    room.do("mouthpiece", inserted=True)
    Path(room.protocol).write_text(PLAN.replace("0.6", "1.5"))
    room.do("retry", worker="engine")
    room.perform()
    assert "has changed" in words(room.run())
    begin(room, "01", "resume")
    room.perform()
    assert (room.doses(), 1.5 in room.pumped("juice")[-2:]) == (4, False)


@pytest.mark.parametrize(
    ("sound", "slip", "named"),
    [
        ("return Reaction(key=2, after_s=2.345)", "return 1 / 0", "line 12"),
        ("return Reaction(key=2, after_s=2.345)", "return 2", "no Reaction"),
        ("key=2, after_s", "key=9, after_s", "a key that the rig has"),
        ("rng):\n        pass", "rng):\n        rng.nope()", "line 9"),
    ],
)
def test_a_slip_in_the_simulated_participant_is_named(tmp_path, pavctl, sound, slip, named):
    (path := tmp_path / "plan.py").write_text(MENDED.replace(sound, slip))
    result = pavctl("simulate", path, "--subject", "01", "--out", tmp_path / "data")
    assert result.code == 0 and named in " ".join((result.out + result.err).split())


@pytest.mark.skipif(sys.platform == "win32", reason="There SIGTERM cannot be caught.")
def test_sigterm_ends_even_a_controller_that_ignores_it():
    program = (
        "import threading; from controller.cli import interrupts; interrupts.GRACE_S = 1\n"
        "with interrupts.stop_signals(lambda why: print(why, flush=True)):\n"
        "    print(flush=True); threading.Event().wait(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert (process.wait(30), process.stdout.read()) == (1, b"told to end\n")
