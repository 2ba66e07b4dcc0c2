"""An open visit: each command of the page is one call on its `OpenVisit`."""

from typing import Any

import msgspec

from calibration import priming
from calibration.line import typed_number
from controller.bus.messages.base import PUMPS
from controller.console import commands
from controller.console.background import explain, in_thread
from controller.console.frames import Shown, Update
from controller.console.options import Options
from controller.console.training import Trainer
from controller.console.view.recent import Watch
from controller.console.view.visit import VisitView
from controller.delivery.lines import GatedLine
from controller.export.dataset import export_visit
from controller.preflight.screen import card
from controller.runtime.processes import ProcessHost
from controller.visit.actions import decisions, work_up
from controller.visit.actions.practice import practise
from controller.visit.actions.tracker import calibrate_tracker, check_drift, fetch_edfs
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import Visit
from controller.visit.series import typed_series
from controller.visit.sound_level import confirm_level, play_sound
from labfiles.errors import Refused
from labfiles.layout import MEDIA

_CRASHED = "The controller crashed, for practice, and was started again. Carry the visit on."


class Controls:
    def __init__(self, visit: Visit, options: Options) -> None:
        self._trainer = Trainer(visit) if options.training else None
        self.opened = self._trainer.opened if self._trainer else OpenVisit(visit, ProcessHost())
        self.clock = self.opened.clock
        self.parting: tuple[str, str] | None = None  # a notice for the lobby
        self._watch = Watch(self.opened)
        self._view = VisitView(self.opened, self._watch, options.training)
        self._opened = self._closing = self._exported = False

    @property
    def speed(self) -> float:
        return self._trainer.speed if self._trainer else 1

    @property
    def done(self) -> bool:
        return self._closing or self.opened.crashed

    @property
    def to_export(self) -> str | None:
        visit = self.opened.visit
        return visit.where.key if self._opened and visit.history.attempts else None

    def enter(self) -> None:
        """A device that fails does not close the visit: preflight names it, to be retried."""
        try:
            self.opened.open()
            self._opened = True
        except Exception as error:
            self.parting, self._closing = ("failed", explain(error)), True
        self._settle()

    def leave(self) -> None:
        if self.opened.crashed:
            self.parting = ("warning", _CRASHED)
        self.opened.close()

    def stop(self) -> None:
        if self.opened.supervisor.health and not self.opened.supervisor.closing:
            self.opened.stop(commands.WHY_STOP)

    def doing(self, command: commands.AnyCommand) -> str:
        """What the page shows while the command is carried out."""
        lines = self.opened.launch.rig.lines
        if not (isinstance(command, commands.Prime | commands.Flush) and command.line in lines):
            return command.doing
        volume_ml = priming.prime_ml if isinstance(command, commands.Prime) else priming.flush_ml
        line = self.opened.line(command.line)
        return f"{command.doing} {line.name} with {volume_ml(line):.1f} ml"

    def carry_out(self, command: commands.AnyCommand) -> str | None:
        """Its result in words, if there is more to say than the view shows."""
        try:
            result = self._carry_out(command)
            if result and not isinstance(command, commands.Weigh):  # whose verdict is a note
                self._watch.tell("info", result)
            return result
        finally:
            self._settle()

    def update(self, common: dict[str, Any]) -> Update:
        opened, launch = self.opened, self.opened.launch
        screen = launch.rig.screen.model_dump_json()
        shown = Shown(opened.scene, screen, str(launch.folder / MEDIA))
        visit = self._view.describe(self.speed) | {
            "screen": shown.key,
            "card": opened.scene == card(launch.rig.screen, opened.visit.protocol.wording),
            "exported": self._exported,
        }
        state = opened.state if self._opened else "STARTING"
        view = common | {
            "state": state,
            "headline": self._view.headline(),
            "visit": visit,
            "training": self._trainer and self._trainer.describe(),
        }
        pumps = opened.supervisor.health.get(PUMPS)
        return Update(
            msgspec.Raw(msgspec.json.encode(view)),
            shown,
            pumps.address if pumps and opened.host.pid(PUMPS) else None,
        )

    def _settle(self) -> None:
        self._view.renew()
        if self._trainer:
            self._trainer.keep_pace()

    def _carry_out(self, command: commands.AnyCommand) -> str | None:
        opened = self.opened
        match command:
            case commands.Note(text):
                opened.note(text)
                self._exported = False
            case commands.SetSeries(number, phase, attempt):
                opened.set_series(typed_series(number), phase, attempt)
                self._exported = False
            case commands.NoteScan(name, number, scan):
                opened.note_scan(name, typed_series(number), scan)
                self._exported = False
            case commands.Redo(phase, reason):
                decisions.redo(opened, phase, reason)
                self._exported = False
            case commands.LeaveOut(phase, reason):
                decisions.leave_out(opened, [phase], reason)
                self._exported = False
            case commands.LeaveOutRuns(reason):
                decisions.leave_out(opened, decisions.remaining_runs(opened), reason)
                self._exported = False
            case commands.Pause():
                decisions.pause(opened)
            case commands.Seen(entry):
                self._watch.seen(entry)
            case commands.Disarm():
                opened.disarm()
            case commands.Training() if self._trainer:
                self._trainer.carry_out(command)
            case commands.Training():
                raise Refused("That is only for the training rig: pavctl console --simulate")
            case commands.Begin(turn, choice):
                opened.require_idle()
                if turn != opened.turn:
                    raise Refused("The visit has moved on.", "Look at what is next, and try again.")
                opened.begin(choice)
                self._exported = False
            case commands.Reset():
                opened.reset()
            case commands.Retry(worker):
                opened.retry(worker)
            case commands.Overrule(finding, reason):
                opened.overrule(finding, reason)
            case commands.Mouthpiece(inserted):
                opened.set_mouthpiece(inserted)
            case commands.Electrodes(name, on):
                opened.set_electrodes(name, on)
            case commands.WorkUp():
                self._work_up(command)
            case commands.ShowCard(shown):
                opened.show_card(shown)
            case commands.PlaySound(sound):
                return f"The sound {play_sound(opened, sound)} was played."
            case commands.ConfirmLevel(setting):
                confirm_level(opened, setting)
            case commands.Calibrate():
                return calibrate_tracker(opened)
            case commands.CheckDrift():
                return check_drift(opened)
            case commands.FetchEdfs():
                self._exported = False
                if left := fetch_edfs(opened):
                    raise Refused(f"Still on the tracker: {', '.join(left)}.", "Check its cable.")
            case commands.Export():
                opened.require_idle()
                in_thread(self.clock, lambda: export_visit(opened.visit.out, opened.visit.where))
                self._exported = True
            case commands.Close():
                opened.require_idle()
                opened.require_ports_free_to_open()  # the lobby checks the rig
                self._closing = True
            case commands.LineWork():
                return self._work_on_line(opened.line(command.line), command)
            case _:
                raise Refused("A visit is open.", "Close it first.")
        return None

    def _work_up(self, command: commands.WorkUp) -> None:
        opened, self._exported = self.opened, False
        work_up.require_turn(opened, command.turn)
        match command:
            case commands.TryLevel():
                work_up.try_level(opened, command.stimulator, command.level)
            case commands.RateLevel():
                work_up.rate_level(opened, command.stimulator, command.rating)
            case commands.ChooseLevel():
                work_up.choose_level(opened, command.stimulator, command.level, command.reason)

    def _work_on_line(self, line: GatedLine, command: commands.LineWork) -> str | None:
        match command:
            case commands.Refill():
                line.refill(typed_number(command.ml, "ml"), command.liquid)
            case commands.NewTube():
                line.replace_tube()
            case commands.Prime():
                line.prime()
            case commands.Flush():
                line.flush()
            case commands.NameTip():
                line.name_tip(command.liquid)
            case commands.Dispense():
                moved_ml = line.dispense(self.opened.usual_dose(line))
                return f"Pump {line.name} dispensed {moved_ml:g} ml. Enter its weight in grams."
            case commands.Weigh():
                if not (result := line.weigh(typed_number(command.grams, "g"))).passed:
                    raise Refused(result.words)
                return result.words
            case commands.Practice():
                given_ml = practise(self.opened, line)
                return f"Pump {line.name} completed a practice dose of {given_ml:g} ml."
        return None
