"""Which output belongs to which `Ready`: one rule, for the engine and for walks on paper."""

from typing import Generic, TypeVar

from paradigms.plan.steps import Deliver, Phase, Ready, Step, Stimulate, Trial, output_name

T = TypeVar("T")
Device = tuple[type, str]  # the kind of step, and its liquid or stimulator


def device_of(output: Deliver | Stimulate) -> Device:
    return type(output), output_name(output)


class PreparedOutputs(Generic[T]):
    """Follows a plan's steps. Each `Ready` is kept with a note of the caller's until its fate is
    known: the same dose or stimulus takes it, or it lapses."""

    def __init__(self) -> None:
        self.held: dict[Device, tuple[Ready, T]] = {}
        self._lapsed: list[tuple[Ready, T]] = []

    def hold(self, ready: Ready, note: T) -> None:
        self._lapse(device := device_of(ready.output))  # a device holds one output
        self.held[device] = (ready, note)

    def take(self, output: Deliver | Stimulate) -> T | None:
        """The note of the `Ready` that prepared this output, if one did."""
        ready, note = self.held.get(device := device_of(output), (None, None))
        if ready == Ready(output):
            del self.held[device]
            return note
        self._lapse(device)
        return None

    def follow(self, step: Step | None) -> None:
        """Keep track of the prepared outputs. Call it with every step, and with None at the end."""
        if self.held and (step is None or isinstance(step, Phase | Trial)):
            for device in list(self.held):
                self._lapse(device)

    def lapsed(self) -> list[tuple[Ready, T]]:
        """The prepared outputs that have lapsed since the last call."""
        lapsed, self._lapsed = self._lapsed, []
        return lapsed

    def _lapse(self, device: Device) -> None:
        if held := self.held.pop(device, None):
            self._lapsed.append(held)
