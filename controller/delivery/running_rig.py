"""A running rig: its workers, the orders to its gate, single doses and STOP."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from types import TracebackType
from typing import Literal, Self

from controller.bus.messages.base import JOURNAL, PUMPS, TRACKER, Event
from controller.bus.messages.doses import (
    Done,
    GateOrder,
    GateState,
    Lease,
    PumpStopped,
    Request,
)
from controller.bus.messages.lifecycle import Alert, DiskTrouble, Ready, RigReread
from controller.bus.messages.stimuli import TrainDone, TrainRequest
from controller.delivery.emergency import latch_stop
from controller.delivery.stopping import LONGEST_STOP_S, Stopper
from controller.journal.files import launches, next_journal
from controller.rig.corrections import reread_rig
from controller.rig.launch import Launch, load_rig_state
from controller.rig.lock import RigLock, visit_lock
from controller.rig.settings import find_line
from controller.runtime.host import Host
from controller.runtime.supervisor import Supervisor
from controller.workers.gate import CONNECT_S
from devices.clock import wall_time
from devices.errors import DeviceError
from devices.gate.doses import Correction, Dose, Purpose, Train, check_load, check_size
from devices.pumps.ledger import Flushing, Ledger, LineChange, Loaded, Primed, Unready
from labfiles.errors import Refused
from labfiles.saving import unwritable

_ORDER_S = 5.0
_LEASE_S = 0.1
_NEW_JOURNAL_S = 30.0
_MOST_RESTARTS, _RESTARTS_S = 3, 60.0  # of the journal, within that time
_CRASHED = "The controller crashed. Start it again."


@contextmanager
def _refusing_if_unwritable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(error.filename, error) from None


class RunningRig:
    """A rig with its workers. Methods may wait, so call them from a task of the host's clock."""

    def __init__(self, launch: Launch, host: Host) -> None:
        self.host, self.clock, self.started_at = host, host.clock, host.clock.now()
        self.launch = launch = replace(launch, started_t=self.started_at)
        self._started_wall = wall_time()
        self.supervisor = Supervisor(host)
        # As the previous launch left it.
        self.inherited = load_rig_state(launch.state_folder, launch.rig)
        self.gate = GateState(self.inherited, False, launch.total_ml)
        self.disk_trouble: str | None = None
        self.crashed = False
        self._lock = RigLock(launch.state_folder, launch.rig.lines)
        self._visit_lock = visit_lock(launch.folder)
        self._known_launches = {(launch.started, launch.started_t)}  # with the earlier ones
        self._orders, self._doses = itertools.count(1), itertools.count(1)
        self._answers: dict[int | str, Event | None] = {}
        self._dose_prefix = ""
        self._new_journal = self._journal_begun = False
        self._journal_vanished: str | None = None
        self._journal_lost_at: list[float] = []
        self.supervisor.listeners.append(self._hear)
        self._stopper = Stopper(self.supervisor, launch, self._lock, lambda: self.gate)
        self.supervisor.on_failure = self._lost
        self.supervisor.node.on(DiskTrouble, self._disk)

    def __enter__(self) -> Self:
        try:
            if problems := self.open():
                raise DeviceError("\n".join(problems.values()))
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    @property
    def stops(self) -> dict[str, PumpStopped]:
        """Each line's answer to the latest STOP or alarm."""
        return self._stopper.results

    @property
    def stopped_in_this_launch(self) -> bool:
        return self._stopper.latched > 0

    def time_of_day(self) -> datetime:
        """The date and time, for judging what is stale. It counts time that the computer slept."""
        by_clock = timedelta(seconds=self.clock.now() - self.started_at)
        elapsed = max(by_clock, wall_time() - self._started_wall)
        return datetime.fromisoformat(self.launch.started) + elapsed

    def ledger(self, line: str) -> Ledger:
        return self.gate.state.lines.get(line) or Ledger()

    def unready(self, name: str) -> Unready | None:
        """The next step before that line may serve a mouth now."""
        line, person = self.launch.rig.lines[name], self.launch.person
        return self.ledger(name).unready(name, line, person, self.time_of_day())

    def require_idle(self) -> None:
        """Refuse what may only be done between phases. The bench has no phases."""

    def can_spare(self, worker: str) -> bool:
        """Whether all that is under way can go on without that worker."""
        return False

    def require_ports_free_to_open(self) -> None:
        """Refuse a new pump worker while opening its ports could reach a person."""

    def usual_load(self) -> str | None:
        """What a syringe is loaded with if nobody says; None for its line's own liquid."""
        return None

    def open(self) -> dict[str, str]:
        """Start every worker, and return the problems of all that fail."""
        self._take_lock()
        if self.launch.visit:
            self._known_launches |= launches(self.launch.folder)
        self._dose_prefix = next_journal(self.launch.folder).stem
        return self._start(self.launch.workers, self.launch)

    def retry(self, name: str, total_ml: float | None = None) -> None:
        """Start a worker afresh. New pumps need the visit's `total_ml` so far."""
        self.require_idle()
        if name not in self.launch.workers:
            raise Refused(f"This rig has no {name}.")
        self.supervisor.wait(lambda: not self._stopper.under_way)  # STOP may have the ports open
        if self.supervisor.closing:
            raise Refused(_CRASHED if self.crashed else "The controller is closed.")
        launch, corrected = reread_rig(self.launch)
        names = [worker for worker in launch.workers if worker in (name, *corrected)]
        if PUMPS in names:
            self.require_ports_free_to_open()
        if name == JOURNAL:
            self._renew_lock()
        if corrected:
            with _refusing_if_unwritable():
                self._lock.cover(launch.rig.lines)
        if PUMPS in names:
            self._stopper.end_worker()
        if corrected:
            self.launch = self._stopper.launch = launch
            self.supervisor.record(RigReread(launch.rig.model_dump(mode="json")))
        total_ml = max(total_ml or 0, self.gate.total_ml)
        if problem := self._start(names, replace(launch, total_ml=total_ml)).get(name):
            raise Refused(problem)

    def close(self) -> None:
        supervisor = self.supervisor
        try:
            supervisor.wait(lambda: not self._stopper.under_way, LONGEST_STOP_S)
            supervisor.wait(lambda: not self._new_journal, _NEW_JOURNAL_S)
            working = supervisor.working(PUMPS)
            supervisor.dismiss([PUMPS])
            if working and not supervisor.health[PUMPS].closed and supervisor.working(JOURNAL):
                self.stop("the pumps process did not close")
            supervisor.close()
        finally:
            self._visit_lock.leave()
            self._lock.leave()

    def crash(self) -> None:
        """Kill every worker unwarned, for practice. This launch can then only be closed."""
        self.crashed = True
        self.supervisor.abandon(_CRASHED)

    def alert(self, level: Literal["warning", "error"], text: str) -> None:
        self.supervisor.emit(Alert(level, text))

    def panic(self, reason: str) -> None:
        """STOP from a signal handler, or any other thread. It never waits."""
        self._stopper.panic(reason)

    def stop(self, reason: str) -> dict[str, PumpStopped]:
        """STOP, whatever is stuck. A line that is not confirmed must have its power cut."""
        self._stopper.stop(reason)
        return dict(self.stops)

    def reset(self, asked_at: float | None = None) -> None:
        """Set the pumps up afresh, and lift STOP and the alarms.

        One that came after `asked_at` (by default, now) is unseen, and stays latched.
        """
        self.require_idle()
        asked_at = self.clock.now() if asked_at is None else asked_at
        self.supervisor.wait(lambda: not self._stopper.under_way)
        self._order(GateOrder(0, "reset"), CONNECT_S + _ORDER_S, asked_at)
        self.stops.clear()

    def arm(self) -> None:
        self._order(GateOrder(0, "arm"))

    def set_mouthpiece(self, inserted: bool) -> None:
        self.require_idle()
        self._order(GateOrder(0, "mouthpiece_in" if inserted else "mouthpiece_out"))

    def change_line(self, line: str, change: LineChange) -> None:
        """Note a piece of work in the line's state. `GatedLine` has the operator's actions."""
        self.require_idle()
        if isinstance(change, Loaded):  # here too, since JSON cannot carry NaN to the gate
            rig = self.launch.rig
            check_load(line, rig.lines[find_line(rig, line)], change.volume_ml)
        self._order(GateOrder(0, "ledger", line, change=change))

    def refill(self, line: str, filled_ml: float, liquid: str | None = None) -> None:
        """Note what the syringe now holds. The line then needs priming."""
        now = self.time_of_day().replace(microsecond=0)
        self.change_line(line, Loaded(filled_ml, liquid or self.usual_load(), now))

    def set_primed(self, line: str, primed: bool) -> None:
        self.change_line(line, Primed() if primed else Flushing())

    def dose(
        self,
        line: str,
        volume_ml: float,
        rate_ml_min: float,
        purpose: Purpose,
        calibrated: bool = True,
    ) -> Done:
        """One dose through the gate, now. Returns at its end; raises `Refused` if dropped."""
        check_size(self.launch.rig.limits, Correction(), volume_ml, rate_ml_min)  # JSON has no NaN
        dose = Dose(self.new_output_id(), line, volume_ml, rate_ml_min, purpose, calibrated)
        # The gate checks all else, but it has no calendar.
        stale = self.ledger(line).primed and self.ledger(line).stale(self.time_of_day())
        if dose.oral and stale and (unready := self.unready(line)):
            raise Refused(unready.cause, unready.remedy)
        done = self._give(Request(dose), dose, 60 * volume_ml / rate_ml_min)
        if isinstance(done, Done):
            return done
        return Done(dose.id, line, "unknown", reason="The pump gave no account of the dose.")

    def stimulate(self, train: Train) -> TrainDone:
        """One train of pulses through the gate, now. Otherwise as `dose`."""
        done = self._give(TrainRequest(train), train, train.pulses * train.interval_s)
        if isinstance(done, TrainDone):
            return done
        return TrainDone(train.id, train.name, "unknown", reason="The gate gave no account of it.")

    def new_output_id(self) -> str:
        return f"{self._dose_prefix}.{next(self._doses)}"

    def _give(
        self, request: Request | TrainRequest, output: Dose | Train, lasts_s: float
    ) -> Event | None:
        """Vouch for it until its account comes. Without one, STOP."""
        self._require(PUMPS)
        self._require(JOURNAL)
        self._answers[output.id] = None
        self.supervisor.node.send(PUMPS, request)
        give_up = self.clock.now() + lasts_s + CONNECT_S
        while self.supervisor.working(PUMPS) and self.clock.now() < give_up:
            if self.supervisor.wait(lambda: self._answers[output.id], _LEASE_S):
                break
            self.supervisor.node.send(PUMPS, Lease())
        if not isinstance(done := self._answers.pop(output.id), Done | TrainDone):
            self.stop(f"a {output.noun} was not accounted for")
        elif done.outcome == "dropped":
            raise Refused(done.reason or f"The {output.noun} was dropped.")
        return done

    def _take_lock(self) -> None:
        with _refusing_if_unwritable():
            self._lock.take()
            if not self.supervisor.health and (reason := self._lock.take_stop_request()):
                # It was left for an earlier launch.
                latch_stop(self.launch.state_folder, reason, lines=self.launch.rig.lines)
            self.launch.folder.mkdir(parents=True, exist_ok=True)
            if self.launch.visit:
                self._visit_lock.take()

    def _renew_lock(self) -> None:
        """The visit's lock goes with its folder if that is removed, moved or replaced."""
        if self.supervisor.closing or not self.launch.visit:
            return
        with _refusing_if_unwritable():
            self._visit_lock.take()
        if launches(self.launch.folder) - self._known_launches:
            cause = "Another pavctl has worked on this visit meanwhile."
            raise Refused(cause, "Close the visit, then open it again.")

    def _start(self, names: list[str], launch: Launch) -> dict[str, str]:
        if JOURNAL in names:
            self._journal_vanished = self._journal_vanished or self._vanished_unseen()
            self.disk_trouble = self._journal_vanished  # any other is reported again if it lasts
        launch = replace(launch, journal_vanished=self._journal_vanished)
        problems = self.supervisor.start(names, launch)
        if PUMPS in names:
            self._stopper.connect()
        return problems

    def _vanished_unseen(self) -> str | None:
        """What to say if the journal went, and its process ended before it could notice."""
        launch = self.launch
        if not self._journal_begun or (launch.started, launch.started_t) in launches(launch.folder):
            return None
        return (
            f"The journal in {launch.folder} was removed, moved or replaced, so dosing has "
            "stopped. It could not be saved again, so earlier doses may be missing from the "
            "record. Close the visit, and look for its journals before you open it again."
        )

    def _require(self, worker: str) -> None:
        if not self.supervisor.working(worker):
            problem = self.supervisor.health[worker].problem
            remedy = "Reconnect the pumps." if worker == PUMPS else f"Start the {worker} again."
            raise Refused(f"{problem} {remedy}")

    def _order(self, order: GateOrder, limit_s: float = _ORDER_S, t: float | None = None) -> None:
        self._require(PUMPS)
        order.order = next(self._orders)
        self._answers[order.order] = None
        self.supervisor.node.send(PUMPS, order, t)
        self.supervisor.wait(
            lambda: self._answers[order.order] or not self.supervisor.working(PUMPS), limit_s
        )
        if not isinstance(answer := self._answers.pop(order.order), GateState):
            raise Refused("The pumps process did not answer. Press STOP, then start it again.")
        if answer.refusal:
            raise Refused(answer.refusal)

    def _disk(self, disk: DiskTrouble) -> None:
        self._journal_vanished = disk.vanished or self._journal_vanished
        self.disk_trouble = disk.problem or self._journal_vanished
        if disk.problem:
            self.alert("error", disk.problem)
            self._stopper.stop_soon("the disk is full, or the journal cannot be kept")
            with suppress(Refused):  # a new journal needs the lock, so dosing stays stopped
                self._renew_lock()

    def _lost(self, name: str) -> None:
        problem = self.supervisor.health[name].problem
        if name == TRACKER:
            self.alert("warning", f"{problem} There is no eye data until it is retried.")
            return
        if self.can_spare(name):
            return self.alert("warning", str(problem))
        self.alert(
            "error", f"{problem} Dosing has stopped." if self.launch.trials else str(problem)
        )
        self._stopper.stop_soon(f"the {name} process failed")
        if name == JOURNAL:
            now = self.clock.now()
            self._journal_lost_at = [t for t in self._journal_lost_at if t > now - _RESTARTS_S]
            self._journal_lost_at.append(now)
            if len(self._journal_lost_at) > _MOST_RESTARTS:
                return self.alert("error", "The journal keeps failing, and is left until a retry.")
            self._new_journal = True
            self.clock.spawn(self._restart_journal, "journal")

    def _restart_journal(self) -> None:
        try:
            self._renew_lock()
        except Refused as refusal:
            self.alert("error", str(refusal))
        else:
            self._start([JOURNAL], self.launch)
        self._new_journal = False
        self.supervisor.changed.notify()

    def _hear(self, event: Event) -> None:
        key: int | str | None = None
        if isinstance(event, GateState):
            self.gate, key = event, event.order
        elif isinstance(event, Done | TrainDone):
            key = event.id
        elif isinstance(event, Ready) and event.worker == JOURNAL:
            self._journal_begun = True
        if key is not None and key in self._answers:
            self._answers[key] = event
