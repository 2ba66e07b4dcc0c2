"""The training rig: a scanner's start button, faults to strike, and time that can be hurried."""

from controller.console import commands
from controller.console.view.page import TrainingView
from controller.journal.attempt import Attempt
from controller.rehearsal.faults import FAULTS, start_scan, strike
from controller.runtime.host import VirtualHost
from controller.visit.actions.base import Offer
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import Visit
from devices.clock import sleep
from devices.scanner.emulator import press
from labfiles.errors import Refused

_BETWEEN_PRESSES_S = 0.4


class Trainer:
    def __init__(self, visit: Visit) -> None:
        self._host = VirtualHost(watched=True)
        self.opened = OpenVisit(visit, self._host)
        self.speed = 1
        self._scanned: Attempt | None = None

    def keep_pace(self) -> None:
        """Pace the clock from now on, so that time lost to slow work is not made up in a rush."""
        self._host.clock.pace(self.speed)

    def carry_out(self, command: commands.Training) -> None:
        opened = self.opened
        match command:
            case commands.StartScanner():
                start_scan(opened)
                self._scanned = opened.history.current
            case commands.Strike(name):
                strike(opened, name)
            case commands.Speed(times):
                self.speed = times
            case commands.PressButtons():
                hardware = self._host.room.hardware
                if opened.history.current or not (hardware and hardware.button_box):
                    raise Refused("Buttons are tested between phases, on a rig that has some.")
                for key in opened.launch.rig.buttons.keys:
                    press(hardware.button_box, key.encode())
                    sleep(opened.clock, _BETWEEN_PRESSES_S)

    def describe(self) -> TrainingView:
        attempt, rig = self.opened.history.current, self.opened.launch.rig
        waiting = bool(attempt and attempt.armed and attempt.start.tr_s and not attempt.began)
        can_scan = waiting and not rig.scanner.start and attempt is not self._scanned
        can_press = rig.buttons.present and not attempt
        return TrainingView(
            [
                Offer("Start the scanner", commands.StartScanner(), enabled=can_scan, usual=True),
                Offer("Press the buttons", commands.PressButtons(), enabled=can_press),
            ],
            [Offer(name, commands.Strike(name), effect=text) for name, text in FAULTS.items()],
            [Offer(f"{n}×", commands.Speed(n), pressed=n == self.speed) for n in (1, 4, 16, 64)],
        )
