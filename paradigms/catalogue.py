"""Finding a protocol: a paradigm with its settings, by name or from a file."""

import importlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, merge, read_toml, validate
from paradigms import plugins
from paradigms.earlier import NoEarlierVisit
from paradigms.guard import GuardedPlan
from paradigms.paradigm import Paradigm, Subject
from paradigms.proofread import proofread
from paradigms.steps import Plan
from paradigms.walk import Outline, Tolerant, outline

FORMAT = 1
DEFAULT = "sequential"
BUILT_IN = {  # protocol: paradigm
    "sequential": "sequential",
    "smoke": "sequential",
    "preconditioning": "preconditioning",
    "rulememory": "rulememory",
}


@dataclass(frozen=True)
class Protocol:
    source: str  # what `find_paradigm` takes
    paradigm: Paradigm[Any]
    settings: Settings
    code: str | None = None  # the text that a lab's own file had when it was loaded
    pictures: Collection[str] | None = field(default=None, compare=False)  # all that it may name
    # The phases that each key and the time-outs lead to, where the plan was proofread.
    branches: Sequence[Sequence[Outline]] = field(default=(), compare=False, repr=False)
    preset: str | None = field(default=None, compare=False)  # its name, such as "smoke"
    session: str | None = field(default=None, compare=False)  # the one that it was loaded for
    # Its plan reads an earlier visit, so it can be proofread only for a subject who has that.
    reads_earlier: bool = field(default=False, compare=False)

    def plan(self, subject: Subject) -> Plan:
        if isinstance(make := self.paradigm.plan, GuardedPlan):
            plan = make(self.settings, subject, self.pictures)
        else:
            plan = make(self.settings, subject)
        return Tolerant(plan) if self.paradigm.takes_empty_answers else plan

    def proofread_for(self, subject: Subject) -> "Protocol":
        """With that person's own earlier visits. Raises at a slip, or if one is lacking."""
        if not isinstance(self.paradigm.plan, GuardedPlan):
            outline(self.plan(subject))
            return self
        pictures, branches = proofread(self.paradigm, self.settings, self.source, lambda _: subject)
        return replace(self, pictures=pictures, branches=branches)


def protocol_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *plugins.installed()]))


def _is_file(source: str) -> bool:
    return source.lower().endswith(".py")


def find_paradigm(source: str, code: str | None = None) -> Paradigm[Any]:
    """By a built-in name, the path of a Python file, or the name of an entry point.

    `code` is a file's stored text, which is then run in place of what the file now holds.
    """
    if code is not None:
        return plugins.from_code(code, source)
    if _is_file(source):
        return plugins.from_file(Path(source))
    if source not in BUILT_IN and source in plugins.installed():
        return plugins.from_entry_point(source)
    if source not in BUILT_IN.values():
        names = ", ".join(protocol_names())
        raise BadInput(f"There is no paradigm '{source}'. Give a .py file, or one of: {names}.")
    paradigm: Paradigm[Any] = importlib.import_module(f"paradigms.{source}.plan").PARADIGM
    return paradigm


def restore_protocol(
    source: str,
    settings: Mapping[str, Any],
    code: str | None = None,
    pictures: Collection[str] | None = None,
) -> Protocol:
    """The protocol that a journal's header describes, from the stored `code` if that is given."""
    code = _code_of(source) if code is None else code
    paradigm = find_paradigm(source, code)
    checked = validate(paradigm.settings, settings, "The stored protocol")
    return Protocol(source, paradigm, checked, code, pictures)


def _code_of(source: str) -> str | None:
    return plugins.read_code(Path(source)) if _is_file(source) else None


def load_protocol(
    name: str = DEFAULT, changes: Mapping[str, Any] | None = None, session: str | None = None
) -> Protocol:
    """A protocol by name, a TOML file or a paradigm's Python file, with `changes` laid over it.

    It is proofread for that `session`, or else for the first that its paradigm lists.
    """
    written: dict[str, Any] = {}
    where, base = f"Protocol {name}", name
    if name.lower() not in BUILT_IN and not _is_file(name) and name not in plugins.installed():
        if not (Path(name).suffix or Path(name).is_file()):
            raise BadInput(
                f"There is no protocol '{name}'. Give {', '.join(protocol_names())} or a TOML file."
            )
        where, written = name, read_toml(Path(name))
        check_format(written.pop("format", FORMAT), FORMAT, where)
        base = str(written.pop("paradigm", DEFAULT)).strip()
        base = str(Path(name).parent / base) if _is_file(base) else base
    base = base.lower() if base.lower() in BUILT_IN else base
    source = str(Path(base).resolve()) if _is_file(base) else BUILT_IN.get(base, base)
    code = _code_of(source)
    paradigm = find_paradigm(source, code)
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
    settings = settings.model_copy(update=paths)
    session = next(iter(paradigm.sessions), None) if session is None else session
    paradigm.check_session(session)
    preset = base if base in BUILT_IN and base != source else None
    protocol = Protocol(source, paradigm, settings, code, preset=preset, session=session)
    return protocol if base in BUILT_IN else _proofread(protocol, base)


def _proofread(protocol: Protocol, name: str) -> Protocol:
    def person(subject_id: str) -> Subject:
        return Subject(subject_id, session=protocol.session)

    try:
        pictures, branches = proofread(protocol.paradigm, protocol.settings, name, person)
        return replace(protocol, pictures=pictures, branches=branches)
    except NoEarlierVisit:
        return replace(protocol, reads_earlier=True)
    except BadInput as slip:
        if protocol.session is None and ".session" in (protocol.code or ""):
            hint = 'If it needs a session, list them in the Paradigm: sessions=["1", "2"]'
            raise BadInput(slip.cause, f"{slip.remedy} {hint}".strip()) from None
        raise
