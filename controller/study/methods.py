"""A methods paragraph for the sample: its people, exclusions, doses, losses and timing."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from controller.export.report.wording import count, listing, percent
from controller.export.summary import Summary
from controller.study.status import StudyStatus


def paragraph(status: StudyStatus) -> str:
    """The study's methods text. After the exclusions, it describes only those included."""
    visits = [v for v in status.included_visits if v.state != "damaged"]
    summaries = [visit.summary for visit in visits if visit.summary and visit.summary.took_place]
    simulated = any(visit.summary and visit.summary.simulated for visit in status.visits)
    parts = [
        *["These visits were simulated on mock devices."] * simulated,
        *_people(status),
        *_given(summaries),
        *_losses(summaries),
        *_timing(summaries),
    ]
    if unread := sum(v.state in ("damaged", "running") for v in status.included_visits):
        parts.append(f"These figures lack {count(unread, 'visit')} that could not be read.")
    return " ".join(parts)


def _people(status: StudyStatus) -> Iterator[str]:
    came = status.participants
    yield f"{count(len(came), 'person', 'people')} took part."
    if reasons := Counter(status.exclusions[one] for one in came if one in status.exclusions):
        why = "; ".join(f"{words or 'no reason given'}: {n}" for words, n in reasons.most_common())
        verb = "was" if reasons.total() == 1 else "were"
        yield f"Of these, {reasons.total()} {verb} excluded ({why})."
    yield (
        f"Of the {len(came) - reasons.total()} included, {len(status.complete_people)} completed "
        f"{listing(map(str, status.expected)) or 'a visit'} with every run"
        + (f" ({listing(status.balance_words)})." if status.balance else ".")
    )


def _spread(values: Sequence[float], unit: str, decimals: int = 0) -> str:
    low, middle, high = (f"{f(values):,.{decimals}f}" for f in (min, statistics.median, max))
    return (
        f"{low} {unit}" if low == high else f"a median of {middle} {unit} (range {low} to {high})"
    )


def _given(summaries: Sequence[Summary]) -> Iterator[str]:
    """Each kind is described over the visits that had any of it."""
    for unit, decimals, values in (
        ("ml of liquid", 1, [one.total_ml for one in summaries]),
        ("stimuli from a stimulator, the work-up included", 0, [one.stimuli for one in summaries]),
        ("sounds, the level checks included", 0, [one.sounds for one in summaries]),
    ):
        if some := [value for value in values if value]:
            amount = _spread(some, unit, decimals)
            yield f"In {count(len(some), 'visit')}, the participant got {amount}."


def _losses(summaries: Sequence[Summary]) -> Iterator[str]:
    if doses := sum(one.doses for one in summaries):
        lost = sum(one.doses_lost for one in summaries)
        were = "1 was" if lost == 1 else f"{lost:,} were"
        yield f"Of {count(doses, 'dose')}, {were} partial, not given or of unknown outcome."
    if pulses := sum(one.pulses or 0 for one in summaries):
        lost = sum(one.pulses_lost or 0 for one in summaries)
        yield f"The scanner's pulse was lost for {lost:,} of {count(pulses, 'volume')}."
    if lost := sum(len(one.lost) for one in summaries):
        yield f"The image was lost for {lost} of {count(sum(s.scans for s in summaries), 'scan')}."
    if asked := sum(one.asked for one in summaries):
        missed = sum(one.missed for one in summaries)
        yield f"Of {count(asked, 'trial')} that called for an answer, {missed:,} got none."
    if idle := sum(one.did_task is False for one in summaries):
        yield f"In {count(idle, 'visit')}, a phase fell short of the criteria for doing the task."
    if seen := [one.pupil_coverage for one in summaries if one.pupil_coverage is not None]:
        yield (
            f"A pupil was recorded for a mean of {percent(statistics.fmean(seen))} of the time in "
            f"runs (lowest visit {percent(min(seen))})."
        )


def _timing(summaries: Sequence[Summary]) -> Iterator[str]:
    if errors := [one.onset_error_ms for one in summaries if one.onset_error_ms]:
        medians, worst = zip(*errors, strict=True)
        yield (
            f"Logged onsets differed from the planned ones by {statistics.median(medians):.1f} ms "
            f"(the median of the visits' medians; at most {max(worst):.1f} ms)."
        )
