"""The bench in a terminal: which rig, the questions, and Ctrl-C as STOP."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from calibration.line import confirm, typed_number
from controller.cli.output import err, out
from controller.cli.signals import stop_signals
from controller.pumping.lines import GatedLine, find_line
from controller.pumping.bench_rig import BenchRig, lab_bench, simulated_bench
from controller.pumping.running_rig import RunningRig
from devices.pumps.gate import latch_message
from devices.pumps.pump import Load
from devices.pumps.state import load_state
from labfiles.errors import BadInput, Refused


def find_bench(
    rig: Path | None,
    simulate: bool,
    folder: Path | None,
    liquids: Sequence[str] = ("juice", "neutral"),
    changes: Mapping[str, Any] | None = None,
) -> BenchRig:
    if rig and folder and not simulate:
        raise BadInput("--out is for a simulation. Leave it out, or add --simulate.")
    if simulate or folder:
        folder = folder or Path(tempfile.mkdtemp(prefix="pavctl-bench-"))
        return simulated_bench(folder, rig, liquids, changes)
    if changes:
        raise BadInput("--set rig and --set mock are for --simulate. Edit the rig file instead.")
    if not (rig or Path("rig.toml").exists()):
        raise BadInput("There is no rig.toml here. Give --rig FILE, or try it with --simulate.")
    return lab_bench(rig or Path("rig.toml"))


class Terminal:
    """The operator. When `unattended`, every question takes its default."""

    def __init__(self, *, unattended: bool, as_json: bool = False) -> None:
        self.unattended, self._console = unattended, err if as_json else out
        self.running: RunningRig | None = None
        self._asking = False
        self.interrupted = False

    def say(self, text: str) -> None:
        with self._aside():
            self._console.print(text)

    def ask(self, question: str) -> str:
        if self.unattended:
            return ""
        if self.running and (blocked := latch_message(self.running.gate.state)):
            raise Refused(blocked)
        with self._aside():
            self._console.print(question, end=" ", style="bold")
            try:
                self._asking = True
                answer = sys.stdin.readline()
            except KeyboardInterrupt:
                answer = ""
            finally:
                self._asking = False
            if not (answer and sys.stdin.isatty()):
                self._console.print(answer.strip())
        if not answer:
            raise Refused("Ended at a question, with the pumps stopped.")
        return answer.strip()

    def interrupt(self, reason: str) -> None:
        """From a signal handler. At a question nothing moves, so there is nothing to latch."""
        if self._asking:
            raise KeyboardInterrupt
        self.interrupted = True
        if self.running:
            self.running.panic(reason)

    def _aside(self) -> AbstractContextManager[None]:
        """The running's tasks, STOP among them, go on while the terminal is waited for."""
        return self.running.clock.blocking() if self.running else nullcontext()


def require_mouthpiece_out(bench: BenchRig) -> None:
    """The gate refuses it too, but without the command that is the remedy."""
    if load_state(bench.folder).mouthpiece_in:
        raise Refused(
            "The mouthpiece is in, so no line may be worked on. Take it out, then run: "
            "pavctl pump reset --mouthpiece-out"
        )


@contextmanager
def opened(
    bench: BenchRig,
    terminal: Terminal,
    trials: Mapping[str, list[Load]] | None = None,
    *,
    pumping: bool = True,
) -> Iterator[RunningRig]:
    """A running running. For `pumping`, one whose gate lets bench doses through."""
    blocked = None
    if pumping:
        require_mouthpiece_out(bench)
        if blocked := latch_message(load_state(bench.folder)):
            if not terminal.unattended:
                terminal.say(blocked)
            if not confirm(terminal, "Is it safe to reset the pumps and go on?", default=False):
                raise Refused(f"{blocked} The command is: pavctl pump reset")
    if mocks := ", ".join(name for name, line in bench.rig.lines.items() if line.mock):
        terminal.say(f"SIMULATED pumps: {mocks}.")
    running = bench.running(trials)
    with stop_signals(terminal.interrupt):
        try:
            with running:
                if blocked:
                    running.reset()
                terminal.running = running
                if terminal.interrupted:
                    raise Refused("Ended before any liquid moved.")
                yield running
        finally:
            terminal.running = None
            for line, stop in running.stops.items():
                if not stop.confirmed:
                    err.print(f"Pump {line} is NOT confirmed stopped: cut its power.", style="red")


@contextmanager
def at_line(
    line: str, ml: str | None, rig: Path | None, simulate: bool, folder: Path | None
) -> Iterator[tuple[GatedLine, Terminal, float | None]]:
    """One job on one line, which ends by showing its ledger."""
    bench = find_bench(rig, simulate, folder)
    name, volume_ml = (
        find_line(bench.rig, line),
        None if ml is None else typed_number(ml, "ml", "--ml"),
    )
    terminal = Terminal(unattended=bench.rehearsal or not (sys.stdin and sys.stdin.isatty()))
    with opened(bench, terminal) as running:
        gated = GatedLine(running, name)
        yield gated, terminal, volume_ml
    ledger = load_state(bench.folder).lines[name]
    left = "an unknown volume" if ledger.left_ml is None else f"{ledger.left_ml:.1f} ml"
    out.print(f"Line {name} holds {left}, and is {'primed' if ledger.primed else 'not primed'}.")
