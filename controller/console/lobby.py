"""The console between visits: the rig's preflight, the visits so far, and opening one."""

import functools
from pathlib import Path
from typing import Any

import msgspec

from controller.bus.messages.findings import Check
from controller.console import commands
from controller.console.background import explain, in_thread
from controller.console.frames import Update
from controller.console.options import Options
from controller.console.view.checks import check_rows
from controller.console.view.earlier import find_earlier
from controller.delivery.emergency import StopResults, stop_directly, stop_rig
from controller.export.dataset import export
from controller.journal.folders import list_visits
from controller.journal.history import History
from controller.preflight.idle import check_rig
from controller.rehearsal.simulation import prepare_simulation
from controller.rig.electrodes import Electrodes, note_off_between_visits
from controller.rig.folder_lock import state_folder
from controller.rig.launch import simulation_folder
from controller.rig.lock import RigLock
from controller.rig.settings import Rig, make_rig, mock_rig
from controller.visit.opening.person import Person
from controller.visit.opening.setup import (
    Visit,
    check_labels,
    prepare_visit,
)
from controller.visit.opening.stored_code import protocol_to_resume
from devices.clock import Clock, RealClock, sleep
from devices.ports import SerialPort
from labfiles.errors import Refused
from labfiles.layout import report_path
from labfiles.settings import parse_assignments
from paradigms.loading.catalogue import Protocol, load_protocol
from paradigms.plan.paradigm import Subject

Notice = tuple[str, str]  # level and text
_EMULATED = Check("rig", "pass", "Every device is emulated, and is checked when a visit opens.")


def stop_at_start(rig: Rig, folder: Path) -> StopResults:
    """Stop whatever the last program left running. Refused if another controller has the rig."""
    clock, lock = RealClock(), RigLock(folder, rig.lines)
    lock.take()
    try:
        real = {name: line for name, line in rig.lines.items() if not line.mock}
        return stop_directly(clock, real, functools.partial(SerialPort, clock))
    finally:
        lock.leave()


class Lobby:
    speed = 1.0

    def __init__(
        self, options: Options, notice: Notice | None = None, to_export: str | None = None
    ) -> None:
        self.clock: Clock = RealClock()
        self.chosen: Visit | None = None
        self.stops: StopResults = {}
        self._options, self._notice, self._to_export = options, notice, to_export
        self._folder = (  # the training rig too keeps its state from one participant to the next
            state_folder(options.rig_file)
            if options.rig_file and not options.training
            else simulation_folder(options.out.resolve())
        )
        self._checks: list[Check] = []
        self._checking = False
        self._visits: list[dict[str, Any]] = []
        self._electrodes_on: list[str] = []

    @property
    def done(self) -> bool:
        return self.chosen is not None

    @property
    def _real(self) -> Rig | None:
        return None if self._options.training else self._options.rig

    def enter(self) -> None:
        if self._to_export:
            try:
                in_thread(self.clock, lambda: export(self._options.out, self._to_export))
            except Exception as error:
                self._notice = ("failed", f"{explain(error)}\nThe journal has all the data.")
        self._check()

    def leave(self) -> None:
        """It holds nothing."""

    def doing(self, command: commands.AnyCommand) -> str:
        return command.doing

    def carry_out(self, command: commands.AnyCommand) -> None:
        match command:
            case commands.Check():
                self._options.reread_rig()
                self.stops = {}
                self._check()
            case commands.Electrodes(name, False):
                rig = self._real or mock_rig()
                in_thread(self.clock, lambda: note_off_between_visits(rig, self._folder, name))
                self._check()
            case commands.Open(subject, protocol, anew, session, same_person):
                who = Subject(subject.strip(), self._options.seed, (session or "").strip() or None)
                new = functools.partial(self._new, who, protocol, anew, newcomer=not same_person)
                self.chosen = in_thread(self.clock, new)
            case commands.Resume(subject, session, task):
                self.chosen = in_thread(
                    self.clock, lambda: self._resumed(subject, session or None, task)
                )
            case _:
                raise Refused("No visit is open.")

    def stop(self) -> None:
        if not (rig := self._real):
            self._notice = ("info", "STOP was heard. No visit is open, so nothing is running.")
            return
        while self._checking:  # it has the ports, and moves no liquid
            sleep(self.clock, 0.02)
        try:
            self.stops = in_thread(
                self.clock, lambda: stop_rig(rig.lines, self._folder, commands.WHY_STOP)
            )
        except Exception as error:
            self._notice = ("failed", explain(error))

    def update(self, common: dict[str, Any]) -> Update:
        lobby = {
            "out": str(self._options.out.resolve()),
            "protocols": list(self._options.protocols),
            "visits": self._visits,
            "electrodes_on": self._electrodes_on,
            "checks": check_rows(self._checks, self._options.training),
            "notice": self._notice,
            "has_lines": bool(rig.lines) if (rig := self._options.rig) else True,
            "has_scanner": rig.scanner.present if rig else True,
            "stops": [
                {"line": line, "confirmed": problem is None, "problem": problem}
                for line, problem in self.stops.items()
            ],
        }
        unfinished = any(not visit["complete"] for visit in self._visits)
        headline = f"Enter the participant's ID{', or carry on a visit' if unfinished else ''}."
        if self._electrodes_on:
            headline = f"Take the electrodes of {' and '.join(self._electrodes_on)} off."
        if silent := [line for line, problem in self.stops.items() if problem]:
            headline = f"Pump {' and '.join(silent)} did not answer. If it moves, cut its power."
        view = common | {"state": "NO VISIT", "headline": headline, "lobby": lobby}
        return Update(msgspec.Raw(msgspec.json.encode(view)))

    def _check(self) -> None:
        electrodes = Electrodes(self._real or mock_rig(), self._folder)
        self._electrodes_on = sorted(in_thread(self.clock, electrodes.maybe_on))
        self._visits = in_thread(self.clock, self._list_visits)
        if not (rig := self._real):
            self._checks = [_EMULATED]
            return
        self._checking = True
        try:
            found = in_thread(self.clock, lambda: check_rig(rig, self._folder))
            # A visit asks for the lines when it needs them: the participant may pick the juice.
            self._checks = [
                check
                for check in found
                if not check.line or check.status == "fail" or check.step == "reset"
            ]
        except Exception as error:
            self._checks = [Check("rig", "fail", explain(error))]
        finally:
            self._checking = False

    def _list_visits(self) -> list[dict[str, Any]]:
        out = self._options.out
        found = map(find_earlier, list_visits(out))
        return [
            vars(visit) | {"report": report_path(out, visit.key).is_file()}
            for visit in sorted(filter(None, found), key=lambda v: v.started, reverse=True)
        ]

    def _new(self, subject: Subject, label: str | None, anew: bool, newcomer: bool) -> Visit:
        options = self._options
        label = label or next(iter(options.protocols))
        check_labels(subject.id, subject.session)
        options.reread_rig()
        if label not in options.protocols:
            raise Refused(f"Choose one of these protocols: {', '.join(options.protocols)}.")
        name, changes = options.protocols[label], parse_assignments(options.assignments)
        if options.training:  # these two tables are the simulated room's
            changes = {key: value for key, value in changes.items() if key not in ("rig", "mock")}
        protocol = load_protocol(name, changes, subject.session)
        # A slip of the finger must not add one participant's runs to another's visit.
        person = Person(options.out, subject, protocol)
        if person.history.attempts or (person.history.headers and not anew):
            raise Refused(
                f"{person.where.name} already has a visit. "
                "Open it from the list, or enter another ID or session."
            )
        if self._real:
            return self._prepare(protocol, subject, self._real, newcomer)
        return prepare_simulation(
            name,
            subject.id,
            options.out,
            subject.seed,
            [*options.assignments, "mock.start_button=true"],
            options.rig_file,
            rig_folder=self._folder,
            session=subject.session,
            newcomer=newcomer,
        )

    def _resumed(self, subject_id: str, session: str | None, task: str | None) -> Visit:
        """With the settings and seed that it began with, whatever the console was started with."""
        out = self._options.out
        found = [visit for visit in list_visits(out) if visit.matches(subject_id, session, task)]
        found = [visit for visit in found if visit.session == session] or found
        if len(found) > 1:
            raise Refused(f"sub-{subject_id} has {len(found)} visits. Choose one from the list.")
        if not (found and (history := History.read(folder := found[0].path)).headers):
            raise Refused(f"{out} has no such visit of sub-{subject_id}. Choose one from the list.")
        self._options.reread_rig()
        header, protocol = history.headers[-1], protocol_to_resume(folder, history)
        subject = Subject(found[0].subject, header.seed or 0, found[0].session)
        if self._real:
            return self._prepare(protocol, subject, self._real)
        rig = mock_rig(like=make_rig(header.rig, f"The rig of sub-{subject_id}"))
        mock = parse_assignments(self._options.assignments).get("mock", {})
        return prepare_visit(
            protocol, subject, out, rig, self._folder, mock | {"start_button": True}
        )

    def _prepare(
        self, protocol: Protocol, subject: Subject, rig: Rig, newcomer: bool = False
    ) -> Visit:
        out, rig_file = self._options.out, self._options.rig_file
        return prepare_visit(
            protocol, subject, out, rig, self._folder, rig_file=rig_file, newcomer=newcomer
        )
