"""Keeping a recorder's file with its visit, once it is known where each run lies in it."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from controller.bus.messages.signals import SignalStart
from controller.export.dataset import dataset_lock, visit_headers
from controller.export.recorder.stored import (
    Column,
    Import,
    Run,
    Values,
    checksum,
    keep_import,
    standing_imports,
)
from controller.export.source import Source
from controller.journal.folders import VisitFolder, list_visits
from controller.study.recorder.acq_file import read_acq
from controller.study.recorder.order import Choice, Option
from controller.study.recorder.places import FEWEST
from controller.study.recorder.recording import Recording
from controller.study.recorder.search import By, Search
from controller.study.recorder.text_file import read_delimited
from labfiles.errors import BadInput
from labfiles.layout import BOOKKEEPING, bids_label
from labfiles.text import MEGABYTE

MARGIN_S = 15.0  # kept before and after a run, for a baseline and the last response
_LIMIT_MB = 4000
_BY_ORDER = (
    "Pulses cannot prove whose recording this is. The runs were found by their order and length."
)


@dataclass(frozen=True)
class Request:
    path: Path
    by: By
    sync: Sequence[str]  # the columns that hold the markers or the pulses
    rate_hz: float | None = None
    name: str = "recorder"  # its label in the files' names
    told_s: Mapping[str, float] = field(default_factory=dict)  # see `Search.choose`


@dataclass(frozen=True)
class Found:
    run: str
    offset_s: float  # its time zero, in the recording
    drift_ppm: float
    found: int
    sent: int
    residual_ms: float
    worst_ms: float


@dataclass(frozen=True)
class Imported:
    subject: str
    session: str | None
    by: By
    channels: list[str]
    runs: list[Found]
    not_found: list[str]
    doubts: list[str]  # about runs that were left out, each with its remedy
    notes: list[str]


def import_recording(out: Path, visit: VisitFolder, request: Request) -> Imported:
    """Keep the file in the visit's sourcedata. An export then includes it."""
    source, path = Source.open(visit.path), request.path
    _check_name(source, request.name)
    recording = read_recording(path, request.sync, request.rate_hz)
    search = Search(source, recording, request.by)
    choice = search.choose(request.told_s)
    notes = _compare_with_others(out, request, recording, search, choice)
    doubts = [_doubt(search, one) for one in choice.doubtful]
    if request.by == "markers" and not request.told_s and search.is_outweighed(choice):
        raise _no_run(request, search)
    if not choice.certain:
        raise BadInput("\n".join(doubts)) if doubts else _no_run(request, search)
    cuts = [_cut(recording, search, one) for one in choice.certain]
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    sync, runs = [one.name for one in recording.sync], [run for run, _ in cuts]
    new = Import(request.name, path.name, sha256, request.by, sync, runs)
    (out / BOOKKEEPING).mkdir(exist_ok=True)
    with dataset_lock(out):
        _check_not_taken(out, visit, new)
        keep_import(visit.path, new, path, [part for _, parts in cuts for part in parts])
    notes += [_BY_ORDER] * (request.by == "pulses")
    notes += [f"Left out, as a time or text: {name}." for name in recording.left_out]
    notes += filter(None, (_shortfall(recording, search, one) for one in choice.certain))
    placed = {one.run for one in choice.certain + choice.doubtful}
    return Imported(
        visit.subject,
        visit.session,
        request.by,
        [one.name for one in recording.tracks],
        [found(search.name(one.run), run) for one, run in zip(choice.certain, runs, strict=True)],
        [search.name(run) for run in search.sent if run not in placed],
        doubts,
        notes,
    )


def found(name: str, run: Run) -> Found:
    offset_s, drift_ppm = round(run.zero_s, 6), round(1e6 * (run.stretch - 1), 2)
    return Found(name, offset_s, drift_ppm, run.found, run.sent, run.residual_ms, run.worst_ms)


def remove_recording(out: Path, visit: VisitFolder, name: str) -> None:
    """Take back the visit's imports of that name. Their files stay in sourcedata."""
    if name not in (names := {one.name for one in standing_imports(visit.path).values()}):
        remedy = f"Give --name as one of: {', '.join(sorted(names))}." if names else ""
        raise BadInput(f"{visit.name} has no imported recording called {name}.", remedy)
    (out / BOOKKEEPING).mkdir(exist_ok=True)
    with dataset_lock(out):
        keep_import(visit.path, Import(name))


def read_recording(path: Path, sync: Sequence[str], rate_hz: float | None) -> Recording:
    if not path.is_file():
        raise BadInput(f"{path} is no file.", "Check the name and the folder.")
    if path.stat().st_size > _LIMIT_MB * MEGABYTE:
        raise BadInput(f"{path} is over the limit of {_LIMIT_MB} MB.", "Save it in parts.")
    if path.suffix.lower() == ".acq":
        recording = read_acq(path, sync)
        if rate_hz and all(abs(one.rate_hz / rate_hz - 1) > 1e-6 for one in recording.tracks):
            raise BadInput(f"{path} has no channel at {rate_hz:g} Hz.", "Leave out --rate.")
        return recording
    if rate_hz is None or not 0 < rate_hz < math.inf:
        raise BadInput(f"The rate of {path} is not known.", "Give its rows per second with --rate.")
    return read_delimited(path, rate_hz, sync)


def _check_name(source: Source, name: str) -> None:
    signals = {bids_label(e.name).lower() for e in source.others if isinstance(e, SignalStart)}
    if not re.fullmatch(r"(?!eye|trigger$)[a-z0-9]{1,30}(?<!hz)", name) or name in signals:
        raise BadInput(
            f"{name!r} cannot name this recording.",
            "Give --name in small letters and digits. It must not be trigger or a signal's name, "
            "begin with eye, or end in hz.",
        )


def _compare_with_others(
    out: Path, request: Request, recording: Recording, search: Search, choice: Choice
) -> list[str]:
    """Refuses a recording that fits another visit better. Notes one that it fits as well."""
    proven = choice.linked and not any(one.place.strays for one in choice.certain)
    if request.by == "pulses" or proven:
        return []
    alike = []
    for other in _others(out, search.source):
        theirs = Search(other, recording, request.by).choose({})
        if theirs.certain and theirs.score > choice.score and not _is_beside(theirs, choice):
            raise BadInput(
                f"{request.path} is not from {search.source.visit.name}: its markers are those "
                f"of {other.visit.name}.",
                "Check the file, and --subject.",
            )
        if theirs.certain and theirs.score == choice.score:
            alike.append(other.visit.name)
    proof = f"The markers cannot prove whose recording this is: {', '.join(alike)} sent the same."
    return [proof] if alike else []


def _is_beside(theirs: Choice, ours: Choice) -> bool:
    """Whether the recording holds both visits, one after the other."""
    return bool(ours.certain) and not any(
        a.place.first_s <= b.place.last_s and b.place.first_s <= a.place.last_s
        for a in theirs.certain
        for b in ours.certain
    )


def _others(out: Path, source: Source) -> Iterator[Source]:
    for folder, header in visit_headers(out).items():
        if folder != source.folder and header.task == source.header.task:
            with suppress(BadInput):  # its own export names that
                yield Source.open(folder)


def _check_not_taken(out: Path, visit: VisitFolder, new: Import) -> None:
    for other in (one for one in list_visits(out) if one.path != visit.path):
        taken: list[tuple[float, float]] = []
        with suppress(BadInput):  # its own export names that
            same = (
                one for one in standing_imports(other.path).values() if one.sha256 == new.sha256
            )
            taken = [run.marks_s for one in same for run in one.runs]
        if any(a <= run.marks_s[1] and run.marks_s[0] <= b for a, b in taken for run in new.runs):
            raise BadInput(
                f"{new.file} is already imported as the recording of {other.name}.",
                "If that was a mistake, take it back with `pavctl physio remove`.",
            )


def _no_run(request: Request, search: Search) -> BadInput:
    visit, by, marks = search.source.visit.name, request.by, len(search.marks.times_s)
    if not search.is_possible:
        other = "--pulses" if by == "markers" else "--markers"
        return BadInput(
            f"No run of {visit} has the {FEWEST} {by} that it takes to find it.",
            f"Use {other}, if the recorder had those.",
        )
    return BadInput(
        f"{request.path} is not from {visit}: its runs do not fit the {marks:,} {by} in "
        f"{', '.join(request.sync)}.",
        f"Check the file, --subject, --{by} and --rate.",
    )


def _doubt(search: Search, doubtful: Option) -> str:
    own = (one for one in search.options if one.run == doubtful.run)
    rivals = sorted(
        one.place.fit.zero for one in own if one.place.score >= doubtful.place.score - 1
    )
    name, times = search.name(doubtful.run), ", ".join(f"{t:.2f}" for t in rivals[:8])
    return (
        f"It is not certain where {name} lies, so it was left out. Its {search.by} fit with time "
        f"zero at {times} s of the recording, but some may be lost, or be another run's. If you "
        f'know which is right, import again with --at "{name}=SECONDS".'
    )


def _span_s(
    recording: Recording, search: Search, option: Option
) -> tuple[float, float, float, float]:
    """The run's start and end in the recording, and those of the unbroken stretch that it is in."""
    fit, attempt = option.place.fit, search.source.attempts[option.run]
    end_s = max(fit.to_clock(option.timebase.to_scanner(attempt.last_heard)), option.place.last_s)
    middle_s = (option.place.first_s + option.place.last_s) / 2
    low_s = max((t for t in recording.restarts_s if t <= middle_s), default=0.0)
    high_s = min((t for t in recording.restarts_s if t > middle_s), default=recording.length_s)
    return fit.zero, end_s, low_s, high_s


def _shortfall(recording: Recording, search: Search, option: Option) -> str | None:
    start_s, end_s, low_s, high_s = _span_s(recording, search, option)
    lacks = {"first": low_s - start_s, "last": end_s - high_s}
    words = " and ".join(f"the {end} {s:.1f} s" for end, s in lacks.items() if s >= 0.05)
    return words and f"The recording lacks {words} of {search.name(option.run)}."


def _cut(recording: Recording, search: Search, option: Option) -> tuple[Run, list[Values]]:
    place, start = option.place, search.source.attempts[option.run].start
    start_s, end_s, low_s, high_s = _span_s(recording, search, option)
    limits_s = max(start_s - MARGIN_S, low_s), min(end_s + MARGIN_S, high_s)
    columns, parts = [], []
    for number, track in enumerate(recording.tracks, 1):
        first, end = (math.ceil(t * track.rate_hz - 1e-6) for t in limits_s)
        if len(part := track.values[first:end]):
            file = f"{option.run + 1:02d}-{number:02d}.samples"
            columns.append(
                Column(track.name, track.units, track.rate_hz, first, file, checksum(part))
            )
            parts.append(part)
    misses_ms = 1000 * np.abs(place.residuals_s)
    run = Run(
        phase=start.phase,
        arming=start.arming,
        zero_s=float(place.fit.zero),
        stretch=float(place.fit.stretch),
        marks_s=(float(place.first_s), float(place.last_s)),
        found=len(place.found),
        sent=len(search.sent[option.run].codes),
        residual_ms=round(float(np.sqrt(np.mean(misses_ms**2))), 3),
        worst_ms=round(float(misses_ms.max()), 3),
        columns=columns,
    )
    return run, parts
