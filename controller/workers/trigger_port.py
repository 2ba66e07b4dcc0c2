"""The owner of one trigger port, which markers and stimulators may share.

A stimulator's line is written high once for each pulse, and never again while it is high: a box
may have lowered it by itself, and would then fire a second time. So nothing else is written during
a pulse. A marker that is on the lines stays until the pulse ends, and a new one waits for that.

Nothing is written while the box may be busy with the last write, so nothing queues inside it.

A held marker lies under the others. One that shares no line with it is added to it. Any other
takes its place for that marker's width.
"""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from controller.bus.messages.markers import Marked, TriggerPortState
from controller.bus.worker import Worker
from devices.clock import NEVER, wait_for
from devices.errors import DeviceError, PortError, Problem
from devices.gate.doses import LATEST_S
from devices.ports import PortOpener
from devices.triggers.codes import Code
from devices.triggers.drivers import Driver, open_driver
from devices.triggers.settings import USB_FRAME_S, PortPlan, busy_s, may_hold_bytes

LATEST_MARKER_S = 1.0  # after its event; a later one would mislead more than it tells
_OPEN_S = 15.0
_CLOSE_S = 1.5
_LOOK_S = 1.0  # between looks at an idle port, and between tries at a lost one
_SPARE_S = 0.005  # a box's own timer ends a marker this long after we should have
_LONGEST_HOLD_S = 3600.0  # for a box's own timer
_HUNG_LOOKS = 4
_WARN_EVERY_S = 60.0
_ELECTRODES_FIRST = "Take the electrodes off before you touch the box or its cable. "


@dataclass
class Marker:
    code: int
    event: str
    onset: float
    held_up: bool = False
    holds: bool = False  # it stays on the lines until `unmark`


@dataclass(frozen=True)
class Pulse:
    """Whether a pulse was written, and when. An "unknown" one may have fired, then or later."""

    written: Literal["yes", "no", "unknown"]
    t: float
    problem: str | None = None


class TriggerPort:
    """`work` is its task. A lost port is opened again by itself only if it has no stimulator."""

    def __init__(self, worker: Worker, plan: PortPlan, open_port: PortOpener) -> None:
        self._node, self._clock, self._spawn = worker.node, worker.clock, worker.spawn
        self.plan, self._open_port = plan, open_port
        self.problem: Problem | None = None
        self.on_lost: Callable[[Problem], object] | None = None
        self.require_safe_to_open: Callable[[PortPlan], None] = lambda plan: None
        self._driver: Driver | None = None
        self._news = self._clock.signal()
        self._opening, self._closing, self._closed = True, False, False
        self._looks: int | None = None  # at the write under way
        self._look_at, self._warned_at = 0.0, -NEVER
        self._waiting: deque[Marker] = deque()
        self._code, self._code_until = 0, -NEVER  # the marker on the lines
        self._held, self._hold_over = 0, False  # the held marker, and whether it is to be lowered
        self._fired, self._fired_until = 0, -NEVER  # the stimulator's line that is high
        self._rested_at = -NEVER  # from when the recorder can tell a new marker from the last
        self._busy_s = busy_s(plan.kind, plan.model, plan.framing.baud)
        # A box that has dropped a code by itself would show it twice if it were written again.
        self._once_only = may_hold_bytes(plan.kind, plan.model)
        self._free_at = -NEVER  # from when the box takes another write at once
        self._low_at = -NEVER  # from when a stimulator can tell a new pulse from the last
        self._pulses_waiting = 0  # they go before the markers

    @property
    def ready(self) -> bool:
        return self._driver is not None and not self._closing

    def mark(self, marker: Marker) -> None:
        """Have a code sent as soon as the lines are free. Does not wait, or touch the port."""
        self._queue(marker)
        self._news.notify()

    def unmark(self) -> None:
        """Have the held marker lowered. One that is still waiting goes out as a brief one."""
        for marker in self._waiting:
            marker.holds = False
        self._hold_over = bool(self._held)
        self._news.notify()

    def pulse(
        self,
        bit: int,
        width_s: float,
        marker: Callable[[float], Marker] | None = None,
        wanted: Callable[[], bool] = lambda: True,
    ) -> Pulse:
        """Raise a stimulator's line as soon as it is free, in the calling task.

        The port's task lowers it. `wanted` is asked last, with no wait between it and the write.
        `marker` is given the pulse's time, and its code shares the byte if the lines are free.
        """
        if not (line := 1 << bit) & self.plan.reserved:
            raise ValueError(f"bit {bit} of {self.plan.port} is not a stimulator's")
        free = self._await_turn(self._clock.now() + LATEST_S)
        now = self._clock.now()
        if not self.ready:
            return Pulse("no", now, str(self.problem or f"Port {self.plan.port} is not open."))
        if not free:
            return Pulse("no", now, f"Port {self.plan.port} was busy with another pulse or write.")
        if not wanted():
            return Pulse("no", now)
        if marker:
            self._queue(marker(now))
        written = self._write(now, line, now + width_s)
        self._news.notify()
        if not written:
            return Pulse("unknown", now, str(self.problem))
        if (took_s := self._clock.now() - now) > LATEST_S:
            held = f"Port {self.plan.port} held a pulse back for up to {1000 * took_s:.0f} ms."
            return Pulse("unknown", now, held)
        return Pulse("yes", now)

    def end_pulse(self) -> None:
        """Have a stimulator's line lowered ahead of its time. Does not touch the port."""
        self._fired_until = -NEVER
        self._news.notify()

    def reopen(self) -> None:
        """Try a lost port again. `await_open` waits for the result."""
        self._opening = self._driver is None
        self._news.notify()

    def await_open(self, deadline: float) -> None:
        wait_for(self._clock, self._news, lambda: not self._opening, deadline)

    def close(self) -> None:
        """Let what is on the lines end, and leave them low."""
        self._closing = True
        self.unmark()
        wait_for(self._clock, self._news, lambda: self._closed, self._clock.now() + _CLOSE_S)

    def look_for_hang(self) -> None:
        """Looks are counted and not timed, so that a stall of this process is not the port's."""
        if self._looks is not None:
            self._looks += 1
            if self._looks == _HUNG_LOOKS:
                self._lose(PortError(f"Port {self.plan.port} hangs.", "Replug it."))

    def work(self) -> None:
        while not self._closing or self._code or self._held or self._fired or self._waiting:
            if self._opening:
                self._open()
            elif self._looks is None and self._clock.now() >= self._next_change():
                self._update()
            elif self._clock.now() >= self._look_at:
                self._look()
            else:
                busy = self._looks is not None
                self._news.wait(min(self._look_at, NEVER if busy else self._next_change()))
        driver, self._driver = self._driver, None
        if driver:
            driver.close()
        self._closed = True
        self._news.notify()

    def _await_turn(self, deadline: float) -> bool:
        """Wait until a pulse can be written; False if the deadline came first."""
        self._pulses_waiting += 1
        try:
            while self.ready:
                if self._fired:  # it may be over, and its end be overdue
                    self._update()
                in_use = self._fired or self._looks is not None
                free_at = NEVER if in_use else max(self._free_at, self._low_at)
                if (now := self._clock.now()) >= min(free_at, deadline):
                    return now >= free_at
                self._news.wait(min(free_at, deadline))
            return False
        finally:
            self._pulses_waiting -= 1
            self._news.notify()

    def _open(self) -> None:
        try:
            self.require_safe_to_open(self.plan)
            self._driver = open_driver(self._clock, self.plan, self._open_port)
        except DeviceError as error:
            self._lose(error)
        else:
            self.problem, self._free_at = None, self._clock.now() + self._busy_s
            plan = self.plan
            self._node.emit(TriggerPortState(plan.port, plan.users, self._driver.description))
        self._opening, self._look_at = False, self._clock.now() + _LOOK_S
        self._news.notify()

    def _look(self) -> None:
        self._look_at = self._clock.now() + _LOOK_S
        if not (driver := self._driver):
            self._opening = not self.plan.reserved
            return
        try:
            driver.check()
        except DeviceError as error:
            if driver is self._driver:
                self._lose(error)

    def _queue(self, marker: Marker) -> None:
        if self.plan.marker_width_s is None or not 0 < marker.code < 1 << self.plan.marker_bits:
            self._refuse(marker, "The recorder's lines cannot carry its code.")
        elif marker.code & self.plan.reserved:
            self._refuse(marker, "Its code would have fired a stimulator.")
        elif not self._driver:
            self._give_up(marker, self.problem.cause if self.problem else "The port was not open.")
        else:
            in_use = self._waiting or self._code or self._fired
            marker.held_up = bool(in_use) or self._clock.now() < self._rested_at
            self._waiting.append(marker)

    def _next_change(self) -> float:
        if self._fired:
            due = self._fired_until
        elif self._pulses_waiting:
            due = NEVER
        elif self._hold_over and not (self._code and self._once_only):
            due = -NEVER
        elif self._code:
            due = self._code_until
        else:
            due = self._rested_at if self._waiting else NEVER
        return max(due, self._free_at)

    def _update(self) -> None:
        if self._looks is None and (now := self._clock.now()) >= self._next_change():
            self._write(now, 0, -NEVER)

    def _write(self, now: float, fire: int, fire_until: float) -> bool:
        """The one place where lines change. Only `fire` can set a stimulator's."""
        driver, marker, width_s = self._driver, None, self.plan.marker_width_s or 0
        assert driver
        if ends := bool(self._code) and (self._once_only or now >= self._code_until):
            self._code, self._rested_at = 0, now + width_s
        if self._hold_over:
            if not (fire or self._code):  # a pulse's marker keeps its time, and takes the lines
                ends, self._rested_at = True, now + width_s
            self._held, self._hold_over = 0, False
        while self._waiting and now > self._waiting[0].onset + LATEST_MARKER_S:
            self._refuse(self._waiting.popleft(), "It could not be sent within a second.")
        if self._waiting and not self._code and now >= self._rested_at:
            marker = self._waiting.popleft()
            self._code, self._code_until = marker.code, now + width_s
            if marker.holds:
                self._code, self._held = 0, marker.code
        falls, self._fired, self._fired_until = self._fired, fire, fire_until
        until = max(fire_until, self._code_until + _SPARE_S if self._code else now)
        if self._held:  # a box's timer must still end a stimulator's pulse
            until = until + _SPARE_S if fire else now + _LONGEST_HOLD_S
        lines = self._code if self._code & self._held else self._code | self._held
        self._looks = 0
        try:
            driver.set(lines & ~self.plan.reserved | fire, until - now)
        except DeviceError as error:
            if driver is self._driver:
                self._lose(error)
            if marker:
                self._give_up(marker, error.cause)
            return False
        finally:
            self._looks = None
            self._news.notify()
        # All count from the write's return, or a slow one would leave too little to be seen.
        written_at = self._clock.now()
        self._free_at = written_at + self._busy_s
        self._fired_until += written_at - now
        if falls:
            self._low_at = written_at + USB_FRAME_S
        if ends:
            self._rested_at = written_at + width_s
        if marker:
            self._code_until = written_at + width_s
            self._node.emit(Marked(marker.code, marker.event, marker.onset, marker.held_up), now)
        return True

    def _refuse(self, marker: Marker, reason: str) -> None:
        """The port works, so nothing else would tell the operator."""
        self._give_up(marker, reason)
        if (now := self._clock.now()) >= self._warned_at + _WARN_EVERY_S:
            self._warned_at = now
            self._node.warn(f"The marker {marker.code} of {marker.event} was not sent. {reason}")

    def _give_up(self, marker: Marker, reason: str) -> None:
        self._node.emit(Marked(marker.code, marker.event, marker.onset, marker.held_up, reason))

    def _lose(self, error: DeviceError) -> None:
        driver, self._driver = self._driver, None
        self._code = self._fired = self._held = 0
        self._hold_over = False
        while self._waiting:
            self._give_up(self._waiting.popleft(), error.cause)
        first = _ELECTRODES_FIRST if driver and self.plan.reserved else ""
        problem = Problem(
            " and ".join(self.plan.users), error.cause, (first + error.remedy).strip()
        )
        if problem != self.problem:
            self.problem = problem
            self._node.emit(TriggerPortState(self.plan.port, self.plan.users, problem=problem))
        if driver:
            self._node.warn(str(problem))
            self._spawn(lambda: _close_quietly(driver), "close")  # closing may block
            if self.on_lost:
                self.on_lost(problem)


def _close_quietly(driver: Driver) -> None:
    with suppress(DeviceError):
        driver.close()


class TriggerPorts:
    """All of a rig's trigger ports, by name. One that fails never fails their worker."""

    def __init__(self, worker: Worker, plans: Iterable[PortPlan], open_port: PortOpener) -> None:
        self._worker = worker
        self.ports = {plan.port: TriggerPort(worker, plan, open_port) for plan in plans}
        self.markers = next((p for p in self.ports.values() if p.plan.marker_width_s), None)

    def start(self) -> None:
        for port in self.ports.values():
            self._worker.spawn(port.work, "trigger")

    def await_open(self) -> None:
        deadline = self._worker.clock.now() + _OPEN_S
        for port in self.ports.values():
            port.await_open(deadline)

    def reopen(self) -> None:
        for port in self.ports.values():
            port.reopen()
        self.await_open()

    def mark(self, code: Code | None, onset: float, holds: bool = False) -> None:
        """Send an event's marker, if it has a code and the rig has markers."""
        if code and self.markers:
            self.markers.mark(Marker(code.value, code.event, onset, holds=holds))

    def unmark(self) -> None:
        if self.markers:
            self.markers.unmark()

    def mark_at(self, code: Code, onset: float, holds: bool = False) -> None:
        """Send a marker, but not before the onset. A held marker's screen is up already."""
        clock = self._worker.clock

        def mark_then() -> None:
            clock.sleep_until(onset)
            self.mark(code, onset)

        if onset > clock.now() and not holds:
            self._worker.spawn(mark_then, "marker")
        else:
            self.mark(code, onset, holds)

    def pulse(
        self,
        port: str,
        bit: int,
        width_s: float,
        code: Code | None = None,
        wanted: Callable[[], bool] = lambda: True,
    ) -> Pulse:
        """`TriggerPort.pulse`, with its marker on whichever port carries the markers."""
        owner = self.ports[port]
        if code and owner is self.markers:
            return owner.pulse(bit, width_s, lambda t: Marker(code.value, code.event, t), wanted)
        pulse = owner.pulse(bit, width_s, None, wanted)
        if pulse.written != "no":
            self.mark(code, pulse.t)
        return pulse

    def look_for_hang(self) -> None:
        for port in self.ports.values():
            port.look_for_hang()

    def close(self) -> None:
        for port in self.ports.values():
            port.close()
