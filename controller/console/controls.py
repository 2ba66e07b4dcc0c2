"""An open visit: the page's commands are carried out on it, and its view is published."""

from contextlib import suppress

from msgspec.structs import replace

from controller.bus.messages.base import PUMPS
from controller.console import commands
from controller.console.background import explain, in_thread
from controller.console.frames import WHY_STOP, Shown, Update
from controller.console.options import Options
from controller.console.training import Trainer
from controller.console.view.lobby import Notice
from controller.console.view.page import View
from controller.console.view.recent import Watch
from controller.console.view.visit import VisitDescriber
from controller.export.dataset import export_visit
from controller.runtime.processes import ProcessHost
from controller.visit.actions.base import Action, Command
from controller.visit.actions.lines import Weigh
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.empty import remove_if_empty
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.setup import Visit
from labfiles.errors import ExplainedError, Refused
from labfiles.layout import MEDIA

_CRASHED = "The controller crashed, for practice, and was started again. Carry the visit on."


class Controls:
    def __init__(self, visit: Visit, options: Options) -> None:
        self._trainer = Trainer(visit) if options.training else None
        self.opened = self._trainer.opened if self._trainer else OpenVisit(visit, ProcessHost())
        self.clock = self.opened.clock
        self.parting: Notice | None = None  # a notice for the lobby
        self._watch = Watch(self.opened)
        self._view = VisitDescriber(self.opened, self._watch, options.training)
        self._opened = self._closing = False

    @property
    def speed(self) -> float:
        return self._trainer.speed if self._trainer else 1

    @property
    def done(self) -> bool:
        return self._closing or self.opened.crashed

    @property
    def to_export(self) -> str | None:
        visit = self.opened.visit
        met = visit.history.attempts or had_participant(visit.history)
        return visit.where.key if self._opened and met else None

    def enter(self) -> None:
        """A device that fails does not close the visit: preflight names it, to be retried."""
        try:
            self.opened.open()
            self._opened = True
        except Exception as error:
            self.parting, self._closing = Notice("failed", explain(error)), True
        self._settle()

    def leave(self) -> None:
        if self.opened.crashed:
            self.parting = Notice("warning", _CRASHED)
        self.opened.close()
        if self._opened and not self.opened.crashed:
            remove_if_empty(self.opened.visit)

    def stop(self) -> None:
        if self.opened.supervisor.health and not self.opened.supervisor.closing:
            self.opened.stop(WHY_STOP)

    def doing(self, command: Command) -> str:
        """What the page shows while the command is carried out."""
        with suppress(ExplainedError):  # carrying it out then says what is wrong
            if isinstance(command, Action):
                return command.doing_in(self.opened)
        return command.doing

    def carry_out(self, command: Command) -> str | None:
        """Do a command. Returns its result in words, if the view does not show it."""
        try:
            result = self._carry_out(command)
            if result and not isinstance(command, Weigh):  # whose verdict is a note
                self._watch.tell("info", result)
            return result
        finally:
            self._settle()

    def update(self, common: View) -> Update:
        opened, launch = self.opened, self.opened.launch
        screen = launch.rig.screen.model_dump_json()
        shown = Shown(opened.scene, screen, str(launch.folder / MEDIA))
        visit = self._view.describe(self.speed, shown.key)
        view = replace(
            common,
            state=opened.state if self._opened else "STARTING",
            headline=self._view.headline(),
            visit=visit,
            training=self._trainer.describe() if self._trainer else None,
        )
        pumps = opened.supervisor.health.get(PUMPS)
        hotline = pumps.address if pumps and opened.host.pid(PUMPS) else None
        return Update(view.encoded(), shown, hotline)

    def _settle(self) -> None:
        self._view.renew()
        if self._trainer:
            self._trainer.keep_pace()

    def _carry_out(self, command: Command) -> str | None:
        opened = self.opened
        match command:
            case Action():
                self._view.exported = False
                return command.carry_out(opened)
            case commands.Seen(entry):
                self._watch.seen(entry)
            case commands.Training() if self._trainer:
                self._trainer.carry_out(command)
            case commands.Training():
                raise Refused("That is only for the training rig: pavctl console --simulate")
            case commands.Export():
                opened.require_idle()
                in_thread(self.clock, lambda: export_visit(opened.visit.out, opened.visit.where))
                self._view.exported = True
            case commands.Close():
                opened.require_idle()
                opened.require_ports_free_to_open()  # the lobby checks the rig
                self._closing = True
            case _:
                raise Refused("A visit is open.", "Close it first.")
        return None
