"""The lab, with a stimulator and a participant who presses buttons or squeezes grips."""

import random
from pathlib import Path

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Intent
from controller.bus.messages.stimuli import TrainIntent
from controller.bus.messages.visit import Flip
from devices.cable import Cable, CableEnd
from devices.scanner.emulator import press
from devices.signals.emulator import Effort
from devices.triggers.emulators import BYTE_MODELS, ByteBoxEmulator
from testbed.campaign.lab import Lab
from testbed.campaign.outputs.plan import LIQUIDS
from testbed.campaign.outputs.setups import SQUEEZE_S, STIMULATOR, OutputSetup


class OutputLab(Lab):
    def __init__(
        self, out: Path, setup: OutputSetup, seed: int = 0, rig_folder: Path | None = None
    ) -> None:
        super().__init__(out, setup, seed, rig_folder)
        self._rng = random.Random(f"{seed}/participant")
        # The moments at which faults are aimed, each added as soon as it is known.
        self.moments: dict[str, list[float]] = {"intent": [], "press": [], "pulse": []}
        self.new_moment = self.clock.signal()
        for box in self.hardware.triggers.values():
            if isinstance(box, ByteBoxEmulator):
                box.hold_s = BYTE_MODELS[setup.byte_box]
        self._log_openings(self.trigger_cable)
        for sensor in self.hardware.sensors:  # quick hands, which only the campaign moves
            sensor.efforts = [Effort(move_s=1e-6) for _ in sensor.efforts]

    @property
    def trigger_cable(self) -> Cable:
        return self.room.cables[self.launch.rig.stimulators[STIMULATOR].port]

    def press_any(self, rng: random.Random) -> None:
        assert self.hardware.button_box
        button = rng.choice((1, 1, 2, 2, 3))
        self.note("press", line=LIQUIDS[button])
        if not self.setup.squeezing:
            return press(
                self.hardware.button_box, self.launch.rig.buttons.keys[button - 1].encode()
            )
        hand, now = self.hardware.sensors[0].efforts[button - 1], self.clock.now()
        hand.move(now, 100)
        hand.move(now + SQUEEZE_S, 0)

    def _log_openings(self, cable: Cable) -> None:
        plug = cable.plug

        def logged() -> CableEnd:
            end = plug()
            self.note("trigger-port-opened")
            return end

        cable.plug = logged  # type: ignore[method-assign]

    def _hear(self, event: Event) -> None:
        super()._hear(event)
        if isinstance(event, Flip) and (event.keys or event.conditions):
            self._answer(event.t + self._rng.uniform(0.02, 0.9))  # at times too late
        elif isinstance(event, TrainIntent):
            self._foresee("intent", event.t)
            pulse = self._rng.randrange(event.train.pulses)
            self._foresee("pulse", event.due + pulse * event.train.interval_s)
        elif isinstance(event, Intent) and event.trial:
            self._foresee("intent", event.t)

    def _foresee(self, kind: str, t: float) -> None:
        self.moments[kind].append(t)
        self.new_moment.notify()

    def _answer(self, t: float) -> None:
        """Sometimes a second press follows at once, perhaps of another button."""

        def answer() -> None:
            for after_s in self._rng.choice(((0,), (0,), (0, 0.002), (0, 0.1))):
                self.clock.sleep_until(t + after_s)
                self.press_any(self._rng)

        self._foresee("press", t)
        self.clock.spawn(answer, "participant", "faults")
