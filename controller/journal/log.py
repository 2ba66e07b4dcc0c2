"""The operator's log: the alerts, notes and decisions of a visit, in words, over all launches."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Alarm
from controller.bus.messages.findings import Overruled
from controller.bus.messages.lifecycle import Alert, Header
from controller.bus.messages.stimuli import LevelChosen, LevelRated, LevelTried
from controller.bus.messages.visit import (
    Note,
    PhaseEnd,
    PhaseKept,
    PhaseLeftOut,
    PhaseRedone,
    PhaseSkipped,
    RedoUndone,
    RunOver,
)
from controller.journal.attempt import Attempt
from controller.journal.history import History, Place
from controller.journal.scan_start import start_command
from controller.outputs.kinds import KINDS
from controller.outputs.record import AnyOutput

AFTER_A_CRASH = "Check on the participant, stop the scanner, and take any mouthpiece out."


@dataclass(frozen=True)
class Logged:
    key: str  # the same in every reading of the journals
    time: str
    where: str
    level: str  # "note", "ok", "info", "warning" or "error"
    text: str
    prompt: bool  # it only says what to do next, so beginning a phase answers it
    attempts: int  # how many had been started by then

    def seen(self, history: History) -> bool:
        answered = self.prompt and len(history.attempts) > self.attempts
        return self.level not in ("warning", "error") or answered or self.key in history.seen


def read_log(history: History, start: int = 0) -> list[Logged]:
    """The operator's log, from that index of `History.logged` on."""
    found = []
    for event in history.logged[start:]:
        place = history.place_of(event)
        if said := _say(history, event, place):
            when, prompt = place.wall_time(event.t), isinstance(event, PhaseEnd | RunOver)
            key = f"{place.launches}/{event.source}/{event.seq}"
            time = f"{when:%H:%M:%S}" if place.launches else ""
            where = "" if isinstance(event, PhaseEnd | Header) else where_in_visit(place)
            found.append(Logged(key, time, where, *said, prompt, place.attempts))
    return found


def where_in_visit(place: Place) -> str:
    if place.attempt:
        return place.attempt.name + f", trial {place.trial}" * (place.trial > 0)
    return f"after {place.after.name}" if place.after else ""


def crashed_in(history: History) -> Attempt | None:
    """The latest attempt, if the journal breaks off in it."""
    last = history.attempts[-1] if history.attempts else None
    return last if last and last.end is None and last is not history.current else None


def crash_words(attempt: Attempt) -> str:
    trial = f", trial {attempt.trial}" if attempt.trial else ""
    return f"The controller crashed in {attempt.name}{trial}."


def unknown_outputs(outputs: Iterable[AnyOutput]) -> list[str]:
    """A sentence for each dose or stimulus of which nobody knows whether it was given."""
    return [
        f"The {one.amount} of {one.name} "
        + ("that the operator asked for" if one.trial is None else f"in trial {one.trial}")
        + " may or may not have been given. It counts as given, "
        + "and going on does not give it again."
        for one in outputs
        if one.step.gated and one.for_participant and one.outcome == "unknown"
    ]


def in_doubt(history: History) -> list[str]:
    """The unknown outputs that matter now: of a broken attempt, and any of the operator's since."""
    last = history.attempts[-1] if history.attempts else None
    broken = last.outputs if last and last.status == "unfinished" else []
    own = (one for kind in KINDS for one in history.of(kind).values() if one.trial is None)
    since = [one for one in own if history.place_of(one).attempts == len(history.attempts)]
    return unknown_outputs([*broken, *since])


def _say(history: History, event: Event, place: Place) -> tuple[str, str] | None:
    match event:
        case Note():
            return "note", event.text
        case Alert():
            return event.level, event.text
        case Alarm() if not place.attempt:  # or else the phase's end says so
            return "error", f"Line {event.line}: {event.problem}"
        case Overruled():
            return "note", f"Overruled: {event.message} Reason: {event.reason}"
        case LevelTried():
            return "note", f"Asked for {event.train.name} at level {event.level}."
        case LevelRated():
            return "note", f"The participant rated it: {event.rating}"
        case LevelChosen():
            why = f" It was not tried. Reason: {event.reason}" if event.reason else ""
            return "note", f"The level of {event.name} is {event.level}.{why}"
        case RunOver():
            return "warning", "The run is over. Stop the scanner."
        case PhaseEnd() if place.attempt:
            return _ending(place.attempt, event)
        case Header() if place.attempt:
            return "error", " ".join(
                [crash_words(place.attempt), *unknown_outputs(place.attempt.outputs)]
            )
        case Header():
            return "error", " ".join(unknown_outputs(history.left_open(place.launches - 1)))
        case PhaseLeftOut():
            return "note", f"Left out {event.title}: {event.reason}"
        case PhaseRedone():
            logged = itertools.takewhile(lambda other: other is not event, history.logged)
            decisions = [e for e in logged if getattr(e, "phase", None) == event.phase]
            if decisions and isinstance(decisions[-1], PhaseLeftOut):
                return "note", f"Put {decisions[-1].title} back: {event.reason}"
            title = next((a.title for a in history.attempts_at(event.phase)), "a phase")
            return "note", f"Set {title} aside: {event.reason}"
        case RedoUndone() if attempts := history.attempts_at(event.phase):
            return "note", f"Took the redo of {attempts[0].title} back."
        case PhaseKept() | PhaseSkipped() if attempts := history.attempts_at(event.phase):
            done = "Kept" if isinstance(event, PhaseKept) else "Skipped the rest of"
            return "note", f"{done} {attempts[0].title}."
    return None


def _ending(attempt: Attempt, end: PhaseEnd) -> tuple[str, str] | None:
    title, scan = attempt.title.capitalize(), " Stop the scanner." if attempt.start.tr_s else ""
    if not end.problem:
        return ("ok", f"{title} is complete.") if attempt.start.is_run else None
    if not (attempt.began or start_command(attempt)):
        return "info", f"{title} did not begin. {end.problem}"
    if attempt.paused:
        return "warning" if scan else "info", f"{title} was paused.{scan}"
    return "warning", f"{title} ended early. {end.problem}{scan}"
