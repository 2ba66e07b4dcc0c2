"""`pavctl run`. The dialogue is tested in virtual time, and the whole once on real ports."""

import io
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from controller.cli.output import err
from controller.cli.progress import Progress
from controller.cli.prompts import Prompter
from controller.journal.history import History
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import prepare_simulation
from controller.runtime.host import VirtualHost
from controller.visit.conduct import conduct
from controller.visit.open_visit import OpenVisit
from devices.pumps.ledger import Ledger
from devices.pumps.state import RigState, encode_state, load_state, save_state
from testbed.faces import Room

PAVCTL = (sys.executable, "-m", "controller")
MOCKS = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, mock = true}
lines.neutral = {pump = "ultra", syringe = "BD 60 ml", mock = true}
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker = {mock = true, rate_hz = 250}
"""


class Typist(io.StringIO):
    """Presses Enter, unless the question has the words that the next scripted answer waits for."""

    def __init__(self, script):
        super().__init__()
        self.script, self.questions = list(script), []

    def readline(self):
        assert len(self.questions) < 60
        if not (self.script and self.script[0][0] in self.questions[-1]):
            return "\n"
        answer = self.script.pop(0)[1]
        return answer() if callable(answer) else answer + "\n"


@pytest.fixture
def run(pavctl, tmp_path, monkeypatch):
    (tmp_path / "rig.toml").write_text(MOCKS)
    monkeypatch.setattr("controller.runtime.processes.ProcessHost", VirtualHost)
    ask = Prompter.ask

    def overhear(self, question):
        sys.stdin.questions.append(question)
        return ask(self, question)

    def carry_out(*script):
        monkeypatch.setattr(Prompter, "ask", overhear)
        monkeypatch.setattr("sys.stdin", typist := Typist(script))
        result = pavctl(
            "run", "smoke", "--subject", "01", "--out", tmp_path / "data", "--json",
            "--rig", tmp_path / "rig.toml", "--set", "trials_per_run=2", "--set", "fractals=6",
        )  # fmt: skip
        assert not typist.script
        result.asked = "\n".join(typist.questions)
        result.history = History.read(tmp_path / "data" / "sourcedata" / "sub-01")
        result.state = load_state(tmp_path / "rig.state")
        return result

    return carry_out


def purposes(history):
    return [dose.intent.dose.purpose for dose in history.doses.values() if dose.counted_ml]


def end_of_input():
    return ""


def ctrl_c():
    signal.raise_signal(signal.SIGINT)
    return "\n"


def test_enter_alone_takes_a_visit_to_its_end_and_gives_no_other_dose(run):
    result = run()
    assert (result.code, json.loads(result.out)["complete"]) == (0, True)
    assert purposes(result.history) == ["trial"] * 2
    assert "Set the scanner to 27 volumes at a TR of 0.6 s" in result.err
    assert not result.state.mouthpiece_in


@pytest.mark.parametrize("ending", [end_of_input, ctrl_c])
def test_nothing_is_armed_without_an_answer(run, ending):
    result = run(("Run 1:", ending))
    assert (result.code, result.history.attempts) == (1, [])
    assert "Nothing was started" in json.loads(result.out)["problem"]


def test_the_drift_is_checked_on_request(run):
    result = run(("Run 1:", "drift"))
    assert (result.code, "0.30° from the target" in result.err) == (0, True)


def test_notes_a_practice_dose_and_the_series_number(run):
    result = run(
        ("juice holds", "12,5"), ("Run 1:", "5555"), ("Run 1:", "n"), ("Note", "coughed"),
        ("Run 1:", "dose"), ("Which line", "ju"), ("Give 0.75 ml", "give"),
        ("series", "0"), ("series", "7"),
    )  # fmt: skip
    assert purposes(result.history) == ["practice", "trial", "trial"]
    assert (result.history.notes[0].text, result.history.attempts[0].series) == ("coughed", 7)
    assert result.state.lines["juice"].left_ml == pytest.approx(12.5 - 2.5 - 2 * 0.75)


def test_an_alarm_and_an_empty_syringe_are_put_right_with_the_mouthpiece_out(run, tmp_path):
    lines = {"juice": Ledger(0.5, 60, liquid="juice")}
    state = RigState(mouthpiece_in=True, alarms={"juice": "It stalled."}, lines=lines)
    save_state(tmp_path / "rig.state", encode_state(state))
    result = run(("Fill the syringe", "20"))
    steps = (
        "Where is it",
        "Clear line juice",
        "Reset",
        "Fill",
        "waste cup, for 2.5",
        "piece in",
    )
    places = [result.asked.index(step) for step in steps]
    assert (result.code, places) == (0, sorted(places))
    assert result.state.lines["juice"].left_ml == pytest.approx(20 - 2.5 - 0.75, abs=0.01)


@pytest.mark.parametrize(("answer", "doses"), [("", 2), ("repeat", 3), ("skip", 1)])
def test_after_stop_the_run_is_continued_repeated_or_skipped(run, monkeypatch, answer, doses):
    def stop_after_a_dose(session):
        session.supervisor.wait(lambda: any(dose.done for dose in session.history.current.doses))
        session.stop("test")

    with monkeypatch.context() as patch:
        patch.setattr("controller.visit.open_visit.OpenVisit.await_end", stop_after_a_dose)
        assert run().code == 1
    result = run(("repeat the run", answer))
    assert (result.code, len(purposes(result.history))) == (0, doses)


def test_a_blocked_terminal_holds_up_neither_a_run_nor_stop(tmp_path, monkeypatch):
    blocked, released = threading.Event(), threading.Event()
    monkeypatch.setattr(err, "print", lambda *_, **__: (blocked.set(), released.wait(60)))
    visit = prepare_simulation("smoke", "01", tmp_path, 0, ["trials_per_run=2", "fractals=6"])
    session = OpenVisit(visit, VirtualHost())
    with Progress(session), session:
        session.alert("warning", "This line sticks.")
        assert blocked.wait(60)
        assert conduct(session, SimulatedOperator())
        assert [stop.confirmed for stop in session.stop("test").values()] == [True, True]
        released.set()


def test_a_question_comes_after_the_lines_that_were_due_before_it(tmp_path, monkeypatch):
    shown, slow = [], threading.Event()

    def show(text="", **_):
        if str(text).endswith(": done"):
            slow.wait(0.3)  # its thread is held up
        shown.append(str(text))

    monkeypatch.setattr(err, "print", show)
    with Room(tmp_path) as room:
        assert room.run().code == 0
    order = [text.strip()[:11] for text in shown if "Next:" in text or text.endswith(": done")]
    assert order == ["Next: run 1", "[1/2] run 1", "Next: run 2", "[2/2] run 2"]


def test_a_start_that_fits_two_words_is_neither(clock, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("d\ndr\n"))
    assert Prompter(clock).choose("Run?", ("arm", "dose", "drift"), "arm") == "drift"
    assert "Answer with one of: dose, drift." in capsys.readouterr().err


def test_what_a_keyboard_box_types_is_never_an_answer(clock, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("tt\nr\nrepeat\n"))
    assert Prompter(clock, "bygrt").choose("Run?", ("go", "repeat"), "go") == "repeat"
    monkeypatch.setattr("sys.stdin", io.StringIO("5575\nagain\n7\n"))
    assert Prompter(clock, "12345").ask_digits("Series?") == "7"


def test_a_missing_port_ends_the_launch_and_never_becomes_a_mock(pavctl, tmp_path):
    rig = MOCKS.replace("tubing_ml = 2, mock = true", f"port = '{tmp_path / 'gone'}'")
    (tmp_path / "rig.toml").write_text(rig)
    out = tmp_path / "data"
    result = pavctl("run", "smoke", "--subject", "01", "--out", out, "--rig", tmp_path / "rig.toml")
    assert (result.code, out.exists()) == (1, False)
    assert f"Line juice: Port {tmp_path / 'gone'} is missing" in result.err


FAMILIES = ("new-era", "ultra", "model22", "chemyx")
ONE_OF_EACH = f"""
from paradigms.api import Cross, Deliver, Paradigm, Run, Settings, Show, Trial

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Show(Cross(), 1.5)
    for number, liquid in enumerate({FAMILIES}, 1):
        yield Trial(number)
        yield Deliver(liquid, 0.1, rate_ml_min=24, event="us")
        yield Show(Cross(), 1)

PARADIGM = Paradigm("each", Settings, plan)
"""


def test_a_visit_on_emulator_processes_of_every_family(tmp_path):
    with ExitStack() as stack:

        def start(*arguments):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = subprocess.Popen([*PAVCTL, *arguments], cwd=tmp_path, text=True, **pipes)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        pumps = {kind: start("emulate", kind) for kind in FAMILIES}
        scanner = start("emulate", "scanner", "--on-enter", "--tr", "0.5", "--volumes", "13")
        rig = "limits.spacing_s = 0.5\nbuttons.source = 'none'\ntracker.kind = 'none'\n"
        rig += f"screen.mock = true\nscanner.port = '{scanner.stdout.readline().strip()}'\n"
        for kind, pump in pumps.items():
            port = pump.stdout.readline().strip()
            rig += f"lines.{kind} = {{pump = '{kind}', port = '{port}', syringe = 'BD 60 ml', "
            rig += "tubing_ml = 1.5}\n"
        (tmp_path / "rig.toml").write_text(rig)
        (tmp_path / "each.py").write_text(ONE_OF_EACH)
        for subject in "1234":  # a busy machine can make a dose late, which ends the run
            visit = start("run", "each.py", "--subject", subject, "--out", "d", "--rig", "rig.toml")
            os.write(visit.stdin.fileno(), b"\n" * 30)
            said = []
            for line in visit.stderr:
                said.append(line)
                if line.startswith("ARMED"):
                    os.write(scanner.stdin.fileno(), b"\n")
            if visit.wait() == 0:
                break
        assert visit.returncode == 0, "".join(said) + visit.stdout.read()
        visits = [History.read(folder) for folder in sorted(tmp_path.glob("d/sourcedata/sub-*"))]
        assert [dose.outcome for dose in visits[-1].attempts[0].doses] == ["completed"] * 4
        assert visits[-1].attempts[0].train.volume == 13
        sent = [dose.sent.line for one in visits for dose in one.doses.values() if dose.sent]
        for kind, pump in pumps.items():
            pump.terminate()
            assert "".join(pump.communicate()).count("infused") == sent.count(kind)
