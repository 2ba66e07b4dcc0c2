"""`pavctl simulate --subjects`: a line for each person, and then what went wrong."""

import typer

from controller.cli.output import err, out, print_json
from controller.study.simulate import ALL_CORES, Rehearsal
from controller.study.subject_ranges import parse_subjects
from labfiles.errors import BadInput


def simulate_many(rehearsal: Rehearsal, typed: str, jobs: int | None, as_json: bool) -> None:
    ids, results = parse_subjects(typed), []
    failed: dict[str, list[str]] = {}  # who met each problem
    for number, one in enumerate(rehearsal.of_each(ids, jobs or ALL_CORES), 1):
        results.append(one)
        err.print(f"[{number}/{len(ids)}] sub-{one.subject}: {'not ' * bool(one.error)}complete")
        for warning in one.warnings:
            err.print(warning, style="yellow")
        if one.error:
            failed.setdefault(str(one.error), []).append(one.subject)
    for problem, people in failed.items():
        err.print(f"Error for {', '.join(people)}: {problem}", style="bold red")
    if as_json:
        visits = [
            {
                "subject": one.subject, "session": one.visit and one.visit.session,
                "complete": not one.error, "problem": one.error and str(one.error),
            }
            for one in results
        ]  # fmt: skip
        print_json({"out": rehearsal.out, "complete": not failed, "subjects": visits})
    elif complete := sum(not one.error for one in results):
        out.print(f"Simulated visits: {complete} of {len(ids)} complete.", style="bold")
        out.print(f"To see them: pavctl status {rehearsal.out}")
    if failed:
        raise typer.Exit(2 if any(isinstance(one.error, BadInput) for one in results) else 1)
