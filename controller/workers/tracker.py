"""The worker that records the eye during runs, and marks each event in the tracker's file."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from controller.bus.messages.base import ENGINE, SESSION
from controller.bus.messages.doses import Sent
from controller.bus.messages.eye import (
    Calibrate,
    Calibrated,
    CheckDrift,
    DriftChecked,
    Fetch,
    Fetched,
    Fetching,
    Gap,
    Gaze,
    RecordingEnd,
    RecordingStart,
    Sync,
)
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.signals import Follow
from controller.bus.messages.sound import SoundStarted
from controller.bus.messages.stimuli import TrainSent
from controller.bus.messages.visit import Flip, PhaseEnd, PhaseStart, TrialStart
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.journal.files import journals, read_journal
from controller.workers.gaze_feed import GazeFeed
from devices.clock import NEVER
from devices.display.scene import DARK_GREY
from devices.display.screen import Screen
from devices.errors import DeviceError
from devices.sample_file import SYNC_S, SampleFile, Samples
from devices.tracker.eyelink import EyeLink
from devices.tracker.samples import SIGNATURE
from devices.tracker.settings import Tracker
from labfiles.saving import write_remedy
from paradigms.plan.conditions import GAZE

_DRAIN_S = 0.1
_UNWATCHED_DRAIN_S = 2.0  # the link holds 4 s
_FOLLOW_S = 0.002  # between drains, while the engine waits for a look
_READ_CLOCK_S = 1.0
_PUPIL_LOST_S = 10.0
_OPEN_FILE_S = 10.0
_SETUP_S = 3600.0


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DeviceError(
            f"Eye samples cannot be written to {folder} ({error.strerror}).",
            write_remedy(error),
        ) from None


def journalled_calibration(folder: Path) -> Calibrated | None:
    """The visit's last calibration that named its eye, for a worker that starts in mid-visit."""
    events = (event for path in journals(folder) for event in read_journal(path))
    made = [event for event in events if isinstance(event, Calibrated) and event.eye]
    return made[-1] if made else None


class Tracking(Worker):
    def __init__(
        self,
        node: Node,
        settings: Tracker,
        connect: Callable[[], EyeLink],
        folder: Path,
        screen: Screen,
        watched: bool,
        calibration: Calibrated | None = None,
    ) -> None:
        """A rehearsal that is not `watched` drains in larger blocks, and waits for no disk."""
        super().__init__(node)
        self._drain_s = _DRAIN_S if watched else _UNWATCHED_DRAIN_S
        self._settings, self._connect, self._folder = settings, connect, folder
        self._tracker: EyeLink | None = None
        self._file: SampleFile | None = None
        self._edf = ""
        self._calibration = calibration
        self._background = DARK_GREY  # of the participant's screen
        self._in_trial = False
        self._samples = self._with_pupil = 0
        self._drain_at = self._sync_at = self._pupil_at = self._drained_at = NEVER
        self._store_at, self._durable = 0.0 if watched else NEVER, watched
        self._feed, self._followed = GazeFeed(screen), False
        self._unkept: list[Samples] = []  # drained, and not yet in the file
        self._overflows = 0  # that have been told of
        node.on(Follow, lambda order: setattr(self, "_followed", GAZE in order.names))
        node.on(Calibrate, self._calibrate)
        node.on(CheckDrift, self._check_drift)
        node.on(Fetch, lambda order: self._fetch(order.edf))
        node.on(PhaseStart, self._start)
        node.on(PhaseEnd, lambda _: self._stop())
        node.on(TrialStart, self._trial)
        node.on(Pulse, lambda pulse: self._mark("PULSE", pulse.t))
        node.on(Sent, lambda sent: self._mark(f"DOSE {sent.line}", sent.t))
        node.on(TrainSent, lambda sent: self._mark(f"STIMULUS {sent.name}", sent.t))
        node.on(SoundStarted, lambda started: self._mark(f"SOUND {started.sound}", started.t))
        node.on(Flip, self._shown)

    def open(self) -> None:
        self._tracker = self._connect()
        for command in self._tracker.refused:
            self.node.warn(f"The eye tracker did not take '{command}', and keeps its own setting.")

    def tick(self) -> float:
        now = self.clock.now()
        following = self._followed and self._file is not None
        if self._tracker and (following or now >= self._drain_at):
            self._unkept.append(samples := self._tracker.drain())
            if not following:
                self._feed.skip(samples)
            elif sampled := self._feed.sampled(samples):
                self.node.send(ENGINE, sampled)
        if self._tracker and now >= self._drain_at:
            self._drain_at = now + self._drain_s
            self._keep()
            if self._tracker.overflows > self._overflows:
                self._overflows = self._tracker.overflows
                self.node.emit(Gap("The link's queue overflowed.", self._drained_at, now))
                self.node.warn("Some eye samples did not reach this computer. The EDF has them.")
            self._drained_at = now
            if now >= self._sync_at:
                self._sync_at = now + _READ_CLOCK_S
                t, tracker_ms = self._tracker.sync()
                self._feed.sync(t, tracker_ms)
                self.node.emit(Sync(tracker_ms, self._samples, self._with_pupil), t)
        return min(self._drain_at, now + _FOLLOW_S) if following else self._drain_at

    def close(self) -> None:
        try:
            self._stop()
        finally:
            if self._tracker:
                self._tracker.close()

    def _calibrate(self, _: Calibrate) -> None:
        assert self._tracker
        self.node.beat(grace_s=_SETUP_S)
        self._tracker.set_up(self._background)
        self.node.beat(grace_s=self._settings.transfer_s)
        self._calibration = Calibrated(**asdict(self._tracker.read_set_up()))
        self.node.emit(self._calibration)

    def _check_drift(self, _: CheckDrift) -> None:
        assert self._tracker
        self.node.beat(grace_s=_SETUP_S)
        self.node.emit(DriftChecked(self._tracker.check_drift(self._background)))

    def _shown(self, flip: Flip) -> None:
        self._background = flip.scene.background
        self._mark(f"SHOW {flip.event or 'screen'}", flip.t)

    def _start(self, phase: PhaseStart) -> None:
        if not (self._tracker and phase.edf):
            return
        self._edf, name = phase.edf, f"eye-{Path(phase.edf).stem}.samples"
        self.node.beat(grace_s=_OPEN_FILE_S)
        self._tracker.start(phase.edf)
        self._samples = self._with_pupil = 0
        self._unkept, self._overflows = [], self._tracker.overflows
        with _writing(self._folder):
            self._file = SampleFile(self._folder / name, SIGNATURE)
        rate_hz, eye = self._tracker.rate_hz, self._tracker.eye
        self.node.emit(RecordingStart(phase.phase, phase.arming, name, phase.edf, rate_hz, eye))
        self._mark(f"PAVCTL {phase.edf}", self.clock.now())
        if made := self._calibration:
            self._mark(f"CALIBRATION {made.verdict} {made.message}", self.clock.now())
            if made.eye and made.eye != eye:
                self.node.warn(
                    f"The tracker records the {eye} eye, but the {made.eye} was calibrated."
                )
        if rate_hz != self._settings.rate_hz:
            self.node.warn(
                f"The tracker was set to {rate_hz} Hz on its host, "
                f"not the rig's {self._settings.rate_hz} Hz."
            )
        self._drain_at = self._sync_at = self._pupil_at = self._drained_at = self.clock.now()

    def _stop(self) -> None:
        if not (self._tracker and self._file):
            return
        self._drain_at, self._followed = NEVER, False
        self.node.beat(grace_s=_OPEN_FILE_S)
        try:
            self._end_trial(self.clock.now())
            self._unkept.append(self._tracker.stop())
            self._keep()
        finally:
            file, self._file = self._file, None
            self.node.beat(grace_s=_OPEN_FILE_S)
            with _writing(self._folder):
                file.close(durable=self._durable)
            self.node.emit(RecordingEnd(self._samples, self._with_pupil, file.crc32))
        self._fetch(self._edf)

    def _fetch(self, edf: str) -> None:
        """Fetch an EDF. A transfer cannot be interrupted, so a slow one ends with this process."""
        assert self._tracker
        self.node.emit(Fetching(edf))
        self.node.beat(grace_s=self._settings.transfer_s)
        try:
            if not (self._folder / edf).exists():
                self._tracker.fetch(edf, self._folder / edf)
        except DeviceError as error:
            self.node.emit(Fetched(edf, str(error)))
        else:
            self.node.emit(Fetched(edf))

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

    def _keep(self) -> None:
        assert self._file
        drained, self._unkept = self._unkept, []
        samples = drained[0] if len(drained) == 1 else np.concatenate(drained)
        with _writing(self._folder):
            self._file.append(samples)
            if self.clock.now() >= self._store_at:
                self._store_at = self.clock.now() + SYNC_S
                self._file.start_sync()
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
