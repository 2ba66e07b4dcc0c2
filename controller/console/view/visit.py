"""An open visit as the page draws it. The page works nothing out for itself."""

import functools
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from controller.console.view.cards import Card, NextPhase, card_for_now, leaving_card, next_phase
from controller.console.view.checks import CheckRow, Level, Tab, check_rows
from controller.console.view.course import (
    PhaseRow,
    RunRow,
    ScanRow,
    leaving_out_runs,
    phase_rows,
    run_rows,
    scan_rows,
)
from controller.console.view.lines import LineRow, line_rows
from controller.console.view.live import Live, live_view
from controller.console.view.offers import Decision, OfferRow, of_kind
from controller.console.view.recent import Entry, Watch
from controller.console.view.signals import SignalRow, signal_rows
from controller.console.view.stimulators import StimulatorRow, stimulator_rows
from controller.journal.summary import bonus_usd, payment
from controller.visit.actions import decisions, work_up
from controller.visit.actions.base import Offer
from controller.visit.actions.course import Begin
from controller.visit.actions.lines import Mouthpiece
from controller.visit.actions.notes import AddNote, NoteScan
from controller.visit.actions.table import mending, on_offer
from controller.visit.checks.readiness import readiness
from controller.visit.open_visit import OpenVisit
from controller.visit.series import doubled_series, scanned
from paradigms.walking.walk import Outline

_LIT_S = 0.6
_WAITING_S, _IDLE_S = 0.25, 10.0  # how often findings that time alone changes are looked at
_PRESETS = [Offer(text, AddNote(text)) for text in ("Moved", "Coughed", "Eyes closed", "Spoke")]
_VERBS = {"keep": "keep it", "continue": "go on with it", "repeat": "repeat it", "skip": "skip it"}


class Button(Struct):
    count: int
    lit: bool


class PumpStop(Struct):
    line: str
    confirmed: bool
    problem: str | None


class TabRow(Struct):
    name: Tab
    flag: Level | None


class VisitView(Struct):
    subject: str
    session: str | None
    key: str
    task: str
    turn: str
    work_up_turn: str
    # What can be done. This part stands still during a phase.
    phases: list[PhaseRow]
    remaining_runs: list[int]
    leave_out_runs: Decision | None
    next: NextPhase | None
    now: Card
    leaving: Card
    checks: list[CheckRow]
    tabs: list[TabRow]
    usual_tab: Tab
    participant: list[OfferRow]
    mouthpiece: list[Offer]
    note: list[Offer]
    presets: list[Offer]
    another_scan: list[Offer]
    # What has happened.
    stopped: str | None
    stops: list[PumpStop]
    mouthpiece_in: bool
    total_ml: float
    other_visits_ml: float
    limit_ml: float
    lines: list[LineRow]
    stimulators: list[StimulatorRow]
    tracker: bool
    runs: list[RunRow]
    scans: list[ScanRow]
    doubled_series: list[int]
    bonus_usd: float | None
    payment: str | None
    log: list[Entry]
    # What is happening.
    live: Live | None
    signals: list[SignalRow]
    screen: int  # the key of its picture
    buttons: list[Button]
    stray: str | None  # a key that is none of the box's
    pulses: int | None
    pulsing: bool


@dataclass
class _Outlook:
    """All that takes a walk of the plan, which is too slow while a phase is under way."""

    offers: list[Offer]
    ahead: list[Outline]
    phases: list[PhaseRow]
    remaining_runs: list[int]
    next: NextPhase | None
    now: Card
    leaving: Card
    checks: list[CheckRow]


class VisitDescriber:
    """Makes a visit's view, and works it out again only when something has happened."""

    def __init__(self, opened: OpenVisit, watch: Watch, training: bool) -> None:
        self._opened, self._watch, self._training = opened, watch, training
        self.exported = False  # since the last action
        self._outlook: _Outlook | None = None
        self._view: VisitView | None = None
        self._made_from: object = None
        self._runs_from: object = None
        self._renew_at = 0.0

    def renew(self) -> None:
        self._made_from = None

    def describe(self, speed: float, screen: int) -> VisitView:
        opened, watch, now = self._opened, self._watch, self._opened.clock.now()
        supervisor, rig = opened.supervisor, opened.launch.rig
        working = [supervisor.working(worker) for worker in supervisor.health]
        state = (
            watch.events,
            opened.state,
            working,
            opened.disk_trouble,
            list(opened.stops.values()),
        )
        if not self._view or state != self._made_from or now >= self._renew_at:
            self._view, self._made_from = self._work_out(), state
            waiting = any(check.step == "wait" for check in self._view.checks)
            self._renew_at = now + (_WAITING_S if waiting else _IDLE_S * speed)
        buttons = range(1, len(rig.buttons.keys) + 1) if rig.buttons.present else ()
        return replace(
            self._view,
            live=live_view(opened, watch),
            signals=signal_rows(opened),
            screen=screen,
            buttons=[
                Button(watch.presses[n], now < watch.pressed_at.get(n, 0) + _LIT_S) for n in buttons
            ],
            stray=watch.stray,
            pulses=watch.pulses if rig.scanner.has_box else None,
            pulsing=now < opened.last_pulse_at + _LIT_S * speed,
        )

    def headline(self) -> str:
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
            return (
                "No liquid can flow until you reset." if opened.lines_in_use else "Reset to go on."
            )
        if not (self._outlook and (upcoming := self._outlook.next)):
            return "Every phase is done. Wrap up below."
        if not upcoming.interrupted:
            return f"Next: {upcoming.title}. Nothing starts by itself."
        offers = self._outlook.offers
        *ways, last = (verb for way, verb in _VERBS.items() if of_kind(offers, Begin, choice=way))
        return f"{upcoming.title.capitalize()} ended early: {', '.join(ways)}, or {last}."

    def _look_out(self) -> _Outlook:
        opened = self._opened
        offers, upcoming = on_offer(opened), next_phase(opened)
        return _Outlook(
            offers,
            opened.upcoming(),
            phase_rows(opened, offers),
            decisions.remaining_runs(opened),
            upcoming,
            card_for_now(opened, upcoming, offers, self.exported),
            leaving_card(opened),
            check_rows(readiness(opened), self._training, functools.partial(mending, opened)),
        )

    def _work_out(self) -> VisitView:
        opened, history, before = self._opened, self._opened.history, self._view
        if not (history.current and self._outlook):
            self._outlook = self._look_out()
        outlook, where, launch = self._outlook, opened.visit.where, opened.launch
        offers, ahead = outlook.offers, outlook.ahead
        if history.current and opened.performing:
            ahead = [opened.performing, *ahead[1:]]
        # Summing up takes time in proportion to the trials, and few events change a past run.
        past = [attempt for attempt in scanned(history) if attempt is not history.current]
        facts = [
            (a.series, a.status, a.kept, a.recording_end, a.train and a.train.received)
            for a in past
        ]
        runs_from = facts, history.decisions, len(history.attempts), opened.standing
        if before and runs_from == self._runs_from:
            runs, bonus, paid = before.runs, before.bonus_usd, before.payment
        else:
            runs, bonus, paid = run_rows(opened), bonus_usd(history), payment(history)
        self._runs_from, lines = runs_from, line_rows(opened, offers, ahead)
        stimulators = stimulator_rows(opened, offers)
        tabs, usual_tab = _tabs(outlook, lines, stimulators, bool(runs))
        return VisitView(
            subject=where.subject,
            session=where.session,
            key=where.key,
            task=opened.visit.protocol.paradigm.name,
            turn=opened.turn,
            work_up_turn=work_up.turn(opened),
            phases=outlook.phases,
            remaining_runs=outlook.remaining_runs,
            leave_out_runs=leaving_out_runs(offers),
            next=outlook.next,
            now=outlook.now,
            leaving=outlook.leaving,
            checks=outlook.checks,
            tabs=tabs,
            usual_tab=usual_tab,
            participant=_rows_by_heading(offers),
            mouthpiece=of_kind(offers, Mouthpiece),
            note=of_kind(offers, AddNote),
            presets=_PRESETS if history.current else [],
            another_scan=of_kind(offers, NoteScan, scan=None),
            stopped=opened.gate.state.stopped,
            stops=[PumpStop(s.line, s.confirmed, s.problem) for s in opened.stops.values()],
            mouthpiece_in=opened.gate.state.mouthpiece_in,
            total_ml=opened.gate.total_ml,
            other_visits_ml=launch.other_visits_ml,
            limit_ml=launch.rig.limits.total_ml,
            lines=lines,
            stimulators=stimulators,
            tracker=launch.rig.tracker.present,
            runs=runs,
            scans=scan_rows(opened),
            doubled_series=sorted(doubled_series(history)),
            bonus_usd=bonus,
            payment=paid,
            log=self._watch.log,
            live=None, signals=[], screen=0, buttons=[], stray=None, pulses=None, pulsing=False,
        )  # fmt: skip


def _rows_by_heading(offers: list[Offer]) -> list[OfferRow]:
    rows: dict[str, list[Offer]] = {}
    for offer in offers:
        if heading := getattr(offer.action, "row", ""):
            rows.setdefault(heading, []).append(offer)
    return [OfferRow(heading, own) for heading, own in rows.items()]


def _tabs(
    outlook: _Outlook, lines: list[LineRow], stimulators: list[StimulatorRow], has_runs: bool
) -> tuple[list[TabRow], Tab]:
    """The tabs in the order of a scan day, and the one to show unless the operator picks one."""
    checks, unready = outlook.checks, any(line.to_do or line.barred for line in lines)
    levels: set[Level] = {check.level for check in checks}
    worst: Level | None = "warning" if "warning" in levels else None
    tabs = [TabRow("Preflight", "failed" if "failed" in levels else worst)]
    tabs += [TabRow("Lines", "todo" if unready else None)] if lines else []
    tabs.append(TabRow("Participant", None))
    if any(one.given is not None for one in stimulators):
        tabs.append(TabRow("Work-up", "todo" if any(c.step == "work_up" for c in checks) else None))
    tabs.append(TabRow("Runs", None))
    if any(check.level == "failed" and not check.line for check in checks):
        return tabs, "Preflight"
    return tabs, "Lines" if unready else "Runs" if has_runs else "Preflight"
