"""Many seeds, in this process or shared among several."""

import functools
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from testbed.campaign.defects import DEFECTS
from testbed.campaign.seeds import Verdict, run_seed


def run_seeds(
    seeds: Sequence[int],
    jobs: int = 1,
    defect: str | None = None,
    exporting: bool = True,
    keep: Path | None = None,
    outputs: bool = False,
    obedient: bool = False,
) -> Iterator[Verdict]:
    """In the order of the seeds."""
    run = functools.partial(
        _run, defect, keep=keep, exporting=exporting, outputs=outputs, obedient=obedient
    )
    if jobs == 1:
        yield from map(run, seeds)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(run, seeds)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(defect: str | None, seed: int, **options: Any) -> Verdict:
    with DEFECTS[defect]() if defect else nullcontext():
        return run_seed(seed, **options)
