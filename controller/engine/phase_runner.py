"""One attempt at one phase: every step at its absolute deadline."""

import sys
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from controller.bus.messages.visit import (
    Answered,
    Armed,
    Began,
    Flip,
    Perform,
    Recorded,
    RunOver,
    TrialStart,
    answer_fields,
)
from controller.bus.node import Node
from controller.engine.marking import Marking
from controller.engine.outputs import Outputs
from controller.engine.pacing import ClockPace, Interrupted, Pace, ScannerPace, StartPace, scan_pace
from controller.engine.questions import Asking, Questions
from controller.engine.responses import Responses
from controller.engine.schedule import Schedule, ScheduledStep
from controller.engine.signals import Signals
from controller.engine.stage import GET_READY, Stage
from devices.clock import NEVER, SuspendWatch
from devices.display.scene import Gauge, Picture, Scene
from paradigms.plan.steps import (
    Answer,
    Ask,
    Collect,
    Count,
    Phase,
    Plan,
    Point,
    Prompt,
    Record,
    Run,
    Screen,
    Show,
    Slide,
    Trial,
    Until,
    Watching,
    event_name,
    signals_of,
    timeout_of,
)

# The bus is left this long before a flip, since its waits are only as fine as the system's timer.
_LAST_WAIT_S = 0.02 if sys.platform == "win32" else 0.004
_STALLED_S = 2.0
_PROMPT_S = 0.1  # to hear of a pulse or a press, and to draw what follows it
_WATCH_S = 0.5
_PRELOAD_SLACK_S = 0.1
_OPENING_WAIT_S = 3.0  # for the pumps to load the doses that a phase opens with
_LISTEN_ON_S = 30.0  # for a scanner that was set to more volumes than the run needs


class PhaseRunner:
    def __init__(
        self,
        node: Node,
        stage: Stage,
        order: Perform,
        steps: Plan,
        lines: Mapping[str, str],
        skip_pulses: int | None,
        marking: Marking,
        signals: Signals,
    ) -> None:
        """`skip_pulses` is None on a rig without a scanner."""
        self._node, self._clock, self._stage, self._order = node, node.clock, stage, order
        phase = next(steps)
        assert isinstance(phase, Phase)
        self._phase, self._skip_pulses = phase, skip_pulses or 0
        self._tr_s = phase.tr_s if isinstance(phase, Run) and skip_pulses is not None else None
        self._schedule = Schedule(steps, None if self._tr_s else stage.frame_s)
        self._marking, self._signals = marking, signals
        self._drawn = False  # the next scene waits unseen, so no gauge may be drawn over it
        self.outputs = Outputs(node, order, lines, marking)
        self.pace: Pace = ClockPace(0)
        self.responses, self._suspend = Responses(), SuspendWatch(node.clock)
        self._listening: tuple[tuple[int, ...], float] = ((), NEVER)  # to which keys, since when
        self._questions = Questions(
            node, stage, self.responses, self._attend_until, self._show_feedback
        )
        self._trial = 0  # of the step under way
        self._open_ended = isinstance(phase, Run) and bool(phase.longest_s)
        self._prompt = True  # the next flip answers a pulse or a press, so it cannot be on time
        self._prompted_at = NEVER  # when that came

    def run(self) -> None:
        schedule = self._schedule
        coming = schedule.read_ahead()
        if schedule.slip:  # known before the start, so no scan need be wasted on it
            raise Interrupted(str(schedule.slip))
        self.outputs.expect(coming)
        self.outputs.lapse(schedule.lapsed())
        self.outputs.prepare_opening()
        while schedule.unloaded:
            self._load(schedule.unloaded.popleft())
            self._node.attend(0)
        self._begin()
        self._prompted_at = self.pace.timebase.zero
        self.outputs.hurry(self.pace.timebase.zero)
        while schedule.queue:
            self._perform(schedule.queue.popleft())
        blank = Scene(background=self._stage.scene.background)
        self._show(ScheduledStep(Show(blank, 0), schedule.end_s, 0, 0, {}, schedule.marks), blank)
        self._wind_down()
        if schedule.slip:
            raise Interrupted(str(schedule.slip))

    def _load(self, scene: Scene) -> None:
        try:
            self._stage.display.preload(scene)
        except OSError as error:
            names = " or ".join(picture.name for picture in scene.find(Picture))
            raise Interrupted(
                f"The picture {names} cannot be loaded ({error}). "
                "Restore it in the visit's stimuli folder."
            ) from None

    def _perform(self, scheduled: ScheduledStep) -> None:
        step = scheduled.step
        if isinstance(step, Collect):
            self._answered(scheduled, self._collect(scheduled), self._clock.now())
            return
        if scheduled.scene:
            began_at = self._show(scheduled, self._questions.opening_scene(scheduled.scene, step))
        elif not scheduled.duration_s:  # it takes no time, and `outputs` sees to it
            return
        else:
            # Waking for a dose with nothing to say would only take a core from its command.
            if scheduled.marks or scheduled.listen:
                self._wait_for(scheduled.planned_s)
            self._prompt = False
            self._announce(scheduled.marks)
            began_at = self.pace.timebase.to_clock(scheduled.planned_s)
        if scheduled.listen:
            self._listening = (scheduled.listen.keys, began_at)
        self._trial = scheduled.trial
        if isinstance(step, Asking):
            return self._ask(scheduled, step, began_at)
        self._questions.pass_over()
        if isinstance(step, Watching):
            self._watch(scheduled, step, began_at)

    def _begin(self) -> None:
        if isinstance(self._phase, Run):
            if self._tr_s:
                self._stage.rest(GET_READY)
                self.pace = scan_pace(self._node, self._order, self._tr_s, self._skip_pulses)
            self._node.emit(Armed(self._phase.number, self._tr_s, self._order.volumes))
        self._await_opening_doses()
        if not isinstance(pace := self.pace, ClockPace):
            pace.start_scan(self._order)
            while self._clock.now() < pace.begins_at:
                self._stage.attend(min(self._clock.now() + _WATCH_S, pace.begins_at))
                self._require_awake()
                pace.check(self._clock.now())
        else:
            self.pace = ClockPace(self._clock.now())
        self._node.emit(Began(), self.pace.timebase.zero)

    def _await_opening_doses(self) -> None:
        """A scan that has begun does not wait for them."""
        pace, give_up = self.pace, self._clock.now() + _OPENING_WAIT_S
        while self.outputs.preparing and self._clock.now() < give_up:
            if not isinstance(pace, ClockPace) and pace.begins_at < NEVER:
                return
            self._stage.attend(give_up)

    def _show(self, scheduled: ScheduledStep, scene: Scene) -> float:
        step, code = scheduled.step, self._marking.code(scheduled.step)
        self._load(scene)
        areas = self._questions.areas(step) if isinstance(step, Point) and step.keys else []
        if not self._prompt and (self._stage.scene + scene).find(Gauge):  # it must be up to date
            early_s = self._stage.display.lead_s + self._stage.frame_s
            self._attend_until(lambda: self.pace.timebase.to_clock(scheduled.planned_s) - early_s)
        self._stage.display.levels, self._drawn = self._signals.levels(), True
        self._stage.display.draw(scene)
        if not self._prompt:
            self._wait_for(scheduled.planned_s, early_s=self._stage.display.lead_s)
        shown_at, timebase, self._drawn = self._stage.flip(scene), self.pace.timebase, False
        if not scheduled.continues:
            self._marking.end_event()
        if code:
            self._marking.send(code, shown_at, isinstance(step, Screen) and step.hold_marker)
        due = timebase.to_clock(scheduled.planned_s)
        if self._prompt and not self._tr_s:  # only a scanner's time cannot wait
            self._schedule.delay(shown_at - due)
            scheduled.planned_s, due = scheduled.planned_s + shown_at - due, shown_at
        elif not (isinstance(self._phase, Run) or self.outputs.pending):
            # Count frames from the last flip: on the clock alone, a monitor's 59.94 Hz would now
            # and then take one from a brief picture.
            self._schedule.delay(shown_at - due)
        expected = max(due, self._prompted_at + _PROMPT_S) if self._prompt else due
        late, self._prompt = shown_at > expected + self._stage.frame_s, False
        self._announce(scheduled.marks, shown_at)
        flip = Flip(
            scene,
            due,
            scheduled.planned_s,
            scheduled.duration_s,
            scheduled.trial,
            late,
            event_name(step) if isinstance(step, Screen) else None,
            scheduled.columns,
            marker=code.value if code else None,
            continues=scheduled.continues,
            asks=isinstance(step, Prompt) and not isinstance(step, Count),
            slider=step.slider if isinstance(step, Slide) else None,
        )
        if heeded := step if isinstance(step, Ask | Count) else scheduled.listen:
            flip.keys, flip.counting = tuple(heeded.keys), isinstance(step, Count)
        flip.targets = tuple((area.x, area.y) for area in areas)
        flip.signals, flip.watches = tuple(sorted(signals_of(step))), isinstance(step, Watching)
        flip.conditions = self._signals.conditions_of(step)
        self._signals.follow(step, islice(filter(None, (s.scene for s in self._schedule.queue)), 1))
        self._node.emit(flip, shown_at)
        if isinstance(step, Prompt):
            self.outputs.stand_by(timebase.to_clock(scheduled.end_s))
        return shown_at

    def _announce(self, marks: Iterable[Trial | Record], t: float | None = None) -> None:
        for mark in marks:
            if isinstance(mark, Trial):
                self._node.emit(TrialStart(mark.number, dict(mark.columns)), t)
            else:
                self._node.emit(Recorded(mark.trial, dict(mark.columns)), t)

    def _ask(self, scheduled: ScheduledStep, step: Asking, shown_at: float) -> None:
        end = self._end_of(scheduled, shown_at)
        answer, scene = self._questions.answer(step, scheduled.trial, shown_at, end)
        self._conclude(scheduled, answer, shown_at)
        if scene:
            self._questions.reply(scene, end())

    def _watch(self, scheduled: ScheduledStep, step: Watching, shown_at: float) -> None:
        end = self._end_of(scheduled, shown_at)
        with self._signals.watching(step, shown_at, end()) as watch:
            self._attend_until(lambda: -NEVER if watch.met else end())
        reading = watch.reading(self._clock.now())
        if isinstance(step, Until) and reading.rt_s is not None:
            # What follows is timed from here, or the delays of frames and samples would add up.
            heard_s = self.pace.timebase.to_scanner(watch.heard_at)
            took_s = min(heard_s - scheduled.planned_s, step.timeout_s)
            self._schedule.delay(max(took_s - reading.rt_s, 0))
            shown_at = watch.heard_at - reading.rt_s
        self._conclude(scheduled, reading, shown_at)

    def _end_of(self, scheduled: ScheduledStep, shown_at: float) -> Callable[[], float]:
        """Tells when a question is over. A planned end moves a little with every pulse."""
        if scheduled.duration_s is None:
            deadline = shown_at + (timeout_of(scheduled.step) or NEVER)
            return lambda: deadline
        return lambda: self.pace.timebase.to_clock(scheduled.end_s)

    def _conclude(self, scheduled: ScheduledStep, answer: Answer, shown_at: float) -> None:
        """Go on with the plan after a screen's answer."""
        now, early = self._clock.now(), False
        if scheduled.duration_s is None:
            took_s = answer.rt_s if answer.rt_s is not None else timeout_of(scheduled.step) or 0
            self._schedule.delay(took_s)
            self._open_ended, given_at = True, min(shown_at + took_s, now)  # it may be rounded up
        else:
            end = self.pace.timebase.to_clock(scheduled.end_s)
            early, given_at = now < end, min(end, now)
        self._prompt, self._prompted_at = not early, given_at
        self._answered(scheduled, answer, given_at, early)
        if early:  # what is due at its end may be only a moment away
            self.outputs.attend(self.pace.timebase, self.pace.check(now))

    def _show_feedback(self, scene: Scene) -> None:
        self._load(scene)
        self._stage.display.draw(scene)
        shown_at = self._stage.flip(scene)
        planned_s = self.pace.timebase.to_scanner(shown_at)
        flip = Flip(scene, shown_at, planned_s, 0, self._trial, continues=True, feedback=True)
        self._node.emit(flip, shown_at)

    def _collect(self, scheduled: ScheduledStep) -> Answer:
        self._attend_until(
            lambda: self.pace.timebase.to_clock(scheduled.planned_s) - Collect.EARLY_S
        )
        (keys, since), self._listening = self._listening, ((), NEVER)
        return self.responses.first(keys, since, NEVER) or Answer()

    def _answered(
        self, scheduled: ScheduledStep, answer: Answer, given_at: float, early: bool = False
    ) -> None:
        def expect(coming: ScheduledStep) -> None:
            self.outputs.lapse(self._schedule.lapsed())
            self.outputs.expect([coming])
            self.outputs.hurry(given_at)

        self._node.emit(Answered(scheduled.trial, *answer_fields(answer)))
        self._schedule.read_ahead(answer, given_at, expect, early)
        self.outputs.lapse(self._schedule.lapsed())

    def _wait_for(self, planned_s: float, early_s: float = 0.0) -> None:
        def moment() -> float:  # it moves a little with every pulse
            return self.pace.timebase.to_clock(planned_s) - early_s

        self._attend_until(lambda: moment() - _LAST_WAIT_S)
        if (behind_s := self._clock.now() - moment()) > _STALLED_S:
            raise Interrupted(f"The stimulus computer stalled for {behind_s:.1f} s.")
        self._clock.sleep_until(moment(), precise=True)
        self._require_awake()
        self._prompt = False

    def _require_awake(self) -> None:
        if slept_s := self._suspend.slept_s:
            raise Interrupted(
                f"The stimulus computer slept for {slept_s:.1f} s, and lost track of the time. "
                "Keep its lid open, and switch off sleep in its power settings."
            )

    def _attend_until(self, deadline: Callable[[], float]) -> None:
        """Use the time: hear the bus, watch the scanner, look after doses, load pictures."""
        while True:
            while self._node.attend(0):  # after a stall, catch up before judging anything
                pass
            self._require_awake()
            poll_at, now = self._signals.poll(), self._clock.now()
            trusted, until = self.pace.check(now), deadline()
            if now > until + _STALLED_S:
                return
            again = self.outputs.attend(self.pace.timebase, trusted)
            if now >= until:
                return
            if not self._drawn:
                again = min(again, poll_at, self._signals.move_gauges(self._stage, until))
            if self._schedule.unloaded and until - now > _PRELOAD_SLACK_S:
                self._load(self._schedule.unloaded.popleft())
            else:
                self._stage.attend(min(until, again, now + _WATCH_S))

    def _wind_down(self) -> None:
        """Hear the last dose out, and the pulses: only their final count can show a lost first."""
        pace, give_up = self.pace, self._clock.now() + _LISTEN_ON_S

        def scanning() -> bool:
            if self._schedule.slip:  # the operator must hear of it now
                return False
            return isinstance(pace, ScannerPace) and not pace.train.silent(self._clock.now())

        if self._open_ended and (scanning() or isinstance(pace, StartPace)):
            self._node.emit(RunOver())
        while (self.outputs.pending or scanning()) and self._clock.now() < give_up:
            self._stage.attend(self._clock.now() + _WATCH_S / 5)
            self._require_awake()
        if scanning():
            self._node.warn("The run is over and the scanner is still running. Stop it.")
