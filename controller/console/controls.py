"""An open visit: each command of the page is one call on its `OpenVisit`."""

from typing import Any

import msgspec

from controller.bus.messages.base import ENGINE, PUMPS
from controller.bus.messages.visit import ShowScene
from controller.console import commands
from controller.console.background import in_thread, explain
from controller.console.frames import Shown, Update
from controller.console.options import Options
from controller.console.training import Trainer
from controller.console.view import VisitView, turn, usual_dose
from controller.console.watch import Watch
from controller.export.dataset import export
from controller.session import bench, eye, tips
from controller.preflight.screen import card
from controller.runtime.processes import ProcessHost
from controller.visit.open_visit import OpenVisit
from controller.visit.setup import Visit
from labfiles.errors import BadInput, Refused
from labfiles.numbers import parse_number
from paradigms.steps import Deliver

_CRASHED = "The controller crashed, for practice, and was started again. Carry the visit on."


class Controls:
    def __init__(self, visit: Visit, options: Options) -> None:
        self._trainer = Trainer(visit) if options.training else None
        self.session = self._trainer.session if self._trainer else OpenVisit(visit, ProcessHost())
        self.clock = self.session.clock
        self.parting: tuple[str, str] | None = None  # a notice for the lobby
        self._watch = Watch(self.session)
        self._view = VisitView(self.session, self._watch, options.training)
        self._card = card(visit.launch.rig.screen)
        self._weighing: dict[str, float] = {}  # what each line dispensed to be weighed
        self._flushed: set[str] = set()
        self._opened = self._closing = self._exported = False

    @property
    def speed(self) -> float:
        return self._trainer.speed if self._trainer else 1

    @property
    def done(self) -> bool:
        return self._closing or self.session.crashed

    @property
    def to_export(self) -> str | None:
        visit = self.session.visit
        return visit.subject.id if self._opened and visit.history.attempts else None

    def enter(self) -> None:
        """A device that fails does not close the visit: preflight names it, to be retried."""
        try:
            self.session.open()
            self._opened = True
        except Exception as error:
            self.parting, self._closing = ("failed", explain(error)), True
        self._settle()

    def leave(self) -> None:
        if self.session.crashed:
            self.parting = ("warning", _CRASHED)
        self.session.close()

    def stop(self) -> None:
        if self.session.supervisor.health and not self.session.supervisor.closing:
            self.session.stop(commands.WHY_STOP)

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
        session, launch = self.session, self.session.launch
        screen = launch.rig.screen.model_dump_json()
        shown = Shown(session.scene, screen, str(launch.folder / "stimuli"))
        visit = self._view.describe(self.speed) | {
            "screen": shown.key,
            "flushed": sorted(self._flushed),
            "card": session.scene == self._card,
            "weighing": list(self._weighing),
            "exported": self._exported,
        }
        state = session.state if self._opened else "STARTING"
        view = common | {
            "state": state,
            "headline": self._view.headline(),
            "visit": visit,
            "training": self._trainer and self._trainer.describe(),
        }
        pumps = session.supervisor.health.get(PUMPS)
        return Update(
            msgspec.Raw(msgspec.json.encode(view)),
            shown,
            pumps.address if pumps and session.host.pid(PUMPS) else None,
        )

    def _settle(self) -> None:
        self._view.renew()
        if self._trainer:
            self._trainer.keep_pace()

    def _carry_out(self, command: commands.AnyCommand) -> str | None:
        session = self.session
        match command:
            case commands.Note(text):
                session.note(text)
                self._exported = False
            case commands.Series(number):
                if not (number.strip().isdecimal() and len(number) < 10):
                    raise BadInput(f"{number!r} is no series number. Enter one such as 7.")
                session.set_series(int(number))
                self._exported = False
            case commands.Seen(entry):
                self._watch.seen(entry)
            case commands.Disarm():
                session.disarm()
            case commands.Training() if self._trainer:
                self._trainer.carry_out(command)
            case commands.Training():
                raise Refused("That is only for the training rig: pavctl console --simulate")
            case _ if session.history.current:
                raise Refused("Wait for the end of this phase, or press STOP.")
            case _:
                return self._between_phases(command)
        return None

    def _between_phases(self, command: commands.AnyCommand) -> str | None:
        session = self.session
        match command:
            case commands.Begin():
                if command.turn != turn(session):
                    raise Refused("The visit has moved on. Look at what is next, and try again.")
                session.begin(command.choice)
            case commands.Reset():
                session.reset()
            case commands.Retry(worker):
                session.retry(worker)
            case commands.Mouthpiece(inserted):
                session.set_mouthpiece(inserted)
            case commands.ShowCard(shown):
                session.supervisor.node.send(ENGINE, ShowScene(self._card if shown else None))
            case commands.Calibrate():
                return eye.calibrate_tracker(session)
            case commands.FetchEdfs():
                self._exported = False
                if left := eye.fetch_edfs(session):
                    raise Refused(f"Still on the tracker: {', '.join(left)}. Check its cable.")
            case commands.Export():
                in_thread(self.clock, lambda: export(session.visit.out, session.visit.subject.id))
                self._exported = True
            case commands.Close():
                self._closing = True
            case commands.LineWork():
                return self._work_on_line(command)
            case _:
                raise Refused("A visit is open. Close it first.")
        return None

    def _work_on_line(self, command: commands.LineWork) -> str | None:
        session, line = self.session, command.line
        if line not in (lines := session.launch.rig.lines):
            raise Refused(f"There is no line '{line}'. The lines are: {', '.join(lines)}.")
        match command:
            case commands.Refill():
                session.refill(line, parse_number(command.ml, "ml"))
                self._weighing.pop(line, None)
            case commands.Prime():
                self._weighing.pop(line, None)
                self._flushed.discard(line)
                bench.prime(session, line)
            case commands.Flush():
                bench.flush(session, line)
                self._flushed.add(line)
            case commands.NameTip():
                tips.name_tip(session, line, command.liquid)
            case commands.Dispense():
                dose = self._usual(line)
                moved_ml = bench.weigh_check(session, line, dose.volume_ml, dose.rate_ml_min)
                self._weighing[line] = moved_ml
                return f"Pump {line} dispensed {moved_ml:g} ml. Enter its weight in grams."
            case commands.Weigh():
                grams = parse_number(command.grams, "g")
                if line not in self._weighing:
                    raise Refused(f"Dispense from line {line} first.")
                verdict = bench.judge_weight(session, line, self._weighing[line], grams)
                del self._weighing[line]
                if "FAILED" in verdict:
                    raise Refused(f"{verdict} Look for air or a leak, or calibrate the line.")
                return verdict
            case commands.Practice():
                dose = self._usual(line)
                done = session.dose(line, dose.volume_ml, dose.rate_ml_min, "practice")
                if done.outcome != "completed":
                    raise Refused(f"The practice dose is {done.outcome}. {done.reason or ''}")
                return f"Pump {line} completed a practice dose of {dose.volume_ml:g} ml."
        return None

    def _usual(self, line: str) -> Deliver:
        if not (dose := usual_dose(self.session, line)):
            raise Refused(f"This protocol gives nothing from line {line}.")
        return dose
