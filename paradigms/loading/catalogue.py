"""Finding a protocol: a paradigm with its settings, by name or from a file."""

import importlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, merge, read_toml, validate
from paradigms.loading import plugins
from paradigms.loading.guard import GuardedPlan
from paradigms.plan.earlier import NoEarlierVisit
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.steps import Plan
from paradigms.walking.cursor import advance
from paradigms.walking.preparations import with_preparations
from paradigms.walking.proofread import proofread
from paradigms.walking.walk import Outline, Tolerant, Writing, outline
from paradigms.wording.files import find_wording, phrases_of, read_wording
from paradigms.wording.phrases import ENGLISH, Wording

FORMAT = 1
DEFAULT = "sequential"
BUILT_IN = {  # protocol: paradigm
    "sequential": "sequential",
    "smoke": "sequential",
    "preconditioning": "preconditioning",
    "rulememory": "rulememory",
    "threat": "threat",
    "transfer": "transfer",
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
    wording: Wording = ENGLISH
    # Where the plan was proofread: all that it may show to read, and who it was walked for.
    writing: Collection[Writing] = field(default=(), compare=False, repr=False)
    walked_for: Callable[[str], Subject] | None = field(default=None, compare=False, repr=False)
    usual_task: str | None = None  # the paradigm's own name, where `labelled` has replaced it

    def labelled(self, task: str | None) -> "Protocol":
        """With that BIDS task label as its paradigm's name. None leaves it as it is."""
        if task is None or task == self.paradigm.name:
            return self
        usual = self.usual_task or self.paradigm.name
        return replace(self, paradigm=replace(self.paradigm, name=task), usual_task=usual)

    def plan(self, subject: Subject) -> Plan:
        def new_plan() -> Plan:
            if isinstance(make := self.paradigm.plan, GuardedPlan):
                return make(self.settings, subject, self.pictures)
            return make(self.settings, subject)

        plan = with_preparations(new_plan)
        plan = plan if self.wording == ENGLISH else _worded(plan, self.wording)
        return Tolerant(plan) if self.paradigm.takes_empty_answers else plan

    def proofread(self, person: Callable[[str], Subject], where: str = "") -> "Protocol":
        """With its `pictures`, `branches` and `writing`. `person` makes a subject from an ID."""
        with self.wording.applied():
            proof = proofread(self.paradigm, self.settings, where or self.source, person)
        return replace(self, walked_for=person, **proof._asdict())

    def plays(self, phases: Sequence[Outline]) -> bool:
        """Whether a sound is played in these typical phases, or on another branch."""
        return any(phase.plays for branch in (phases, *self.branches) for phase in branch)

    def proofread_for(self, subject: Subject) -> "Protocol":
        """With that person's own earlier visits. Raises at a slip, or if one is lacking."""
        if not isinstance(self.paradigm.plan, GuardedPlan):
            outline(self.plan(subject))
            return self
        return self.proofread(lambda _: subject)

    def worded(self, wording: Wording) -> "Protocol":
        """The same protocol in another wording. A plan that was proofread is proofread again."""
        if wording == self.wording:
            return self
        changed = replace(self, wording=wording)
        return changed.proofread(self.walked_for) if self.walked_for else changed

    def following(self, stored: Mapping[str, Any]) -> "Protocol":
        """For a person who began under the `stored` settings: a newer default is not for them."""
        former = self.paradigm.former_settings
        if not (unsaid := former.keys() - self.settings.model_fields_set):
            return self
        theirs = validate(
            self.paradigm.settings,
            self.settings.model_dump() | {key: stored.get(key, former[key]) for key in unsaid},
            "The stored protocol",
        )
        return replace(self, settings=theirs)

    def for_buttons(self, buttons: int) -> "Protocol":
        """As it runs on a box with so many buttons."""
        return self.worded(replace(self.wording, two_buttons=buttons == 2))


def _worded(plan: Plan, wording: Wording) -> Plan:
    """The wording applies only while the plan itself runs, as other plans may run in between."""
    answer = None
    while True:
        with wording.applied():
            step = advance(plan, answer)
        if step is None:
            return
        answer = yield step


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
    paradigm: Paradigm[Any] = importlib.import_module(f"paradigms.builtin.{source}.plan").PARADIGM
    return paradigm


def restore_protocol(
    source: str,
    settings: Mapping[str, Any],
    code: str | None = None,
    pictures: Collection[str] | None = None,
    wording: Wording = ENGLISH,
) -> Protocol:
    """The protocol that a journal's header describes, from the stored `code` if that is given."""
    code = _code_of(source) if code is None else code
    paradigm = find_paradigm(source, code)
    stored = {**paradigm.former_settings, **settings}
    checked = validate(paradigm.settings, stored, "The stored protocol")
    return Protocol(source, paradigm, checked, code, pictures, wording=wording)


def _code_of(source: str) -> str | None:
    return plugins.read_code(Path(source)) if _is_file(source) else None


def load_protocol(
    name: str = DEFAULT,
    changes: Mapping[str, Any] | None = None,
    session: str | None = None,
    wording: Wording | None = None,
) -> Protocol:
    """A protocol by name, a TOML file or a paradigm's Python file, with `changes` laid over it.

    It is proofread for that `session`, or else for the first that its paradigm lists. A `wording`
    that is given stands in for the file that the protocol names.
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
    # A lab's paradigm may have had a setting of such a name before pavctl had the key.
    named, task = (
        None if key in paradigm.settings.model_fields else values.pop(key, None)
        for key in ("wording", "task")
    )
    settings = validate(paradigm.settings, values, where)

    def folder(key: str) -> Path:
        """A path is relative to where it was written: the file's folder, or the working one."""
        return Path() if key in (changes or {}) else Path(name).parent

    paths = {k: (folder(k) / value).resolve() for k, value in settings if isinstance(value, Path)}
    settings = settings.model_copy(update=paths)
    session = next(iter(paradigm.sessions), None) if session is None else session
    paradigm.check_session(session)
    preset = base if base in BUILT_IN and base != source else None
    if wording is None and named is not None:
        path = find_wording(named, folder("wording"))
        off = [name for name, value in settings if value is False]
        wording = read_wording(path, phrases_of(paradigm, settings), BUILT_IN, off)
    protocol = Protocol(
        source, paradigm, settings, code, preset=preset, session=session, wording=wording or ENGLISH
    ).labelled(None if task is None else task_label(task, where))
    return protocol if base in BUILT_IN else _proofread(protocol, base)


def task_label(typed: object, where: str) -> str:
    """A BIDS task label, which may be typed with its prefix."""
    label = str(typed).strip().removeprefix("task-") if type(typed) in (str, int) else ""
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", label):
        raise BadInput(
            f"{where}: {typed!r:.60} is no BIDS task label.",
            "Use 1 to 32 plain letters and digits, as after task- in your images' names.",
        )
    return label


def _proofread(protocol: Protocol, name: str) -> Protocol:
    def person(subject_id: str) -> Subject:
        return Subject(subject_id, session=protocol.session)

    try:
        return protocol.proofread(person, name)
    except NoEarlierVisit:
        return replace(protocol, reads_earlier=True)
    except BadInput as slip:
        if protocol.session is None and ".session" in (protocol.code or ""):
            hint = 'If it needs a session, list them in the Paradigm: sessions=["1", "2"]'
            raise BadInput(slip.cause, f"{slip.remedy} {hint}".strip()) from None
        raise
