"""What `simulate` and `run` share: the visit, its export and the closing summary."""

from collections.abc import Callable, Sequence

import typer

from controller.cli.dialogue.operator import TerminalOperator
from controller.cli.interrupts import stop_signals
from controller.cli.output import err, out, print_json
from controller.cli.progress import Progress, run_table
from controller.export.dataset import export_visit
from controller.export.removal import remove_former_holders_exports
from controller.journal.history import History
from controller.journal.summary import bonus_usd, payment, summarise_runs
from controller.rehearsal.faults import Fault, schedule, unstruck
from controller.runtime.host import Host
from controller.visit.checks.steps import leaving_steps
from controller.visit.conduct import VisitOperator, conduct
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.empty import remove_if_empty
from controller.visit.opening.setup import Visit
from devices.clock import RealClock
from labfiles.errors import BadInput, Refused
from labfiles.saving import write_remedy


def carry_out(
    visit: Visit,
    new_host: Callable[[], Host],
    operator: VisitOperator,
    as_json: bool,
    faults: Sequence[Fault] = (),
    *,
    first: Callable[[OpenVisit], None] | None = None,
) -> None:
    """Conduct, export and sum up a visit.

    Exits with 1 unless it is complete. `first` is called even if it is so already.
    """
    problem, timing, removed = None, {}, False
    if first or not visit.complete:
        if visit.other_wording:
            err.print("The visit keeps the wording that it began with.", style="yellow")
        remove_former_holders_exports(visit)
        stopwatch, opened = RealClock(), OpenVisit(visit, new_host())
        real_start, start = stopwatch.now(), opened.clock.now()
        schedule(opened, faults)
        with Progress(opened), opened, stop_signals(opened.panic):
            try:
                if first:
                    first(opened)
                if not conduct(opened, operator):
                    last = opened.history.attempts[-1]
                    problem = (
                        f"{last.title.capitalize()} ended early. {last.end and last.end.problem}"
                    )
            except Refused as refusal:
                problem = str(refusal)
            undone = leaving_steps(opened) if isinstance(operator, TerminalOperator) else []
        for check in (check for check in undone if not check.stimulator):
            err.print(check.message, style="yellow")
        if any(check.line for check in undone):
            err.print("To flush a line: pavctl pump refill --water, then pump flush")
        if opened.disk_trouble and opened.disk_trouble not in (problem or ""):
            problem = f"{problem or ''} {opened.disk_trouble}".strip()
        for name in sorted(opened.electrodes_maybe_on):
            advice = f"Take the electrodes of {name} off before anything is started or unplugged."
            err.print(advice, style="bold yellow")
        timing = {"visit_s": opened.clock.now() - start, "took_s": stopwatch.now() - real_start}
        removed = not opened.crashed and remove_if_empty(visit)
    for fault in () if problem else unstruck(faults, visit.history):
        err.print(f"--fault {fault} did not strike: that run was over by then.", style="yellow")
    unexported = None if removed else _export(visit)
    _sum_up(visit, problem, unexported, timing, as_json)
    if problem or unexported:
        raise typer.Exit(1)


def _export(visit: Visit) -> str | None:
    """What could not be written. The journals are safe, so the summary is still due."""
    try:
        export_visit(visit.out, visit.where)
    except (BadInput, Refused) as error:
        return str(error)
    except OSError as error:
        return f"The export failed ({error}). {write_remedy(error)} Then run `pavctl export`."
    return None


def _sum_up(
    visit: Visit,
    problem: str | None,
    unexported: str | None,
    timing: dict[str, float],
    as_json: bool,
) -> None:
    history = History.read(visit.launch.folder)
    if history.total_ml < visit.history.total_ml - 1e-9:  # its journals have been lost meanwhile
        history = visit.history
    runs, bonus, simulated = summarise_runs(history), bonus_usd(history), visit.launch.rig.simulated
    report = visit.out / visit.where.report
    if as_json:
        print_json(
            {
                "subject": visit.where.subject, "session": visit.where.session,
                "task": visit.protocol.paradigm.name, "out": visit.out, "simulated": simulated,
                "complete": problem is None, "problem": problem, "runs": runs,
                "total_ml": round(history.total_ml, 3), "bonus_usd": bonus,
                "payment": payment(history), **timing,
                "report": report if report.exists() else None, "export_problem": unexported,
            }
        )  # fmt: skip
        return
    state = "not finished" if problem else "complete" if timing else "was already complete"
    out.print(
        f"\n{'Simulated visit' if simulated else 'Visit'} of {visit.where.name}: {state}",
        style="bold",
    )
    if runs:
        out.print(run_table(runs))
    out.print(
        f"Liquid: {history.total_ml:.2f} ml."
        + "".join(f" Stimuli of {name}: {n}." for name, n in history.stimuli.given.items())
        + (f" Bonus: {amount}." if (amount := payment(history)) else "")
    )
    if timing and timing["visit_s"] > 2 * timing["took_s"]:
        out.print(
            f"{timing['visit_s'] / 60:.1f} min rehearsed in {timing['took_s']:.1f} s "
            f"({timing['visit_s'] / timing['took_s']:.0f} times real time)."
        )
    kept = visit.where.path.exists()
    out.print(
        f"Data: {visit.out / visit.where.data_folder}"
        if kept
        else "Nothing happened in it, so nothing is kept."
    )
    if not problem and (due := visit.protocol.paradigm.session_after(visit.where.session)):
        out.print(f"Session {due} comes next. To open it, add --session {due}")
    if report.exists():
        out.print(f"Report: {report}")
    if unexported:
        out.print(unexported, style="bold red")
    if problem:
        out.print(f"{problem}\nRun the same command again to carry on.", style="bold red")
