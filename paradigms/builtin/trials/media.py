"""The pictures and sounds that the lists name, from the lists' own folders."""

import functools
import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from labfiles.errors import BadInput
from paradigms.builtin.trials.settings import Trials
from paradigms.builtin.trials.sheet import EXAMPLE, ListedTrial, Medium, raise_all, read_list
from paradigms.media import pictures, sounds
from paradigms.media.fractals import fractal

_PLACEHOLDER = re.compile(r"\{(subject|session)\}")


def list_of(settings: Trials, subject: str, session: str | None) -> Path:
    written = str(settings.trials or EXAMPLE)
    if "{session}" in written and session is None:
        raise BadInput(f"The list {written} is one for each session.", "Give a session.")
    return Path(written.replace("{subject}", subject).replace("{session}", session or ""))


def stimuli(settings: Trials) -> pictures.Pictures:
    made = pictures.Pictures()
    for medium, path in _files(settings, "picture", "fractal"):
        made[medium.name] = (
            functools.partial(pictures.read_picture, path)
            if path
            else functools.partial(fractal, int(medium.name[-2:]) - 1)
        )
    return made


def all_sounds(settings: Trials) -> dict[str, sounds.Sound]:
    ours = {"tone": lambda: sounds.tone(1000, 1), "noise": lambda: sounds.noise(1, level_db=-15)}
    return {
        medium.name: sounds.read_sound(path) if path else ours[medium.name]()
        for medium, path in _files(settings, "sound", "made")
    }


def _files(settings: Trials, *kinds: str) -> list[tuple[Medium, Path | None]]:
    """Each medium of these kinds once, with its file. Every missing one is named."""
    found: dict[str, tuple[Medium, Path | None]] = {}
    errors: dict[str, str] = {}
    find = functools.cache(_find)
    for folder, trial in _every_trial(settings):
        for column, medium in (("cue", trial.cue), ("sound", trial.sound)):
            if not medium:
                continue
            own = medium.kind in ("picture", "sound")
            path, problem = find(folder, medium) if own else None, None
            if own and not path:
                problem = f"{folder} has no {medium.kind} {medium.typed!r}. Put it there."
            elif medium.kind in kinds and found.setdefault(medium.name, (medium, path))[1] != path:
                problem = f"another file would be called {medium.name} too. Rename one."
            if problem:
                errors.setdefault(medium.typed, str(trial.row.error(column, problem)))
    raise_all(list(errors.values()))
    return list(found.values())


def _every_trial(settings: Trials) -> Iterator[tuple[Path, ListedTrial]]:
    """The trials of all lists, each with its list's folder. A faulty list bars only its person."""
    written = str(settings.trials or EXAMPLE)
    if not _PLACEHOLDER.search(written):
        yield from ((Path(written).parent, one) for one in read_list(Path(written), settings))
        return
    for path in map(Path, sorted(glob.glob(_PLACEHOLDER.sub("*", glob.escape(written))))):  # noqa: PTH207
        with suppress(BadInput):
            yield from ((path.parent, trial) for trial in read_list(path, settings))


def _find(folder: Path, medium: Medium) -> Path | None:
    """Find a file. Its name may lack the suffix, or differ in case, as Windows allows."""
    path = folder / PureWindowsPath(medium.typed).as_posix()
    suffixes = pictures.SUFFIXES if medium.kind == "picture" else sounds.SUFFIXES
    with suppress(OSError):
        if path.is_file():
            return path
        wanted = pictures.media_name(path.name)
        for one in sorted(path.parent.iterdir()):
            names = (pictures.media_name(one.name), pictures.media_name(one.stem))
            if one.suffix.lower() in suffixes and wanted in names:
                return one
    return None
