"""The study page: one HTML file with no script, which links to each visit's report."""

from pathlib import Path
from urllib.parse import quote

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from controller.export.report import wording
from controller.export.report.deviations import LOW_COVERAGE
from controller.study import methods
from controller.study.status import Appointment, StudyStatus
from controller.study.visits import VisitEntry
from devices.clock import wall_time
from labfiles.layout import DERIVATIVES, GROUP_PREFIX
from labfiles.saving import save

# How a visit may stand: the style's name, and the words.
LOOKS = {
    "good": "Good",
    "fair": "Minor deviations",
    "bad": "Serious deviations",
    "idle": "Task not done",
    "unfinished": "Incomplete",
    "running": "Running",
    "damaged": "Damaged",
}


def look(visit: VisitEntry) -> str:
    if visit.state in ("running", "damaged"):
        return visit.state
    if not (visit.summary and visit.complete):
        return "unfinished"
    return "idle" if visit.summary.did_task is False else visit.summary.level


def write_page(status: StudyStatus) -> Path:
    def link(visit: VisitEntry) -> str | None:
        report = status.report(visit)
        return quote(report.name) if report else None

    loaders = [
        PackageLoader(name, ".") for name in ("controller.study", "controller.export.report")
    ]
    environment = Environment(
        loader=ChoiceLoader(loaders), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("study.html").render(
        status=status,
        name=status.out.resolve().name,
        when=f"{wall_time():%Y-%m-%d %H:%M}",
        simulated=any(visit.summary and visit.summary.simulated for visit in status.visits),
        key_figures=_key_figures(status),
        problems=status.problems_by_words | status.unpaired_by_words,
        methods=methods.paragraph(status),
        looks=LOOKS,
        look=look,
        link=link,
        appointment=Appointment,
        wording=wording,
        group_prefix=GROUP_PREFIX,
        low_coverage=LOW_COVERAGE,
    )
    save(path := status.out / DERIVATIVES / "index.html", page)
    return path


def _key_figures(status: StudyStatus) -> list[tuple[str, str]]:
    """The page's headline figures. All but the first two leave out excluded people."""
    people = set(status.participants) - status.exclusions.keys()
    summaries = [visit.summary for visit in status.included_visits if visit.summary]
    found = [
        (f"{len(people):,}", "people included"),
        (f"{len(status.participants) - len(people):,}", "excluded"),
        (f"{len(status.complete_people):,} of {len(people):,}", "people complete"),
    ]
    if doses := sum(one.doses for one in summaries):
        found.append((f"{sum(one.doses_lost for one in summaries):,} of {doses:,}", "doses lost"))
    if pulses := sum(one.pulses or 0 for one in summaries):
        lost = sum(one.pulses_lost or 0 for one in summaries)
        found.append((f"{lost:,} of {pulses:,}", "pulses lost"))
    if seen := [one.pupil_coverage for one in summaries if one.pupil_coverage is not None]:
        found.append((wording.percent(sum(seen) / len(seen)), "mean pupil coverage"))
    return found
