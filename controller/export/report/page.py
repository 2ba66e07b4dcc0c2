"""Puts the report together: one HTML file, with no script and nothing to fetch."""

import functools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from controller.bus.messages.faults import Struck
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.visit import Note
from controller.export.images.scans import scanned
from controller.export.names import Names
from controller.export.report import (
    answers,
    course,
    deviations,
    figures,
    liquid,
    markers,
    methods,
    physiology,
    sound,
    stimulation,
    task,
)
from controller.export.report.timelines import Timeline
from controller.export.report.wording import count, minutes, ml, percent, signed
from controller.export.source import Source
from controller.export.tables.behaviour import Answers
from controller.journal.performance import performance
from controller.outputs.kinds import KINDS
from controller.visit.tracker_files import last_calibration
from labfiles.layout import MEDIA

_PAIRED = {
    "hand": "By hand", "series": "By its series number", "order": "By order and length",
    "lost": "Its image is lost", None: "Not paired",
}  # fmt: skip


@dataclass(frozen=True)
class Cell:
    text: str
    off: bool = False  # not as planned


@functools.cache
def _template() -> Template:
    loader = PackageLoader("controller.export.report", ".")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html")


def render(
    source: Source, names: Names, timelines: Sequence[Timeline], tables: Sequence[Answers]
) -> str:
    found, done = deviations.find(source, timelines, names.lost_images), performance(source)
    tables = [table for table in tables if not table.superseded]
    launches = source.working_launches or source.launches
    length_s = sum(map(source.length_s, launches))
    return _template().render(
        source=source,
        title=_title(source),
        css_text=_css_text,
        course=course.entries(source),
        when=f"{launches[0].started[:16].replace('T', ' ')} · {math.ceil(length_s / 60)} min",
        verdict=verdict(found),
        task_headline=task.headline(done, methods.pupil_coverage(timelines)) if done.phases else "",
        assigned=task.assigned_tables(done.assigned, source.folder / MEDIA),
        task_rows=task.rows(done),
        task_figures=task.figures(done),
        images=_image_rows(source, names),
        key_figures=_key_figures(source, timelines, tables),
        deviations=found,
        faults=[e.planned or e.name for e, _ in source.log if isinstance(e, Struck)],
        eye_calibration=last_calibration(source),
        notes=_log(source, Note),
        alerts=_log(source, Alert),
        runs=_run_table(source, timelines),
        pulses=figures.pulses(timelines),
        onsets=figures.onsets(source, timelines),
        totals=liquid.totals(source),
        doses=figures.doses(liquid.by_line(source)),
        tubes=liquid.tube_rows(source),
        calibrations=liquid.calibration_rows(source),
        work_up=stimulation.work_up_rows(source),
        coverage=figures.coverage(timelines),
        responses=figures.responses(timelines),
        recordings=physiology.rows(timelines),
        channels=physiology.figures(timelines),
        grids=answers.rating_grids(tables, source.folder / MEDIA),
        scores=answers.scores([table for table in tables if not answers.in_grid(table)]),
        methods=methods.paragraph(source, timelines),
    )


def _title(source: Source) -> str:
    preset = next((header.preset for header in source.headers if header.preset), None)
    return f"{preset} (a variant of {source.header.task})" if preset else source.header.task or ""


def _css_text(text: str) -> str:
    """Escape text for the inside of a CSS string, which HTML's escapes do not reach."""
    return "".join(one if one.isalnum() else f"\\{ord(one):06x} " for one in text)


def verdict(found: Sequence[deviations.Deviation]) -> tuple[str, str, str]:
    """The verdict's style, its headline and a sentence."""
    serious = sum(deviation.serious for deviation in found)
    tally = f"{count(len(found), 'deviation')}, {serious or 'none'} of them serious."
    if not deviations.is_complete(found):
        return "bad", "Incomplete visit", tally
    if any(deviation.concern == "task" for deviation in found):
        return "bad", "Complete, but the task was not done throughout", tally
    if serious:
        return "bad", "Complete, with serious deviations", f"{tally} Read them before you analyse."
    if found:
        return "fair", "Good visit, with minor deviations", count(len(found), "deviation") + "."
    return "good", "Good visit", "Every phase was completed, with no deviation."


def _key_figures(
    source: Source, timelines: Sequence[Timeline], tables: Sequence[Answers]
) -> list[tuple[str, str]]:
    phases = [source.account(index).outcome for index in deviations.phase_titles(source)]
    found = [(f"{phases.count('done')} of {len(phases)}", "phases completed")] if phases else []
    if trains := [line.attempt.train for line in timelines if line.attempt.train]:
        heard, spanned = sum(t.received for t in trains), sum(max(t.volume, 0) for t in trains)
        found.append((f"{heard:,} of {spanned:,}", "pulses heard"))
    if errors_ms := [abs(error) for line in timelines for _, error in line.errors_ms]:
        found.append((f"{max(errors_ms):.1f} ms", "worst onset error"))
    if doses := [dose for doses in liquid.by_line(source).values() for dose in doses]:
        whole = sum(dose.outcome == "completed" for dose in doses)
        found.append((f"{whole} of {len(doses)}", f"doses, {ml(source.total_ml)}"))
    found += stimulation.key_figures(source)
    found += sound.key_figures(source)
    found += markers.key_figure(source)
    if (seen := methods.pupil_coverage(timelines)) is not None:
        found.append((percent(seen), "pupil coverage"))
    found += [(item, f"chosen in {phase}") for item, phase in answers.choices(tables)]
    if earned := answers.earnings(tables):
        found.append((earned, "earned"))
    return found


def _image_rows(source: Source, names: Names) -> list[tuple[str, str, str]]:
    """Each scan, its image, and how they were paired. Empty until there are images."""
    placed = names.placement
    return [
        (
            source.name_of(attempt),
            placed.stems.get(key, "–").rpartition("/")[2],
            _PAIRED[placed.how.get(key)],
        )
        for key, attempt in scanned(source).items()
        if placed.has_images or placed.how
    ]


def _log(source: Source, kind: type[Note] | type[Alert]) -> list[tuple[str, str, str]]:
    return [
        (source.time_of(context, event.t), source.where(context), event.text)
        for event, context in source.log
        if isinstance(event, kind)
    ]


def _run_table(source: Source, timelines: Sequence[Timeline]) -> list[list[Cell]]:
    """Headings, then the rows. A column that no run has is left out."""
    rows = [_run_row(source, line) for line in timelines]
    headings = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    cells = [[row[name] or Cell("–") for name in headings] for row in rows]
    return [list(map(Cell, headings)), *cells] if rows else []


def _run_row(source: Source, line: Timeline) -> dict[str, Cell | None]:
    attempt, train, pupil, start = line.attempt, line.attempt.train, line.pupil, line.attempt.start
    errors_ms = [abs(error) for _, error in line.errors_ms]
    whole = sum(dose.outcome == "completed" for dose in attempt.doses)
    late = sum(flip.late for flip in attempt.flips)
    row: dict[str, Cell | None] = {
        "Phase": Cell(line.name + " (unusable)" * bool(attempt.set_aside), not attempt.completed),
        "Series": Cell(str(attempt.series)) if attempt.series else None,
        "Length": Cell(minutes(line.end_s)),
        "Trials": Cell("–".join(map(str, sorted({start.first_trial, attempt.trial}))))
        if attempt.trial
        else None,
        **dict.fromkeys(["Pulses", "Drift", "Onset error, median / worst"]),
        "Late frames": Cell(str(late), late > 0),
        **dict.fromkeys(["Doses", "Stimuli", "Pupil"]),
    }
    if train:
        planned = start.volumes or train.volume
        row["Pulses"] = Cell(f"{train.received:,} of {planned:,}", train.received != planned)
        row["Drift"] = Cell(f"{signed(line.timebase.drift_ppm)} ppm")
    elif start.tr_s:
        row["Pulses"] = Cell("volumes not counted", False)
    if errors_ms:
        row["Onset error, median / worst"] = Cell(
            f"{statistics.median(errors_ms):.1f} / {max(errors_ms):.1f} ms",
            max(errors_ms) > 2000 * source.screen_of(attempt).frame_s,
        )
    for kind in KINDS:
        if kind.step.gated and (asked := attempt.of(kind)):
            whole = sum(one.outcome == "completed" for one in asked)
            row[kind.plural.capitalize()] = Cell(f"{whole} of {len(asked)}", whole < len(asked))
    if pupil:
        row["Pupil"] = Cell(percent(pupil.coverage), pupil.coverage < deviations.LOW_COVERAGE)
    return row
