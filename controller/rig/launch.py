"""All that the workers of one launch need to know. It is sent to each as it starts."""

import functools
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from calibration import records
from controller.bus.messages.base import (
    ENGINE,
    INPUTS,
    JOURNAL,
    PUMPS,
    ROOM,
    SIGNALS,
    SOUND,
    TRACKER,
)
from controller.bus.messages.lifecycle import Header
from controller.journal.files import FORMAT
from controller.journal.folders import VisitFolder
from controller.mocks.settings import Mock
from controller.rig.settings import Rig
from devices.clock import wall_time
from devices.gate.doses import Correction
from devices.pumps.ledger import Weighed
from devices.pumps.pump import Load
from devices.pumps.records import PumpRecords
from devices.pumps.state import RigState
from devices.triggers.codes import Named
from labfiles.layout import SIMULATED_RIG
from labfiles.settings import merge, read_toml, validate
from paradigms.plan.overview import Overview
from paradigms.plan.paradigm import Subject
from paradigms.wording.phrases import ENGLISH, Wording

_SOFTWARE = ("pavctl", "psychopy", "sr-research-pylink", "pyserial", "pyzmq", "numpy", "pillow")


@dataclass(frozen=True)
class VisitSpec:
    subject: Subject
    paradigm: str  # what `find_paradigm` takes
    task: str
    settings: dict[str, Any]
    columns: Mapping[str, str]
    methods: str = ""
    preset: str | None = None
    code: str | None = None  # of a lab's own file. Workers run this text, and never read the file
    code_file: str | None = None  # its name in the visit's folder
    groups: int | None = None  # how many the plan counterbalances
    factors: tuple[str, ...] = ()  # the settings that a study may vary
    remembered: tuple[Path, ...] = ()  # earlier visits, which a simulated participant recalls
    events: frozenset[Named] = frozenset()  # that get a marker code beforehand
    wording: Wording = ENGLISH
    sounds: tuple[str, ...] = ()  # the names of the stored ones; none if the visit plays none
    overview: Overview | None = None
    inputs: Mapping[str, bytes] = field(default_factory=dict)  # the files that the plan has read
    input_copies: Mapping[str, str] = field(default_factory=dict)  # their names in the folder
    sessions: tuple[str, ...] = ()  # the labels that the paradigm lists
    usual_task: str | None = None  # the paradigm's name, if the protocol gave another `task`


@dataclass(frozen=True)
class Launch:
    """All that the workers need to start.

    Without a `visit` it is bench work: only the pumps and the journal are started.
    """

    rig: Rig
    folder: Path  # takes the journal, the eye files and the stimuli
    state_folder: Path
    calibrations: Mapping[str, records.Calibration] = field(default_factory=dict)
    mock: Mock = field(default_factory=Mock)
    visit: VisitSpec | None = None
    trials: Mapping[str, list[Load]] = field(default_factory=dict)  # to try dry, by line
    total_ml: float = 0.0  # what the visit has had so far
    started: str = field(default_factory=lambda: wall_time().isoformat(timespec="seconds"))
    person: str = ""  # whose mouth the tubes are in, that day; empty at the bench
    rig_file: Path | None = None  # read again when a device is retried
    stimuli: Mapping[str, int] = field(default_factory=dict)  # given so far, by stimulator
    # What the person's other visits have given today. It counts towards the same limits.
    other_visits_ml: float = 0.0
    other_visits_stimuli: Mapping[str, int] = field(default_factory=dict)
    by_keyboard: bool = False  # keys typed in the window answer, and no simulated participant
    started_t: float | None = None  # the clock's time at `started`, once there is a clock
    journal_vanished: str | None = None  # so that a new journal process confirms no dose either

    @property
    def workers(self) -> list[str]:
        rig, visiting = self.rig, self.visit is not None
        wanted = {
            JOURNAL: True,
            ROOM: rig.simulated,
            PUMPS: True,
            INPUTS: visiting and (rig.scanner.present or rig.buttons.present),
            TRACKER: visiting and rig.tracker.present,
            SOUND: bool(self.visit and self.visit.sounds and rig.sound),
            SIGNALS: visiting and bool(rig.signals),
            ENGINE: visiting,
        }
        return [name for name, needed in wanted.items() if needed]

    @property
    def seed(self) -> str:
        """Differs from visit to visit, also for one person."""
        return f"{VisitFolder(self.folder).key}/{self.visit.subject.seed}" if self.visit else ""

    def header(self, continues: bool) -> Header:
        software = dict(_software())
        calibrations = {line: c.model_dump(mode="json") for line, c in self.calibrations.items()}
        rig = self.rig.model_dump(mode="json")
        header = Header(
            FORMAT, self.started, self.rig.simulated, rig, calibrations, software, continues
        )
        header.started_t = self.started_t
        if visit := self.visit:
            header.subject, header.seed = visit.subject.id, visit.subject.seed
            header.session, header.preset = visit.subject.session, visit.preset
            header.earlier = visit.subject.visits
            header.task, header.paradigm = visit.task, visit.paradigm
            header.settings, header.columns = visit.settings, dict(visit.columns)
            header.methods, header.groups = visit.methods, visit.groups
            header.factors = visit.factors
            header.code, header.code_file = visit.code, visit.code_file
            header.overview, header.sessions = visit.overview, list(visit.sessions)
            header.usual_task = visit.usual_task
            header.inputs = dict(visit.input_copies)
            header.wording = dict(visit.wording.texts)
            header.two_buttons = visit.wording.two_buttons
        return header


@functools.cache
def _software() -> dict[str, str]:
    software = {"python": platform.python_version(), "system": platform.platform()}
    for package in _SOFTWARE:
        with suppress(PackageNotFoundError):
            software[package] = version(package)
    return software


def current_calibrations(rig: Rig, folder: Path) -> dict[str, records.Calibration]:
    """The calibrations that runs apply, by line: none of another pump, syringe or liquid."""
    found = {}
    for name, line in rig.lines.items():
        made = records.current(folder, name, mock=line.mock)
        if made and (line.mock or not records.differences(
            made, pump=line.pump, diameter_mm=line.bore_mm, liquid=line.liquid, rate_ml_min=None
        )):  # fmt: skip
            found[name] = made
    return found


def load_rig_state(folder: Path, rig: Rig | None = None) -> RigState:
    """The stored state of the folder and of the rig's real pumps.

    A line that has no weigh-check there takes its calibration records' latest.
    """
    state = PumpRecords(rig.lines if rig else {}).load(folder)
    for name, ledger in state.lines.items():
        if not ledger.weighed and (check := records.last_check(folder, name)):
            ledger.weighed = Weighed(check.passed, check.bias_percent)
    return state


def corrections(calibrations: Mapping[str, records.Calibration]) -> dict[str, Correction]:
    return {line: Correction(c.slope, c.intercept_ml, c.lag_s) for line, c in calibrations.items()}


def simulation_folder(out: Path) -> Path:
    """A simulation's stand-in for a rig's state folder."""
    return out / SIMULATED_RIG


def load_mock(folder: Path, changes: Mapping[str, Any] | None = None) -> Mock:
    """The state folder's `mock.toml`, which keeps emulated pumps' errors from launch to launch."""
    path = folder / "mock.toml"
    kept = read_toml(path) if path.exists() else {}
    kept.pop("format", None)
    return validate(Mock, merge(kept, changes or {}), "--set mock" if changes else path)
