"""The report's account of the sounds, and of their level checks."""

from collections.abc import Iterator

from controller.bus.messages.sound import LevelConfirmed, SoundStarted
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, listing
from controller.export.source import Source
from controller.outputs.sound import SoundRecord


def heard(source: Source) -> list[SoundRecord]:
    """Every sound that started, those of the level checks included."""
    return [one for one in source.of(SoundRecord).values() if one.sent]


def key_figures(source: Source) -> Iterator[tuple[str, str]]:
    if started := heard(source):
        checks = sum(one.trial is None for one in started)
        yield f"{len(started):,}", "sounds" + f", with {checks} in level checks" * bool(checks)


def methods(source: Source) -> Iterator[str]:
    records = (one for a in source.attempts for one in a.of(SoundRecord))
    if started := [one for one in records if one.sent]:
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
