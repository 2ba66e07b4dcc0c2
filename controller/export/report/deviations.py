"""Everything in a visit that did not go as planned."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from controller.bus.messages.doses import Alarm, PumpStopped, Stopped
from controller.bus.messages.eye import Calibrated, DriftChecked, Gap
from controller.bus.messages.inputs import StrayKey
from controller.bus.messages.lifecycle import Alert, Failed
from controller.bus.messages.tips import TipNamed
from controller.bus.messages.visit import PhaseEnd
from controller.export.report.liquid import calibration_faults, dose_faults
from controller.export.report.timelines import Timeline
from controller.export.report.wording import count, listing, minutes, numbered, sentence, some
from controller.export.source import Source
from controller.journal.history import Attempt
from controller.journal.scan_start import miscount, start_doubts

Found = Iterator[tuple[bool, str]]  # whether it is serious, and what it is
LOW_COVERAGE = 0.8
_UNUSABLE_COVERAGE = 0.5
_ODD_DRIFT_PPM = 500
_ECHO_S = 1.0  # a STOP this soon after a phase broke off is part of that


@dataclass(frozen=True)
class Deviation:
    serious: bool  # data are lost or in doubt, or liquid was not given as planned
    where: str
    text: str


def phases_left(source: Source) -> list[str]:
    """What the visit still lacks, as far as the journals know."""
    if not source.attempts:
        return ["all of it"]
    last = source.attempts[-1]
    unfinished = [last.title] if source.finished <= last.start.phase else []
    return unfinished + (last.start.later or [])


def find(source: Source, timelines: Sequence[Timeline]) -> list[Deviation]:
    """In the order of the visit."""
    found = [Deviation(serious, "visit", text) for serious, text in _of_visit(source)]
    lines = {id(line.attempt): line for line in timelines}
    for attempt in source.attempts:
        own = [*_overruled(attempt), *_ending(source, attempt), *dose_faults(source, attempt)]
        if line := lines.get(id(attempt)):
            own += [*_pulses(line), *_frames(source, line), *_eye(source, line)]
        own += _incidents(source, attempt, [text for _, text in own])
        own.sort(key=lambda one: not one[0])
        found += [Deviation(serious, source.name_of(attempt), text) for serious, text in own]
    between = [*dose_faults(source, None)]
    between += _incidents(source, None, [deviation.text for deviation in found], alerts=True)
    found += [Deviation(serious, "between phases", text) for serious, text in between]
    return list(dict.fromkeys(found))


def _of_visit(source: Source) -> Found:
    if left := phases_left(source):
        yield True, f"The visit is not finished. Still to do: {some(left)}."
    if (typed := f"sub-{source.header.subject}") != source.subject:
        yield False, f"The visit was recorded as {typed}, and its folder was renamed."
    if len(source.launches) > 1:
        yield False, f"pavctl was started {len(source.launches)} times."
    first = source.headers[0]
    for header in source.headers[1:]:
        changed = [key for key in header.rig if header.rig[key] != first.rig.get(key)]
        changed += ["calibrations"] * (header.calibrations != first.calibrations)
        changed += ["software"] * (header.software != first.software)
        if changed:
            yield False, f"The rig was changed during the visit: {listing(changed)}."
    for name, numbers in source.damaged.items():
        yield False, f"{name}: {numbered('line', numbers)} could not be read."
    if lost := source.lost_events:
        yield True, f"The journals lack {count(lost, 'event')}, by their sequence numbers."
    yield from calibration_faults(source)


def _overruled(attempt: Attempt) -> Found:
    """From the readiness list as it stood when the attempt was started."""
    for check in attempt.start.findings if attempt.began else ():
        if check.overruled:
            yield True, f"{check.message} The operator overruled this: {sentence(check.overruled)}"


def _ending(source: Source, attempt: Attempt) -> Found:
    start = attempt.start
    if attempt.completed:
        if start.is_run and start.first_trial > 1:
            yield False, f"Went on from trial {start.first_trial}, so it lacks the earlier ones."
        return
    why = (attempt.end and attempt.end.problem) or "the controller died, or lost power."
    if not attempt.began:
        yield False, f"Did not begin. {sentence(why)}"
        return
    after = [a for a in source.attempts_at(start.phase)[start.attempt :] if a.began]
    if after:
        again = after[0].start.first_trial
        sequel = " It was repeated." if again == 1 else f" It was taken up at trial {again}."
    else:
        sequel = " The rest was skipped." if start.phase in source.skipped else ""
    when = f" in trial {attempt.trial}" if attempt.trial else ""
    yield start.is_run or not after, f"Ended early{when}. {sentence(why)}{sequel}"


def _pulses(line: Timeline) -> Found:
    attempt, planned = line.attempt, line.attempt.start.volumes
    yield from ((True, doubt) for doubt in start_doubts(attempt))
    if not (train := attempt.train):
        return
    yield from ((False, text) for text in miscount(attempt))
    if train.missed:
        yield False, f"No pulse came for {numbered('volume', train.missed)}. No onset is moved."
    if train.extra:
        yield False, f"Ignored {count(train.extra, 'pulse')} that came between volumes."
    if attempt.completed and planned and train.volume < planned:
        short = (
            f"Time zero is uncertain: the pulses span {train.volume} of {planned} volumes. If the "
            f"first was lost, every onset is {train.tr_s:g} s too early. Count the images."
        )
        yield True, short
    if attempt.completed and planned and train.volume > planned:
        long = (
            f"Time zero is uncertain: the pulses span {train.volume} volumes, not {planned}. "
            "The scan ran on, or it sent pulses before its first stored volume. Count the images."
        )
        yield True, long
    if abs(drift := line.timebase.drift_ppm) > _ODD_DRIFT_PPM and line.end_s > 60:
        yield False, f"The pulses are {drift:+.0f} ppm off the TR. Check tr_s against the images."


def _frames(source: Source, line: Timeline) -> Found:
    frame_s, timebase = source.screen_of(line.attempt).frame_s, line.timebase
    errors_s = [(flip, timebase.to_scanner(flip.t) - flip.planned_s) for flip in line.attempt.flips]
    off = [(f, abs(s)) for f, s in errors_s if f.late or (f.event and abs(s) > 2 * frame_s)]
    if off:
        worst_s, trials = max(s for _, s in off), [flip.trial for flip, _ in off if flip.trial]
        where = f", in {numbered('trial', trials)}" if trials else ""
        text = (
            f"{count(len(off), 'screen')} came over a frame off time{where}; the worst by "
            f"{1000 * worst_s:.0f} ms. The events table has the actual onsets."
        )
        yield worst_s > 0.1, text


def _eye(source: Source, line: Timeline) -> Found:
    attempt, pupil = line.attempt, line.pupil
    if not attempt.start.is_run or source.launch_of(attempt).rig["tracker"]["kind"] == "none":
        return
    edf = attempt.recording.edf if attempt.recording else None
    remedy = f" Fill it from {edf} with pavctl eye import." if edf else ""
    if pupil is None:
        yield True, f"No eye data.{remedy}"
    else:
        if pupil.gaps_s:
            lost_s = sum(duration_s for _, duration_s in pupil.gaps_s)
            starts = some([minutes(onset_s) for onset_s, _ in pupil.gaps_s])
            text = f"No eye samples for {lost_s:.1f} s, from {starts}."
            yield lost_s > 0.05 * line.end_s, text + ("" if pupil.imported else remedy)
        if pupil.coverage < LOW_COVERAGE:
            text = f"A pupil was recorded for only {pupil.coverage:.0%} of the run."
            yield pupil.coverage < _UNUSABLE_COVERAGE, text
        if pupil.imported:
            yield False, f"Eye data were filled in from {listing(pupil.imported)}."
    if edf and not (source.folder / edf).is_file() and not (pupil and pupil.imported):
        yield False, f"{edf} is still on the tracker. Get it with pavctl eye fetch."


def _incidents(
    source: Source, attempt: Attempt | None, said: list[str], alerts: bool = False
) -> list[tuple[bool, str]]:
    """What the lines in `said` do not cover. An alert mostly echoes one of them."""
    found, strays = [], []
    alerts = alerts or not said
    ended_early_at = -math.inf
    for event, context in source.log:
        if isinstance(event, PhaseEnd) and event.problem:
            ended_early_at = event.t
        if context.attempt is not attempt:
            continue
        match event:
            case Alarm():
                serious, lead, core = True, f"Pump alarm on line {event.line}: ", event.problem
            case PumpStopped(confirmed=False):
                serious, lead, core = True, "", f"The {event.line} pump did not confirm STOP"
            case Stopped() if not 0 <= event.t - ended_early_at < _ECHO_S:
                serious, lead, core = False, "STOP: ", event.reason
            case Failed():
                named = event.worker in event.problem
                serious, lead, core = False, "" if named else f"{event.worker}: ", event.problem
            case Gap():
                serious, lead, core = False, "Eye samples were lost. ", event.reason
            case Calibrated() if event.verdict != "good":
                serious, lead, core = False, "", event.words
            case DriftChecked(good=False):
                serious, lead, core = False, "", event.words
            case TipNamed(matches=False):
                core = f"{event.liquid} came out of line {event.line}, against the rig file"
                serious, lead = True, "The operator found that "
            case Alert() if alerts:
                serious, lead, core = False, "", event.text
            case StrayKey():
                strays.append(repr(event.key))
                continue
            case _:
                continue
        if not any(core.rstrip(".").lower() in text.lower() for text in said):
            said.append(sentence(lead + core))
            found.append((serious, said[-1]))
    if strays:
        keys = some(sorted(set(strays)))
        found.append((False, f"Keys that the rig file does not name came in: {keys}."))
    return found
