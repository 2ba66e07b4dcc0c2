"""The worker that owns the screen, and performs one phase at a time."""

from collections.abc import Callable, Mapping
from typing import Any

from controller.bus.messages.base import PUMPS
from controller.bus.messages.doses import Alarm, GateOrder, Prepared, Stopped
from controller.bus.messages.inputs import Lift, Press, Pulse, ScanStarted
from controller.bus.messages.stimuli import TrainPrepared
from controller.bus.messages.visit import (
    Abort,
    Click,
    Drag,
    LendScreen,
    Perform,
    PhaseEnd,
    ScreenLent,
    ShowScene,
    answer_from,
)
from controller.bus.node import Node
from controller.bus.worker import Worker
from controller.engine.marking import Marking
from controller.engine.pacing import Interrupted, ScanPace
from controller.engine.phase_runner import PhaseRunner
from controller.engine.signals import Signals
from controller.engine.stage import PLEASE_WAIT, Stage
from controller.outputs.kinds import KIND_OF_EVENT
from devices.clock import NEVER
from devices.display.screen import Display
from devices.triggers.codes import Codebook
from labfiles.errors import BadInput
from paradigms.plan.steps import Plan
from paradigms.walking.walk import resume
from paradigms.wording.phrases import ENGLISH, Wording

_RECHECK_S = 10.0  # also covers the replay


class Engine(Worker):
    """Each phase starts from a fresh plan and a replay, so resuming is no special case."""

    def __init__(
        self,
        node: Node,
        new_plan: Callable[[], Plan],
        open_display: Callable[[], Display],
        frame_s: float,
        lines: Mapping[str, str],
        skip_pulses: int | None,
        signals: Signals,
        codebook: Codebook | None = None,
        wording: Wording = ENGLISH,
    ) -> None:
        super().__init__(node)
        self._new_plan, self._open_display, self._frame_s = new_plan, open_display, frame_s
        self._lines, self._skip_pulses = lines, skip_pulses
        self._marking = Marking(node, codebook or Codebook())
        self._wording, self._signals = wording, signals
        self._stage: Stage | None = None
        self._current: PhaseRunner | None = None
        node.on(Perform, self._perform)
        node.on(LendScreen, self._lend)
        node.on(ShowScene, self._show)
        node.on(Pulse, self._hear)
        node.on(ScanStarted, self._started)
        for response in (Press, Lift, Click, Drag):
            node.on(response, self._responded)
        node.on(Prepared, self._prepared)
        node.on(TrainPrepared, self._prepared)
        for event, kind in KIND_OF_EVENT.items():
            if kind.stages[event] == "done":
                node.on(event, self._output_done)
        node.on(Abort, lambda abort: self._interrupt(abort.reason))
        node.on(Stopped, lambda stop: self._interrupt(f"STOP: {stop.reason}."))
        node.on(Alarm, lambda alarm: self._interrupt(f"Line {alarm.line}: {alarm.problem}"))

    def open(self) -> None:
        self._stage = Stage(self.node, self._open_display(), self._frame_s, self._wording)
        self._stage.rest(PLEASE_WAIT)

    def tick(self) -> float:
        return self._stage.poll() if self._stage else NEVER

    def close(self) -> None:
        if self._stage:
            self._stage.display.close()

    def _lend(self, order: LendScreen) -> None:
        assert self._stage
        self._stage.lend(order.lent)
        self.node.emit(ScreenLent(order.lent))

    def _show(self, order: ShowScene) -> None:
        if self._stage and not self._current:
            self._stage.rest(order.scene or PLEASE_WAIT)

    def _hear(self, pulse: Pulse) -> None:
        if self._current and isinstance(self._current.pace, ScanPace):
            self._current.pace.hear(pulse.t)

    def _started(self, started: ScanStarted) -> None:
        if self._current and isinstance(self._current.pace, ScanPace):
            self._current.pace.started(started.t)

    def _responded(self, response: Any) -> None:
        if self._current:
            self._current.responses.add(response)

    def _prepared(self, prepared: Prepared | TrainPrepared) -> None:
        if self._current:
            self._current.outputs.prepared(prepared)

    def _output_done(self, done: Any) -> None:
        if self._current:
            self._current.outputs.done(done)

    def _interrupt(self, reason: str) -> None:
        if self._current:
            raise Interrupted(reason)

    def _perform(self, order: Perform) -> None:
        assert self._stage
        self.node.beat(grace_s=_RECHECK_S)
        self._stage.recheck()
        answers = {
            (p, trial): [answer_from(*a) for a in given] for p, trial, given in order.answers
        }
        steps = resume(self._new_plan(), answers, order.phase, order.first_trial, order.progress)
        problem = None
        try:
            self._current = PhaseRunner(
                self.node, self._stage, order, steps, self._lines, self._skip_pulses, self._marking,
                self._signals,
            )  # fmt: skip
            self._current.run()
        except (Interrupted, BadInput) as interruption:  # BadInput: a slip in the replay
            problem = str(interruption)
        self._current = None
        self._marking.end_event()
        self.node.send(PUMPS, GateOrder(0, "disarm"))
        self.node.emit(PhaseEnd(order.phase, problem))
        self._stage.rest(PLEASE_WAIT)
