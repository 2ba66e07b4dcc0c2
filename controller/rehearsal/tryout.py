"""A visit to click through: the person at the keyboard takes part, and all else is mocked."""

import importlib.util
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from controller.bus.messages.base import ENGINE, INPUTS, Event
from controller.bus.messages.doses import Alarm
from controller.bus.messages.inputs import NextPhase
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.visit import Abort
from controller.rehearsal.operator import SimulatedOperator
from controller.rehearsal.simulation import split_assignments
from controller.rig.for_plan import mock_rig_for
from controller.rig.settings import load_rig
from controller.runtime.host import Host
from controller.visit.actions.decisions import leave_out
from controller.visit.open_visit import OpenVisit
from controller.visit.opening.setup import Visit, check_labels, prepare_visit
from controller.visit.state import Choice
from devices.display.screen import Screen
from labfiles.errors import BadInput, Refused, need_extra
from labfiles.settings import merge
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.conditions import GAZE
from paradigms.plan.past import Progress
from paradigms.walking.example_subject import on_paper
from paradigms.walking.walk import Outline, outline

# A stream would reach other programs, and a tracker would only hold up each run.
_LEFT_OUT = {"stream": None, "tracker": {"kind": "none"}}
_SCAN_STARTS_AFTER_S = 1.5


def prepare_tryout(
    protocol_name: str,
    scratch: Path,
    subject_id: str = "01",
    seed: int = 0,
    assignments: Iterable[str] = (),
    rig_file: Path | None = None,
    session: str | None = None,
    *,
    window: bool = True,
) -> Visit:
    """All that the visit writes goes into `scratch`. Without a window, a participant is simulated.

    Earlier sessions that the plan reads are made up.
    """
    check_labels(subject_id, session)
    changes, rig_changes, mock_changes = split_assignments(assignments)
    protocol, subject = on_paper(load_protocol(protocol_name, changes, session), subject_id, seed)
    laptop = {"screen": _in_a_window(load_rig(rig_file).screen if rig_file else Screen())}
    rig_changes = merge(merge(laptop, rig_changes), _LEFT_OUT)
    phases = outline(protocol.plan(subject))
    if any(GAZE in one.signals for branch in (phases, *protocol.branches) for one in branch):
        rig_changes["tracker"] = {"kind": "eyelink"}  # a mock, for which the mouse stands in
    rig = mock_rig_for(protocol, phases, rig_file, rig_changes, window=window)
    mock_changes = {"dummy_s": _SCAN_STARTS_AFTER_S} | mock_changes | {"start_button": False}
    visit = prepare_visit(protocol, subject, scratch, rig, mock_changes=mock_changes)
    if window and not importlib.util.find_spec("psychopy"):
        need_extra("psychopy", "display")
    return replace(visit, launch=replace(visit.launch, by_keyboard=window))


def _in_a_window(screen: Screen) -> dict[str, Any]:
    """The screen's shape, small enough for a laptop, and as the participant would see it."""
    usual = Screen()
    scale = min(usual.width_px / screen.width_px, usual.height_px / screen.height_px, 1)
    size = {
        "width_px": round(screen.width_px * scale),
        "height_px": round(screen.height_px * scale),
    }
    return size | {"refresh_hz": usual.refresh_hz, "mirror": False, "photodiode": False}


def find_phase(phases: Sequence[Outline], typed: str) -> Outline:
    """The phase with this title, such as "run 2" or run-2, or else the first of that name."""

    def plain(name: str) -> str:
        return re.sub(r"[\s_-]+", "", name.casefold())

    found = [phase for phase in phases if phase.title == typed]
    found += [phase for phase in phases if plain(phase.title) == plain(typed)]
    found += [phase for phase in phases if plain(phase.phase.name) == plain(typed)]
    if not found:
        titles = ", ".join(dict.fromkeys(phase.title for phase in phases))
        raise BadInput(f"There is no phase '{typed}'.", f"The phases are: {titles}.")
    return found[0]


class Tryout(OpenVisit):
    """Each phase begins by itself, and `NextPhase` cuts it short."""

    def __init__(self, visit: Visit, host: Host) -> None:
        super().__init__(visit, host)
        self._skipping = self._faulty = False
        self.supervisor.node.on(NextPhase, lambda _: self.skip())
        self.supervisor.listeners.append(self._note_fault)

    def progress(self, choice: Choice) -> Progress:
        """The plan is told that all went as planned, so that a test of skipped runs has trials."""
        return Progress()

    def skip(self) -> None:
        if self.history.current:
            self._skipping = True
            for name in (INPUTS, ENGINE):
                self.supervisor.node.send(name, Abort("Skipped."))

    def go_through(self, only: Outline | None = None) -> None:
        """Perform the phases until the end, or the person stops. Raises `Refused` at a fault."""
        while (phases := self.upcoming()) and not self._left:
            if only and phases[0].title != only.title:
                leave_out(self, [self.history.finished], "Another phase is tried.")
                continue
            try:
                self._try(phases[0])
            except Refused:
                if not self._left:
                    raise
            if only:
                return
        if only and not self._left:
            raise Refused(
                f"The plan does not come to {only.title} without the phases before it.",
                "Leave --phase out, and answer them.",
            )

    @property
    def _left(self) -> bool:
        """Whether the person has ended it. A fault also leads to STOP."""
        return self.stopped_in_this_launch and not self._faulty

    def _try(self, phase: Outline) -> None:
        index, self._skipping = self.history.finished, False
        SimulatedOperator().prepare(self, phase)
        self.begin()
        self.await_end()
        if self.history.finished > index:
            return
        if not self._skipping:
            end = self.history.attempts[-1].end
            raise Refused(f"{phase.title.capitalize()} ended early. {end and end.problem}")
        if self.interrupted:
            self.begin("skip")
        else:
            leave_out(self, [index], "Skipped.")

    def _note_fault(self, event: Event) -> None:
        if isinstance(event, Alarm) or (isinstance(event, Alert) and event.level == "error"):
            self._faulty = True
