"""Doing the same work for each visit of a study, on several cores where that pays."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from itertools import groupby
from typing import TypeVar

from controller.journal.folders import VisitFolder
from labfiles.cores import MOST_PROCESSES

T = TypeVar("T")
_PEOPLE_PER_PROCESS = 4  # for fewer, a process takes longer to start than it saves


def for_each_visit(work: Callable[[VisitFolder], T], visits: Sequence[VisitFolder]) -> Generator[T]:
    """Each visit's result, in order. One person's visits take turns, since they share folders."""
    people = [list(own) for _, own in groupby(visits, lambda visit: visit.subject)]
    if (jobs := min(len(people) // _PEOPLE_PER_PROCESS, MOST_PROCESSES)) < 2:
        yield from map(work, visits)
        return
    from joblib import cpu_count

    from paradigms.analysis.workers import open_workers

    with open_workers(min(jobs, cpu_count())) as workers:
        for results in workers.results(partial(_in_turn, work, own) for own in people):
            yield from results


def _in_turn(work: Callable[[VisitFolder], T], visits: Sequence[VisitFolder]) -> list[T]:
    return [work(visit) for visit in visits]
