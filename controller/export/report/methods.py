"""A methods paragraph with this visit's own values."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from controller.bus.messages.doses import Connected
from controller.bus.messages.eye import Calibrated
from controller.bus.messages.screen import ScreenMeasured
from controller.export.report import answers, liquid, markers, sound, stimulation
from controller.export.report.deviations import phase_titles
from controller.export.report.readiness import weighings
from controller.export.report.timelines import Timeline
from controller.export.report.wording import count, listing, percent, sentence, signed
from controller.export.source import Source
from controller.export.tables.behaviour import answer_tables


def paragraph(source: Source, timelines: Sequence[Timeline]) -> str:
    opening = "This visit was simulated on mock devices." if source.simulated else ""
    parts = [
        opening,
        source.header.methods,
        *_reached(source),
        *_screen(source, timelines),
        *_scanner(timelines),
        *_liquid(source),
        *_weigh_checks(source),
        *sound.methods(source),
        *stimulation.methods(source),
        *markers.methods(source),
        *_eye(timelines),
        *_eye_calibration(source),
    ]
    return " ".join(filter(None, parts))


def _span(values: Sequence[str]) -> str:
    """The range of sorted values in words, such as "2 to 5"."""
    return values[0] if values[0] == values[-1] else f"{values[0]} to {values[-1]}"


def _reached(source: Source) -> Iterator[str]:
    """Where the visit fell short of the design."""
    yield from (criterion.words for criterion in answers.criteria(answer_tables(source)))
    if not source.attempts:
        yield "None of this design took place."
    short = {
        title: source.account(index).trials | source.lived(index)
        for index, title in phase_titles(source).items()
        if not any(a.is_whole for a in source.attempts_at(index))
    }
    if lacking := [title for title, trials in short.items() if not trials]:
        yield f"Of this design, {listing(lacking)} did not take place."
    yield from (sentence(f"{t} ended in trial {max(done)}") for t, done in short.items() if done)
    if aside := [source.name_of(a) for a in source.attempts if a.set_aside]:
        yield f"Set aside as unusable: {'; '.join(aside)}."


def _screen(source: Source, timelines: Sequence[Timeline]) -> Iterator[str]:
    if not source.attempts:
        return
    last = source.attempts[-1]
    screen, software = source.screen_of(last), source.launch_of(last).software
    pixels, rate = f"{screen.width_px} × {screen.height_px}", f"{screen.refresh_hz:g} Hz"
    if found := source.latest(ScreenMeasured, last.began or last.start):
        pixels, rate = (
            f"{found.width_px} × {found.height_px}",
            f"a measured {found.flips_hz:.1f} Hz",
        )
    drawn = f" and PsychoPy {software['psychopy']}" if "psychopy" in software else ""
    yield (
        f"Stimuli were presented with pavctl {software.get('pavctl', '')}"
        f"{'' if screen.mock else drawn} on a screen of {pixels} "
        f"pixels at {rate}, {screen.width_cm:g} cm wide and "
        f"{screen.distance_cm:g} cm from the eye{', seen in a mirror' if screen.mirror else ''}."
    )
    if errors_ms := [abs(error) for line in timelines for _, error in line.errors_ms]:
        yield (
            f"Logged onsets differed from the planned ones by a median of "
            f"{statistics.median(errors_ms):.1f} ms (at most {max(errors_ms):.1f} ms)."
        )


def _scanner(timelines: Sequence[Timeline]) -> Iterator[str]:
    scans = [(line, train) for line in timelines if (train := line.attempt.train)]
    done = [(line, train) for line, train in scans if line.attempt.completed]
    if done:
        volumes = _span([f"{n:,}" for n in sorted(train.volume for _, train in done)])
        tr_s = _span([f"{s:g}" for s in sorted(train.tr_s for _, train in done)])
        drift = _span([signed(ppm) for ppm in sorted(line.timebase.drift_ppm for line, _ in done)])
        yield (
            f"The participant completed {count(len(done), 'scanner run')} of {volumes} volumes "
            f"(TR {tr_s} s). Onsets were referred to the first stored volume by a robust line "
            f"through {done[0][0].attempt.start.scan.time_zero}, which corrected a clock drift "
            f"of {drift} ppm."
        )
    unpaced = [a for line in timelines if (a := line.attempt).start.tr_s and not a.train]
    if starts := [attempt.start for attempt in unpaced if attempt.completed]:
        yield (
            f"The participant completed {count(len(starts), 'scanner run')} "
            f"(TR {_span(sorted(f'{start.tr_s:g}' for start in starts))} s). The time of the first "
            f"stored volume was taken from {starts[0].scan.time_zero}. Later onsets were kept by "
            "the computer's clock, without correction for its drift against the scanner's. "
            "The volumes were not counted, so a scan that stopped early would have gone unnoticed."
        )
    paced = [line.attempt for line, _ in scans]
    if cut := sum(attempt.status == "unfinished" for attempt in (*paced, *unpaced)):
        split = sum(line.attempt.start.first_trial > 1 for line, _ in done)
        split += sum(start.first_trial > 1 for start in starts)
        rest = f", so {count(split, 'run')} went on in a further scan from the next trial"
        yield f"{count(cut, 'scan')} ended early{rest if split else ''}."


def _liquid(source: Source) -> Iterator[str]:
    lines = liquid.by_line(source)
    planned = [dose for doses in lines.values() for dose in doses if dose.queued]
    if not (sizes := [dose.intent.dose for dose in planned if dose.intent]):
        return
    models = sorted(
        {e.model for e in source.others if isinstance(e, Connected) and e.line in lines}
    )
    volume = _span([f"{ml:g}" for ml in sorted(size.volume_ml for size in sizes)])
    rate = _span([f"{rate:g}" for rate in sorted(size.rate_ml_min for size in sizes)])
    yield (
        f"Liquids were given in doses of {volume} ml at {rate} ml/min by syringe pumps"
        + (f" ({listing(models)})." if models else ".")
    )
    outcomes = Counter(dose.outcome for dose in planned)
    others = listing(f"{n} {name}" for name, n in sorted(outcomes.items()) if name != "completed")
    yield (
        f"By their own counters, the pumps completed {outcomes['completed']} of "
        f"{count(len(planned), 'dose')}{f' ({others})' if others else ''}."
    )
    weighed = {
        line: f"{line}: bias {signed(made['bias_percent'], 1)}%, CV {made['cv_percent']:.1f}%"
        for line, made in source.launch_of(source.attempts[-1]).calibrations.items()
        if line in lines and None not in (made["bias_percent"], made["cv_percent"])
    }
    if weighed:
        yield f"Volumes were calibrated by weight ({'; '.join(weighed.values())})."


def _weigh_checks(source: Source) -> Iterator[str]:
    last = {line: weighed for _, line, weighed, _ in weighings(source)}
    results = [
        f"{line} {'passed' if weighed.passed else 'failed'} ({signed(weighed.bias_percent, 1)}%)"
        for line, weighed in last.items()
        if weighed.bias_percent is not None
    ]
    if results:
        yield f"In the visit's last weigh-check, {listing(results)}."


def _eye_calibration(source: Source) -> Iterator[str]:
    """Sentences on the tracker's calibration, as it stood for each recorded run."""
    runs = [attempt for attempt in source.attempts if attempt.recording and attempt.began]
    made = [source.latest(Calibrated, attempt.start) for attempt in runs]
    if blind := [source.name_of(run) for run, one in zip(runs, made, strict=True) if not one]:
        which = "" if len(blind) == len(runs) else f" for {listing(blind)}"
        yield f"The tracker was not calibrated{which}."
    yield from dict.fromkeys(one.words for one in made if one)


def pupil_coverage(timelines: Sequence[Timeline]) -> float | None:
    """The share of all runs' time with a pupil, counting those in which the tracker was down."""
    runs = [line for line in timelines if line.attempt.start.is_run]
    seen_s = [line.pupil.coverage * line.end_s for line in runs if line.pupil]
    return sum(seen_s) / (sum(line.end_s for line in runs) or 1) if seen_s else None


def _eye(timelines: Sequence[Timeline]) -> Iterator[str]:
    if not (pupil := next((line.pupil for line in timelines if line.pupil), None)):
        return
    seen = pupil_coverage(timelines)
    yield (
        f"Gaze and pupil {pupil.measure} of the {pupil.eye} eye were recorded at "
        f"{pupil.rate_hz:,} Hz with an EyeLink (SR Research), whose clock was fitted to the "
        f"stimulus computer's; a pupil was recorded for {percent(seen or 0)} of the time in runs."
    )
