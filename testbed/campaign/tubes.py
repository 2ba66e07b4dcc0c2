"""What is really in each syringe and tube, worked out from the lab's log and the motors' strokes.

It uses nothing of the product's ledger, so that it can judge it. Liquid moves through a tube as a
plug, without mixing.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from devices.pumps.motor import Stroke
from testbed.campaign.log import LogEntry

AIR, WATER = "air", "water"
_TRACE_ML = 1e-6


@dataclass(frozen=True)
class Portion:
    liquid: str
    ml: float
    mouths: frozenset[str] = frozenset()  # the participants to whom it has been connected
    loaded_at: float = 0.0


class Contents(NamedTuple):
    """A line at one moment."""

    portions: list[Portion]  # from the tip backwards, and last the syringe's
    mouths: frozenset[str]  # that the tube itself has been in


class Tube:
    """A syringe, and the tube from it to the mouthpiece."""

    def __init__(self, holds_ml: float, water_cleans: bool = False) -> None:
        self._holds_ml, self._water_cleans = holds_ml, water_cleans
        self.syringe = Portion(AIR, 0)
        self.renew()

    @property
    def at_tip(self) -> str:
        return self.portions[0].liquid

    def renew(self) -> None:
        self.portions = deque([Portion(AIR, self._holds_ml)])  # from the tip backwards
        self.mouths: frozenset[str] = frozenset()

    def fill(self) -> None:
        """By hand, before the syringe's level is read."""
        self.portions = deque([replace(self.syringe, ml=self._holds_ml)])

    def connect(self, subject: str) -> None:
        def exposed(portion: Portion) -> Portion:
            return replace(portion, mouths=portion.mouths | {subject})

        self.syringe, self.portions = exposed(self.syringe), deque(map(exposed, self.portions))
        self.mouths |= {subject}

    def push(self, ml: float) -> None:
        if ml < _TRACE_ML:
            return
        self.portions.append(replace(self.syringe, ml=ml))
        self.syringe = replace(self.syringe, ml=self.syringe.ml - ml)  # below 0, it ran dry
        while self.portions[0].ml < ml + _TRACE_ML:
            ml -= self.portions.popleft().ml
        self.portions[0] = replace(self.portions[0], ml=self.portions[0].ml - ml)
        if self._water_cleans and all(portion.liquid == WATER for portion in self.portions):
            self.mouths = frozenset()


class Tubes(dict[str, Tube]):
    """By line, after all that has happened. `before` has the contents as each stroke began."""

    def __init__(
        self,
        tubing_ml: Mapping[str, float],
        log: Iterable[LogEntry],
        strokes: Iterable[tuple[str, Stroke]],
        flush_approved: bool = False,
    ) -> None:
        super().__init__({line: Tube(ml, flush_approved) for line, ml in tubing_ml.items()})
        self.before: dict[tuple[str, float], Contents] = {}
        happened = [*log, *(LogEntry(s.start, "stroke", "", n, s.travel_ml) for n, s in strokes)]
        for entry in sorted(happened, key=lambda entry: entry.t):
            self._apply(entry)

    def _apply(self, entry: LogEntry) -> None:
        match entry.what:
            case "load":
                self[entry.line].syringe = Portion(entry.detail, entry.amount, loaded_at=entry.t)
            case "new-tube":
                self[entry.line].renew()
            case "fill-by-hand":
                self[entry.line].fill()
            case "mouthpiece-in":
                for tube in self.values():
                    tube.connect(entry.detail)
            case "stroke":  # by its travel: what a blockage holds back comes out once it is cleared
                tube = self[entry.line]
                self.before[entry.line, entry.t] = Contents(
                    [*tube.portions, tube.syringe], tube.mouths
                )
                tube.push(entry.amount)
