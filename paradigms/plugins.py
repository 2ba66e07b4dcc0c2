"""Loading a lab's own paradigm, from a Python file or an installed entry point."""

import functools
import inspect
import re
import sys
import traceback
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from PIL.Image import Image

from labfiles.errors import BadInput
from labfiles.settings import Settings
from labfiles.text import read_text
from paradigms.paradigm import Paradigm, Subject
from paradigms.steps import Plan

GROUP = "pavctl.paradigms"


def installed() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def from_entry_point(name: str) -> Paradigm[Any]:
    point = entry_points(group=GROUP)[name]
    with _blamed_on(f"The paradigm {name} ({point.value})"):
        found = point.load()
    return _guarded(getattr(found, "PARADIGM", found), f"The paradigm {name} ({point.value})")


def read_code(path: Path) -> str:
    return read_text(path, limit_mb=1)


def from_file(path: Path) -> Paradigm[Any]:
    return _from_code(read_code(path), str(path))


@functools.cache
def _from_code(code: str, file: str) -> Paradigm[Any]:
    module = ModuleType(f"pavctl_lab_{zlib.crc32(file.encode()):08x}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # pydantic and dataclasses look their module up
    with _blamed_on(file):
        exec(compile(code, file, "exec"), vars(module))
    return _guarded(getattr(module, "PARADIGM", None), file)


def _guarded(paradigm: object, where: str) -> Paradigm[Any]:
    """The same paradigm, with any slip in its code told as bad input, by file and line."""
    if not isinstance(paradigm, Paradigm):
        raise BadInput(
            f"{where} defines no paradigm. Add: PARADIGM = Paradigm(name, settings, plan)"
        )
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", str(paradigm.name)):
        raise BadInput(f"{where}: {paradigm.name!r} is no BIDS task. Use only letters and digits.")
    if not (isinstance(paradigm.settings, type) and issubclass(paradigm.settings, Settings)):
        raise BadInput(f"{where}: the settings must be a class that derives from Settings.")
    if taken := sorted(
        {"format", "paradigm", "rig", "mock"} & paradigm.settings.model_fields.keys()
    ):
        raise BadInput(f"{where}: pavctl itself uses the key {taken[0]}. Rename that setting.")
    if capitals := [key for key in paradigm.settings.model_fields if key != key.lower()]:
        raise BadInput(f"{where}: name the setting {capitals[0]} in lower case.")

    def plan(settings: Settings, subject: Subject) -> Plan:
        with _blamed_on(where):
            steps = paradigm.plan(settings, subject)
            if not inspect.isgenerator(steps):
                raise BadInput(f"{where}: the plan must yield its steps.")
            yield from steps

    def stimuli(settings: Settings) -> Mapping[str, Image]:
        with _blamed_on(where):
            return dict(paradigm.stimuli(settings))

    def methods(settings: Settings) -> str:
        with _blamed_on(where):
            return str(paradigm.methods(settings)) if paradigm.methods else ""

    return replace(paradigm, plan=plan, stimuli=stimuli, methods=methods)


@contextmanager
def _blamed_on(where: str) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except SyntaxError as error:
        raise BadInput(f"{error.filename}, line {error.lineno}: {error.msg}. Mend it.") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if frame.filename == where] or frames)[-1]
        place = where if last.filename == __file__ else f"{last.filename}, line {last.lineno}"
        raise BadInput(f"{place}: {type(error).__name__}: {error}. Mend the paradigm.") from None
