"""Which pictures a visit stores. Once it has begun, it changes none."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PIL.Image import Image

from controller.journal.history import History
from labfiles.errors import BadInput
from labfiles.layout import MEDIA
from paradigms.loading.catalogue import Protocol
from paradigms.plan.paradigm import Subject
from paradigms.walking.shown_pictures import pictures_for, pictures_reached


def stored_pictures(folder: Path) -> set[str]:
    return {path.stem for path in (folder / MEDIA).glob("*.png")}


def pictures_to_store(
    folder: Path, history: History, protocol: Protocol, subject: Subject, mended: bool
) -> dict[str, Image]:
    """A visit that has begun adds those of a `mended` paradigm, or of a branch nobody foresaw."""
    begun = bool(history.attempts) and (folder / MEDIA).is_dir()
    stored = stored_pictures(folder) if begun else set()
    reached: set[str] = set()
    if begun and protocol.pictures is not None:
        with suppress(BadInput):  # a slip, which the readiness list names
            unbound = replace(protocol, pictures=None)
            reached = pictures_reached(unbound.plan(subject), history.answers)[0]
    if begun and not mended and reached <= stored:
        return {}
    offered = protocol.stimuli()
    wanted = reached if begun and not mended else reached | pictures_for(protocol, subject, offered)
    return {str(name): offered[name] for name in offered if str(name) in wanted - stored}
