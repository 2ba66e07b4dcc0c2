"""The worker that records the eye during runs, and marks each event in the tracker's file."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from controller.bus.messages.base import SESSION
from controller.bus.messages.doses import Sent
from controller.bus.messages.eye import Fetched, Gaze, RecordingEnd, RecordingStart, Sync
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.visit import Flip, PhaseEnd, PhaseStart, TrialStart
from controller.bus.node import Node
from controller.bus.worker import Worker
from devices.clock import NEVER
from devices.errors import DeviceError
from devices.tracker.eyelink import EyeLink
from devices.tracker.samples import SIGNATURE, Samples
from devices.tracker.settings import Tracker

_DRAIN_S = 0.1
_SYNC_S = 1.0
_PUPIL_LOST_S = 10.0
_TRANSFER_S = 60.0


class Tracking(Worker):
    def __init__(
        self, node: Node, settings: Tracker, connect: Callable[[], EyeLink], folder: Path
    ) -> None:
        super().__init__(node)
        self._settings, self._connect, self._folder = settings, connect, folder
        self._tracker: EyeLink | None = None
        self._file: BinaryIO | None = None
        self._edf = ""
        self._in_trial = False
        self._samples = self._with_pupil = 0
        self._drain_at = self._sync_at = self._pupil_at = NEVER
        node.on(PhaseStart, self._start)
        node.on(PhaseEnd, lambda _: self._stop())
        node.on(TrialStart, self._trial)
        node.on(Pulse, lambda pulse: self._mark("PULSE", pulse.t))
        node.on(Sent, lambda sent: self._mark(f"DOSE {sent.line}", sent.t))
        node.on(Flip, lambda flip: self._mark(f"SHOW {flip.event or 'screen'}", flip.t))

    def open(self) -> None:
        self._tracker = self._connect()

    def tick(self) -> float:
        now = self.clock.now()
        if self._tracker and now >= self._drain_at:
            self._drain_at = now + _DRAIN_S
            self._keep(self._tracker.drain())
            if now >= self._sync_at:
                self._sync_at = now + _SYNC_S
                t, tracker_ms = self._tracker.sync()
                self.node.emit(Sync(tracker_ms), t)
        return self._drain_at

    def close(self) -> None:
        try:
            self._stop()
        finally:
            if self._tracker:
                self._tracker.close()

    def _start(self, phase: PhaseStart) -> None:
        if not (self._tracker and phase.edf):
            return
        self._edf, name = phase.edf, f"eye-{Path(phase.edf).stem}.samples"
        self._file = (self._folder / name).open("xb", buffering=0)
        self._file.write(SIGNATURE)
        self._tracker.start(phase.edf)
        rate_hz, eye = self._settings.rate_hz, self._settings.eye
        self.node.emit(RecordingStart(phase.phase, phase.attempt, name, phase.edf, rate_hz, eye))
        self._mark(f"PAVCTL {phase.edf}", self.clock.now())
        self._samples = self._with_pupil = 0
        self._drain_at = self._sync_at = self._pupil_at = self.clock.now()

    def _stop(self) -> None:
        if not (self._tracker and self._file):
            return
        self._drain_at = NEVER
        try:
            self._end_trial(self.clock.now())
            self._keep(self._tracker.stop())
        finally:
            self._file.close()
            self._file = None
            self.node.emit(RecordingEnd(self._samples, self._with_pupil))
        self.node.beat(grace_s=_TRANSFER_S)
        try:
            self._tracker.fetch(self._edf, self._folder / self._edf)
        except DeviceError as error:
            self.node.emit(Fetched(self._edf, str(error)))
        else:
            self.node.emit(Fetched(self._edf))

    def _trial(self, trial: TrialStart) -> None:
        self._end_trial(trial.t)
        self._in_trial = self._file is not None
        self._mark(f"TRIALID {trial.trial}", trial.t)
        for name, value in trial.columns.items():
            self._mark(f"!V TRIAL_VAR {name} {value}", trial.t)

    def _end_trial(self, t: float) -> None:
        if self._in_trial:
            self._in_trial = False
            self._mark("TRIAL_RESULT 0", t)

    def _mark(self, text: str, t: float) -> None:
        if self._tracker and self._file:
            self._tracker.mark(text, t)

    def _keep(self, samples: Samples) -> None:
        assert self._file
        self._file.write(samples.tobytes())
        seen = len(samples) - int(np.count_nonzero(np.isnan(samples["pupil"])))
        self._samples, self._with_pupil = self._samples + len(samples), self._with_pupil + seen
        if len(samples):
            _, x, y, pupil = samples[-1].tolist()
            self.node.send(SESSION, Gaze(None, None, None) if math.isnan(x) else Gaze(x, y, pupil))
        if seen:
            self._pupil_at = self.clock.now()
        elif self.clock.now() > self._pupil_at + _PUPIL_LOST_S:
            self._pupil_at = NEVER
            self.node.warn("No pupil for 10 s. Check that the participant is awake and in view.")
