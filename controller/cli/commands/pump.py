"""`pavctl pump`: fill, prime, flush and stop the lines, and know what is in them."""

from typing import Annotated

import typer

from controller.cli.bench.options import LineName, RigFile, Simulate, SimulationFolder
from controller.cli.output import JsonFlag, out, print_json, table

Millilitres = Annotated[
    str | None, typer.Option("--ml", metavar="N", help="In a terminal, asked for if not given.")
]


def register(app: typer.Typer) -> None:
    group = typer.Typer(no_args_is_help=True, help="Fill, prime, flush and stop the lines.")
    for command in (status, new_tube, refill, prime, flush, stop, reset):
        group.command()(command)
    app.add_typer(group, name="pump")


def status(
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
    as_json: JsonFlag = False,
) -> None:
    """Show each line's ledger and calibration. Opens no port, so it is safe during a visit."""
    from controller.cli.bench.prompter import find_bench, next_steps
    from controller.rig.launch import current_calibrations, load_rig_state
    from devices.gate.doses import latch_message
    from devices.pumps.ledger import Ledger

    bench = find_bench(rig, simulate, folder)
    state = load_rig_state(bench.folder, bench.rig)
    applied = current_calibrations(bench.rig, bench.folder)
    lines, rows = {}, []
    for name, line in bench.rig.lines.items():
        ledger, made = state.lines.get(name, Ledger()), applied.get(name)
        lines[name] = {
            "liquid": line.liquid, "pump": line.pump, "simulated": line.mock,
            "filled_ml": ledger.filled_ml, "left_ml": ledger.left_ml, "tubing_ml": line.tubing_ml,
            "primed": ledger.primed, "alarm": state.alarms.get(name),
            "calibrated": made and made.made, "holds": ledger.liquid,
            "tip_named": ledger.tip_named(line), "wrong_liquid": ledger.wrong,
            "weigh_check": ledger.weighed, "last_mouth": ledger.last_mouth,
        }  # fmt: skip
        known = ledger.left_ml is not None
        rows.append(
            [
                name + (" (simulated)" if line.mock else ""),
                ledger.liquid or "unknown",
                f"{ledger.left_ml:.1f} of {ledger.filled_ml or 0:g} ml" if known else "unknown",
                f"{line.tubing_ml:g} ml" if line.tubing_ml else "not given",
                "no" if not ledger.primed else "yes" if known else "unknown",
                "WRONG" if ledger.wrong else "named" if ledger.tip_named(line) else "no",
                f"{made.made:%Y-%m-%d}" if made else "no",
            ]
        )
    if as_json:
        print_json({"mouthpiece_in": state.mouthpiece_in, "stopped": state.stopped, "lines": lines})
        return
    out.print(table(["Line", "Holds", "Left", "Tubing", "Primed", "Tip", "Calibrated"], rows))
    for name in lines:
        for advice in next_steps(bench, name):
            out.print(advice, style="yellow")
    if lines:
        out.print(f"\nThe mouthpiece is {'IN' if state.mouthpiece_in else 'out'}.")
    if blocked := latch_message(state):
        out.print(f"{blocked} The command is: pavctl pump reset", style="bold red")


def new_tube(
    line: LineName,
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
) -> None:
    """Note that you have fitted a new tube, as each participant needs. Moves no liquid."""
    from controller.cli.bench.prompter import at_line

    with at_line(line, None, rig, simulate, folder) as (gated, _, _):
        gated.replace_tube()


def refill(
    line: LineName,
    ml: Millilitres = None,
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
    water: Annotated[bool, typer.Option("--water", help="It holds water, to flush with.")] = False,
) -> None:
    """Note what a syringe holds after filling it; full by default. The line then needs priming."""
    from calibration import priming
    from controller.cli.bench.prompter import at_line
    from devices.pumps.ledger import WATER

    with at_line(line, ml, rig, simulate, folder, advise=not water) as (gated, terminal, volume_ml):
        volume_ml = priming.ask_load(gated, terminal) if volume_ml is None else volume_ml
        gated.refill(volume_ml, WATER if water else None)
    if water:
        out.print(f"To rinse it: pavctl pump flush {gated.name}")


def prime(
    line: LineName,
    ml: Millilitres = None,
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
) -> None:
    """Pump until the current load comes out, in small steps. Ctrl-C is STOP."""
    from calibration import priming
    from controller.cli.bench.prompter import at_line

    with at_line(line, ml, rig, simulate, folder) as (gated, terminal, volume_ml):
        priming.guide_priming(gated, terminal, volume_ml)


def flush(
    line: LineName,
    ml: Millilitres = None,
    rig: RigFile = None,
    simulate: Simulate = False,
    folder: SimulationFolder = None,
) -> None:
    """Rinse the tubing with what the syringe holds; three times over by default. Ctrl-C is STOP."""
    from calibration import priming
    from controller.cli.bench.prompter import at_line

    with at_line(line, ml, rig, simulate, folder) as (gated, terminal, volume_ml):
        if volume_ml is None:
            volume_ml = priming.ask_volume(gated, terminal, "flush", priming.flush_ml(gated))
        gated.flush(volume_ml, terminal.say)


def stop(rig: RigFile = None, folder: SimulationFolder = None, as_json: JsonFlag = False) -> None:
    """STOP every pump now, whether or not pavctl is running. It stays latched until a reset."""
    from controller.cli.bench.pump_stop import report_stop, stop_everything

    raise typer.Exit(
        report_stop(stop_everything(rig, folder), as_json, latched=bool(rig or not folder))
    )


def reset(
    mouthpiece_out: Annotated[
        bool, typer.Option("--mouthpiece-out", help="You have seen that it is out of the mouth.")
    ] = False,
    rig: RigFile = None,
    folder: SimulationFolder = None,
) -> None:
    """Set the pumps up afresh, and lift STOP and the alarms. Moves no liquid."""
    from controller.cli.bench.prompter import BenchPrompter, find_bench, opened

    with opened(
        find_bench(rig, False, folder), BenchPrompter(unattended=True), pumping=False
    ) as running:
        if mouthpiece_out:
            running.set_mouthpiece(False)
        lifted = running.gate.state
        running.reset(running.started_at)
        state = running.gate.state
    for line, alarm in lifted.alarms.items():
        out.print(f"Line {line} had an alarm: {alarm} Clear it, then prime.", style="bold red")
    if lifted.stopped:
        out.print(f"STOP was latched ({lifted.stopped}).")
    out.print(f"The pumps are reset. The mouthpiece is {'IN' if state.mouthpiece_in else 'out'}.")
