"""Sounds that were not played as planned, and the level checks."""

from collections.abc import Iterator

from controller.bus.messages.sound import LevelConfirmed, SoundStarted
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, listing, sentence
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.journal.sounds import LATE_S, sound_records

_WORDS = {
    "cut": "was cut short",
    "dropped": "was not played",
    "unknown": "may not have been played, or not to its end",
}


def sound_faults(source: Source, attempt: Attempt) -> Found:
    """Sounds that were still to come when a phase was cut short are part of that ending."""
    end, sounds = attempt.end, sound_records(attempt.others, source.others)
    for one in sounds:
        queued, ended = one.queued, one.ended
        to_come = not one.started and end and end.problem and queued.due > end.t
        if one.outcome != "completed" and not to_come:
            text = f"The sound {queued.sound} {_WORDS[one.outcome]}."
            text += f" {sentence(ended.reason)}" if ended and ended.reason else ""
            yield Flaw(True, text, t=queued.due)
        elif ended and ended.dropouts:
            yield Flaw(False, f"The sound {queued.sound} may have had a gap.", t=queued.due)
    if late := [one for one in sounds if one.late_s > LATE_S]:
        most_ms = 1000 * max(one.late_s for one in late)
        text = f"{count(len(late), 'sound')} started late, by up to {most_ms:.0f} ms."
        yield Flaw(False, text, t=late[0].queued.due)


def methods(source: Source) -> Iterator[str]:
    records = (one for a in source.attempts for one in sound_records(a.others, source.others))
    if started := [one for one in records if one.started]:
        whole = sum(one.outcome == "completed" for one in started)
        checks = (event for event in source.others if isinstance(event, LevelConfirmed))
        settings = list(dict.fromkeys(check.setting for check in checks if check.setting))
        noted = f", and noted as {listing(settings)}" if settings else ""
        yield (
            f"Of {count(len(started), 'sound')} that started, {whole:,} played to the end. "
            f"The level was set by hand{noted}."
        )


def level_changes(source: Source) -> Found:
    """A level check after the first sounds may have changed how loud the later ones were."""
    for event, _ in source.log:
        if isinstance(event, LevelConfirmed) and (before := source.latest(LevelConfirmed, event)):
            since = source.log[source.index_of(before) : source.index_of(event)]
            if any(isinstance(one, SoundStarted) and one.planned for one, _ in since):
                text = "The sound level was set again." + " Setting:" * bool(event.setting)
                yield Flaw(False, text, event, quote=event.setting)
