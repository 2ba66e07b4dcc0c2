"""`python -m benchmarks.campaign`"""

from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from testbed.campaign.defects import DEFECTS
from testbed.campaign.seeds import run_seed


def main(
    seeds: Annotated[int, typer.Option(min=1, help="How many visits.")] = 2000,
    first: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    replay: Annotated[int | None, typer.Option(help="Tell the story of this seed alone.")] = None,
    keep: Annotated[Path | None, typer.Option(help="With --replay: a folder for its data.")] = None,
    defect: Annotated[str | None, typer.Option(help=f"Break: {', '.join(DEFECTS)}.")] = None,
    export: Annotated[bool, typer.Option(help="Export every visit.")] = True,
) -> None:
    """Strike seeded faults in short visits. Exits with 1 if any promise is broken."""
    if defect not in (None, *DEFECTS):
        raise typer.BadParameter(f"use one of: {', '.join(DEFECTS)}", param_hint="--defect")
    if keep and (replay is None or keep.exists()):
        raise typer.BadParameter("give --replay, and a new folder", param_hint="--keep")
    chosen = range(first, first + seeds) if replay is None else [replay]
    tally, failed = Counter[str](), 0
    with DEFECTS[defect]() if defect else nullcontext():
        for seed in track(chosen, "Visits", console=Console(stderr=True), transient=True):
            verdict = run_seed(seed, keep and keep.resolve(), export)
            tally, failed = tally + verdict.tally, failed + bool(verdict.violations)
            if replay is not None:
                print(*verdict.story, f"Digest: {verdict.digest}", sep="\n")
            for violation in verdict.violations:
                print(f"seed {seed}: {violation}", flush=True)
    for name, count in sorted(tally.items()):
        print(f"{count:7}  {name}")
    print(f"{failed} of {len(chosen)} visits broke a promise.")
    raise typer.Exit(bool(failed))


if __name__ == "__main__":
    typer.run(main)
