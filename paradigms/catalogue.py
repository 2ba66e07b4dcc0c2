"""Finding a protocol: a paradigm with its settings, by built-in name or from a file."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, merge, read_toml, validate
from paradigms.paradigm import Paradigm, Subject
from paradigms.steps import Plan

FORMAT = 1
DEFAULT = "sequential"
BUILT_IN = {"sequential": "sequential", "smoke": "sequential"}  # protocol: paradigm


@dataclass(frozen=True)
class Protocol:
    source: str  # what `find_paradigm` takes
    paradigm: Paradigm[Any]
    settings: Settings

    def plan(self, subject: Subject) -> Plan:
        return self.paradigm.plan(self.settings, subject)


def find_paradigm(source: str) -> Paradigm[Any]:
    if source not in BUILT_IN.values():
        raise BadInput(f"There is no paradigm '{source}'. Use one of: {', '.join(BUILT_IN)}.")
    paradigm: Paradigm[Any] = importlib.import_module(f"paradigms.{source}.plan").PARADIGM
    return paradigm


def restore_protocol(source: str, settings: Mapping[str, Any]) -> Protocol:
    """The protocol that a journal's header describes."""
    paradigm = find_paradigm(source)
    return Protocol(source, paradigm, validate(paradigm.settings, settings, "The stored protocol"))


def load_protocol(name: str = DEFAULT, changes: Mapping[str, Any] | None = None) -> Protocol:
    """A built-in protocol or a TOML file, with `changes` laid over it."""
    written: dict[str, Any] = {}
    where, base = f"Protocol {name}", name
    if name.lower() not in BUILT_IN:
        if not (Path(name).suffix or Path(name).is_file()):
            raise BadInput(
                f"There is no protocol '{name}'. Give {', '.join(BUILT_IN)} or a TOML file."
            )
        where, written = name, read_toml(Path(name))
        check_format(written.pop("format", FORMAT), FORMAT, where)
        base = str(written.pop("paradigm", DEFAULT))
    base = base.lower() if base.lower() in BUILT_IN else base
    source = BUILT_IN.get(base, base)
    paradigm = find_paradigm(source)
    values = merge(paradigm.presets.get(base, {}), written)
    if changes:
        where, values = f"{where} with --set", merge(values, changes)
    settings = validate(paradigm.settings, values, where)
    # A path is relative to where it was written: the file's folder, or the working one.
    paths = {
        key: ((Path() if key in (changes or {}) else Path(name).parent) / value).resolve()
        for key, value in settings
        if isinstance(value, Path)
    }
    return Protocol(source, paradigm, settings.model_copy(update=paths))
