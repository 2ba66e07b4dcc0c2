"""The bench in a terminal: which rig, the questions, and Ctrl-C as STOP."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from calibration.line import confirm, typed_number
from controller.cli.checks import with_command
from controller.cli.interrupts import stop_signals
from controller.cli.output import err, out
from controller.cli.prompts import Prompter
from controller.delivery.bench_rig import BenchRig, lab_bench, simulated_bench
from controller.delivery.lines import GatedLine
from controller.delivery.running_rig import RunningRig
from controller.preflight.liquid_checks import liquid_checks
from controller.rig.launch import Launch, load_rig_state
from controller.rig.settings import find_line
from devices.clock import wall_time
from devices.gate.doses import latch_message
from devices.pumps.pump import Load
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


class BenchPrompter(Prompter):
    """Ctrl-C is STOP while liquid may move. At a question it only ends the command."""

    def __init__(self, *, unattended: bool, as_json: bool = False) -> None:
        super().__init__(None, unattended=unattended, console=err if as_json else out)
        self.running: RunningRig | None = None
        self.interrupted = False

    def ask(self, question: str) -> str:
        if self.running and (blocked := latch_message(self.running.gate.state)):
            raise Refused(blocked)
        while True:  # a keyboard-type trigger box may type into an answer, so it is read back
            answer = super().ask(question)
            doubtful = self.on_terminal and self.typed_keys & set(answer)
            if not doubtful or super().ask(f"Read as {answer}. Right? [Y/n]").lower() in ("", "y"):
                return answer

    def interrupt(self, reason: str) -> None:
        """Give STOP, and end the work under way. A signal handler may call this."""
        if not self.asking:
            self.interrupted = True
            if self.running:
                self.running.panic(reason)


def require_mouthpiece_out(bench: BenchRig) -> None:
    """The gate would refuse too. This refuses before a launch, and names the command to run."""
    if (state := load_rig_state(bench.folder, bench.rig)).mouthpiece_in:
        raise Refused(
            f"{latch_message(state) or ''} The mouthpiece is in.".strip(),
            "To work on a line, take it out, then run: pavctl pump reset --mouthpiece-out",
        )


@contextmanager
def opened(
    bench: BenchRig,
    terminal: BenchPrompter,
    trials: Mapping[str, list[Load]] | None = None,
    *,
    pumping: bool = True,
) -> Iterator[RunningRig]:
    """Start the rig. For `pumping`, also see that its gate will let bench doses through."""
    blocked, terminal.typed_keys = None, set(bench.rig.typed_keys)
    if pumping:
        require_mouthpiece_out(bench)
        if blocked := latch_message(load_rig_state(bench.folder, bench.rig)):
            if not terminal.unattended:
                terminal.say(blocked)
            if not confirm(terminal, "Is it safe to reset the pumps and go on?", default=False):
                raise Refused(f"{blocked} The command is: pavctl pump reset")
    if mocks := ", ".join(name for name, line in bench.rig.lines.items() if line.mock):
        terminal.say(f"SIMULATED pumps: {mocks}.")
    running = bench.start(trials)
    with stop_signals(terminal.interrupt):
        try:
            with running:
                if blocked:
                    running.reset(running.started_at)
                terminal.running, terminal.clock = running, running.clock
                if terminal.interrupted:
                    raise Refused("Ended before any liquid moved.")
                yield running
        finally:
            terminal.running = terminal.clock = None
            for line, stop in running.stops.items():
                if not stop.confirmed:
                    err.print(f"Pump {line} is NOT confirmed stopped: cut its power.", style="red")


@contextmanager
def at_line(
    line: str,
    ml: str | None,
    rig: Path | None,
    simulate: bool,
    folder: Path | None,
    *,
    advise: bool = True,
) -> Iterator[tuple[GatedLine, BenchPrompter, float | None]]:
    """One job on one line, which ends by showing its ledger. `advise` adds what it still needs."""
    bench = find_bench(rig, simulate, folder)
    name, volume_ml = (
        find_line(bench.rig, line),
        None if ml is None else typed_number(ml, "ml", "--ml"),
    )
    terminal = BenchPrompter(unattended=bench.rehearsal or not (sys.stdin and sys.stdin.isatty()))
    with opened(bench, terminal) as running:
        gated = GatedLine(running, name)
        yield gated, terminal, volume_ml
    ledger = load_rig_state(bench.folder, bench.rig).lines[name]
    left = "an unknown volume" if ledger.left_ml is None else f"{ledger.left_ml:.1f} ml"
    left += f" of {ledger.liquid}" if ledger.liquid else ""
    out.print(f"Line {name} holds {left}, and is {'primed' if ledger.primed else 'not primed'}.")
    for advice in next_steps(bench, name) if advise else ():
        out.print(advice, style="yellow")


def next_steps(bench: BenchRig, line: str) -> list[str]:
    """What a line still needs, as preflight says it."""
    launch = Launch(bench.rig, bench.folder, bench.folder)
    checks = liquid_checks(
        launch, load_rig_state(bench.folder, bench.rig), {line: None}, wall_time()
    )
    return [str(with_command(check)) for check in checks if check.step and check.step != "reset"]
