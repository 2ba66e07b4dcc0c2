"""What the rig was known to lack when a phase began, and the weigh-checks that failed."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from controller.bus.messages.base import ENGINE
from controller.bus.messages.doses import GateState, Intent
from controller.bus.messages.eye import Calibrated
from controller.bus.messages.findings import Check
from controller.bus.messages.screen import ScreenMeasured
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import signed
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.preflight.screen import judge
from devices.pumps.ledger import Weighed

_FORMAT_WITH_FINDINGS = 2


def unready(source: Source) -> Found:
    """Each finding once, at the first phase that it bore on."""
    seen = set()
    for attempt in (attempt for attempt in source.attempts if attempt.began):
        journalled = source.launch_of(attempt).format >= _FORMAT_WITH_FINDINGS
        for check in attempt.start.findings if journalled else _rebuilt(source, attempt):
            if check in seen or not _bears_on(check, attempt):
                continue
            seen.add(check)
            text = f"{check.device.capitalize()}: " * (check.line is None) + check.message
            if check.overruled:
                text += " The operator overruled this:"
            yield Flaw(check.status == "fail", text, attempt.start, quote=check.overruled or "")


def _bears_on(check: Check, attempt: Attempt) -> bool:
    """Most warnings only remind the operator of something, such as a refill that is to come."""
    if check.step == "calibrate_tracker":
        return attempt.start.is_run
    about_window = check.worker == ENGINE and check.status != "pass"
    return bool(check.overruled) or check.affects_data or about_window


def _rebuilt(source: Source, attempt: Attempt) -> Iterator[Check]:
    """The findings that the events of a format 1 journal still show."""
    screen, measured = source.screen_of(attempt), source.latest(ScreenMeasured, attempt.start)
    if measured and not screen.mock:
        # That release did not measure these two, which is no fault of the screen's.
        measured = structs.replace(measured, landed_on=screen.index, queued_swaps=0)
        yield from (replace(check, worker=ENGINE) for check in judge(screen, measured))
    made = source.latest(Calibrated, attempt.start)
    if attempt.recording and not (made and made.verdict == "good"):
        message = made.words if made else "It has not been calibrated for this participant."
        yield Check("tracker", "warn", message, step="calibrate_tracker")


def weighings(source: Source) -> Iterator[tuple[GateState, str, Weighed, bool]]:
    """Each weigh-check made in this visit, its line, and whether that had given trial doses."""
    known: dict[str, Weighed | None] = {}
    dosed = set()
    for event, _ in source.log:
        if isinstance(event, Intent) and event.trial is not None:
            dosed.add(event.dose.line)
        for name, ledger in event.state.lines.items() if isinstance(event, GateState) else ():
            assert isinstance(event, GateState)
            if ledger.weighed and event.action == "ledger" and ledger.weighed != known.get(name):
                yield event, name, ledger.weighed, name in dosed
            known[name] = ledger.weighed


def failed_weighings(source: Source) -> Found:
    """One that was overruled is among the `unready` findings."""
    made = list(weighings(source))
    begun = (attempt for attempt in source.attempts if attempt.began)
    overruled = {
        c.line for a in begun for c in a.start.findings if c.step == "weigh" and c.overruled
    }
    for index, (event, line, weighed, dosed) in enumerate(made):
        later = [again.passed for _, name, again, _ in made[index + 1 :] if name == line]
        if weighed.passed or (line in overruled and not (dosed or later)):
            continue
        off = "" if weighed.bias_percent is None else f" by {signed(weighed.bias_percent, 1)} %"
        text = f"Line {line} failed a weigh-check{off}."
        text += " The volumes of its earlier doses are in doubt." * dosed
        yield Flaw(dosed, text + " A later one passed." * any(later), event)
