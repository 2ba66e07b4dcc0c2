"""The worker that owns the sound device, and accounts for every sound that it is asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controller.bus.messages.base import PUMPS
from controller.bus.messages.doses import Stopped
from controller.bus.messages.markers import Mark
from controller.bus.messages.sound import (
    SoundEnded,
    SoundOpened,
    SoundOutcome,
    SoundQueued,
    SoundStarted,
)
from controller.bus.messages.visit import Abort, PhaseEnd, PhaseStart
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.outputs.record import LATE_S
from devices.errors import DeviceError
from devices.sound.player import LATEST_S, RATE_HZ, Player, Samples, read_stored
from devices.triggers.codes import Code

_POLL_S = 0.002  # while a sound's start or end is awaited
_AHEAD_S = 0.004  # the library knows a start before it is heard, so its marker need not be late
_WATCH_S = 1.0  # for a device that has stalled
_SILENCE_S = 0.5  # for the library to confirm it


@dataclass
class _Playing:
    order: SoundQueued
    track: int
    length_s: float
    dropouts_before: int = 0
    untimed_before: int = 0
    started: float | None = None
    silenced: str | None = None  # why


class Sounds(Worker):
    """The library keeps the time, so a sound is handed to it at once, however far ahead."""

    def __init__(
        self, node: Node, open_player: Callable[[], Player], files: Mapping[str, Path]
    ) -> None:
        super().__init__(node)
        self._open_player, self._files = open_player, files
        self._player: Player | None = None
        self._samples: dict[str, Samples] = {}
        self._playing: list[_Playing] = []
        self._halted: str | None = None  # why; orders of the phase may still be on their way
        self._warned_late = False
        node.on(SoundQueued, self._queue)
        node.on(PhaseStart, self._begin)
        node.on(Stopped, lambda stop: self._silence(f"STOP: {stop.reason}."))
        node.on(Abort, lambda abort: self._silence(abort.reason))
        node.on(PhaseEnd, lambda end: self._silence(end.problem) if end.problem else None)

    def open(self) -> None:
        self._samples = {name: read_stored(path) for name, path in self._files.items()}
        self._player = self._open_player()
        power = {name: np.square(samples).mean() for name, samples in self._samples.items()}
        loudest_first = sorted(power, key=lambda name: -power[name])
        self.node.emit(SoundOpened(self._player.name, loudest_first))

    def tick(self) -> float:
        assert self._player
        try:
            self._player.earliest_start()
            looks = [self._follow(self._player, one) for one in tuple(self._playing)]
        except DeviceError as error:  # if the device comes back, it must not play what it holds
            self._silence(error.cause)
            raise
        return min([self.clock.now() + _WATCH_S, *looks])

    def close(self) -> None:
        if player := self._player:
            self._silence("The controller was closed.")
            give_up = self.clock.now() + _SILENCE_S
            while self._playing and self.clock.now() < give_up:
                self.clock.sleep_until(self.clock.now() + _POLL_S)
                for one in tuple(self._playing):
                    self._follow(player, one)
            player.close()

    def _begin(self, _: PhaseStart) -> None:
        self._halted, self._warned_late = None, False

    def _queue(self, order: SoundQueued) -> None:
        player, samples = self._player, self._samples.get(order.sound)
        if self._halted and order.planned_s is not None:
            self.node.emit(SoundEnded(order.id, "dropped", 0, self._halted))
        elif player is None or samples is None:
            self._drop(order, "It is not among the visit's sounds.")
        elif (late_s := player.earliest_start() - order.due) > LATEST_S:
            self._drop(order, f"It would have started {1000 * late_s:.0f} ms late.")
        else:
            track = player.start(samples, order.due)
            length_s = len(samples) / RATE_HZ
            self._playing.append(_Playing(order, track, length_s, player.dropouts, player.untimed))

    def _drop(self, order: SoundQueued, reason: str) -> None:
        self.node.emit(SoundEnded(order.id, "dropped", 0, reason))
        self.node.warn(f"The sound {order.sound} was not played. {reason}")

    def _silence(self, reason: str) -> None:
        self._halted = reason
        for one in self._playing:
            assert self._player
            self._player.silence(one.track)
            one.silenced = one.silenced or reason

    def _follow(self, player: Player, one: _Playing) -> float:
        """Journal what is new of this sound, and return when to look again."""
        order, playback, now = one.order, player.playback(one.track), self.clock.now()
        if one.started is None and playback.started is not None:
            self._started(one, playback.started)
            if player.untimed > one.untimed_before:
                self.node.warn(
                    f"The sound device lost track of the time, so the onset of {order.sound} may "
                    "be wrong. Choose another device before the next phase."
                )
        if playback.over:
            whole = playback.played_s >= one.length_s - 1e-4
            outcome: SoundOutcome = "completed" if whole else "cut" if one.started else "dropped"
            reason = None if whole else one.silenced or "The sound device fell behind."
            dropouts = player.dropouts - one.dropouts_before if one.started else 0
            self.node.emit(SoundEnded(order.id, outcome, playback.played_s, reason, dropouts))
            if not (whole or one.silenced):
                self.node.warn(f"The sound {order.sound} was {outcome}. {reason}")
            self._playing.remove(one)
            player.release(one.track)
            return now + _WATCH_S
        if one.started is None and now > order.due + LATEST_S:
            player.silence(one.track)
        awaited = order.due - _AHEAD_S if one.started is None else one.started + one.length_s
        return awaited if awaited > now and not one.silenced else now + _POLL_S

    def _started(self, one: _Playing, t: float) -> None:
        order, planned = one.order, one.order.planned_s is not None
        one.started = t
        if order.marker:
            self.node.send(PUMPS, Mark(Code(order.marker, order.event or "sound")), t)
        self.node.emit(SoundStarted(order.id, order.sound, one.length_s, planned), t)
        if planned and t - order.due > LATE_S and not self._warned_late:
            self._warned_late = True
            self.node.warn(
                f"The sound {order.sound} started {1000 * (t - order.due):.0f} ms late. "
                "The events table has every real onset."
            )
