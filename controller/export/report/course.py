"""The visit in the order in which it happened: every attempt, and the operator's decisions."""

from dataclasses import dataclass

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Stopped
from controller.bus.messages.sound import LevelConfirmed
from controller.bus.messages.visit import (
    PhaseKept,
    PhaseLeftOut,
    PhaseRedone,
    PhaseSkipped,
    PhaseStart,
    RedoUndone,
    ScanNoted,
)
from controller.export.report.incidents import is_own_stop
from controller.export.report.wording import numbered
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.history import Place


@dataclass(frozen=True)
class Entry:
    time: str
    where: str
    text: str
    quote: str = ""  # the operator's own words
    off: bool = False  # not as planned


def entries(source: Source) -> list[Entry]:
    titles = {attempt.start.phase: attempt.title for attempt in source.attempts}
    found, out = [], set[int]()  # the phases that were left out just then
    for event, place in source.log:
        if isinstance(event, PhaseLeftOut):
            titles[event.phase] = event.title
            out.add(event.phase)
        if told := _told(source, event, place, titles, out):
            where, text, quote, off = told
            found.append(Entry(source.time_of(place, event.t), where, text, quote, off))
        if isinstance(event, PhaseRedone | RedoUndone):
            out.discard(event.phase)
    return found


def _told(
    source: Source, event: Event, place: Place, titles: dict[int, str], out: set[int]
) -> tuple[str, str, str, bool] | None:
    match event:
        case PhaseStart() if attempt := place.attempt:
            return source.name_of(attempt), _outcome(attempt), "", attempt.status in _OFF
        case PhaseLeftOut():
            return event.title, "Left out:", event.reason, True
        case PhaseRedone() if event.phase in titles:
            aside = event.phase not in out
            text = "Set aside, to be done again:" if aside else "Put back into the visit:"
            return titles[event.phase], text, event.reason, aside
        case RedoUndone() if event.phase in titles:
            return titles[event.phase], "The redo was taken back.", "", False
        case PhaseKept() if event.phase in titles:
            return titles[event.phase], "Kept as it is, since all its trials were done.", "", False
        case PhaseSkipped() if event.phase in titles:
            return titles[event.phase], "The rest was skipped.", "", True
        case ScanNoted() if source.scans.get(event.scan) is event:
            series = f", series {event.series}" if event.series else ""
            return "other scan", f"Noted{series}:", event.name, False
        case LevelConfirmed():
            text = f"The sound level was checked with {event.sound} on {event.device}."
            return (
                source.where(place),
                text + " Setting:" * bool(event.setting),
                event.setting,
                False,
            )
        case Stopped() if not place.attempt and is_own_stop(source, event):
            return source.where(place), f"STOP: {event.reason}.", "", False
    return None


_OFF = ("unfinished", "unusable")


def _outcome(attempt: Attempt) -> str:
    start = attempt.start
    if not attempt.began:
        return f"Did not begin. {attempt.end.problem or ''}" if attempt.end else "Did not begin."
    how = "Completed" if attempt.ran_to_end else "Paused" if attempt.paused else "Ended early"
    trials = range(start.first_trial, attempt.trial + 1)
    parts = [how, *[numbered("trial", trials)] * bool(trials)]
    parts += [f"series {attempt.series}"] * bool(attempt.series)
    text = ", ".join(parts) + "." + " Unusable." * bool(attempt.set_aside)
    if start.is_run and not attempt.completed:
        text += f" Its files are named acq-attempt{start.attempt}."
    return text
