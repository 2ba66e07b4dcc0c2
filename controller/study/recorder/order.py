"""Choosing one place for each run, so that the runs lie in the order in which they took place."""

from collections.abc import Sequence
from dataclasses import dataclass

from controller.study.recorder.places import Place
from devices.scanner.pulses import Timebase

_WANDER = 30e-6  # by which the drift between two runs may differ from that within them
_TIE = 0.25


@dataclass(frozen=True, eq=False)
class Option:
    """One run at one place."""

    run: int  # the runs are numbered in order of time
    place: Place
    launch: object  # the runs of one launch share a clock
    timebase: Timebase  # from the run's scanner time to that clock

    def keeps_time_with(self, other: "Option", tolerance_s: float) -> bool:
        """Whether the time between the two is the same in the recording as in the journal."""
        rate = sum(one.place.fit.stretch / one.timebase.stretch for one in (self, other)) / 2
        between_s = other.timebase.zero - self.timebase.zero
        miss_s = other.place.fit.zero - self.place.fit.zero - rate * between_s
        return self.launch == other.launch and abs(miss_s) < tolerance_s + _WANDER * abs(between_s)


@dataclass(frozen=True)
class Choice:
    certain: list[Option]
    doubtful: list[Option]  # another choice would do as well
    score: float
    linked: bool  # there are several runs, and the pauses between them are the journal's


def choose(options: Sequence[Option], tolerance_s: float) -> Choice:
    score, chain = _best_chain(options, tolerance_s)
    links = {
        one: any(one.keeps_time_with(other, tolerance_s) for other in chain if other is not one)
        for one in chain
    }
    doubtful = [
        one
        for one in chain
        if (one.place.needs_proof and not links[one])
        or _best_chain([o for o in options if o is not one], tolerance_s)[0] > score - _TIE
    ]
    certain = [one for one in chain if one not in doubtful]
    return Choice(certain, doubtful, score, bool(chain) and all(links.values()))


def _best_chain(options: Sequence[Option], tolerance_s: float) -> tuple[float, list[Option]]:
    """The highest total score. A pause of the right length is worth one mark, which only settles
    a tie, since a recorder may have been stopped between runs."""
    chains: list[tuple[float, list[Option]]] = []
    for option in sorted(options, key=lambda one: one.run):
        before = [
            (score + chain[-1].keeps_time_with(option, tolerance_s), chain)
            for score, chain in chains
            if chain[-1].run < option.run and chain[-1].place.last_s < option.place.first_s
        ]
        score, chain = max(before, key=lambda one: one[0], default=(0.0, []))
        chains.append((score + option.place.score, [*chain, option]))
    return max(chains, key=lambda one: one[0], default=(0.0, []))
