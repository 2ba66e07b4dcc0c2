"""Finding a protocol: a paradigm with its settings, by name or from a file."""

import importlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL.Image import Image

from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, merge, read_toml, validate
from paradigms.loading import plugins
from paradigms.loading.guard import GuardedPlan
from paradigms.media.sounds import Sound
from paradigms.plan.earlier import NoEarlierVisit
from paradigms.plan.files import MissingFile, PlanFiles
from paradigms.plan.paradigm import Paradigm, Subject
from paradigms.plan.steps import Plan
from paradigms.walking.cursor import advance
from paradigms.walking.preparations import with_preparations
from paradigms.walking.proofread import Slips, proofread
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
    "trials": "trials",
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
    # Its plan reads a person's earlier visit or own list, so it is proofread only for a real one.
    personal: bool = field(default=False, compare=False)
    wording: Wording = ENGLISH
    # Where the plan was proofread: all that it may show to read, and who it was walked for.
    writing: Collection[Writing] = field(default=(), compare=False, repr=False)
    walked_for: Callable[[str], Subject] | None = field(default=None, compare=False, repr=False)
    usual_task: str | None = None  # the paradigm's own name, where `labelled` has replaced it
    files: PlanFiles = field(default_factory=PlanFiles, compare=False, repr=False)  # that it read

    @contextmanager
    def running(self) -> Iterator[None]:
        """The wording and the files under which its paradigm's code runs."""
        with self.wording.applied(), self.files.applied():
            yield

    def reading(self, contents: Mapping[str, bytes]) -> "Protocol":
        """This protocol with these contents for its files, and all others read afresh."""
        files = PlanFiles(self.files.folder, dict(contents))
        if self.code is None:
            return replace(self, files=files)
        with files.applied():  # its file may read a list as it is imported
            paradigm = find_paradigm(self.source, self.code)
        return replace(self, files=files, paradigm=replace(paradigm, name=self.paradigm.name))

    def stimuli(self) -> Mapping[str, Image]:
        with self.files.copy().applied():
            return self.paradigm.stimuli(self.settings)

    def sounds(self) -> Mapping[str, Sound]:
        with self.files.copy().applied():
            return self.paradigm.sounds(self.settings)

    def methods(self) -> str:
        with self.files.applied():
            return self.paradigm.methods(self.settings) if self.paradigm.methods else ""

    def labelled(self, task: str | None) -> "Protocol":
        """This protocol with that BIDS task label as its paradigm's name. None changes nothing."""
        if task is None or task == self.paradigm.name:
            return self
        usual = self.usual_task or self.paradigm.name
        return replace(self, paradigm=replace(self.paradigm, name=task), usual_task=usual)

    def plan(self, subject: Subject) -> Plan:
        def new_plan() -> Plan:
            if isinstance(make := self.paradigm.plan, GuardedPlan):
                return make(self.settings, subject, self.pictures)
            return make(self.settings, subject)

        plan = _stepped(with_preparations(new_plan), self.running)
        return Tolerant(plan) if self.paradigm.takes_empty_answers else plan

    def proofread(self, person: Callable[[str], Subject], where: str = "") -> "Protocol":
        """Proofread the plan, and add the protocol's `pictures`, `branches` and `writing`.

        `person` makes a subject from an ID.
        """
        # The files behind its pictures and sounds are not among those that the plan reads.
        paradigm = replace(
            self.paradigm, stimuli=lambda _: self.stimuli(), sounds=lambda _: self.sounds()
        )
        with self.running():
            proof = proofread(paradigm, self.settings, where or self.source, person)
        return replace(self, walked_for=person, **proof._asdict())

    def plays(self, phases: Sequence[Outline]) -> bool:
        """Whether a sound is played in these typical phases, or on another branch."""
        return any(phase.plays for branch in (phases, *self.branches) for phase in branch)

    def proofread_for(self, subject: Subject) -> "Protocol":
        """Proofread with that person's earlier visits. Raises at a slip, or if one is lacking."""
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
        """This protocol for a person who began under `stored` settings, without newer defaults."""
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
        """This protocol as it runs on a box with so many buttons."""
        return self.worded(replace(self.wording, two_buttons=buttons == 2))


def _stepped(plan: Plan, running: Callable[[], AbstractContextManager[None]]) -> Plan:
    """The context applies only while the plan itself runs, as other plans may run in between."""
    with running():
        context = copy_context()
    answer = None
    while (step := context.run(advance, plan, answer)) is not None:
        answer = yield step


def protocol_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *plugins.installed()]))


def _is_file(source: str) -> bool:
    return source.lower().endswith(".py")


def find_paradigm(source: str, code: str | None = None) -> Paradigm[Any]:
    """Find a paradigm by a built-in name, a Python file's path, or an entry point's name.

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
    contents: Mapping[str, bytes] | None = None,
) -> Protocol:
    """The protocol that a journal's header describes, from the stored `code` if that is given.

    `contents` are those of the files that its plan has read.
    """
    code, files = _code_of(source) if code is None else code, _files_of(source, contents or {})
    with files.applied():
        paradigm = find_paradigm(source, code)
    stored = {**paradigm.former_settings, **settings}
    checked = validate(paradigm.settings, stored, "The stored protocol")
    return Protocol(source, paradigm, checked, code, pictures, wording=wording, files=files)


def _files_of(source: str, contents: Mapping[str, bytes]) -> PlanFiles:
    return PlanFiles(Path(source).parent if _is_file(source) else Path(), dict(contents))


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
    code, files = _code_of(source), _files_of(source, {})
    with files.applied():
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
        source,
        paradigm,
        settings,
        code,
        preset=preset,
        session=session,
        wording=wording or ENGLISH,
        files=files,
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
        return replace(protocol, personal=True)
    except MissingFile as missing:
        try:
            outline(protocol.plan(person("nobody0")))
        except MissingFile as other:
            if other.path != missing.path:
                return replace(protocol, personal=True)
        except BadInput:
            pass
        raise missing from None
    except BadInput as slip:
        if isinstance(slip, Slips):
            slip.protocol = protocol
        if protocol.session is None and ".session" in (protocol.code or ""):
            hint = 'If it needs a session, list them in the Paradigm: sessions=["1", "2"]'
            raise BadInput(slip.cause, f"{slip.remedy} {hint}".strip()) from None
        raise
