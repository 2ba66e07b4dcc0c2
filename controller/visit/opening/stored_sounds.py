"""Which sounds a visit has. Once it has begun, it keeps those that it stored."""

from pathlib import Path

from controller.bus.messages.sound import SoundOpened
from controller.journal.history import History
from labfiles.layout import MEDIA
from paradigms.loading.catalogue import Protocol
from paradigms.media.sounds import Sound
from paradigms.walking.walk import Outline


def visit_sounds(
    folder: Path, history: History, protocol: Protocol, phases: list[Outline], mended: bool
) -> tuple[tuple[str, ...], dict[str, Sound]]:
    """The names of all, and those that are still to be stored. A `mended` paradigm may add some."""
    stored = {path.stem for path in folder.glob(f"{MEDIA}/*.wav") if history.attempts}
    if not (stored or protocol.plays(phases)):
        return (), {}
    loaded = {name for e in history.others if isinstance(e, SoundOpened) for name in e.sounds}
    whole = stored and loaded <= stored and not mended  # the lab's files are then not needed
    made = {} if whole else protocol.sounds()
    new = {name: sound for name, sound in made.items() if name not in stored}
    return tuple(sorted({*stored, *new})), new
