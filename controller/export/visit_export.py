"""All the files of one visit, made before any is written."""

from collections.abc import Collection
from dataclasses import dataclass, field

from controller.bus.messages.visit import Columns
from controller.export.eye.imported import read_imports
from controller.export.eye.link_file import accepted_name, link_damage, samples_due
from controller.export.eye.physio import eye_files, pulse_files
from controller.export.eye.samples import Trace, eye_traces
from controller.export.names import Names
from controller.export.pictures import ExportedMedia
from controller.export.recorder.files import Recorded, recorder_files
from controller.export.report.page import render
from controller.export.report.timelines import Timeline, pupil_of
from controller.export.signals import signal_files
from controller.export.source import Source
from controller.export.spool import Spool
from controller.export.summary import summary_file
from controller.export.tables.accounts import account_files
from controller.export.tables.behaviour import answer_tables
from controller.export.tables.events import FIRST_COLUMNS, event_metadata, event_rows, has_timeline
from controller.export.tables.sidecars import table_files, task_metadata
from controller.export.tsv import to_tsv
from controller.journal.attempt import Attempt
from controller.journal.markers import marker_records
from controller.journal.stamp import CHANGED
from labfiles.errors import BadInput

# What a line that is damaged, and still parses, can lead to.
NONSENSE = (ArithmeticError, LookupError, MemoryError, TypeError, ValueError)


def explain_nonsense(error: Exception) -> str:
    return (
        f"Its journals hold a value that makes no sense ({error!r}). Restore them from a copy. "
        "If they are undamaged, this is a bug in pavctl: please report it."
    )


@dataclass
class VisitExport:
    source: Source
    stimuli: ExportedMedia
    altered: Collection[str] = ()  # the files of its folder that have changed since the last export
    files: Spool = field(default_factory=Spool)
    damage: list[str] = field(default_factory=list)  # to its eye files and pictures, with remedies
    unreadable: list[str] = field(default_factory=list)  # why it got no report

    def build(self, names: Names | None = None) -> None:
        source, names = self.source, names or Names(self.source)
        source.task_name = names.placement.task if names.placement.task != source.task else None
        timelines = [line for a in source.attempts if (line := self._timeline(a, names))]
        tables = answer_tables(source)
        for table in tables:
            stem = names.behaviour(table.attempt.start, table.superseded)
            rows = self.stimuli.place(table.rows)
            metadata = task_metadata(source, table.attempt)
            self.files |= table_files(source, f"{stem}_beh", rows, ["trial"], metadata)
        self.files |= self.stimuli.files
        self.damage += self.stimuli.damage
        if origins := self.stimuli.origins():
            self.files[f"{source.visit.accounts}_pictures.tsv"] = to_tsv(origins)
        self.files |= account_files(source, names)
        try:
            self.files[source.visit.report] = render(source, names, timelines, tables).encode()
            self.files |= summary_file(source, names, timelines, tables, self.files)
        except NONSENSE as error:
            self.unreadable.append(f"{source.visit.name} got no report. {explain_nonsense(error)}")

    def _timeline(self, attempt: Attempt, names: Names) -> Timeline | None:
        source, stem = self.source, names.events(attempt)
        if not (has_timeline(source, attempt) and (timebase := source.timebase(attempt))):
            return None
        events = event_rows(attempt, timebase)
        rows, metadata = self.stimuli.place(events), event_metadata(source, attempt)
        marked = bool(marker_records(attempt))
        self.files |= table_files(
            source, f"{stem}_events", rows, FIRST_COLUMNS, metadata, marked=marked
        )
        stem = names.recordings(attempt)
        if attempt.train and attempt.train.times:
            self.files |= pulse_files(source, f"{stem}_recording-trigger", attempt.train, timebase)
        signals, damage = signal_files(source, attempt, stem, self.altered)
        self.files |= signals
        self.damage += damage
        traces = self._traces(attempt)
        for number, trace in enumerate(traces, 1):
            self.files |= eye_files(source, f"{stem}_recording-eye{number}", trace, rows)
        pupil = pupil_of(traces[0], attempt, events) if traces else None
        recorded = self._recorded(attempt, stem, events)
        return Timeline(source.name_of(attempt), attempt, timebase, events, pupil, recorded)

    def _recorded(self, attempt: Attempt, stem: str, events: list[Columns]) -> list[Recorded]:
        try:
            files, recorded = recorder_files(self.source, attempt, stem, events)
        except BadInput as error:
            self.damage += [str(error)] * (str(error) not in self.damage)
            return []
        self.files |= files
        return recorded

    def _traces(self, attempt: Attempt) -> list[Trace]:
        if attempt.recording is None:
            return []
        try:
            return eye_traces(self.source, attempt, with_link=self._needs_link(attempt))
        except BadInput as error:
            self.damage.append(str(error))
        return []

    def _needs_link(self, attempt: Attempt) -> bool:
        """Whether the link's file is needed.

        A damaged one is not, if an import holds all it did.
        """
        recording, folder = attempt.recording, self.source.folder
        assert recording
        path = folder / recording.samples
        problem = link_damage(path, attempt) or (CHANGED if path.name in self.altered else None)
        if problem is None:
            return True
        imports = (
            one.samples.get(recording.eye, ()) for one in read_imports(folder, recording.edf)
        )
        if any(len(samples) >= samples_due(attempt) for samples in imports):
            return False
        if path.exists() or not accepted_name(path).exists():
            self.damage.append(
                f"{path} is damaged: {problem}. Restore it from a copy, or fill {attempt.title} "
                f"from {recording.edf} with `pavctl eye import`. If neither exists, rename it to "
                f"{accepted_name(path).name}: what is left then replaces the exported recording. "
                "If it is gone, make an empty file of that name."
            )
        return True
