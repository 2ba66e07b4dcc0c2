"""What is really in each syringe and tube, worked out from the lab's log and the motors' strokes.

It uses nothing of the product's ledger, so that it can judge it. Liquid moves through a tube as a
plug, without mixing.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from devices.pumps.motor import Stroke
from testbed.campaign.log import LogEntry

AIR = "air"
_TRACE_ML = 1e-6


@dataclass(frozen=True)
class Portion:
    liquid: str
    ml: float
    mouths: frozenset[str] = frozenset()  # the participants to whom it has been connected


class Tube:
    """A syringe, and the tube from it to the mouthpiece."""

    def __init__(self, holds_ml: float) -> None:
        self._holds_ml = holds_ml
        self.syringe = Portion(AIR, 0)
        self.renew()

    @property
    def at_tip(self) -> str:
        return self.portions[0].liquid

    def holds(self, liquid: str) -> bool:
        return any(portion.liquid == liquid for portion in self.portions)

    def renew(self) -> None:
        self.portions = deque([Portion(AIR, self._holds_ml)])  # from the tip backwards

    def fill(self) -> None:
        """By hand, before the syringe's level is read."""
        self.portions = deque([replace(self.syringe, ml=self._holds_ml)])

    def connect(self, subject: str) -> None:
        def exposed(portion: Portion) -> Portion:
            return replace(portion, mouths=portion.mouths | {subject})

        self.syringe, self.portions = exposed(self.syringe), deque(map(exposed, self.portions))

    def push(self, ml: float) -> None:
        if ml < _TRACE_ML:
            return
        self.portions.append(replace(self.syringe, ml=ml))
        self.syringe = replace(self.syringe, ml=self.syringe.ml - ml)  # below 0, it ran dry
        while self.portions[0].ml < ml + _TRACE_ML:
            ml -= self.portions.popleft().ml
        self.portions[0] = replace(self.portions[0], ml=self.portions[0].ml - ml)


class Tubes(dict[str, Tube]):
    """By line, after all that has happened. `before` has a line's contents as each stroke began."""

    def __init__(
        self,
        tubing_ml: Mapping[str, float],
        log: Iterable[LogEntry],
        strokes: Iterable[tuple[str, Stroke]],
    ) -> None:
        super().__init__({line: Tube(ml) for line, ml in tubing_ml.items()})
        self.before: dict[tuple[str, float], list[Portion]] = {}  # the syringe's is the last
        happened = [*log, *(LogEntry(s.start, "stroke", "", n, s.travel_ml) for n, s in strokes)]
        for entry in sorted(happened, key=lambda entry: entry.t):
            self._apply(entry)

    def _apply(self, entry: LogEntry) -> None:
        match entry.what:
            case "load":
                self[entry.line].syringe = Portion(entry.detail, entry.amount)
            case "new-tube":
                self[entry.line].renew()
            case "fill-by-hand":
                self[entry.line].fill()
            case "mouthpiece-in":
                for tube in self.values():
                    tube.connect(entry.detail)
            case "stroke":  # by its travel: what a blockage holds back comes out once it is cleared
                tube = self[entry.line]
                self.before[entry.line, entry.t] = [*tube.portions, tube.syringe]
                tube.push(entry.amount)
