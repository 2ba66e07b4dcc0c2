"""Everything in a visit that did not go as planned."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from controller.bus.messages.doses import Alarm
from controller.export.report.answers import criteria
from controller.export.report.flaws import Concern, Flaw, Found
from controller.export.report.incidents import cause_of_end, incidents
from controller.export.report.liquid import calibration_faults
from controller.export.report.markers import late_markers, lost_markers
from controller.export.report.outputs import output_faults
from controller.export.report.readiness import failed_weighings, unready
from controller.export.report.sound import level_changes
from controller.export.report.stimulation import level_faults
from controller.export.report.task import lapses
from controller.export.report.timelines import Timeline
from controller.export.report.wording import (
    count,
    listing,
    minutes,
    numbered,
    percent,
    sentence,
    some,
)
from controller.export.source import Source
from controller.export.tables.behaviour import answer_tables
from controller.journal.attempt import Attempt
from controller.journal.performance import performance
from controller.journal.scan_start import miscount, start_doubts

LOW_COVERAGE = 0.8
_UNUSABLE_COVERAGE = 0.5
_ODD_DRIFT_PPM = 500


@dataclass(frozen=True)
class Deviation:
    serious: bool  # data are lost or in doubt, or liquid was not given as planned
    where: str  # with the trial
    text: str
    time: str = ""  # of day; empty for one that concerns the whole visit
    quote: str = ""  # the operator's own words, which follow the text
    concern: Concern | None = None


def phase_titles(source: Source) -> dict[int, str]:
    """The phases' titles by index in the plan, as far as the journals know them."""
    titles = {index: out.title for index, out in source.left_out.items()}
    titles |= {attempt.start.phase: attempt.title for attempt in source.attempts}
    if source.attempts:
        last = max((attempt.start for attempt in source.attempts[::-1]), key=lambda s: s.phase)
        later = [title for title in last.later or () if title not in titles.values()]
        free = (index for index in itertools.count(last.phase + 1) if index not in titles)
        titles |= {index: title for title, index in zip(later, free, strict=False)}
    return dict(sorted(titles.items()))


def is_complete(found: Sequence[Deviation]) -> bool:
    """No phase is left to do, every run was done to its last trial, and no image is lost."""
    return not any(one.concern == "lacking" for one in found)


def _lacking(source: Source) -> Found:
    titles = phase_titles(source)
    if not source.attempts:
        yield Flaw(True, "The participant left before the first phase.", concern="lacking")
    elif left := [title for index, title in titles.items() if index not in source.settled]:
        text = f"The visit is not finished. Still to do: {some(left)}."
        yield Flaw(True, text, concern="lacking")
    runs = {attempt.start.phase for attempt in source.attempts if attempt.start.is_run}
    if short := [titles[index] for index in sorted(runs.intersection(source.skipped))]:
        yield Flaw(True, f"Not done to the end: {some(short)}.", concern="lacking")


def find(
    source: Source, timelines: Sequence[Timeline], lost_images: Sequence[Attempt] = ()
) -> list[Deviation]:
    """The deviations of the whole visit, and then the others in the order of time."""
    found: list[tuple[Flaw, Attempt | None]] = [
        (flaw, None)
        for check in (
            _lacking,
            _of_visit,
            _left_out,
            calibration_faults,
            unready,
            failed_weighings,
            level_changes,
            level_faults,
        )
        for flaw in check(source)
    ]
    lines = {id(line.attempt): line for line in timelines}
    for attempt in source.attempts:
        own = [*_ending(source, attempt), *output_faults(source, attempt)]
        if line := lines.get(id(attempt)):
            of_data = [*_pulses(line), *_frames(source, line), *_eye(source, line)]
            of_data += lost_markers(attempt)
            own += [replace(flaw, serious=False) if attempt.set_aside else flaw for flaw in of_data]
        own += list(incidents(source, attempt, explained=bool(own)))
        own += late_markers(attempt)
        found += [(flaw, attempt) for flaw in (*_out_of_order(source, attempt), *own)]
    for criterion in criteria(answer_tables(source)):
        if not criterion.passed and criterion.attempt.start.phase in source.settled:
            end = criterion.attempt.end
            found.append((Flaw(True, criterion.words, t=end.t if end else None), criterion.attempt))
    found += lapses(source, performance(source))
    found += [(Flaw(True, "Its image is lost.", concern="lacking"), one) for one in lost_images]
    for between in (output_faults, incidents):
        found += [(flaw, None) for flaw in between(source, None)]
    placed = sorted((_placed(source, *one) for one in found), key=lambda one: one[0])
    return list(dict.fromkeys(deviation for _, deviation in placed))


def _placed(
    source: Source, flaw: Flaw, attempt: Attempt | None
) -> tuple[tuple[int, float], Deviation]:
    """The flaw as a deviation, with a key that orders by launch and then by time."""
    if not (event := flaw.event or (attempt and attempt.start)):
        return (-1, 0), Deviation(flaw.serious, "visit", flaw.text, "", flaw.quote, flaw.concern)
    context, t = source.log[source.index_of(event)][1], event.t if flaw.t is None else flaw.t
    if attempt and flaw.t is not None:
        trial = max((flip.trial for flip in attempt.flips if flip.t <= t), default=0)
        context = replace(context, trial=trial)
    launch = next(index for index, one in enumerate(source.launches) if context.is_in(one))
    where, time = source.where(context), source.time_of(context, t)
    return (launch, t), Deviation(flaw.serious, where, flaw.text, time, flaw.quote, flaw.concern)


def _of_visit(source: Source) -> Found:
    if (source.header.subject, source.header.session) != (
        source.visit.subject,
        source.visit.session,
    ):
        session = f" ses-{source.header.session}" if source.header.session else ""
        typed = f"sub-{source.header.subject}{session}"
        text = f"The visit has the design of {typed}. Its folder, or an earlier one, was renamed."
        yield Flaw(False, text)
    if len(launches := source.working_launches) > 1:
        yield Flaw(False, f"pavctl was started {len(launches)} times.")
    for before, after in itertools.pairwise(
        attempt for attempt in source.attempts if attempt.began
    ):
        old, new = source.launch_of(before), source.launch_of(after)
        changed = [key for key in new.rig if new.rig[key] != old.rig.get(key)]
        changed += ["calibrations"] * (new.calibrations != old.calibrations)
        changed += ["software"] * (new.software != old.software)
        if changed:
            text = f"The rig was changed during the visit: {listing(changed)}."
            yield Flaw(False, text, after.start)
    for earlier, header in itertools.pairwise(source.headers):
        if header.code_file not in (None, earlier.code_file or "paradigm.py"):
            text = f"From {header.started[11:16]} on, a mended paradigm ran: {header.code_file}."
            yield Flaw(True, text)
    yield from (Flaw(True, damage.cause) for damage in source.damage)
    for name, numbers in source.damaged.items():
        yield Flaw(False, f"{name}: {numbered('line', numbers)} could not be read.")
    if lost := source.lost_events:
        yield Flaw(True, f"The journals lack {count(lost, 'event')}, by their sequence numbers.")


def _left_out(source: Source) -> Found:
    """One for each reason. A lost run is serious."""
    for reason, group in itertools.groupby(source.left_out.values(), lambda out: out.reason):
        outs = list(group)
        text = f"The operator left out {some([out.title for out in outs])}:"
        run = any(out.is_run for out in outs)
        yield Flaw(run, text, outs[0], quote=reason, concern="lacking" if run else None)


def _out_of_order(source: Source, attempt: Attempt) -> Found:
    """A run that was redone or put back may come after phases that were meant to follow it."""
    phase = attempt.start.phase
    if not any(first is attempt for first in source.account(phase).attempts[:1]):
        return
    earlier = itertools.takewhile(lambda other: other is not attempt, source.attempts)
    titles = [
        a.title for a in earlier if a.start.phase > phase and a.has_trials and not a.set_aside
    ]
    if titles:
        yield Flaw(False, f"Out of order: it came after {some(list(dict.fromkeys(titles)))}.")


def _ending(source: Source, attempt: Attempt) -> Found:
    """An arming that was taken back is no deviation, and leaves no data."""
    start = attempt.start
    if not attempt.began:
        if attempt.pulses and attempt.end and attempt.end.problem:
            yield Flaw(False, f"Did not begin. {sentence(attempt.end.problem)}")
        return
    after = [a for a in source.attempts_at(start.phase) if a.start.arming > start.arming]
    after = [later for later in after if later.has_trials]
    if (aside := attempt.set_aside) and not any(later.set_aside is aside for later in after):
        redone = source.account(start.phase).outcome == "done"
        text = f"The operator set {source.name_of(attempt)} aside as unusable"
        text += ", and it was done again:" if redone else ":"
        yield Flaw(not redone, text, aside, quote=aside.reason)
    if attempt.ran_to_end:
        if start.is_run and start.first_trial > 1:
            yield Flaw(False, f"Went on from trial {start.first_trial}, in a scan of its own.")
        return
    why = sentence(attempt.problem or "")
    t = attempt.end.t if attempt.end else attempt.flips[-1].t if attempt.flips else None
    alarmed = isinstance(cause_of_end(attempt), Alarm)
    if attempt.kept:
        yield Flaw(alarmed, f"Ended after its last trial. {why} The operator kept it.", t=t)
        return
    sequel = " The rest was skipped." if start.phase in source.skipped else ""
    if after:
        again = after[0].start.first_trial
        repeated = again == 1 and not after[0].start.mid_trial
        sequel = " It was repeated." if repeated else f" It was taken up at trial {again}."
    when = f" in trial {attempt.trial}" if attempt.trial else ""
    lossy = start.is_run and attempt.has_trials
    lossy |= not after and source.account(start.phase).outcome != "done"
    yield Flaw(
        alarmed or (lossy and not attempt.set_aside), f"Ended early{when}. {why}{sequel}", t=t
    )


def _pulses(line: Timeline) -> Found:
    attempt, planned = line.attempt, line.attempt.start.volumes
    yield from (Flaw(True, doubt) for doubt in start_doubts(attempt))
    if not (train := attempt.train):
        return
    if lost := attempt.unscanned_trials():
        text = f"No volume is known to cover {numbered('trial', lost)}: the pulses ended before."
        yield Flaw(True, text, t=line.timebase.to_clock(train.volume * train.tr_s))
    yield from (Flaw(False, text) for text in miscount(attempt))
    if train.missed:
        text = f"No pulse came for {numbered('volume', train.missed)}. No onset is moved."
        yield Flaw(False, text, t=line.timebase.to_clock((train.missed[0] - 1) * train.tr_s))
    if train.extra:
        yield Flaw(False, f"Ignored {count(train.extra, 'pulse')} that came between volumes.")
    if attempt.is_whole and planned and train.volume < planned:
        short = (
            f"Time zero is uncertain: the pulses span {train.volume} of {planned} volumes. If the "
            f"first was lost, every onset is {train.tr_s:g} s too early. Count the images."
        )
        yield Flaw(True, short)
    if attempt.is_whole and planned and train.volume > planned:
        long = (
            f"Time zero is uncertain: the pulses span {train.volume} volumes, not {planned}. "
            "The scan ran on, or it sent pulses before its first stored volume. Count the images."
        )
        yield Flaw(True, long)
    if abs(drift := line.timebase.drift_ppm) > _ODD_DRIFT_PPM and line.end_s > 60:
        yield Flaw(
            False, f"The pulses are {drift:+.0f} ppm off the TR. Check tr_s against the images."
        )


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
        yield Flaw(worst_s > 0.1, text, t=off[0][0].t)


def _eye(source: Source, line: Timeline) -> Found:
    attempt, pupil = line.attempt, line.pupil
    if not attempt.start.is_run or source.launch_of(attempt).rig["tracker"]["kind"] == "none":
        return
    edf = attempt.recording.edf if attempt.recording else None
    remedy = f" Fill it from {edf} with pavctl eye import." if edf else ""
    if pupil is None:
        yield Flaw(True, f"No eye data.{remedy}")
    else:
        if pupil.gaps_s:
            lost_s = sum(duration_s for _, duration_s in pupil.gaps_s)
            starts = some([minutes(onset_s) for onset_s, _ in pupil.gaps_s])
            text = f"No eye samples for {lost_s:.1f} s, from {starts}."
            text += "" if pupil.imported else remedy
            yield Flaw(
                lost_s > 0.05 * line.end_s, text, t=line.timebase.to_clock(pupil.gaps_s[0][0])
            )
        if pupil.coverage < LOW_COVERAGE:
            text = f"A pupil was recorded for only {percent(pupil.coverage)} of the run."
            yield Flaw(pupil.coverage < _UNUSABLE_COVERAGE, text)
        if pupil.imported:
            yield Flaw(False, f"Eye data were filled in from {listing(pupil.imported)}.")
    if edf and not (source.folder / edf).is_file() and not (pupil and pupil.imported):
        yield Flaw(False, f"{edf} is still on the tracker. Get it with pavctl eye fetch.")
