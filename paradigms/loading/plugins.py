"""Loading a lab's own paradigm, from a Python file or an installed entry point."""

import importlib.util
import re
import sys
import zlib
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
from PIL.Image import Image

from labfiles.errors import BadInput
from labfiles.settings import Settings
from labfiles.text import read_text
from paradigms.analysis.learning.task import Learning
from paradigms.loading import step_checks
from paradigms.loading.forgotten_yields import forgotten_yields
from paradigms.loading.guard import GuardedPlan, LabCode
from paradigms.media.pictures import Pictures
from paradigms.media.sounds import Sound
from paradigms.plan.files import PlanFiles, current_files
from paradigms.plan.overview import Overview
from paradigms.plan.paradigm import Paradigm
from paradigms.wording.phrases import Texts

GROUP = "pavctl.paradigms"
_loaded: dict[tuple[str, str], tuple[Paradigm[Any], dict[str, bytes]]] = {}  # with what it read


def installed() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def from_entry_point(name: str) -> Paradigm[Any]:
    point = entry_points(group=GROUP)[name]
    where = f"The paradigm {name} ({point.value})"
    spec = LabCode(where, "").call(importlib.util.find_spec, point.module)
    code = LabCode(where, (spec and spec.origin) or "")
    found = code.call(point.load)
    forgotten: tuple[str, ...] = ()
    if code.file.endswith(".py") and point.module in sys.modules:
        names = vars(sys.modules[point.module])
        forgotten = tuple(forgotten_yields(read_code(Path(code.file)), code.file, names))
    return _guarded(getattr(found, "PARADIGM", found), code, forgotten)


def read_code(path: Path) -> str:
    return read_text(path, limit_mb=1)


def from_file(path: Path) -> Paradigm[Any]:
    return from_code(read_code(path), str(path))


def from_code(text: str, file: str) -> Paradigm[Any]:
    """The paradigm in this text. `file` names it in messages and as `__file__`, and is not read.

    The text is run once, unless a file that it read while it ran would now be another.
    """
    files = current_files() or PlanFiles(Path(file).parent)
    if (loaded := _loaded.get((text, file))) and files.adopt(loaded[1]):
        return loaded[0]
    module = ModuleType(f"pavctl_lab_{zlib.crc32((file + text).encode(errors='replace')):08x}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # pydantic and dataclasses look their module up
    code = LabCode(file, file)
    with files.applied():
        code.call(lambda: exec(compile(text, file, "exec"), vars(module)))
    forgotten = tuple(forgotten_yields(text, file, vars(module)))
    paradigm = _guarded(getattr(module, "PARADIGM", None), code, forgotten)
    _loaded[text, file] = paradigm, dict(files.contents)
    return paradigm


def _guarded(paradigm: object, code: LabCode, forgotten: tuple[str, ...] = ()) -> Paradigm[Any]:
    """The same paradigm, with any slip in its code told as bad input, by file and line."""
    where = code.name
    if not isinstance(paradigm, Paradigm):
        raise BadInput(
            f"{where} defines no paradigm. Add: PARADIGM = Paradigm(name, settings, plan)"
        )
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", paradigm.name if type(paradigm.name) is str else ""):
        raise BadInput(f"{where}: {paradigm.name!r} is no BIDS task. Use only letters and digits.")
    if not (isinstance(paradigm.settings, type) and issubclass(paradigm.settings, Settings)):
        raise BadInput(f"{where}: the settings must be a class that derives from Settings.")
    if taken := sorted(
        {"format", "paradigm", "rig", "mock"} & paradigm.settings.model_fields.keys()
    ):
        raise BadInput(f"{where}: pavctl itself uses the key {taken[0]}. Rename that setting.")
    if capitals := [key for key in paradigm.settings.model_fields if key != key.lower()]:
        raise BadInput(f"{where}: name the setting {capitals[0]} in lower case.")

    try:
        meanings = dict(paradigm.columns).items()
        columns = {step_checks.text("name", k): step_checks.text("meaning", v) for k, v in meanings}
    except (BadInput, TypeError, ValueError):
        raise BadInput(
            f"{where}: columns is {paradigm.columns!r:.60}.", "Map each name to a sentence."
        ) from None

    sessions = paradigm.sessions
    if not isinstance(sessions, list | tuple) or not all(
        type(label) is str and re.fullmatch(r"[A-Za-z0-9]{1,32}", label) for label in sessions
    ):
        raise BadInput(
            f"{where}: sessions is {sessions!r:.60}.",
            'List labels of letters and digits, in quotes: sessions=["1", "2"]',
        )
    names, table = (list | tuple, "List names of its settings."), (dict, "Map settings to values.")
    for part, (kind, remedy) in {
        "fixed_settings": names, "factors": names, "former_settings": table
    }.items():  # fmt: skip
        keys = getattr(paradigm, part)
        if not isinstance(keys, kind) or not all(
            type(key) is str and key in paradigm.settings.model_fields for key in keys
        ):
            raise BadInput(f"{where}: {part} is {keys!r:.60}.", remedy)

    if not isinstance(paradigm.learning, Learning | None):
        raise BadInput(f"{where}: learning is {paradigm.learning!r:.60}.", "Give a Learning.")

    def stimuli(settings: Settings) -> Mapping[str, Image]:
        made = code.call(paradigm.stimuli, settings)
        return made if isinstance(made, Pictures) else code.call(dict, made)

    def sounds(settings: Settings) -> Mapping[str, Sound]:
        return code.call(lambda: dict(paradigm.sounds(settings)))

    def methods(settings: Settings) -> str:
        write = paradigm.methods
        return code.call(lambda: step_checks.text("methods", str(write(settings)))) if write else ""

    def liquid_names(settings: Settings) -> list[str]:
        names = code.call(lambda: list(paradigm.liquid_names(settings)))
        return [step_checks.text("a liquid's name", name) for name in names]

    texts = paradigm.texts if isinstance(paradigm.texts, list | tuple) else [paradigm.texts]
    if not all(isinstance(one, Texts) for one in texts):
        raise BadInput(f"{where}: texts is {paradigm.texts!r:.60}.", "Give a Texts, or several.")

    try:  # as the journal will store it
        overview = msgspec.json.decode(msgspec.json.encode(paradigm.overview), type=Overview)
    except (msgspec.MsgspecError, TypeError, ValueError) as error:
        raise BadInput(
            f"{where}: its overview cannot be used ({error}).",
            'Give one such as Overview(responses=[Response("rating", by="cue")]).',
        ) from None

    plan = GuardedPlan(paradigm.plan, code, forgotten)
    return replace(
        paradigm,
        plan=plan,
        stimuli=stimuli,
        sounds=sounds,
        methods=methods,
        columns=columns,
        liquid_names=liquid_names,
        overview=overview,
    )
