"""A lab in virtual time, worked through the console's commands or through `pavctl run`.

Its emulated pumps and its rig file outlast every launch, as real ones do.
"""

import functools
import io
import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self
from unittest import mock

import msgspec

from controller.cli.main import main
from controller.cli.prompts import Prompter
from controller.console.commands import ANY_COMMAND
from controller.console.controls import Controls
from controller.console.lobby import Lobby
from controller.console.options import Options, settle_options
from controller.console.view.page import View
from controller.journal.history import History
from controller.rig.launch import Launch
from controller.rig.settings import load_rig
from controller.runtime.host import VirtualHost, VirtualRoom
from controller.visit.actions.base import Command
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep, wall_time
from labfiles.errors import ExplainedError

RIG = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, mock = true}
lines.neutral = {pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, mock = true}
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
"""
DOSES_ML = {"juice": 0.6, "neutral": 0.2}  # no step of a prime or a flush has these sizes
PLAN = f"""
from paradigms.api import Cross, Deliver, Paradigm, Run, Settings, Show, Trial

class Runs(Settings):
    runs: int = 2

def plan(settings, subject):
    for run in range(1, settings.runs + 1):
        yield Run("run", run, tr_s=0.5)
        for number, (liquid, volume_ml) in enumerate({DOSES_ML}.items(), 1):
            yield Trial(number)
            yield Show(Cross(), 3, event="cue")
            yield Deliver(liquid, volume_ml, event="us")
        yield Show(Cross(), 1)

PARADIGM = Paradigm("two", Runs, plan)
"""
# The words that a question must hold, and the answer: a line, or a call that gives one.
Scripted = tuple[str, str | Callable[[], str]]


@dataclass(frozen=True)
class Ran:
    code: int
    said: str  # all that the terminal showed
    questions: list[str]


class Room:
    def __init__(self, folder: Path, rig: str = RIG, plan: str = PLAN) -> None:
        self.rig_file, self.out = folder / "rig.toml", folder / "data"
        self.protocol = str(folder / "plan.py")
        self.rig_file.write_text(rig)
        (folder / "plan.py").write_text(plan)
        self.virtual = VirtualRoom()
        self.clock = self.virtual.clock
        self.hardware = self.virtual.emulate(Launch(load_rig(self.rig_file), folder, folder))
        self.host: VirtualHost | None = None  # of the latest launch
        self._controls: Controls | None = None
        self._exits = ExitStack()
        self._started = datetime.min.replace(tzinfo=UTC)

    def __enter__(self) -> Self:
        _let_midnight_pass()
        for module in ("runtime.processes", "console.controls", "delivery.bench_rig"):
            self._exits.enter_context(mock.patch(f"controller.{module}.ProcessHost", self._launch))
        self._exits.enter_context(mock.patch("controller.rig.launch.wall_time", self._next_start))
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            self.close()
            self.clock.end()

    def _launch(self) -> VirtualHost:
        self.host = VirtualHost(self.virtual, watched=True)
        return self.host

    def _next_start(self) -> datetime:
        """A visit is known by the second in which it began, and here several fit in one."""
        self._started = max(wall_time(), self._started + timedelta(seconds=1))
        return self._started

    def pumped(self, line: str) -> list[float]:
        """Each stroke in ml, by the emulated motor's own record."""
        return [round(stroke.liquid_ml, 3) for stroke in self.hardware.pumps[line].motor.strokes]

    def doses(self) -> int:
        """The strokes that have the size of the plan's doses."""
        return sum(self.pumped(line).count(volume_ml) for line, volume_ml in DOSES_ML.items())

    def history(self, subject: str = "01") -> History:
        return History.read(self.out / "sourcedata" / f"sub-{subject}")

    # The console

    def lobby(self, *assignments: str, protocol: str | None = None) -> Lobby:
        """As after a restart of the console."""
        self.close()
        protocols = [protocol or self.protocol]
        lobby = Lobby(settle_options(protocols, self.rig_file, False, self.out, 0, assignments))
        lobby.enter()
        return lobby

    def first_page(self, lobby: Lobby | None = None) -> Any:
        lobby = lobby or self.lobby()
        return json.loads(bytes(lobby.update(View.of(lobby._options)).view))

    @functools.cached_property
    def _usual_options(self) -> Options:  # kept, since loading a lab's plan proofreads it
        return settle_options([self.protocol], self.rig_file, False, self.out, 0, ())

    def open(
        self, subject: str = "01", do: str = "open", lobby: Lobby | None = None, **fields: object
    ) -> None:
        self.close()
        lobby = lobby or Lobby(self._usual_options)
        lobby.carry_out(command(do, subject=subject, **fields))
        assert lobby.chosen
        self._controls = Controls(lobby.chosen, lobby._options)
        self._controls.enter()

    def close(self) -> None:
        controls, self._controls = self._controls, None
        if controls:
            controls.leave()

    @property
    def opened(self) -> OpenVisit:
        assert self._controls
        return self._controls.opened

    def ask(self, do: str, **fields: object) -> str | None:
        """Send a command. Returns its refusal, or None."""
        assert self._controls
        try:
            self._controls.carry_out(command(do, **fields))
        except ExplainedError as refusal:
            return str(refusal)
        return None

    def do(self, do: str, **fields: object) -> None:
        refusal = self.ask(do, **fields)
        assert refusal is None, refusal

    def view(self) -> Any:
        assert self._controls
        return json.loads(bytes(self._controls.update(View.of(self._usual_options)).view))

    def make_ready(self, *lines: str, ml: str = "60") -> None:
        for line in lines or self.opened.launch.rig.lines:
            self.do("refill", line=line, ml=ml, liquid=line)
            self.do("prime", line=line)
            self.do("tip", line=line, liquid=line)

    def perform(self, choice: str = "continue") -> str | None:
        """Begin the next phase and wait for its end. Returns the refusal, or None.

        A mouthpiece that was in before a restart is first confirmed to be in still.
        """
        opened = self.opened
        if opened.gate.state.in_mouth_of(opened.launch.person) and not opened.mouthpiece_seen:
            self.ask("mouthpiece", inserted=True)
        sleep(self.clock, 4)  # for the last scan's pulses, and the spacing between doses
        refusal = self.ask("begin", turn=self.opened.turn, choice=choice)
        self.opened.await_end()
        return refusal

    # The terminal

    def run(self, *script: Scripted, subject: str = "01", more: tuple[str, ...] = ()) -> Ran:
        """`pavctl run`, with Enter for every question that the script does not answer."""
        where = ("--subject", subject, "--out", str(self.out))
        return self.pavctl("run", *(more or (self.protocol,)), *where, script=script)

    def pavctl(self, *arguments: str, script: tuple[Scripted, ...] = ()) -> Ran:
        self.close()
        with typist(script) as questions, redirect_stdout(shown := io.StringIO()):
            try:
                with redirect_stderr(shown):
                    main([*arguments, "--rig", str(self.rig_file)])
            except SystemExit as stop:
                code = int(stop.code or 0)
        return Ran(code, shown.getvalue(), questions)


def _let_midnight_pass() -> None:
    """Tubes and sessions go by the date, so a test must not begin in a day's last minute."""
    while time.strftime("%H:%M") == "23:59":
        time.sleep(1)


def command(do: str, **fields: object) -> Command:
    found: Command = msgspec.convert({"do": do, **fields}, ANY_COMMAND)
    return found


@contextmanager
def typist(script: tuple[Scripted, ...]) -> Iterator[list[str]]:
    """Answers on standard input, and gives the questions. The whole script must be used."""
    waiting, questions, ask = list(script), list[str](), Prompter.ask

    def overhear(prompter: Prompter, question: str) -> str:
        questions.append(question)
        return ask(prompter, question)

    class Keyboard(io.StringIO):
        def readline(self, size: int = -1) -> str:  # type: ignore[override]
            assert len(questions) < 200, questions[-5:]
            if not (waiting and waiting[0][0] in questions[-1]):
                return "\n"
            answer = waiting.pop(0)[1]
            return answer() if callable(answer) else answer + "\n"

    with mock.patch.object(Prompter, "ask", overhear), mock.patch("sys.stdin", Keyboard()):
        yield questions
    assert not waiting, (waiting, questions)
