"""A visit in a few kilobytes, so that `status` and `load` need not read its journals."""

import hashlib
import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from controller.bus.messages.lifecycle import Header
from controller.export.names import Names
from controller.export.report import deviations, liquid, methods, sound
from controller.export.report.page import verdict
from controller.export.report.timelines import Timeline
from controller.export.source import Source
from controller.export.tables.behaviour import Answers
from controller.export.toplevel.groups import group_count
from controller.export.tsv import Files
from controller.journal.attempt import Attempt
from controller.journal.performance import performance
from controller.journal.summary import payment
from controller.outputs.kinds import KINDS
from labfiles.settings import check_format
from paradigms.analysis.reading.protocols import WORDING

FORMAT = 1
# These differ from day to day or from room to room, and change nothing for the participant.
_WIRING = {"format", "name", "port", "address", "baud", "device", "index", "transfer_s"}


class Table(msgspec.Struct, omit_defaults=True):
    """One exported file. Its name may be an image's, so nothing is read from that."""

    kind: str  # events, behaviour, pupil, or the plural of a kind of output
    path: str  # from the top of the dataset
    phase: str | None = None
    run: int | None = None
    attempt: int | None = None
    eye: int | None = None


class Summary(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    subject: str
    session: str | None
    task: str
    typed_subject: str  # which decided the group, even if the folder was renamed since
    groups: int
    simulated: bool = msgspec.field(name="Simulated")  # as in every sidecar
    started: str
    complete: bool
    verdict: str
    level: str  # good, fair or bad
    serious: list[str]  # those deviations, in words
    deviations: int
    phases: int
    phases_done: int
    doses: int
    doses_lost: int  # partial, unknown or dropped
    total_ml: float
    pulses: int | None
    pulses_lost: int | None
    pupil_coverage: float | None
    payment: str | None
    protocol: dict[str, str]  # its settings, by dotted key. The analyses compare them
    setup: dict[str, str]  # the rig's settings, and the release
    report: str
    tables: list[Table]  # of the attempts that count
    factors: list[str] = []  # the settings of `protocol` that may differ within an analysis
    has_images: bool = False
    scans: int = 0  # the attempts at runs that count
    unpaired: list[str] = []  # the names of those that have no image
    lost: list[str] = []  # those of them whose image is known to be lost
    usual_task: str | None = None  # the paradigm's name, whatever the task's label
    sessions: list[str] = []  # the labels that the paradigm lists
    took_place: bool = True  # False if it was only set up
    stimuli: int = 0  # with those of the work-up
    sounds: int = 0  # with those of the level checks
    asked: int = 0  # the trials that called for an answer
    missed: int = 0
    did_task: bool | None = None  # None if no response can tell
    onset_error_ms: tuple[float, float] | None = None  # the median and the worst


def decode_summary(content: bytes, path: Path) -> Summary | None:
    """A stored summary, or None if it is damaged."""
    try:
        check_format(msgspec.json.decode(content, type=dict).get("format"), FORMAT, path)
        return msgspec.json.decode(content, type=Summary)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def summary_file(
    source: Source,
    names: Names,
    timelines: Sequence[Timeline],
    answers: Sequence[Answers],
    files: Mapping[str, bytes],
) -> Files:
    """`files` are the visit's other files."""
    found, header = deviations.find(source, timelines, names.lost_images), source.header
    level, headline, _ = verdict(found)
    phases = [one for one in performance(source).phases if one.asked or one.responses]
    errors_ms = [round(abs(error), 2) for line in timelines for _, error in line.errors_ms]
    outcomes = [source.account(index).outcome for index in deviations.phase_titles(source)]
    doses = [dose for doses in liquid.by_line(source).values() for dose in doses]
    trains = [line.attempt.train for line in timelines if line.attempt.train]
    coverage = methods.pupil_coverage(timelines)
    begun = [attempt for attempt in source.attempts if attempt.began]
    latest = source.launch_of(begun[-1]) if begun else header
    scans = [attempt for attempt in begun if attempt.start.tr_s and source.counts(attempt)]
    summary = Summary(
        subject=source.visit.subject,
        session=source.visit.session,
        task=names.placement.task,
        typed_subject=header.subject or "",
        groups=group_count(header),
        simulated=source.simulated,
        started=(source.working_launches or source.launches)[0].started,
        complete=deviations.is_complete(found),
        verdict=headline,
        level=level,
        serious=[_worded(one) for one in found if one.serious],
        deviations=len(found),
        phases=len(outcomes),
        phases_done=outcomes.count("done"),
        doses=len(doses),
        doses_lost=sum(dose.outcome != "completed" for dose in doses),
        total_ml=round(source.total_ml, 3),
        pulses=sum(max(train.volume, 0) for train in trains) if trains else None,
        pulses_lost=sum(len(train.missed) for train in trains) if trains else None,
        pupil_coverage=None if coverage is None else round(float(coverage), 4),
        payment=payment(source),
        protocol=_protocol(latest),
        factors=list(latest.factors),
        setup=_setup(latest),
        report=source.visit.report,
        tables=[one for one in _tables(source, names, timelines, answers) if one.path in files],
        has_images=names.saw_images,
        scans=len(scans),
        unpaired=[source.name_of(scan) for scan in scans if not names.is_paired(scan)],
        lost=[source.name_of(attempt) for attempt in names.lost_images],
        usual_task=header.usual_task or source.task,
        sessions=header.sessions,
        took_place=source.took_place,
        stimuli=source.stimuli.given.total(),
        sounds=len(sound.heard(source)),
        asked=sum(phase.asked for phase in phases),
        missed=sum(len(phase.missed) for phase in phases),
        did_task=not any(phase.lapses for phase in phases) if phases else None,
        onset_error_ms=(statistics.median(errors_ms), max(errors_ms)) if errors_ms else None,
    )
    return {source.visit.summary: msgspec.json.format(msgspec.json.encode(summary)) + b"\n"}


def _worded(deviation: deviations.Deviation) -> str:
    where = "" if deviation.where == "visit" else f"{deviation.where.capitalize()}: "
    return where + deviation.text + (f" “{deviation.quote}”" if deviation.quote else "")


def _tables(
    source: Source, names: Names, timelines: Sequence[Timeline], answers: Sequence[Answers]
) -> Iterator[Table]:
    """Each that the visit may have."""

    def table(kind: str, path: str, attempt: Attempt, eye: int | None = None) -> Table:
        start = attempt.start
        return Table(kind, path, start.name, start.number, start.attempt, eye)

    for attempt in (line.attempt for line in timelines):
        if source.counts(attempt):
            yield table("events", f"{names.events(attempt)}_events.tsv", attempt)
            for eye in (1, 2):
                path = f"{names.recordings(attempt)}_recording-eye{eye}_physio.tsv.gz"
                yield table("pupil", path, attempt, eye)
    for attempt in (one.attempt for one in answers if not one.superseded):
        yield table("behaviour", f"{names.behaviour(attempt.start)}_beh.tsv", attempt)
    for kind in KINDS:
        if kind.table:
            yield Table(kind.plural, f"{source.visit.accounts}_{kind.table}.tsv")


def _protocol(header: Header) -> dict[str, str]:
    found = _flat(header.settings or {}, "")
    for key, value in (header.settings or {}).items():
        if isinstance(value, str) and (copy := header.inputs.get(Path(value).as_posix())):
            found[f"{key}.content"] = Path(copy).name[:8]  # a list may be edited under its name
    if header.code is not None:
        found["paradigm code"] = _digest(header.code)
    texts = json.dumps(header.wording, sort_keys=True)
    return found | {WORDING: _digest(texts) if header.wording else "none"}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _setup(header: Header) -> dict[str, str]:
    rig = _flat(header.rig, "rig.")
    found = {key: text for key, text in rig.items() if key.rpartition(".")[2] not in _WIRING}
    return found | {"pavctl version": header.software.get("pavctl", "n/a")}


def _flat(values: Mapping[str, Any], prefix: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            found |= _flat(value, f"{prefix}{key}.")
        else:
            plain = int(value) if isinstance(value, float) and value.is_integer() else value
            found[prefix + key] = json.dumps(plain, ensure_ascii=False)
    return found
