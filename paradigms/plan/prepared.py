"""Which `Deliver` belongs to which `Ready`: one rule, for the engine and for walks on paper."""

from typing import Generic, TypeVar

from paradigms.plan.steps import Deliver, Phase, Ready, Step, Trial

T = TypeVar("T")


class PreparedDoses(Generic[T]):
    """Follows a plan's steps. Each `Ready` is kept with a note of the caller's until its fate is
    known: a `Deliver` of the same dose takes it, or it lapses."""

    def __init__(self) -> None:
        self.held: dict[str, tuple[Ready, T]] = {}  # by liquid
        self._lapsed: list[tuple[Ready, T]] = []

    def hold(self, ready: Ready, note: T) -> None:
        self._lapse(ready.liquid)  # a pump holds one dose
        self.held[ready.liquid] = (ready, note)

    def take(self, dose: Deliver) -> T | None:
        """The note of the `Ready` that prepared this dose, if one did."""
        ready, note = self.held.get(dose.liquid, (None, None))
        if ready == Ready(dose.liquid, dose.volume_ml, dose.rate_ml_min):
            del self.held[dose.liquid]
            return note
        self._lapse(dose.liquid)
        return None

    def follow(self, step: Step | None) -> None:
        """Call it with every step, and with None at the plan's end."""
        if step is None or isinstance(step, Phase | Trial):
            for liquid in list(self.held):
                self._lapse(liquid)

    def lapsed(self) -> list[tuple[Ready, T]]:
        """Those that have lapsed since the last call."""
        lapsed, self._lapsed = self._lapsed, []
        return lapsed

    def _lapse(self, liquid: str) -> None:
        if held := self.held.pop(liquid, None):
            self._lapsed.append(held)
