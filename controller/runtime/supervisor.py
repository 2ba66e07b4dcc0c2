"""Starting the workers of a launch, noticing when one dies or hangs, and ending them in order."""

import secrets
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from controller.bus.messages.base import JOURNAL, PUMPS, SESSION, Event, Message
from controller.bus.messages.lifecycle import (
    Alert,
    Closed,
    Directory,
    Failed,
    Heartbeat,
    Hello,
    OnDisk,
    Quit,
    Ready,
)
from controller.bus.messages.stop import SECRET_BYTES
from controller.bus.node import Node
from controller.rig.launch import Launch
from controller.runtime.host import Host, WorkerIdentity
from devices.clock import NEVER, wait_for
from devices.errors import Problem

HUNG_S = 5.0
_START_S = 90.0  # importing PsychoPy on a cold disk
_WATCH_S = 0.25
_CLOSE_S = 9.0
_STORE_S = 3.0


@dataclass
class Health:
    source: str
    silent_at: float  # it counts as hung from then on
    address: str | None = None
    ready: bool = False
    closed: bool = False
    ending: str | None = None  # why it is being killed
    problem: str | None = None
    problems: list[Problem] = field(default_factory=list)  # the same by device, if it could tell


class Supervisor:
    """`listeners` get every event once, and `on_failure` the name of each worker that is lost."""

    def __init__(self, host: Host) -> None:
        self.host, self.clock = host, host.clock
        self.secret = secrets.token_hex(SECRET_BYTES // 2).encode()
        self.node = Node(SESSION, SESSION, self.clock, host.wiring, self.secret)
        self.health: dict[str, Health] = {}
        self.listeners: list[Callable[[Event], object]] = []
        self.on_failure: Callable[[str], object] = lambda name: None
        self.on_watch: Callable[[], object] = lambda: None
        self.changed = self.clock.signal()
        self._ports: dict[str, str] = {}
        self._starts: Counter[str] = Counter()
        self._relayed: dict[str, int] = {}  # by source: the last seq that the journal passed on
        self._broken: list[object] = []  # listeners that the operator has been told about
        self.closing = self.closed = False
        self.node.on_raw = self._hear
        self.node.on(Hello, self._hello)
        self.node.on(Heartbeat, self._heartbeat)
        self.node.on(OnDisk, lambda _: self.changed.notify())
        self.clock.spawn(self._listen, "listen")

    def emit(self, event: Event) -> int:
        seq = self.node.emit(event)
        self._hear(event, b"")
        return seq

    def record(self, event: Event) -> bool:
        """Journal a durable event, and wait until it is on the disk. No worker is told of it."""
        self.node.journal(event)
        self._hear(event, b"")
        self.wait(lambda: self.node.stored_seq >= event.seq or not self.working(JOURNAL), _STORE_S)
        return self.node.stored_seq >= event.seq

    def wait(self, condition: Callable[[], object], limit_s: float = NEVER) -> bool:
        return wait_for(self.clock, self.changed, condition, self.clock.now() + limit_s)

    def working(self, name: str) -> bool:
        return name in self.health and self.health[name].ready and not self.health[name].problem

    def start(self, names: list[str], launch: Launch) -> dict[str, str]:
        """Start (or restart) these workers, and return the problems of all that fail."""
        for name in names:
            old = self.health.get(name)
            self.end_for_restart(name)
            if not (old and name == JOURNAL and old.source == name and not old.ready):
                self._starts[name] += 1  # a journal that never opened has nothing to continue
            source = name if self._starts[name] == 1 else f"{name}#{self._starts[name]}"
            self.host.start(
                WorkerIdentity(name, source, self.node.inbox.address, self.secret), launch
            )
            self.health[name] = Health(source, self.clock.now() + _START_S)
        started = {name: self.health[name] for name in names}
        self.wait(lambda: all(h.address or h.problem for h in started.values()))
        addresses = {name: h.address for name, h in self.health.items() if h.address}
        self.node.learn(directory := Directory(addresses, self._ports))
        for name in addresses:
            self.node.send(name, directory)
        self.wait(lambda: all(h.ready or h.problem for h in started.values()))
        return {name: health.problem for name, health in started.items() if health.problem}

    def end_for_restart(self, name: str) -> None:
        """Kill a worker, without its counting as lost."""
        if old := self.health.get(name):
            old.problem = old.problem or f"The {name} process is being restarted."
        self.host.kill(name)

    def fail(self, name: str, problem: str) -> None:
        """End a worker, and then tell of it: whoever hears can open its ports."""
        health = self.health[name]
        health.ending = health.ending or problem
        self.host.kill(name)
        if not health.problem:
            self.emit(Failed(name, health.ending))

    def abandon(self, problem: str) -> None:
        """Kill every worker without a word, as a crash does."""
        self.closing = True
        for name, health in self.health.items():
            health.problem = problem
            self.host.kill(name)
        self.changed.notify()

    def close(self) -> None:
        """Close the pumps first, and the journal once it has every other worker's last event."""
        try:
            self.dismiss([PUMPS])
            self.dismiss([name for name in self.health if name not in (PUMPS, JOURNAL)])
            self.emit(Closed(SESSION))
            self.dismiss([JOURNAL])
        finally:
            self.closed = True
            self.host.close()

    def dismiss(self, names: list[str]) -> None:
        """Have these workers close, and wait for that. From here on, none counts as lost."""
        self.closing = True
        names = [name for name in names if name in self.health and self.node.knows(name)]
        for name in names:
            self.node.send(name, Quit())
        deadline = self.clock.now() + _CLOSE_S

        def gone(name: str) -> bool:
            if self.health[name].closed:  # it came by way of the journal
                return True
            return not self.host.alive(name) and (name == JOURNAL or not self._last_event_due(name))

        while not all(map(gone, names)) and self.clock.now() < deadline:
            self.changed.wait(self.clock.now() + 0.02)

    def _last_event_due(self, name: str) -> bool:
        return not self.health[name].problem and self.host.alive(JOURNAL)

    def _listen(self) -> None:
        try:
            self._listen_and_watch()
        except Exception:  # it goes on to the clock's owner, who needs a listener to close down
            self.clock.spawn(self._listen, "listen")
            raise

    def _listen_and_watch(self) -> None:
        while not self.closed:
            watch_at = self.clock.now() + _WATCH_S
            while not self.closed and self.clock.now() < watch_at:
                self.node.attend(watch_at)
            # If this process was the one held up, that time counts against nobody.
            held_up_s = self.clock.now() - watch_at
            for health in self.health.values():
                health.silent_at += held_up_s
            if not self.closing:
                self._watch()

    def _watch(self) -> None:
        self.on_watch()
        for name, health in list(self.health.items()):
            if health.problem:
                continue
            if not self.host.alive(name):
                self.fail(name, f"The {name} process died.")
            elif self.clock.now() > health.silent_at:
                self.fail(name, f"The {name} process hung, and was ended.")

    def _sender(self, message: Message) -> Health | None:
        health = self.health.get(message.source.partition("#")[0])
        return health if health and health.source == message.source else None

    def _hello(self, hello: Hello) -> None:
        if health := self._sender(hello):
            health.address = hello.address
            self._ports |= hello.ports
            self.changed.notify()

    def _heartbeat(self, beat: Heartbeat) -> None:
        if (health := self._sender(beat)) and health.ready:
            health.silent_at = self.clock.now() + beat.grace_s + HUNG_S

    def _hear(self, message: Message, _: bytes) -> None:
        if not isinstance(message, Event):
            return
        if message.source != SESSION and SESSION not in message.to:
            if message.seq <= self._relayed.get(message.source, 0):  # again, by a new journal
                return
            self._relayed[message.source] = message.seq
        lost = None
        if isinstance(message, Ready) and (health := self._sender(message)):
            health.ready, health.silent_at = True, self.clock.now() + HUNG_S
        elif isinstance(message, Closed) and (health := self._sender(message)):
            health.closed = True
        elif isinstance(message, Failed) and (message.source == SESSION or self._sender(message)):
            health = self.health[message.worker]
            lost = message.worker if health.ready and not health.problem else None
            health.problem = health.problem or message.problem
            health.problems = health.problems or message.problems
        for listener in tuple(self.listeners):
            self._tell(listener, message)
        if lost and not self.closing:
            self.on_failure(lost)
        self.changed.notify()

    def _tell(self, listener: Callable[[Event], object], event: Event) -> None:
        """A fault in one view must not end the task that watches the workers."""
        try:
            listener(event)
        except Exception as error:
            if listener not in self._broken:
                self._broken.append(listener)
                text = f"Unexpected error in the controller: {error!r}."
                self.emit(Alert("error", text, traceback.format_exc()))
