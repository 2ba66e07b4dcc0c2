"""The console between visits: the rig's preflight, the people so far, and opening a visit."""

import functools
from pathlib import Path

from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.console import commands
from controller.console.background import explain, in_thread
from controller.console.frames import WHY_STOP, Update
from controller.console.options import Options
from controller.console.view.checks import check_rows
from controller.console.view.lobby import (
    NEW_VISIT,
    LobbyView,
    Notice,
    PersonRow,
    day_in_brief,
    electrodes_notice,
    person_row,
)
from controller.console.view.page import View
from controller.console.view.visit import PumpStop
from controller.delivery.emergency import StopResults, stop_directly, stop_rig
from controller.export.dataset import export
from controller.export.removal import remove_former_holders_exports
from controller.journal.folders import VisitFolder, list_visits
from controller.journal.history import History
from controller.preflight.idle import check_rig
from controller.rehearsal.simulation import prepare_simulation
from controller.rig.electrodes import Electrodes, note_off_between_visits
from controller.rig.folder_lock import state_folder
from controller.rig.launch import simulation_folder
from controller.rig.lock import RigLock
from controller.rig.settings import Rig, make_rig, mock_rig
from controller.study.people import participants, visit_to_open
from controller.study.rename import remove_visit, rename_subject, set_session
from controller.visit.actions.base import Command, Offer
from controller.visit.actions.stimulators import Electrodes as NoteElectrodes
from controller.visit.opening.person import Person
from controller.visit.opening.setup import (
    Visit,
    check_labels,
    prepare_visit,
)
from devices.clock import Clock, RealClock, sleep
from devices.ports import SerialPort
from labfiles.errors import Refused
from labfiles.settings import parse_assignments
from paradigms.loading.catalogue import Protocol, load_protocol
from paradigms.plan.paradigm import Subject

_EMULATED = Check("rig", "pass", "Every device is emulated, and is checked when a visit opens.")


class Question(Refused):
    """What was asked for looks like a slip. It is done once the command is `confirmed`."""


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
        self._people: list[PersonRow] = []
        self._crashes: list[str] = []
        self._protocols = list(options.protocols)  # the page picks the first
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
                self._notice = Notice("failed", f"{explain(error)}\nThe journal has all the data.")
        self._check()

    def leave(self) -> None:
        """The lobby holds no device, so there is nothing to close."""

    def doing(self, command: Command) -> str:
        return command.doing

    def carry_out(self, command: Command) -> str | None:
        match command:
            case commands.CheckRig():
                self._options.reread_rig()
                self.stops = {}
                self._check()
            case NoteElectrodes(name, False):
                rig = self._real or mock_rig()
                in_thread(self.clock, lambda: note_off_between_visits(rig, self._folder, name))
                self._check()
            case commands.Open():
                visit = in_thread(self.clock, lambda: self._new(command))
                self._choose(visit, command.confirmed, None if command.anew else visit.met_before)
            case commands.Resume() | commands.OpenNextSession():
                self._choose(
                    in_thread(self.clock, lambda: self._stored(command)), command.confirmed
                )
            case commands.Rename() | commands.SetSession() | commands.Remove():
                try:
                    return in_thread(self.clock, lambda: self._correct(command))
                finally:
                    in_thread(self.clock, self._list_people)
            case _:
                raise Refused("No visit is open.")
        return None

    def stop(self) -> None:
        if not (rig := self._real):
            self._notice = Notice(
                "info", "STOP was heard. No visit is open, so nothing is running."
            )
            return
        while self._checking:  # it has the ports, and moves no liquid
            sleep(self.clock, 0.02)
        try:
            self.stops = in_thread(self.clock, lambda: stop_rig(rig.lines, self._folder, WHY_STOP))
        except Exception as error:
            self._notice = Notice("failed", explain(error))

    def update(self, common: View) -> Update:
        rig, people = self._options.rig, self._people
        notices = [*map(electrodes_notice, self._electrodes_on)]
        notices += [Notice("failed", crash) for crash in self._crashes]
        lobby = LobbyView(
            out=str(self._options.out.resolve()),
            notices=[*notices, self._notice] if self._notice else notices,
            people=people,
            protocols=self._protocols,
            new_visit=NEW_VISIT,
            check_again=Offer("Check again", commands.CheckRig()),
            checks=check_rows(self._checks, self._options.training),
            stops=[
                PumpStop(line, problem is None, problem) for line, problem in self.stops.items()
            ],
            day=day_in_brief(not rig or bool(rig.lines), not rig or rig.scanner.present),
        )
        due = any(one.due or not all(visit.complete for visit in one.visits) for one in people)
        headline = (
            "Choose who has come, or enter a new ID." if due else "Enter the participant's ID."
        )
        if self._electrodes_on:
            headline = f"Take the electrodes of {' and '.join(self._electrodes_on)} off."
        if silent := [line for line, problem in self.stops.items() if problem]:
            headline = f"Pump {' and '.join(silent)} did not answer. If it moves, cut its power."
        return Update(replace(common, state="NO VISIT", headline=headline, lobby=lobby).encoded())

    def _check(self) -> None:
        electrodes = Electrodes(self._real or mock_rig(), self._folder)
        self._electrodes_on = sorted(in_thread(self.clock, electrodes.maybe_on))
        in_thread(self.clock, self._list_people)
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

    def _list_people(self) -> None:
        out, protocols = self._options.out, self._protocols
        people = participants(out)
        begun = [visit for person in people for visit in person.visits if visit.begun]
        if begun and not any(Path(label).suffix for label in protocols):  # a lab's file leads
            latest = max(begun, key=lambda visit: visit.started).protocol
            protocols.sort(key=lambda label: label != latest)
        self._people = [person_row(out, person, protocols) for person in people]
        broken = (visit for person in people for visit in person.visits if not visit.complete)
        self._crashes = [f"{visit.where.title}: {visit.crash}" for visit in broken if visit.crash]

    def _choose(self, visit: Visit, confirmed: bool, met_before: str | None = None) -> None:
        causes = [question.message for question in visit.questions]
        if met_before and not confirmed:
            question = "Is this the same person" + ", and is that meant" * bool(causes)
            raise Question(" ".join([met_before, *causes]), f"{question}?")
        if causes and not confirmed:
            raise Question(" ".join(causes), f"Open {visit.where.title} all the same?")
        in_thread(self.clock, lambda: remove_former_holders_exports(visit))
        self.chosen = visit.confirmed()

    def _correct(self, command: commands.Rename | commands.SetSession | commands.Remove) -> str:
        out = self._options.out
        if isinstance(command, commands.Rename):
            return rename_subject(
                out, command.subject, command.to, leave_images=command.leave_images
            )
        where = self._find(command)
        if isinstance(command, commands.SetSession):
            return set_session(out, where.subject, where.session, command.to)
        remove_visit(out, where)
        return f"{where.title} was removed."

    def _new(self, command: commands.Open) -> Visit:
        options, newcomer = self._options, not command.same_person
        session = (command.session or "").strip() or None
        subject = Subject(command.subject.strip(), options.seed, session)
        label = command.protocol or next(iter(options.protocols))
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
        if person.history.attempts or (person.history.headers and not command.anew):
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

    def _find(self, command: commands.StoredVisitCommand) -> VisitFolder:
        out, subject, session = self._options.out, command.subject, command.session or None
        found = [
            visit for visit in list_visits(out) if visit.matches(subject, session, command.task)
        ]
        found = [visit for visit in found if visit.session == session] or found
        if len(found) > 1:
            raise Refused(f"sub-{subject} has {len(found)} visits. Choose one from the list.")
        if not found:
            raise Refused(f"{out} has no such visit of sub-{subject}. Choose one from the list.")
        return found[0]

    def _stored(self, command: commands.Resume | commands.OpenNextSession) -> Visit:
        out, where = self._options.out, self._find(command)
        is_next = isinstance(command, commands.OpenNextSession)
        protocol, subject = visit_to_open(where, next_session=is_next)
        self._options.reread_rig()
        if self._real:
            return self._prepare(protocol, subject, self._real)
        stored_rig = History.read(where.path).headers[-1].rig
        rig = mock_rig(like=make_rig(stored_rig, f"The rig of {where.title}"))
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
