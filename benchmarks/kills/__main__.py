"""`python -m benchmarks.kills`"""

import multiprocessing
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from testbed.kills.case import draw_case, run_case


def main(
    runs: Annotated[int, typer.Option(min=1, help="How many visits to kill.")] = 50,
    first: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    at_once: Annotated[int, typer.Option(min=1, help="How many run side by side.")] = 2,
) -> None:
    """Kill real-time visits at random moments. Exits with 1 if a check fails."""
    seeds, scratch, cases = range(first, first + runs), Path(tempfile.mkdtemp("-kills")), []
    with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn")) as pool:
        for case in pool.map(run_case, map(draw_case, seeds), (scratch / str(s) for s in seeds)):
            cases.append(case)
            print(
                f"seed {case.seed:3}  {case.victim:10}  {case.moment:5}  "
                f"lost {1000 * case.lost_s:3.0f} ms  {'; '.join(case.problems) or 'ok'}",
                flush=True,
            )
    failed = sum(bool(case.problems) for case in cases)
    print(
        f"{failed} of {runs} failed. {sum(case.strokes for case in cases)} strokes were checked, "
        f"and {sum(case.realtime_resume for case in cases)} visits resumed in real time. "
        f"{sum(case.retries for case in cases)} ended before their kill, and were tried again. "
        f"The longest loss was {1000 * max(case.lost_s for case in cases):.0f} ms."
    )
    if failed:
        print(f"The data are in {scratch}.")
        raise typer.Exit(1)
    shutil.rmtree(scratch)


if __name__ == "__main__":
    typer.run(main)
