"""The card that says what to do now: begin the next phase, recover, leave, or wrap up."""

import functools

from msgspec import Struct, field
from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.console import commands
from controller.console.view.checks import CheckRow, finding_row, in_turn
from controller.console.view.offers import of_kind
from controller.journal.log import crash_words, in_doubt
from controller.journal.summary import payment
from controller.preflight.findings import barring
from controller.visit.actions.base import Offer
from controller.visit.actions.course import Begin, UndoRedo, ways_on
from controller.visit.actions.table import mending
from controller.visit.checks.readiness import advised, readiness
from controller.visit.checks.steps import leaving_steps, open_crash, recovery_steps, wrap_up_steps
from controller.visit.open_visit import OpenVisit
from controller.visit.state import Choice
from paradigms.plan.steps import Run
from paradigms.walking.walk import Outline

_OPTIONS: dict[Choice, tuple[str, str]] = {
    "keep": ("Keep it", "Every trial was done. It counts as the run."),
    "continue": (
        "Go on",
        "From trial {}, in a new scan. Analyses of the images use only that scan; pupil and "
        "answers use both.",
    ),
    "repeat": ("Repeat it", "From the start."),
    "skip": ("Skip it", "What was recorded stays, as unfinished."),
}


class Way(Struct):
    """The next phase, as it would be after one of the operator's choices."""

    volumes: int | None
    before_arming: str
    first_trial: int
    hindrances: list[str]
    blockers: list[CheckRow]
    advised: list[CheckRow]


class NextPhase(Struct):
    title: str
    brief: str
    interrupted: str | None  # why, if it is a run
    can_keep: bool
    ways: dict[Choice, Way]


class Figure(Struct):
    label: str
    value: str
    unit: str = ""


class Option(Struct):
    name: str
    text: str
    setting: str  # on the scanner
    offer: Offer


class Card(Struct):
    heading: str
    title: str = ""
    causes: list[str] = field(default_factory=list)  # with the chief one first
    warnings: list[str] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)  # beside the title
    steps: list[CheckRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    blockers: list[CheckRow] = field(default_factory=list)
    bonus: str | None = None
    report: str | None = None  # its key, once it is written


def next_phase(opened: OpenVisit) -> NextPhase | None:
    if not (ways := ways_on(opened)):
        return None
    phase, broken, why = ways["continue"], opened.interrupted, None
    if broken and "repeat" in ways:
        why = broken.end.problem if broken.end else "The controller was restarted."
    described = {choice: _way(opened, way) for choice, way in ways.items()}
    return NextPhase(phase.title, phase.phase.brief or "", why, bool(opened.keepable), described)


def _way(opened: OpenVisit, phase: Outline) -> Way:
    scanner, findings = opened.launch.rig.scanner, readiness(opened, phase)
    return Way(
        phase.volumes if scanner.present else None,
        scanner.kind.before_arming if phase.tr_s else "",
        phase.last_trial - phase.trials + 1,
        [str(check) for check in barring(findings)],
        _rows(opened, barring(findings)),
        _rows(opened, advised(findings, phase)),
    )


def card_for_now(
    opened: OpenVisit, upcoming: NextPhase | None, offers: list[Offer], exported: bool
) -> Card:
    if opened.state == "STOPPED":
        state = opened.gate.state
        causes = [f"Line {line}: {alarm}" for line, alarm in state.alarms.items()]
        card = Card("Recover", causes=causes + [f"STOP: {state.stopped}."] * bool(state.stopped))
    elif not upcoming:
        return _wrap_up(opened, exported)
    elif upcoming.interrupted:
        card = _interrupted(upcoming, of_kind(offers, Begin))
    else:
        card = _upcoming(opened, upcoming, offers)
    if crashed := open_crash(opened):
        card.causes = [*(card.causes if opened.state == "STOPPED" else ()), crash_words(crashed)]
    card.warnings, steps = in_doubt(opened.history), _steps(opened, recovery_steps(opened))
    if any(step.step == "mouthpiece_out" for step in steps):
        card.blockers = [row for row in card.blockers if row.step != "locate_mouthpiece"]
    if any(step.step == "electrodes_off" for step in steps):
        card.blockers = [row for row in card.blockers if row.step != "electrodes_off"]
    rows = in_turn(steps + card.blockers)
    card.steps, card.blockers = rows[: len(steps)], rows[len(steps) :]
    return card


def _upcoming(opened: OpenVisit, upcoming: NextPhase, offers: list[Offer]) -> Card:
    phase, way, index = opened.upcoming()[0], upcoming.ways["continue"], opened.history.finished
    card = Card("Next", phase.title, blockers=way.blockers + way.advised)
    card.offers = [*of_kind(offers, UndoRedo), *reversed(of_kind(offers, Begin))]
    card.notes = [note for note in (upcoming.brief, way.before_arming) if note]
    if way.volumes:
        unit = f"volumes, TR {phase.tr_s:g} s"
        card.figures.append(Figure("Set on the scanner", str(way.volumes), unit))
    minutes, seconds = divmod(round(phase.duration_s), 60)
    card.figures.append(Figure("Takes", f"{'' if phase.exact else '~'}{minutes}:{seconds:02}"))
    card.figures += [Figure("Trials", str(phase.trials))] * bool(phase.trials)
    card.figures += [
        Figure(name, f"{ml:.1f}", "ml") for name, ml in sorted(phase.liquid_ml.items())
    ]
    for name, count in phase.stimuli.items():
        card.figures.append(Figure(name, str(count), "stimuli" if count > 1 else "stimulus"))
    if again := opened.history.account(index).reason:
        card.hints.append(f"It is done again: {again}")
    if isinstance(phase.phase, Run) and way.volumes and not phase.exact:
        card.hints.append(
            "Its length depends on the answers. You will be told when to stop the scanner."
        )
    return card


def _interrupted(upcoming: NextPhase, offers: list[Offer]) -> Card:
    card, ways = Card("Interrupted", f"{upcoming.title} ended early"), upcoming.ways
    card.causes = [upcoming.interrupted or ""]
    card.notes = [note for note in [ways["repeat"].before_arming] if note]
    for choice, (name, text) in _OPTIONS.items():
        way = ways.get(choice)
        for offer in of_kind(offers, Begin, choice=choice):
            setting = f"Set {way.volumes} volumes." if way and way.volumes else ""
            card.options.append(Option(name, text.format(way and way.first_trial), setting, offer))
    onward = of_kind(offers, Begin, choice="continue") and ways["continue"].blockers
    way = ways["continue" if onward else "repeat"]
    card.blockers = way.blockers + way.advised
    return card


def leaving_card(opened: OpenVisit) -> Card:
    steps = leaving_steps(opened)
    fix = "If you do so at once, no flush is needed." * any(step.line for step in steps)
    last = _closing(steps, "It can be carried on later.", fix, "Leave")
    return Card("Leave", "Leave this visit", steps=in_turn([*_steps(opened, steps), last]))


def _wrap_up(opened: OpenVisit, exported: bool) -> Card:
    steps = wrap_up_steps(opened)
    export = _own_step(
        Check("rig", "pass" if exported else "warn", "Write the BIDS folder and the report."),
        Offer("Export again" if exported else "Export", commands.Export(), usual=not exported),
    )
    last = _closing(steps, "Free the rig for the next participant.", "", "Close the visit")
    return Card(
        "Wrap up", "The visit is complete", steps=in_turn([*_steps(opened, steps), export, last]),
        bonus=payment(opened.history), report=opened.visit.where.key if exported else None,
    )  # fmt: skip


def _closing(steps: list[Check], message: str, fix: str, label: str) -> CheckRow:
    offer = Offer(label, commands.Close(), enabled=not any(s.bars for s in steps), usual=True)
    return _own_step(Check("rig", "warn", message, fix), offer)


def _own_step(check: Check, offer: Offer) -> CheckRow:
    row = finding_row(check, lambda _: [offer])
    return row if check.status == "pass" else replace(row, level="todo")


def _steps(opened: OpenVisit, checks: list[Check]) -> list[CheckRow]:
    return [replace(row, level="todo") for row in _rows(opened, checks)]


def _rows(opened: OpenVisit, checks: list[Check]) -> list[CheckRow]:
    return [finding_row(check, functools.partial(mending, opened)) for check in checks]
