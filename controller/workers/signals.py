"""The worker that reads the rig's signals: for the engine, for the operator and for the disk."""

import functools
import math
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from controller.bus.messages.base import ENGINE, SESSION
from controller.bus.messages.signals import Follow, Sample, Sampled, SignalState
from controller.bus.messages.visit import PhaseEnd, PhaseStart
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.workers.signal_recording import SignalRecording
from devices.clock import sleep, wait_for
from devices.ports import PortOpener
from devices.signals.opening import FIRST_SAMPLE_S, opener
from devices.signals.settings import SignalInput, by_device
from devices.signals.source import Row, SampleSource, is_fresh, value_of, why_unusable
from labfiles.errors import ExplainedError

_PASS_ON_S = 0.1  # to the disk and the operator
_LOST_S = 1.0  # a shorter lapse is not worth an alert
_REOPEN_S = 1.0
_READ_S = 0.25
_OPEN_S = 15.0
_USABLE = (None, "")


class Sampling(Worker):
    """A device that fails is reported in a `SignalState`, and takes no other with it."""

    def __init__(
        self, node: Node, signals: Mapping[str, SignalInput], open_port: PortOpener, folder: Path
    ) -> None:
        super().__init__(node)
        self._signals, self._open_port, self._folder = signals, open_port, folder
        self._states: dict[str, tuple[str | None, str]] = {}  # the cause and remedy, as last told
        self._told = self.clock.signal()
        self._latest: dict[str, Sample] = {}
        self._unwritten: dict[str, list[tuple[float, float]]] = {name: [] for name in signals}
        self._followed: list[str] = []
        self._recordings: dict[str, SignalRecording] = {}
        self._sources: list[SampleSource] = []
        self._pass_on_at = 0.0
        self._closing = False
        node.on(Follow, self._follow)
        node.on(PhaseStart, self._record)
        node.on(PhaseEnd, lambda _: self._end_phase())

    def open(self) -> None:
        for signals in by_device(self._signals):
            self.spawn(functools.partial(self._keep_open, signals), "signal")
        give_up = self.clock.now() + _OPEN_S
        wait_for(self.clock, self._told, lambda: len(self._states) == len(self._signals), give_up)

    def tick(self) -> float:
        if self.clock.now() >= self._pass_on_at:
            self._pass_on_at = self.clock.now() + _PASS_ON_S
            self._pass_on()
        return self._pass_on_at

    def close(self) -> None:
        self._closing = True
        self._end_phase()
        for source in list(self._sources):
            source.close()

    def _keep_open(self, signals: Mapping[str, SignalInput]) -> None:
        first = next(iter(signals.values()))
        open_source = opener(self.clock, first, self._open_port)
        while not self._closing:
            try:
                with closing(source := open_source()):
                    self._sources.append(source)
                    try:
                        self._read(source, signals)
                    finally:
                        self._sources.remove(source)
            except ExplainedError as error:
                for name in signals:
                    self._tell(name, error.cause, error.remedy)
            if not first.reopens:
                return
            sleep(self.clock, _REOPEN_S)

    def _read(self, source: SampleSource, signals: Mapping[str, SignalInput]) -> None:
        lost_at = dict.fromkeys(signals, self.clock.now() + FIRST_SAMPLE_S)
        latest: Row | None = None
        heard_at = 0.0
        while not self._closing:
            rows, now = source.read(self.clock.now() + _READ_S), self.clock.now()
            if rows:
                latest, heard_at = rows[-1], now
            for name, signal in signals.items():
                patience_s = max(_LOST_S, signal.stale_s)
                if rows and self._take(name, [(t, value_of(signal, row)) for t, row in rows]):
                    lost_at[name] = now + patience_s
                    self._tell(name, *_USABLE)
                elif now >= lost_at[name]:
                    lost_at[name] = math.inf  # one cause for one lapse
                    recent = latest if now - heard_at < patience_s / 2 else None
                    self._tell(name, *why_unusable(signal, recent, heard_at))

    def _take(self, name: str, values: list[tuple[float, float]]) -> bool:
        """Pass new samples on, and tell whether the last of them is valid and fresh."""
        samples: list[Sample] = [(t, None if math.isnan(value) else value) for t, value in values]
        stale_s = self._signals[name].stale_s
        if name in self._followed:
            self.node.send(ENGINE, Sampled(name, stale_s, samples))
        self._unwritten[name] += values
        t, value = self._latest[name] = samples[-1]
        return value is not None and is_fresh(t, self.clock.now(), stale_s)

    def _tell(self, name: str, cause: str | None, remedy: str) -> None:
        before = self._states.get(name)
        if before == (cause, remedy) or self._closing:
            return
        self._states[name] = (cause, remedy)
        self.node.emit(SignalState(name, cause, remedy))
        self._told.notify()
        if before == _USABLE:
            self.node.warn(f"The signal {name} is lost. {cause} {remedy}")

    def _follow(self, order: Follow) -> None:
        for name in self._latest.keys() & set(order.names) - set(self._followed):
            self.node.send(ENGINE, Sampled(name, self._signals[name].stale_s, [self._latest[name]]))
        self._followed = order.names

    def _pass_on(self) -> None:
        for name, signal in self._signals.items():
            values, self._unwritten[name] = self._unwritten[name], []
            if values:
                self.node.send(SESSION, Sampled(name, signal.stale_s, [self._latest[name]]))
            if values and name in self._recordings:
                self._recordings[name].add(values)

    def _record(self, start: PhaseStart) -> None:
        self._end_phase()
        for name, signal in self._signals.items():
            self._recordings[name] = SignalRecording(self.node, self._folder, name, signal, start)

    def _end_phase(self) -> None:
        self._followed = []
        self._pass_on()
        while self._recordings:
            self._recordings.popitem()[1].close()
