"""Builds each worker from a launch. Real and virtual time differ only in the `DeviceBackend`."""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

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
from controller.bus.messages.eye import TrackerFault
from controller.bus.messages.room import Glance
from controller.bus.messages.screen import ScreenMeasured
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.engine.signals import Signals
from controller.engine.window_keys import answer_by_keyboard
from controller.engine.window_mouse import MouseSignals
from controller.engine.worker import Engine
from controller.journal.appending import JournalFile
from controller.journal.files import journals, next_journal, read_journal
from controller.journal.folders import VisitFolder
from controller.journal.writer import JournalWriter
from controller.mocks.guarded_participant import GuardedParticipant
from controller.mocks.hardware import Hardware
from controller.mocks.room import Room
from controller.rig.electrodes import Electrodes
from controller.rig.launch import Launch, corrections, load_rig_state
from controller.workers.gate import Pumps
from controller.workers.inputs import Inputs
from controller.workers.signals import Sampling
from controller.workers.sound import Sounds
from controller.workers.tracker import Tracking, journalled_calibration
from devices.display.headless import HeadlessDisplay
from devices.display.screen import Display
from devices.display.window import WindowDisplay
from devices.gate.doses import Gate
from devices.gate.stimuli import StimulusGate
from devices.ports import PortOpener
from devices.sound.player import Player, load_psychtoolbox
from devices.sound.standin import Psychtoolbox
from devices.tracker.eye import Eye
from devices.tracker.eyelink import EyeLink, load_pylink
from devices.tracker.standin import HOST_DISK, Pylink
from labfiles.layout import MEDIA
from paradigms.loading.catalogue import restore_protocol
from paradigms.loading.guard import GuardedPlan
from paradigms.plan.participant import Guesser, Participant, WordedParticipant


class DeviceBackend(Protocol):
    """What lies below the drivers."""

    @property
    def watched(self) -> bool:
        """Whether a person can follow the visit as it goes."""

    @property
    def durable(self) -> bool:
        """Whether what is written must outlast a power cut."""

    def port_opener(self, node: Node) -> PortOpener: ...
    def emulate(self, launch: Launch) -> Hardware: ...
    def open_journal(self, path: Path) -> JournalFile: ...


def build_worker(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    return _BUILDERS[node.name](node, launch, backend)


def _journal(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    header = launch.header(continues=node.source != node.name)
    launched = launch.started[:19].replace(":", "")
    refuge = launch.state_folder / "rescued" / launched / VisitFolder(launch.folder).name
    return JournalWriter(
        node, lambda: backend.open_journal(next_journal(launch.folder)), header, refuge,
        launch.journal_vanished,
    )  # fmt: skip


def _pumps(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    rig, state = launch.rig, load_rig_state(launch.state_folder, launch.rig)
    applied = corrections(launch.calibrations)
    now = node.clock.now()
    gate = Gate(
        rig.limits,
        rig.lines,
        applied,
        state,
        launch.total_ml,
        now,
        launch.person,
        launch.other_visits_ml,
    )
    stimulators = rig.stimulators if launch.visit else {}
    pumps = Pumps(
        node, gate, rig.lines, launch.trials, backend.port_opener(node), launch.state_folder,
        rig.trigger_ports if launch.visit else (),
        StimulusGate(gate, stimulators, launch.stimuli, now, launch.other_visits_stimuli),
        durable=backend.durable,
    )  # fmt: skip
    for port in pumps.triggers.ports.values():
        port.require_safe_to_open = Electrodes(rig, launch.state_folder).require_off
    return pumps


def _inputs(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    return Inputs(node, launch.rig.scanner, launch.rig.buttons, backend.port_opener(node))


def _signals(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    return Sampling(node, launch.rig.signals, backend.port_opener(node), launch.folder)


def _tracker(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    rig, made = launch.rig, journalled_calibration(launch.folder)
    settings = rig.tracker.model_copy(update={"eye": made.eye}) if made else rig.tracker

    english = not (launch.visit and launch.visit.wording.texts)

    def connect() -> EyeLink:
        pylink = _stand_in(node, launch) if rig.tracker.mock else load_pylink()
        return EyeLink(node.clock, pylink, settings, rig.screen, key_help=english)

    return Tracking(node, settings, connect, launch.folder, rig.screen, backend.watched, made)


def _stand_in(node: Node, launch: Launch) -> Any:
    eye = Eye(launch.rig.screen, zlib.crc32(launch.seed.encode()), launch.mock.noise)

    def follow(glance: Glance) -> None:
        if glance.place:
            eye.look(glance.t, *glance.place)
        if glance.arousal:
            eye.dilate(glance.t, glance.arousal)

    def suffer(fault: TrackerFault) -> None:
        pylink.faults = set() if fault.what == "mend" else pylink.faults | {fault.what}

    pylink = Pylink(node.clock, eye, launch.folder / HOST_DISK, launch.mock.tracker_drift_ppm)
    node.on(Glance, follow)
    node.on(TrackerFault, suffer)
    return pylink


def _sound(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    def open_player() -> Player:
        settings = launch.rig.sound
        assert settings
        library = Psychtoolbox(node.clock) if settings.mock else load_psychtoolbox()
        return Player(node.clock, library, settings)

    names = launch.visit.sounds if launch.visit else ()
    return Sounds(node, open_player, {n: launch.folder / MEDIA / f"{n}.wav" for n in names})


def measured(display: WindowDisplay) -> ScreenMeasured:
    return ScreenMeasured(*display.examine())


def _engine(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    rig, visit, stimuli = launch.rig, launch.visit, launch.folder / MEDIA
    assert visit
    pictures = {path.stem for path in stimuli.glob("*.png")}
    protocol = restore_protocol(
        visit.paradigm, visit.settings, visit.code, pictures, visit.wording, visit.inputs
    )

    signals = Signals(node, 1 / rig.screen.height_deg)

    def open_display() -> Display:
        if rig.screen.mock:
            return HeadlessDisplay(node.clock, rig.screen, stimuli, launch.mock.queued_swaps)
        display = WindowDisplay(node.clock, rig.screen, stimuli, rig.simulated)
        node.emit(measured(display))
        if launch.by_keyboard:
            answer_by_keyboard(node, display, len(rig.buttons.keys))
            signals.stand_in = MouseSignals(display, launch.mock.peak)
        return display

    skip_pulses = rig.scanner.skip_pulses if rig.scanner.present else None
    return Engine(
        node, lambda: protocol.plan(visit.subject), open_display,
        rig.screen.frame_s, rig.line_of, skip_pulses, signals, rig.codebook(visit.events),
        wording=visit.wording,
    )  # fmt: skip


def _room(node: Node, launch: Launch, backend: DeviceBackend) -> Worker:
    rig = launch.rig
    participant: Participant | None = None
    if launch.visit and not launch.by_keyboard:
        rng = launch.visit.subject.rng("participant")  # the same person in every session
        spec = launch.visit
        protocol = restore_protocol(spec.paradigm, spec.settings, spec.code, contents=spec.inputs)
        paradigm = protocol.paradigm
        make = functools.partial(paradigm.participant, launch.mock, rng)
        if isinstance(paradigm.plan, GuardedPlan):
            stand_in = Guesser(launch.mock, rng)
            buttons = len(rig.buttons.keys)
            code = paradigm.plan.code
            participant = GuardedParticipant(code, make, stand_in, buttons, node.warn)
        else:
            with launch.visit.wording.applied():
                participant = make()
        participant = WordedParticipant(participant, launch.visit.wording)
    hardware = backend.emulate(launch)
    room = Room(node, hardware, rig.lines, rig.scanner, rig.buttons, launch.mock, participant)
    for folder in (*(launch.visit.remembered if launch.visit else ()), launch.folder):
        room.remember(event for path in journals(folder) for event in read_journal(path))
    return room


_BUILDERS: dict[str, Callable[[Node, Launch, DeviceBackend], Worker]] = {
    JOURNAL: _journal,
    PUMPS: _pumps,
    INPUTS: _inputs,
    TRACKER: _tracker,
    SOUND: _sound,
    SIGNALS: _signals,
    ENGINE: _engine,
    ROOM: _room,
}
