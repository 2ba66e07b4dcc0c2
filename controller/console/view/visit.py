"""An open visit as plain values. The page draws these, and works nothing out for itself."""

from typing import Any

from calibration import priming
from controller.console.view.checks import check_rows
from controller.console.view.course import course_view, scans_view
from controller.console.view.live import live_view
from controller.console.view.recent import Watch
from controller.console.view.stimulators import stimulators_view
from controller.journal.summary import bonus_usd, payment
from controller.preflight.findings import barring
from controller.preflight.supply import Supply
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit import sound_level
from controller.visit.actions import work_up
from controller.visit.checks.leaving import leaving_steps
from controller.visit.checks.readiness import advised, readiness
from controller.visit.open_visit import OpenVisit
from controller.visit.series import scanned
from controller.visit.state import Choice
from controller.visit.tracker_files import outstanding_edfs
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_LIT_S = 0.6
_REVIEW_S = 1.0


class VisitView:
    """Walking the plan and going through the history are slow, so they are done sparingly."""

    def __init__(self, opened: OpenVisit, watch: Watch, training: bool) -> None:
        self._opened, self._watch, self._training = opened, watch, training
        self._usual = {name: opened.usual_dose(opened.line(name)) for name in opened.lines_in_use}
        self._walked: tuple[str, int | None] | None = None
        self._ahead: list[Outline] = []
        self._ways: dict[Choice, Outline] = {}
        self._course: dict[str, Any] = {}
        self._series: object = None
        self._reviewed: dict[str, Any] = {}
        self._checks: list[dict[str, Any]] = []
        self._sound: dict[str, Any] | None = None
        self._review_at = 0.0

    def renew(self) -> None:
        self._review_at = 0.0

    def describe(self, speed: float) -> dict[str, Any]:
        opened, watch, now = self._opened, self._watch, self._opened.clock.now()
        rig, state = opened.launch.rig, opened.gate.state
        self._walk()
        if now >= self._review_at:
            self._reviewed, self._review_at = self._review(), now + _REVIEW_S * speed
        if not opened.history.current:
            self._checks = check_rows(readiness(opened), self._training)
            device, heard = sound_level.sound_device(opened), sound_level.heard(opened)
            self._sound = {"names": device.sounds, "heard": heard} if device else None
        lines = self._lines()
        buttons = range(1, len(rig.buttons.keys) + 1) if rig.buttons.present else ()
        return self._reviewed | {
            "subject": opened.visit.where.subject,
            "session": opened.visit.where.session,
            "key": opened.visit.where.key,
            "task": opened.visit.protocol.paradigm.name,
            "turn": opened.turn,
            **self._course,
            "next": self._next(),
            "live": live_view(opened, watch),
            "stopped": state.stopped,
            "stops": [
                {"line": stop.line, "confirmed": stop.confirmed, "problem": stop.problem}
                for stop in opened.stops.values()
            ],
            "mouthpiece_in": state.mouthpiece_in,
            "total_ml": opened.gate.total_ml,
            "other_visits_ml": opened.launch.other_visits_ml,
            "limit_ml": rig.limits.total_ml,
            "checks": self._checks,
            "leaving": [vars(check) for check in leaving_steps(opened)],
            "lines": lines,
            "tips": [line["name"] for line in lines if line["tip_named"]],
            "flushed": [line["name"] for line in lines if line["rinsed"]],
            "weighing": [line["name"] for line in lines if line["to_weigh_ml"]],
            "tracker": rig.tracker.present,
            "stimulators": stimulators_view(opened),
            "work_up_turn": work_up.turn(opened),
            "sound": self._sound,
            "buttons": [
                {"count": watch.presses[n], "lit": now < watch.pressed_at.get(n, 0) + _LIT_S}
                for n in buttons
            ],
            "stray": watch.stray,
            "pulses": watch.pulses if rig.scanner.has_box else None,
            "pulsing": now < opened.last_pulse_at + _LIT_S * speed,
            "log": watch.log,
        }

    def headline(self) -> str:
        """What the state means for the operator, in one line."""
        opened, attempt = self._opened, self._opened.history.current
        if unconfirmed := [line for line, stop in opened.stops.items() if not stop.confirmed]:
            return f"Cut the power of pump {' and '.join(unconfirmed)}: NOT confirmed stopped."
        if attempt and self._watch.run_over:
            return "The run is over. Stop the scanner."
        if attempt and attempt.start.tr_s and not attempt.began:
            advice = f"{attempt.start.scan.when_armed}."
            advice = advice if attempt.armed else "Do not start the scanner yet."
            return f"{attempt.title.capitalize()}. {advice}"
        if attempt:
            return attempt.name.capitalize()
        if opened.state == "STOPPED" and opened.stimulators_in_use:
            return "Nothing can be given until you reset."
        if opened.state == "STOPPED":
            return "No liquid can flow until you reset." if self._usual else "Reset to go on."
        if not self._ahead:
            return "Every phase is done. Wrap up below."
        if opened.keepable and "repeat" in self._ways:
            return f"Every trial of {self._ahead[0].title} was done. Keep it, or repeat it."
        if "repeat" in self._ways:
            return f"Repeat {self._ahead[0].title}, go on with it, or skip it."
        return f"Next: {self._ahead[0].title}. Nothing starts by itself."

    def _walk(self) -> None:
        opened = self._opened
        if self._walked == (key := opened.standing):
            return
        self._walked = key
        self.renew()
        if opened.history.current and opened.performing and self._ahead:
            self._ahead[0] = opened.performing
            return
        self._ahead, self._course = opened.upcoming(), course_view(opened)
        self._ways = {"continue": self._ahead[0]} if self._ahead else {}
        if opened.interrupted and self._ahead and isinstance(self._ahead[0].phase, Run):
            self._ways["repeat"] = opened.upcoming("repeat")[0]

    def _review(self) -> dict[str, Any]:
        history = self._opened.history
        series = [attempt.series for attempt in scanned(history) if attempt.end], {**history.scans}
        if history.current and self._reviewed and series == self._series:
            return self._reviewed  # nothing else in it changes during a phase
        self._series = series
        return scans_view(history) | {
            "edfs": outstanding_edfs(history),
            "bonus_usd": bonus_usd(history),
            "payment": payment(history),
        }

    def _next(self) -> dict[str, Any] | None:
        if not self._ahead:
            return None
        phase, broken = self._ahead[0], self._opened.interrupted
        why = broken.end.problem if broken and broken.end else "The controller was restarted."
        return {
            "title": phase.title,
            "is_run": isinstance(phase.phase, Run),
            "brief": phase.phase.brief,
            "interrupted": why if broken and "repeat" in self._ways else None,
            "paused": bool(broken and broken.paused),
            "can_skip": broken is not None,
            "can_keep": self._opened.keepable is not None,
            "ways": {choice: self._way(way) for choice, way in self._ways.items()},
        }

    def _way(self, phase: Outline) -> dict[str, Any]:
        opened = self._opened
        findings = [] if opened.history.current else readiness(opened, phase)
        blockers = barring(findings)
        return {
            "exact": phase.exact,
            "duration_s": phase.duration_s,
            "volumes": phase.volumes if opened.launch.rig.scanner.present else None,
            "tr_s": phase.tr_s,
            "before_arming": opened.launch.rig.scanner.kind.before_arming if phase.tr_s else "",
            "trials": phase.trials,
            "first_trial": phase.last_trial - phase.trials + 1,
            "liquid_ml": dict(sorted(phase.liquid_ml.items())),
            "stimuli": phase.stimuli,
            "hindrances": [str(check) for check in blockers],
            "blockers": [vars(check) for check in blockers],
            "advised": [vars(check) for check in advised(findings, phase)],
        }

    def _lines(self) -> list[dict[str, Any]]:
        """None for a protocol without liquid, unless a pump's alarm must be dealt with."""
        opened, current = self._opened, self._opened.history.current
        supplies = {} if current else opened.supplies()
        needed = {name: supply.needed_ml for name, supply in supplies.items()}
        if current:
            applied = corrections(opened.launch.calibrations)
            needed = feasibility.drawn_ml(self._ahead, opened.launch.rig, applied)
            for dose in current.doses:  # these are off the ledger already
                if dose.intent and dose.outcome != "dropped":
                    line = dose.intent.dose.line
                    needed[line] = max(needed.get(line, 0) - dose.intent.commanded_ml, 0)
        names = opened.launch.rig.lines if self._usual or opened.gate.state.alarms else ()
        return [self._line(name, supplies.get(name), needed.get(name, 0)) for name in names]

    def _line(self, name: str, supply: Supply | None, needed_ml: float) -> dict[str, Any]:
        opened, gated = self._opened, self._opened.line(name)
        line, ledger = opened.launch.rig.lines[name], gated.ledger()
        unready = opened.unready(name)
        others = ledger.used_by_other(opened.launch.person)
        short = not unready and supply and supply.next_ml > (ledger.left_ml or 0) + 1e-6
        return {
            "name": name,
            "liquid": line.liquid,
            "holds": ledger.liquid,
            "left_ml": ledger.left_ml,
            "holds_ml": line.holds_ml or ledger.filled_ml,
            "needed_ml": round(needed_ml, 2),
            "load_ml": supply and supply.load_ml,
            "refill_before": supply.refill_before if supply else [],
            "chosen_in": supply and supply.chosen_in,
            "step": "load" if short else unready and unready.step,
            "barred": unready.cause if unready and ledger.wrong else None,
            "used_by_other": others,
            "primed": ledger.primed and not others,
            "tip_named": ledger.tip_named(line) and not (unready and unready.needs_load),
            "rinsed": ledger.rinsed,
            "outlet": ledger.outlet,
            "weighed": ledger.weighed,
            "to_weigh_ml": gated.to_weigh_ml,
            "prime_ml": supply.prime_ml
            if supply and unready and unready.needs_load
            else priming.prime_ml(gated),
            "flush_ml": priming.flush_ml(gated),
            "alarm": opened.gate.state.alarms.get(name),
            "dose_ml": usual.volume_ml if (usual := self._usual.get(name)) else None,
        }
