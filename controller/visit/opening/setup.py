"""Setting a visit up, new or resumed. All is checked before anything is written."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from controller.bus.messages.findings import Check
from controller.bus.messages.lifecycle import Header
from controller.journal.folders import VisitFolder, list_visits, simulated_flags
from controller.journal.history import History
from controller.journal.progress import progress
from controller.rig import feasibility
from controller.rig.launch import (
    Launch,
    VisitSpec,
    corrections,
    current_calibrations,
    load_mock,
    simulation_folder,
)
from controller.rig.settings import Rig
from controller.visit.opening.person import Person, journal_sizes
from controller.visit.opening.stored_code import (
    code_file,
    stored_code,
    stored_wording,
)
from controller.visit.opening.stored_inputs import changed_inputs, copies, copy_name, stored_inputs
from controller.visit.opening.stored_pictures import pictures_to_store
from controller.visit.opening.stored_sounds import visit_sounds
from labfiles.errors import BadInput
from labfiles.layout import MEDIA
from labfiles.saving import save
from paradigms.loading.catalogue import Protocol, load_protocol, restore_protocol
from paradigms.media.pictures import to_png
from paradigms.media.sounds import Sound, to_wav
from paradigms.plan.files import PlanFiles
from paradigms.plan.paradigm import Subject
from paradigms.walking.groups import WatchedSubject
from paradigms.walking.longest import full_outline
from paradigms.walking.loudness import clipped_mixes
from paradigms.walking.possible_outputs import with_possible_outputs
from paradigms.walking.walk import Outline, outline, resume
from paradigms.wording.files import BadWording
from paradigms.wording.phrases import ENGLISH


@dataclass(frozen=True)
class Visit:
    out: Path
    protocol: Protocol
    subject: Subject
    launch: Launch
    history: History
    phases: list[Outline]  # of the whole visit, given typical answers
    stimuli: Mapping[str, Any]  # pictures that are still to be stored
    _: KW_ONLY
    sounds: Mapping[str, Sound] = field(default_factory=dict)  # still to be stored
    journal_sizes: Mapping[str, int] | None = None  # in bytes, when `history` was read
    new_folder: bool = False  # it did not exist before this launch
    replaces: bool = False  # the folder holds another person's set-up, to be set aside
    met_before: str | None = None  # what its ID has done in this session, in words
    warnings: Sequence[Check] = ()  # about how it fits the person's other visits
    other_wording: bool = False  # the protocol now has another one than the visit began with
    fired_before: frozenset[str] = frozenset()  # the rig's stimulators, in other sessions of it

    @property
    def where(self) -> VisitFolder:
        return VisitFolder(self.launch.folder)

    @property
    def outdated(self) -> bool:
        """Whether its journals have changed since it was prepared."""
        sizes = journal_sizes(self.launch.folder)
        unread = not self.replaces and list(sizes) != self.history.files
        return unread or self.journal_sizes not in (None, sizes)

    @property
    def complete(self) -> bool:
        history, plan = self.history, self.protocol.plan(self.subject)
        try:
            return not outline(
                resume(plan, history.answers, history.finished, 1, progress(history))
            )
        except BadInput:  # a slip, which the readiness list names
            return False

    @property
    def questions(self) -> list[Check]:
        """What looks like a slip in its ID, session or protocol, and bars it until confirmed."""
        return [one for one in self.warnings if one.bars and one.key not in self.history.overruled]

    def confirmed(self) -> "Visit":
        """The same visit, after the operator has said that it is meant."""
        fix = "The operator confirmed it."
        return replace(
            self,
            warnings=[
                Check(w.device, "warn", w.message, fix) if w.bars else w for w in self.warnings
            ],
        )

    def store_stimuli(self) -> None:
        """A visit keeps its own copy, so that it ends with the pictures that it began with."""
        folder, durable = self.launch.folder, not self.launch.rig.simulated
        with ThreadPoolExecutor(2) as pool:  # Pillow lets go of the GIL
            copied = (image.copy() for image in self.stimuli.values())  # two names may share one
            for name, png in zip(self.stimuli, pool.map(to_png, copied), strict=True):
                save(folder / MEDIA / f"{name}.png", png, durable=durable)
        for name, sound in self.sounds.items():
            save(folder / MEDIA / f"{name}.wav", to_wav(sound), durable=durable)
        if (spec := self.launch.visit) and spec.code is not None and spec.code_file:
            save(folder / spec.code_file, spec.code, durable=durable)
        for path, content in spec.inputs.items() if spec else ():
            save(folder / copy_name(path, content), content, durable=durable)


def check_subject(subject_id: str) -> None:
    _check_label(subject_id, "subject ID", "sub-")


def check_labels(subject_id: str, session: str | None) -> None:
    check_subject(subject_id)
    if session is not None:
        _check_label(session, "session label", "ses-")


def _check_label(label: str, kind: str, prefix: str) -> None:
    if label.lower().startswith(prefix) and label[4:].isalnum():
        raise BadInput(f"Give the {kind} without '{prefix}': {label[4:]}")
    if not re.fullmatch(r"[A-Za-z0-9]{1,32}", label):
        raise BadInput(
            f"The {kind} {label!r} is not valid in BIDS. "
            "Use 1 to 32 plain letters and digits, such as 01."
        )


def load_for_visit(name: str, changes: Mapping[str, Any], subject: Subject, out: Path) -> Protocol:
    """`load_protocol`, which does without the wording file if the visit has begun."""
    try:
        return load_protocol(name, changes, subject.session)
    except BadWording:
        protocol = load_protocol(name, changes, subject.session, ENGLISH)
        check_labels(subject.id, subject.session)
        if Person(out, subject, protocol).history.attempts:
            return protocol
        raise


def prepare_visit(
    protocol: Protocol,
    subject: Subject,
    out: Path,
    rig: Rig,
    rig_folder: Path | None = None,
    mock_changes: Mapping[str, Any] | None = None,
    *,
    rig_file: Path | None = None,
    anew: bool = True,
    newcomer: bool = False,
) -> Visit:
    """`rig_folder` is the state folder of a rig that serves one participant after another.

    Without it, the visit keeps a state of its own. `anew` lets other settings replace those of a
    visit that was set up and never begun, and `newcomer` says that it is now another person's.
    """
    check_labels(subject.id, subject.session)
    _check_dataset(out, subject.id, rig.simulated)
    person = Person(out, subject, protocol, newcomer=newcomer)
    subject, folder, history = person.subject(), person.where.path, person.history
    protocol = person.protocol
    kept = rig_folder or simulation_folder(out.resolve())
    named, reads_files = protocol.wording, bool(protocol.files.contents)
    if history.attempts and history.headers:
        protocol = protocol.worded(stored_wording(history))
    else:
        protocol = protocol.for_buttons(rig.buttons.count)
    protocol = protocol.reading(kept_inputs := stored_inputs(folder, history))
    stored_as = None if protocol.code is None else code_file(folder, history, protocol)
    if history.attempts or (history.headers and not anew):
        _check_same(history.headers[-1], protocol, subject, folder, bool(history.attempts))
    if not history.attempts and (protocol.personal or subject.visits or reads_files):
        protocol = protocol.proofread_for(subject)
    watched = WatchedSubject.like(subject)
    phases = full_outline(lambda: protocol.plan(watched))
    calibrations = current_calibrations(rig, kept)
    applied = corrections(calibrations)
    # A visit that has begun is not refused for answers that it may never be given.
    judged = replace(protocol, branches=(), writing=()) if history.attempts else protocol
    if problems := feasibility.obstacles_on_any_branch(judged, phases, rig, applied):
        raise BadInput("\n".join(problems))
    phases = with_possible_outputs(
        protocol, phases, lambda: protocol.plan(watched), rig.gated_names
    )
    paradigm, settings = protocol.paradigm, protocol.settings.model_dump(mode="json")
    methods = protocol.methods()
    has_pictures = history.attempts and (folder / MEDIA).is_dir()
    mended = has_pictures and stored_as and stored_code(folder, history) != protocol.code
    sound_names, sounds = visit_sounds(folder, history, protocol, phases, bool(mended))
    if clipped := list(clipped_mixes(phases, sounds)):
        raise BadInput("\n".join(clipped))
    stimuli = pictures_to_store(folder, history, protocol, subject, bool(mended))
    if protocol.pictures is not None:
        protocol = replace(protocol, pictures={*protocol.pictures, *stimuli})
    inputs = dict(protocol.files.contents)
    changed = changed_inputs(PlanFiles(protocol.files.folder, kept_inputs))
    launch = Launch(  # it notes the time of day, so all that is slow comes first
        rig,
        folder,
        state_folder=rig_folder or kept / person.where.name,  # simulations run side by side
        calibrations=calibrations,
        mock=load_mock(kept, mock_changes),
        visit=VisitSpec(
            subject, protocol.source, paradigm.name, settings, paradigm.columns, methods,
            protocol.preset, code=protocol.code, code_file=stored_as, groups=watched.groups,
            sounds=sound_names,
            inputs=inputs, input_copies=copies(inputs), factors=tuple(paradigm.factors),
            remembered=tuple(other.where.path for other in person.same_task()),
            events=feasibility.events_of(protocol, phases),
            wording=protocol.wording, overview=paradigm.overview, sessions=tuple(paradigm.sessions),
            usual_task=protocol.usual_task,
        ),
        trials=feasibility.commands(phases, rig, applied),
        total_ml=history.total_ml,
        stimuli=dict(history.stimuli.given),
        rig_file=rig_file,
    )  # fmt: skip
    rehearsal = all(one.mock for one in rig.lines.values()) and all(
        one.mock for one in rig.stimulators.values()
    )
    elsewhere = person.given_elsewhere(datetime.fromisoformat(launch.started), rehearsal)
    launch = replace(
        launch,
        person=person.tube_owner(launch.started) if rig_folder else person.where.name,
        other_visits_ml=elsewhere.liquid_ml,
        other_visits_stimuli=dict(elsewhere.stimuli),
    )
    return Visit(
        out, protocol, subject, launch, history, phases, stimuli, sounds=sounds,
        journal_sizes=person.journal_sizes, replaces=person.replaces,
        new_folder=not folder.exists(), met_before=person.met_before(),
        warnings=person.warnings() + changed,
        other_wording=named.texts != protocol.wording.texts,
        fired_before=frozenset(person.fired_before() & rig.stimulators.keys()),
    )  # fmt: skip


def _check_dataset(out: Path, subject_id: str, simulated: bool) -> None:
    if blocker := next((p for p in (out, *out.parents) if p.exists() and not p.is_dir()), None):
        raise BadInput(f"{blocker} is a file. Give a folder for the data.")
    folders = list_visits(out)
    for other in (visit.subject for visit in folders):
        if other != subject_id and other.lower() == subject_id.lower():
            raise BadInput(
                f"{out} has a subject {other}. Type that ID, or one that differs by more than case."
            )
    if simulated_flags(out) - {simulated}:
        kinds = ("real", "simulated")
        raise BadInput(
            f"{out} holds {kinds[not simulated]} data, and this visit is "
            f"{kinds[simulated]}. They never share a folder: choose another --out."
        )
    if simulated and not folders and any(out.glob("sub-*")):
        raise BadInput(f"{out} holds other data. Choose another --out for simulated data.")


def _check_same(
    header: Header, protocol: Protocol, subject: Subject, folder: Path, begun: bool
) -> None:
    before: dict[str, Any] = {"paradigm": header.task, "seed": header.seed}
    now: dict[str, Any] = {"paradigm": protocol.paradigm.name, "seed": subject.seed}
    if before["paradigm"] == now["paradigm"]:
        stored = restore_protocol(
            protocol.source, header.settings or {}, protocol.code, contents=protocol.files.contents
        )
        before |= stored.settings.model_dump()
        now |= protocol.settings.model_dump()
    changed = [f"{key} was {before[key]}, now {now[key]}" for key in now if before[key] != now[key]]
    if changed:
        raise BadInput(
            f"Subject {VisitFolder(folder).subject} already has a visit in {folder} "
            f"with other settings: {'; '.join(changed)}.",
            "Use the same settings to carry on, or another session, ID or folder."
            + ("" if begun else " No phase was begun, so --anew may replace its settings."),
        )
