"""The gate's rules for stimulators. Like the rest of it, this only decides."""

import math
from collections import Counter
from collections.abc import Mapping

from devices.gate.doses import Gate, Train
from devices.triggers.stimulator import Stimulator
from labfiles.errors import Refused


class StimulusGate:
    """A train is `admit`ted ahead of time, which counts it, and each pulse is `release`d when due.

    STOP, alarms, arming and the rules on time are those of `gate`. A new gate fires nothing
    until the operator has told it that the electrodes are on.
    """

    def __init__(
        self,
        gate: Gate,
        stimulators: Mapping[str, Stimulator],
        given: Mapping[str, int],
        now: float,
        other_visits: Mapping[str, int] | None = None,
    ) -> None:
        self._gate, self.stimulators = gate, stimulators
        self.given = Counter(given)  # trains in this visit, by stimulator
        self._other_visits = Counter(other_visits)  # trains in the person's others today
        self.electrodes_on: set[str] = set()
        self._admitted: dict[str, int] = {}  # with the gate's halts at that time
        # The previous launch's last pulse may have been a moment ago.
        self._last_pulse_at = dict.fromkeys(self.given + self._other_visits, now)

    def put_on(self, name: str) -> None:
        self._stimulator(name)
        if name not in self.electrodes_on:
            self._gate.disarm()
            self.electrodes_on.add(name)

    def take_off(self, name: str) -> None:
        if name in self.electrodes_on:
            self._gate.disarm()
            self.electrodes_on.remove(name)

    def admit(self, train: Train) -> None:
        self._gate.require_new(train)
        stimulator = self._require_open(train)
        stimulator.check_train(train.name, train.pulses, train.interval_s)
        if self.given[train.name] + self._other_visits[train.name] >= stimulator.max_per_visit:
            raise Refused(
                f"The participant has had the limit of {stimulator.max_per_visit} stimuli "
                f"(stimulators.{train.name}.max_per_visit)."
            )
        self.given[train.name] += 1
        self._admitted[train.id] = self._gate.halts

    def stands(self, train: Train) -> bool:
        """Whether it was admitted, and nothing has been stopped or disarmed since."""
        return self._admitted.get(train.id) == self._gate.halts

    def release(self, train: Train, due: float, heard_at: float, now: float) -> None:
        """The last check before a train's first pulse, with no wait in between."""
        stimulator = self._require_open(train)
        self.release_next(train, due, now)
        self._gate.require_vouched(train, heard_at, now)
        since_s = now - self._last_pulse_at.get(train.name, -math.inf)
        if since_s < stimulator.spacing_s - 1e-9:
            raise Refused(
                f"The last stimulus or restart was {since_s:.1f} s ago, and the rig's limit is "
                f"{stimulator.spacing_s:g} s (stimulators.{train.name}.spacing_s).",
                "Wait.",
            )

    def release_next(self, train: Train, due: float, now: float) -> None:
        """The last check before each pulse after a train's first."""
        if not self.stands(train):
            raise Refused("The rig was stopped or disarmed.")
        self._gate.require_on_time(due, now)

    def end(self, train: Train, last_pulse_at: float | None) -> None:
        """End a train. It counts unless `last_pulse_at` is None: no pulse can have gone out."""
        if self._admitted.pop(train.id, None) is None:
            return
        if last_pulse_at is None:
            self.given[train.name] -= 1
        else:
            self._last_pulse_at[train.name] = last_pulse_at

    def _stimulator(self, name: str) -> Stimulator:
        if name not in self.stimulators:
            raise Refused(f"The rig has no stimulator '{name}'.")
        return self.stimulators[name]

    def _require_open(self, train: Train) -> Stimulator:
        stimulator = self._stimulator(train.name)
        self._gate.require_unlatched()
        if train.name not in self.electrodes_on:
            raise Refused(f"The electrodes of {train.name} are off.", "Put them on first.")
        self._gate.require_arming_fits(train)
        return stimulator
