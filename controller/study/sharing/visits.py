"""The files of one visit that a shared copy takes, built afresh from its journals."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from controller.bus.messages.lifecycle import Header
from controller.export.preview import preview
from controller.export.source import Source
from controller.export.tsv import Files, to_json
from controller.export.visit_export import NONSENSE, explain_nonsense
from controller.journal.folders import VisitFolder
from controller.rig.lock import visit_lock
from controller.study.sharing.draft import Draft
from controller.study.sharing.protocols import Protocol, protocol_of
from controller.study.visits import changed_exports
from labfiles.errors import BadInput, Refused
from labfiles.layout import MEDIA
from labfiles.manifest import Manifest
from labfiles.privacy import holds_path
from paradigms.plan.paradigm import Subject

# What `status`, `load` and the analyses need of a summary. Its other fields are emptied.
_SUMMARY = (
    "format", "subject", "session", "task", "groups", "Simulated", "complete", "verdict", "level",
    "deviations", "phases", "phases_done", "doses", "doses_lost", "total_ml", "pulses",
    "pulses_lost", "pupil_coverage", "report", "has_images", "scans", "unpaired", "factors",
    "lost", "usual_task", "sessions", "took_place", "stimuli", "sounds", "asked", "missed",
    "did_task", "onset_error_ms",
)  # fmt: skip
_EMPTIED: dict[str, object] = {"started": "", "serious": [], "payment": None, "setup": {}}
# The fields of a sidecar that hold the words of a paradigm, a wording file or the computer.
_WORDED = ("TaskName", "TaskDescription", "Instructions", "Phase", "StimulusPresentation")


@dataclass(frozen=True)
class BuiltVisit:
    files: Files  # those that the copy takes as they are
    summary: bytes | None  # the lab's own
    protocols: list[Protocol]
    header: Header | None  # the first, if the visit has a task


def build_visit(root: Path, visit: VisitFolder) -> BuiltVisit:
    source, built = _undamaged(root, visit)
    files = {
        name: content
        for name, content in built.items()
        if _is_measured(name) or name.startswith(f"{MEDIA}/")
    }
    return BuiltVisit(
        files,
        built.get(visit.summary),
        [protocol_of(source, header, files) for header in source.working_launches],
        source.headers[0] if source.headers and source.header.task else None,
    )


def copy_visit(visit: VisitFolder, built: BuiltVisit, draft: Draft, paths: dict[str, str]) -> None:
    """`paths` has the stand-in for each local path in the protocols so far."""
    draft.free_text.add("sessions", visit.session)
    for name, content in built.files.items():
        draft.write(name, content)
        if name.endswith(".tsv"):
            draft.free_text.add_table(content)
        elif name.endswith(".json"):
            _list_sidecar(json.loads(content), draft)
    if built.summary:
        summary = _public_summary(json.loads(built.summary), draft, paths)
        draft.write(visit.summary, to_json(summary))


def _undamaged(root: Path, visit: VisitFolder) -> tuple[Source, Files]:
    if visit_lock(visit.path).taken:
        raise Refused(f"A pavctl has {visit.name} open.", "Close that visit, and share again.")
    try:
        made = preview(root, visit.path)
    except NONSENSE as error:
        raise BadInput(f"{visit.name} cannot be shared.", explain_nonsense(error)) from None
    changes = [f"{one.cause} {one.remedy}" for one in changed_exports(root, visit.name)]
    if problems := made.damage + changes:
        raise BadInput(f"{visit.name} cannot be shared.", " ".join(problems))
    if not made.source.damage:
        return made.source, dict(made.files)
    # The operator accepted the damage, and export has kept the better files from before it.
    kept = filter(_is_measured, Manifest.read(root, visit.name).files)
    earlier = {name: (root / name).read_bytes() for name in kept if (root / name).is_file()}
    return made.source, {**made.files, **earlier}


def _is_measured(name: str) -> bool:
    """Raw BIDS files, and those of runs that BIDS has no place for, which analyses read too."""
    return PurePosixPath(name).parent.name in ("func", "beh")


def _list_sidecar(sidecar: dict[str, Any], draft: Draft) -> None:
    draft.free_text.add_fields("sidecar", {key: sidecar.get(key) for key in _WORDED})
    draft.free_text.add("recorded columns", sidecar.get("Columns"))


def _public_summary(summary: dict[str, Any], draft: Draft, paths: dict[str, str]) -> dict[str, Any]:
    public = {key: summary[key] for key in _SUMMARY} | _EMPTIED
    # An ID that was corrected may have been a name. A number in the same group stands in for it.
    typed = summary["typed_subject"]
    stand_in = str(Subject(typed).group(summary["groups"]))
    public["typed_subject"] = typed if typed == summary["subject"] else stand_in
    public["tables"] = [one for one in summary["tables"] if one["path"] in draft.names]
    # Analyses must still see which visits had different folders of pictures.
    public["protocol"] = {
        key: paths.setdefault(text, f'"/local-path-{len(paths) + 1}"') if _is_path(text) else text
        for key, text in summary["protocol"].items()
    }
    return public


def _is_path(setting: str) -> bool:
    try:
        return holds_path(json.loads(setting))
    except ValueError:  # a digest
        return False
