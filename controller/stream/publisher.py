"""The read-only stream: a visit's events for other programs, by ZMQ and by LSL.

It runs in the controller, behind the journal, so no reader is in the way of a screen or a dose.
"""

import json
import socket
import uuid
from collections.abc import Callable, Iterator
from typing import Protocol

import zmq

from controller.bus.codec import encode
from controller.bus.messages.base import Event
from controller.bus.messages.findings import Check
from controller.bus.messages.visit import PhaseStart
from controller.bus.wiring import LOOPBACK
from controller.outputs.kinds import KINDS
from controller.rig.stream import Stream
from controller.stream.event_names import EventNames
from devices.clock import Clock
from devices.lsl import load_lsl
from labfiles.errors import ExplainedError, Refused

FORMAT = 1
# All that is published. A new kind or field of the journal stays private until it is listed here.
FIELDS = {
    "phase.start": ("phase", "name", "number", "attempt", "is_run", "tr_s"),
    "phase.began": (),
    "phase.end": ("phase",),
    "trial.start": ("trial", "columns"),
    "trial.answer": ("trial", "key", "rt_s", "place", "presses"),
    "trial.record": ("trial", "columns"),
    "display.flip": ("trial", "event", "columns"),
    "scanner.pulse": (),
    "button.press": ("button",),
    **{tag: fields for kind in KINDS for tag, fields in kind.published.items()},
    "marker": ("code", "event", "onset"),
    "gate.stop": (),
}
_BACKLOG = 10_000  # messages that wait for a slow reader; it misses later ones
_LINGER_MS = 200


class _Outlet(Protocol):
    def send(self, kind: str, message: bytes, age_s: float) -> None: ...
    def close(self) -> None: ...


class _ZmqOutlet:
    def __init__(self, port: int) -> None:
        self._context = zmq.Context()
        self._socket = pub = self._context.socket(zmq.PUB)
        pub.sndhwm, pub.linger, pub.maxmsgsize = _BACKLOG, _LINGER_MS, 1024
        try:
            pub.bind(f"{LOOPBACK}{port}")
        except zmq.ZMQError as error:
            self.close()
            raise Refused(
                f"Port {port} cannot be served ({zmq.strerror(error.errno or 0)}).",
                "Close the program that has it, or change stream.zmq_port. A reader must "
                "connect to it, not bind.",
            ) from None

    def send(self, kind: str, message: bytes, age_s: float) -> None:
        self._socket.send_multipart([kind.encode(), message])

    def close(self) -> None:
        self._context.destroy()


class _LslOutlet:
    """Two streams: the messages, and the events' bare names."""

    def __init__(self, network: bool, source: str) -> None:
        self._names = EventNames()
        try:
            self._lsl = lsl = load_lsl(network)
            # A reader that loses a stream takes up any other that has the same name and ID.
            source = f"{socket.gethostname()}/{uuid.getnode()}/{source}"
            self._outlet, self._names_outlet = (
                lsl.StreamOutlet(
                    lsl.StreamInfo(name, kind, 1, lsl.IRREGULAR_RATE, "string", _id(name, source)),
                    max_buffered=_BACKLOG // 100,
                )
                for name, kind in (("pavctl", "Markers"), ("pavctl-events", "Events"))
            )
        except (RuntimeError, OSError, AttributeError) as error:
            raise Refused(f"LSL does not start ({error}).", "Install pavctl[lsl] again.") from None

    def send(self, kind: str, message: bytes, age_s: float) -> None:
        stamp = self._lsl.local_clock() - age_s
        self._outlet.push_sample([message.decode()], stamp)
        if name := self._names.onset_in(json.loads(message)):
            self._names_outlet.push_sample([name], stamp)

    def close(self) -> None:
        del self._outlet, self._names_outlet


def _id(stream: str, source: str) -> str:
    """A stream's `source_id`. It goes into recordings, so it does not spell out the computer."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{stream}/{source}"))


STREAM = "stream"  # what is retried, though it is no process


class EventStream:
    """An outlet that cannot be opened bars a visit, but no rehearsal: those run side by side."""

    def __init__(
        self, clock: Clock, settings: Stream | None, simulated: bool, rig_name: str = ""
    ) -> None:
        self._clock, self._simulated, self._count = clock, simulated, 0
        self._wanted: dict[str, Callable[[], _Outlet]] = {}  # by where it publishes
        self._outlets: dict[str, _Outlet] = {}
        self._problems: dict[str, ExplainedError] = {}
        if settings and (port := settings.zmq_port):
            self._wanted[f"on {LOOPBACK}{port}"] = lambda: _ZmqOutlet(port)
        if settings and settings.lsl:
            reach = "the network" if settings.lsl_network else "this computer"
            network, source = settings.lsl_network, f"{rig_name}/{simulated}"
            self._wanted[f"by LSL, announced to {reach}"] = lambda: _LslOutlet(network, source)

    def open(self) -> None:
        for where, make in self._wanted.items():
            if where not in self._outlets:
                try:
                    self._outlets[where] = make()
                except ExplainedError as error:
                    self._problems[where] = error

    def findings(self) -> Iterator[Check]:
        for where in self._wanted:
            if where in self._outlets:
                yield Check("stream", "pass", f"Events are published {where}.")
            elif (problem := self._problems.get(where)) and self._simulated:
                yield Check("stream", "warn", problem.cause, problem.remedy)
            elif problem:
                yield Check(
                    "stream", "fail", problem.cause, f"{problem.remedy} Or overrule this.", STREAM,
                    "retry", bars=True, key=f"stream/{where}",
                )  # fmt: skip

    def publish(self, event: Event) -> None:
        if self._problems and isinstance(event, PhaseStart):
            self.open()
        kind = str(event.__struct_config__.tag)
        if not self._outlets or kind not in FIELDS or getattr(event, "lost", None):
            return
        self._count += 1
        head = {"format": FORMAT, "n": self._count, "kind": kind, "t": event.t}
        fields = {name: getattr(event, name) for name in FIELDS[kind]}
        message = encode(head | fields | {"simulated": self._simulated})
        for outlet in self._outlets.values():
            outlet.send(kind, message, self._clock.now() - event.t)

    def close(self) -> None:
        self._wanted = {}
        while self._outlets:
            self._outlets.popitem()[1].close()
