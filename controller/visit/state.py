"""Where a visit on a running rig stands: what has happened, and what is still to come."""

from collections import Counter
from datetime import datetime
from itertools import chain
from typing import Literal

from msgspec.structs import replace

from controller.bus.messages.base import ENGINE, JOURNAL, SIGNALS, SOUND, Event
from controller.bus.messages.doses import Alarm, Connected, GateState, Stopped
from controller.bus.messages.eye import Calibrated, Gaze
from controller.bus.messages.findings import Check
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Ready, RigReread
from controller.bus.messages.markers import TriggerPortState
from controller.bus.messages.screen import ScreenMeasured
from controller.bus.messages.signals import SignalState
from controller.bus.messages.sound import LevelConfirmed, SoundQueued
from controller.bus.messages.stimuli import LevelChosen, LevelTried
from controller.bus.messages.visit import Flip
from controller.delivery.running_rig import RunningRig
from controller.journal.attempt import Attempt
from controller.journal.progress import progress
from controller.outputs.sound import SoundRecord
from controller.preflight import static_checks
from controller.preflight.supply import TRY_OUT_DOSES, Supply, plan_supply
from controller.rig.amplifier import set_for_another
from controller.rig.electrodes import Electrodes
from controller.runtime.host import Host
from controller.stream.publisher import EventStream
from controller.visit.cut_runs import has_every_trial
from controller.visit.live_signals import LiveSignals
from controller.visit.opening.setup import Visit
from controller.visit.tracker_files import last_calibration
from devices.clock import NEVER
from devices.display.scene import Scene
from devices.gate.doses import latch_message
from devices.pumps.ledger import WATER
from devices.scanner.pulses import SILENT_TRS
from devices.staleness import is_stale
from labfiles.errors import BadInput, Refused
from paradigms.plan.past import Progress
from paradigms.plan.steps import Plan, Run
from paradigms.walking.longest import full_outline, with_spare_of
from paradigms.walking.possible_outputs import with_possible_outputs
from paradigms.walking.walk import Outline, outline, resume, trains_of

Choice = Literal["repeat", "continue", "skip", "keep"]
State = Literal["WAITING", "ARMED", "RUNNING", "STOPPED", "FINISHED"]


class VisitState(RunningRig):
    """A visit that follows its events. `OpenVisit` adds the operator's actions."""

    def __init__(self, visit: Visit, host: Host) -> None:
        super().__init__(visit.launch, host)
        self.visit, self.history = visit, visit.history
        header = self.launch.header(continues=False)  # the journal writes its own, and keeps it
        self.history.add(replace(header, t=self.clock.now(), source=JOURNAL, seq=1))
        line_of = visit.launch.rig.line_of
        self.lines_in_use = {line_of[d.liquid] for phase in visit.phases for _, d in phase.doses}
        possible = [*chain(visit.phases, *visit.protocol.branches)]
        trains = trains_of(possible)
        self.stimulators_in_use = {
            n: trains[n] or [s for one in possible for s in one.spare_trains if s.name == n]
            for n in visit.launch.rig.stimulators
            if n in trains
        }
        # Until the operator says that they are off, which no restart does.
        self.electrodes_maybe_on = self.electrodes.maybe_on()
        self.electrodes_unworn: set[str] = set()  # the operator has said that they stay off
        self.performing: Outline | None = None  # the phase under way, or the latest
        self.slip: BadInput | None = None  # in a lab's paradigm, given the answers so far
        self.scene = Scene()
        self.gaze: Gaze | None = None
        self.signals = LiveSignals(self.supervisor)
        self.last_pulse_at = -NEVER
        self.pump_models: dict[str, str] = {}  # by line
        self.pump_cautions: dict[str, list[tuple[str, str]]] = {}
        self.trigger_ports: dict[str, TriggerPortState] = {}  # by "markers" or "stimulator NAME"
        rig = visit.launch.rig
        self.stream = EventStream(self.clock, rig.stream, rig.simulated, rig.name)
        begun_at = datetime.fromisoformat(self.history.headers[0].started)
        same_sitting = not is_stale(begun_at, self.time_of_day())
        self.tracker_calibration = last_calibration(self.history) if same_sitting else None
        first = self.history.headers[0]
        self.identity = f"{self.launch.person} {first.task} {first.started}"  # on any rig
        self.dial_moved = set_for_another(self.launch.state_folder, self.identity)
        self.mouthpiece_seen = False  # the operator has said where it is, in this launch
        self.nobody_there = False  # the operator has said that this launch is a bench test
        self.times_connected = Counter[str]()  # by worker or "signal NAME", in this launch
        self.interruptions = 0  # STOPs, alarms and moves of electrodes, in this launch
        self._noted_at: dict[int, datetime] = {}  # by the id of this launch's event about a level
        self._screens: dict[str, ScreenMeasured] = {}  # by the engine process that measured it
        self._occupied = False  # a phase is being started, or the screen is lent
        self._static_checks: list[Check] | None = None
        self._upcoming: dict[tuple[str, Choice], list[Outline]] = {}
        self._keepable: tuple[object, Attempt | None] = (None, None)  # at that `standing`
        self.supervisor.listeners.append(self._follow)
        self.supervisor.listeners.append(self.stream.publish)
        self.supervisor.node.on(Gaze, lambda gaze: setattr(self, "gaze", gaze))

    @property
    def state(self) -> State:
        if attempt := self.history.current:
            return "RUNNING" if attempt.began or not attempt.start.is_run else "ARMED"
        if latch_message(self.gate.state):
            return "STOPPED"
        return "WAITING" if self.history.finished < len(self.visit.phases) else "FINISHED"

    @property
    def turn(self) -> str:
        """A token that changes whenever a phase is started or completed, and with each decision."""
        history = self.history
        counts = f"{history.finished}/{len(history.attempts)}/{history.decisions}"
        return f"{self.visit.where.key}/{counts}"

    @property
    def standing(self) -> tuple[str, int | None]:
        """A token that changes with the `turn`, at a phase's end, and with a late outcome."""
        history = self.history
        if history.current or not history.attempts:
            return self.turn, None
        return self.turn, sum(bool(one.done) for one in history.attempts[-1].outputs)

    @property
    def interrupted(self) -> Attempt | None:
        """The latest attempt at the upcoming phase that got under way, and was not set aside."""
        attempts = self.history.attempts_at(self.history.finished)
        begun = [attempt for attempt in attempts if attempt.began and not attempt.set_aside]
        return begun[-1] if begun and not self.history.current else None

    @property
    def keepable(self) -> Attempt | None:
        """The attempt that `begin("keep")` would accept: it was cut short after its last trial."""
        if not self.interrupted:
            return None
        if self._keepable[0] != self.standing:  # walking a plan is slow
            history = self.history
            attempt = [self.interrupted, *history.account(history.finished).attempts][-1]
            plan = self.visit.protocol.plan(self.visit.subject)
            try:
                whole = attempt.start.is_run and has_every_trial(attempt, plan, history)
            except BadInput:  # a slip, which the readiness list names
                whole = False
            self._keepable = (self.standing, attempt if whole else None)
        return self._keepable[1]

    @property
    def screen(self) -> ScreenMeasured | None:
        return self._screens.get(self.supervisor.health[ENGINE].source)

    @property
    def electrodes(self) -> Electrodes:
        return Electrodes(self.launch.rig, self.launch.state_folder)

    @property
    def stimulators_worn(self) -> list[str]:
        """The stimulators whose electrodes may be on, even if this visit never fires them."""
        names = {*self.stimulators_in_use, *self.visit.fired_before, *self.electrodes_maybe_on}
        return sorted(names)

    def is_stale(self, event: LevelTried | LevelChosen | LevelConfirmed | SoundQueued) -> bool:
        """Whether what the event says of a level is too old to rely on."""
        noted_at = self._noted_at.get(id(event)) or self.history.place_of(event).wall_time(event.t)
        return is_stale(noted_at, self.time_of_day())

    def require_idle(self) -> None:
        if self.history.current or self._occupied:
            raise Refused("Wait for the end of this phase, or press STOP.")

    def require_ports_free_to_open(self) -> None:
        if self.electrodes_maybe_on:
            raise Refused(
                "A trigger box may fire the stimulator when its port is opened again.",
                f"Take the electrodes of {' and '.join(sorted(self.electrodes_maybe_on))} off, "
                "and say so first.",
            )

    def find_stimulator(self, name: str) -> str:
        if name not in self.stimulators_in_use:
            raise Refused(f"This protocol uses no stimulator '{name}'.")
        return name

    def can_spare(self, worker: str) -> bool:
        if worker != SOUND or not (attempt := self.history.current):
            return worker in (SOUND, SIGNALS)
        return not (attempt.of(SoundRecord) or (self.performing and self.performing.plays))

    def usual_load(self) -> str | None:
        return None if self.ahead() else WATER  # after the last phase, only rinsing is left

    def upcoming(self, choice: Choice = "continue") -> list[Outline]:
        """What is left of the visit, given the answers so far. Empty once it is finished."""
        history = self.history
        phases = enumerate(self._walk(choice), history.finished)
        return [phase for index, phase in phases if index not in history.settled]

    def course(self) -> list[Outline]:
        """Every phase by its index, the settled ones too."""
        return [*self.visit.phases[: self.history.finished], *self._walk("continue")]

    def _walk(self, choice: Choice) -> list[Outline]:
        history, first_trial = self.history, self.first_trial(choice)
        key = (f"{self.turn}/{sum(map(len, history.answers.values()))}", choice)
        if key not in self._upcoming:  # walking a plan is slow

            def rest() -> Plan:
                plan, progress = self.visit.protocol.plan(self.visit.subject), self.progress(choice)
                return resume(plan, history.answers, history.finished, first_trial, progress)

            self._upcoming = {k: kept for k, kept in self._upcoming.items() if k[0] == key[0]}
            protocol, names = self.visit.protocol, self.launch.rig.gated_names
            try:
                self._upcoming[key] = (
                    with_spare_of(self.visit.phases, outline(rest()))
                    if history.current
                    else with_possible_outputs(protocol, full_outline(rest), rest, names)
                )
            except BadInput as slip:  # it bars every phase, so the planned ones only stand in
                self.slip, phases = slip, self.visit.phases
                self._upcoming[key] = phases[history.finished :] or phases[-1:]
        return list(self._upcoming[key])

    def ahead(self) -> list[Outline]:
        """What is left of the visit at its longest, with an interrupted run repeated in full."""
        phases = self.upcoming()
        repeatable = self.interrupted and phases and isinstance(phases[0].phase, Run)
        return self.upcoming("repeat") if repeatable else phases

    def first_trial(self, choice: Choice) -> int:
        """A run goes on after the broken trial. Other phases take that trial up."""
        counting = self.history.account(self.history.finished).attempts
        if choice != "continue" or not counting:
            return 1
        last = counting[-1]
        broken = max([last.trial, *last.dosed_trials])
        return max(last.start.first_trial, broken + last.start.is_run)

    def progress(self, choice: Choice) -> Progress:
        return progress(self.history, self.first_trial(choice) if choice == "continue" else None)

    def quiet_s(self, phase: Outline) -> float:
        """How long the scanner must have been silent before this phase may be armed."""
        return SILENT_TRS * phase.tr_s if phase.tr_s and self.launch.rig.scanner.present else 0

    def supplies(self, first: Outline | None = None) -> dict[str, Supply]:
        """What each line needs for the rest of the visit. `first` stands in for the next phase."""
        phases = [first, *self.ahead()[1:]] if first else self.ahead()
        doses = self.history.doses.values()
        begun = any(dose.intent and dose.intent.dose.purpose == "trial" for dose in doses)
        given = [] if begun else [dose.intent.dose for dose in doses if dose.intent]
        found, now = {}, self.time_of_day()
        for name in self.launch.rig.lines:
            tried = sum(dose.line == name and dose.calibrated for dose in given)
            try_outs = 0 if begun else max(TRY_OUT_DOSES - tried, 0)
            found[name] = plan_supply(self.launch, name, self.ledger(name), phases, try_outs, now)
        return {name: supply for name, supply in found.items() if supply}

    def static_checks(self) -> list[Check]:
        if self._static_checks is None:  # they read files
            rig = self.launch.rig
            used = {name: line for name, line in rig.lines.items() if name in self.lines_in_use}
            rig, folder = rig.model_copy(update={"lines": used}), self.launch.state_folder
            self._static_checks = list(
                static_checks.described(rig, folder, self.visit.phases, self.time_of_day())
            )
        return self._static_checks

    def _follow(self, event: Event) -> None:
        self.history.add(event)
        match event:
            case Pulse():
                self.last_pulse_at = event.t
            case Flip():
                self.scene = event.scene
            case Connected():
                self.pump_models[event.line] = event.model
                self.pump_cautions[event.line] = event.cautions
            case TriggerPortState():
                self.trigger_ports |= dict.fromkeys(event.users, event)
            case ScreenMeasured():
                self._screens[event.source] = event
            case Calibrated():
                self.tracker_calibration = event
            case LevelTried() | LevelChosen() | LevelConfirmed() | SoundQueued(planned_s=None):
                self._noted_at[id(event)] = self.time_of_day()  # `t` may stand still in a sleep
            case Stopped() | Alarm() | GateState(action="electrodes_on" | "electrodes_off"):
                self.interruptions += 1
            case SignalState(cause=None):
                self.times_connected[f"signal {event.name}"] += 1
            case Ready():
                self.times_connected[event.worker] += 1
                self._static_checks = None  # opening a port may have lowered its latency
            case RigReread():
                self._static_checks = None
