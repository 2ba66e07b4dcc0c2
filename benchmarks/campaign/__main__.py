"""`python -m benchmarks.campaign`"""

import functools
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from testbed.campaign.batch import run_seeds
from testbed.campaign.defects import DEFECTS


def main(
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds.")] = 2000,
    first: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    outputs: Annotated[bool, typer.Option(help="With prepared doses and a stimulator.")] = False,
    obedient: Annotated[bool, typer.Option(help="The operator takes what is offered.")] = False,
    replay: Annotated[int | None, typer.Option(help="Tell the story of this seed alone.")] = None,
    keep: Annotated[Path | None, typer.Option(help="With --replay: a folder for its data.")] = None,
    defect: Annotated[str | None, typer.Option(help=f"Break: {', '.join(DEFECTS)}.")] = None,
    export: Annotated[bool, typer.Option(help="Export every visit, and judge its tables.")] = True,
    jobs: Annotated[int, typer.Option(min=1, help="Processes. No result depends on it.")] = 1,
) -> None:
    """Strike seeded faults in short visits. Exits with 1 if any promise is broken."""
    if defect not in (None, *DEFECTS):
        raise typer.BadParameter(f"use one of: {', '.join(DEFECTS)}", param_hint="--defect")
    if keep and (replay is None or keep.exists()):
        raise typer.BadParameter("give --replay, and a new folder", param_hint="--keep")
    chosen = range(first, first + seeds) if replay is None else [replay]
    verdicts = run_seeds(chosen, jobs, defect, export, keep and keep.resolve(), outputs, obedient)
    progress = functools.partial(track, console=Console(stderr=True), transient=True)
    tally, failed, cpu_s = Counter[str](), 0, 0.0
    for verdict in progress(verdicts, "Seeds", len(chosen)):
        tally += verdict.tally
        tally.update({f"broken: {text.partition(':')[0]}" for text in verdict.violations})
        failed, cpu_s = failed + bool(verdict.violations), cpu_s + verdict.cpu_s
        if replay is not None:
            print(*verdict.story, f"Digest: {verdict.digest}", sep="\n")
        for violation in verdict.violations:
            print(f"seed {verdict.seed}: {violation}", flush=True)
    for name, count in sorted(tally.items()):
        print(f"{count:7}  {name}")
    print(f"A seed took {cpu_s / len(chosen):.2f} s of CPU time.")
    print(f"{failed} of {len(chosen)} seeds broke a promise.")
    raise typer.Exit(bool(failed))


if __name__ == "__main__":
    typer.run(main)
