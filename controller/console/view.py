"""An open visit as plain values. The page draws these, and works nothing out for itself."""

from typing import Any

from calibration import priming
from controller.console.checks import check_rows
from controller.console.course import course_view, scans_view
from controller.console.live import live_view
from controller.console.stimulators import stimulators_view
from controller.console.watch import Watch
from controller.journal.summary import bonus_usd, payment
from controller.preflight.supply import Supply
from controller.rig import feasibility
from controller.rig.launch import corrections
from controller.visit import sound_level, work_up
from controller.visit.open_visit import Choice, OpenVisit
from controller.visit.readiness import readiness
from controller.visit.series import scanned
from controller.visit.tracker_files import outstanding_edfs
from devices.pumps.ledger import is_water
from paradigms.steps import Run
from paradigms.walk import Outline

_LIT_S = 0.6
_REVIEW_S = 1.0


class VisitView:
    """Walking the plan and going through the history are slow, so they are done sparingly."""

    def __init__(self, session: OpenVisit, watch: Watch, training: bool) -> None:
        self._session, self._watch, self._training = session, watch, training
        self._usual = {
            name: session.usual_dose(session.line(name)) for name in session.lines_in_use
        }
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
        session, watch, now = self._session, self._watch, self._session.clock.now()
        rig, state = session.launch.rig, session.gate.state
        self._walk()
        if now >= self._review_at:
            self._reviewed, self._review_at = self._review(), now + _REVIEW_S * speed
        if not session.history.current:
            self._checks = check_rows(readiness(session), self._training)
            device, heard = sound_level.opened(session), sound_level.heard(session)
            self._sound = {"names": device.sounds, "heard": heard} if device else None
        lines = self._lines()
        buttons = range(1, len(rig.buttons.keys) + 1) if rig.buttons.present else ()
        return self._reviewed | {
            "subject": session.visit.where.subject,
            "session": session.visit.where.session,
            "key": session.visit.where.key,
            "task": session.visit.protocol.paradigm.name,
            "turn": session.turn,
            **self._course,
            "next": self._next(),
            "live": live_view(session, watch),
            "stopped": state.stopped,
            "stops": [
                {"line": stop.line, "confirmed": stop.confirmed, "problem": stop.problem}
                for stop in session.stops.values()
            ],
            "mouthpiece_in": state.mouthpiece_in,
            "total_ml": session.gate.total_ml,
            "limit_ml": rig.limits.total_ml,
            "checks": self._checks,
            "lines": lines,
            "tips": [line["name"] for line in lines if line["tip_named"]],
            "flushed": [line["name"] for line in lines if line["rinsed"]],
            "weighing": [line["name"] for line in lines if line["to_weigh_ml"]],
            "tracker": rig.tracker.present,
            "stimulators": stimulators_view(session),
            "work_up_turn": work_up.turn(session),
            "sound": self._sound,
            "buttons": [
                {"count": watch.presses[n], "lit": now < watch.pressed_at.get(n, 0) + _LIT_S}
                for n in buttons
            ],
            "stray": watch.stray,
            "pulses": watch.pulses if rig.scanner.has_box else None,
            "pulsing": now < session.last_pulse_at + _LIT_S * speed,
            "log": watch.log,
        }

    def headline(self) -> str:
        """What the state means for the operator, in one line."""
        session, attempt = self._session, self._session.history.current
        if unconfirmed := [line for line, stop in session.stops.items() if not stop.confirmed]:
            return f"Cut the power of pump {' and '.join(unconfirmed)}: NOT confirmed stopped."
        if attempt and self._watch.run_over:
            return "The run is over. Stop the scanner."
        if attempt and attempt.start.tr_s and not attempt.began:
            advice = f"{attempt.start.scan.when_armed}."
            advice = advice if attempt.armed else "Do not start the scanner yet."
            return f"{attempt.title.capitalize()}. {advice}"
        if attempt:
            return attempt.name.capitalize()
        if session.state == "STOPPED" and session.stimulators_in_use:
            return "Nothing can be given until you reset."
        if session.state == "STOPPED":
            return "No liquid can flow until you reset." if self._usual else "Reset to go on."
        if not self._ahead:
            return "Every phase is done. Wrap up below."
        if session.keepable and "repeat" in self._ways:
            return f"Every trial of {self._ahead[0].title} was done. Keep it, or repeat it."
        if "repeat" in self._ways:
            return f"Repeat {self._ahead[0].title}, go on with it, or skip it."
        return f"Next: {self._ahead[0].title}. Nothing starts by itself."

    def _walk(self) -> None:
        session = self._session
        if self._walked == (key := session.standing):
            return
        self._walked = key
        self.renew()
        if session.history.current and session.performing and self._ahead:
            self._ahead[0] = session.performing
            return
        self._ahead, self._course = session.upcoming(), course_view(session)
        self._ways = {"continue": self._ahead[0]} if self._ahead else {}
        if session.interrupted and self._ahead and isinstance(self._ahead[0].phase, Run):
            self._ways["repeat"] = session.upcoming("repeat")[0]

    def _review(self) -> dict[str, Any]:
        history = self._session.history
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
        phase, broken = self._ahead[0], self._session.interrupted
        why = broken.end.problem if broken and broken.end else "The controller was restarted."
        return {
            "title": phase.title,
            "is_run": isinstance(phase.phase, Run),
            "brief": phase.phase.brief,
            "interrupted": why if broken and "repeat" in self._ways else None,
            "paused": bool(broken and broken.paused),
            "can_skip": broken is not None,
            "can_keep": self._session.keepable is not None,
            "ways": {choice: self._way(way) for choice, way in self._ways.items()},
        }

    def _way(self, phase: Outline) -> dict[str, Any]:
        session = self._session
        blockers = [] if session.history.current else session.blockers(phase)
        return {
            "exact": phase.exact,
            "duration_s": phase.duration_s,
            "volumes": phase.volumes if session.launch.rig.scanner.present else None,
            "tr_s": phase.tr_s,
            "before_arming": session.launch.rig.scanner.kind.before_arming if phase.tr_s else "",
            "trials": phase.trials,
            "first_trial": phase.last_trial - phase.trials + 1,
            "liquid_ml": dict(sorted(phase.liquid_ml.items())),
            "stimuli": phase.stimuli,
            "hindrances": [str(check) for check in blockers],
            "blockers": [vars(check) for check in blockers],
        }

    def _lines(self) -> list[dict[str, Any]]:
        """None for a protocol without liquid, unless a pump's alarm must be dealt with."""
        session, current = self._session, self._session.history.current
        supplies = {} if current else session.supplies()
        needed = {name: supply.needed_ml for name, supply in supplies.items()}
        if current:
            applied = corrections(session.launch.calibrations)
            needed = feasibility.drawn_ml(self._ahead, session.launch.rig, applied)
            for dose in current.doses:  # these are off the ledger already
                if dose.intent and dose.outcome != "dropped":
                    line = dose.intent.dose.line
                    needed[line] = max(needed.get(line, 0) - dose.intent.commanded_ml, 0)
        names = session.launch.rig.lines if self._usual or session.gate.state.alarms else ()
        return [self._line(name, supplies.get(name), needed.get(name, 0)) for name in names]

    def _line(self, name: str, supply: Supply | None, needed_ml: float) -> dict[str, Any]:
        session, gated = self._session, self._session.line(name)
        line, ledger = session.launch.rig.lines[name], gated.ledger()
        unready = ledger.unready(name, line, session.launch.person)
        others = ledger.used_by_other(session.launch.person)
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
            "tip_named": ledger.tip_named(line) and not others,
            "rinsed": is_water(ledger.tube) and not ledger.primed,
            "weighed": ledger.weighed,
            "to_weigh_ml": gated.to_weigh_ml,
            "prime_ml": priming.filling_ml(line.tubing_ml, full=False)
            if others
            else priming.prime_ml(gated),
            "flush_ml": priming.flush_ml(gated),
            "alarm": session.gate.state.alarms.get(name),
            "dose_ml": usual.volume_ml if (usual := self._usual.get(name)) else None,
        }
