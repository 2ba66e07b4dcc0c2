"""`pavctl analyze behaviour`, `pupil` and `own`: a paradigm's analyses, or any comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from controller.cli.analysis.options import (
    AsPublished,
    Folder,
    Out,
    Pool,
    Session,
    Subjects,
    Task,
    check_range,
    opened_dataset,
)
from controller.cli.analysis.results import publish
from controller.cli.output import JsonFlag
from labfiles.errors import BadInput, need_extra
from paradigms.analysis.comparisons import ColumnBy, PupilBy, name_of, spans_sessions
from paradigms.analysis.reading.dataset import Dataset, open_dataset

if TYPE_CHECKING:
    from paradigms.plan.paradigm import Paradigm

_ANY = "For any paradigm"

Source = Annotated[
    str | None,
    Option(
        "--paradigm",
        metavar="NAME|FILE",
        help="Whose analyses to run. A .py file is run as code. Default: the task's, if built in.",
    ),
]
Events = Annotated[
    list[str] | None,
    Option("--event", metavar="NAME", help="A trial_type; repeat for more.", rich_help_panel=_ANY),
]
By = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Compare its values; repeat to cross.", rich_help_panel=_ANY),
]
Where = Annotated[
    list[str] | None,
    Option(
        metavar="FILTER",
        help="Only rows with COLUMN=A,B, COLUMN!=A or COLUMN>=3; repeat for more.",
        rich_help_panel=_ANY,
    ),
]


def behaviour(
    folder: Folder,
    subjects: Subjects = None,
    task: Task = None,
    out: Out = None,
    scores: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A lab's scores per person or image, to correlate with."),
    ] = None,
    score_columns: Annotated[
        list[str] | None,
        Option("--score-column", metavar="NAME", help="Only this one of them; repeat for more."),
    ] = None,
    as_json: JsonFlag = False,
    session: Session = None,
    paradigm: Source = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The numbers to compare; repeat to stack. Default with --by: rating.",
            rich_help_panel=_ANY,
        ),
    ] = None,
    by: By = None,
    where: Where = None,
    events: Events = None,
    as_published: AsPublished = False,
    pool: Pool = False,
) -> None:
    """Ratings, choices and tests, or any column of numbers by condition."""
    request = _Request(folder, subjects, task, session, paradigm, out, as_json, as_published, pool)
    if score_columns and not scores:
        raise BadInput("--score-column picks from a table of scores.", "Name it with --scores.")
    if not (column or by or where or events):
        options = {"scores": scores, "score_columns": score_columns}
        request.run_supplied("behaviour", **{key: value for key, value in options.items() if value})
    elif scores:
        raise BadInput("A comparison of columns uses no --scores.", "Leave that out.")
    else:
        request.compare(ColumnBy(column or "rating", by or (), where or (), events or ()))


def pupil(
    folder: Folder,
    subjects: Subjects = None,
    task: Task = None,
    out: Out = None,
    window: Annotated[
        tuple[float, float] | None,
        Option(metavar="FROM TO", help="Seconds after the cue to average. Default: 0.5 4."),
    ] = None,
    baseline: Annotated[float, Option(help="Seconds before the cue to compare with.")] = 0.5,
    blink_pad: Annotated[float, Option(help="Seconds to cut on each side of a blink.")] = 0.15,
    longest_gap: Annotated[float, Option(help="Seconds of lost pupil to interpolate.")] = 1.0,
    gaze_correction: Annotated[bool, Option(help="Remove what gaze position explains.")] = True,
    filters: Annotated[
        bool, Option(help="Remove half blinks, and trials with an outlying baseline.")
    ] = True,
    glm: Annotated[
        bool, Option(help="Fit a group's responses. Without it, or with --window, take the mean.")
    ] = True,
    as_json: JsonFlag = False,
    session: Session = None,
    paradigm: Source = None,
    events: Events = None,
    by: By = None,
    where: Where = None,
    cut: Annotated[
        bool, Option(help="End each response at the next event.", rich_help_panel=_ANY)
    ] = True,
    as_published: AsPublished = False,
    pool: Pool = False,
) -> None:
    """The pupil's response to a paradigm's cues, or to any event by condition."""
    check_range("--baseline", baseline, 0.02, 10)
    check_range("--blink-pad", blink_pad, 0, 2)
    check_range("--longest-gap", longest_gap, 0, 10)
    if window:
        check_range("--window FROM", window[0], 0, 60)
        check_range("--window TO", window[1], window[0], 60)
    from paradigms.analysis.pupil.epochs import PupilMethod

    method = PupilMethod(blink_pad, longest_gap, baseline, window, gaze_correction, filters, glm)
    request = _Request(folder, subjects, task, session, paradigm, out, as_json, as_published, pool)
    if events or by or where or not cut:
        request.compare(PupilBy(events or (), by or (), where or (), cut), method=method)
    else:
        request.run_supplied("pupil", **({} if method == PupilMethod() else {"method": method}))


def own(
    folder: Folder,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Which one, if there are several.")
    ] = None,
    paradigm: Source = None,
    subjects: Subjects = None,
    task: Task = None,
    session: Session = None,
    out: Out = None,
    as_json: JsonFlag = False,
    as_published: AsPublished = False,
    pool: Pool = False,
) -> None:
    """Run an analysis that a paradigm supplies."""
    _Request(
        folder, subjects, task, session, paradigm, out, as_json, as_published, pool
    ).run_supplied(name)


@dataclass(frozen=True)
class _Request:
    folder: Path
    subjects: list[str] | None
    task: str | None
    session: str | None
    source: str | None
    out: Path | None
    as_json: bool
    as_published: bool
    pool: bool

    def compare(self, comparison: PupilBy | ColumnBy, **options: Any) -> None:
        if self.source:
            raise BadInput(
                "--paradigm runs a paradigm's own analysis, but a comparison is given too.",
                "Leave out one of them. To choose the task, use --task.",
            )
        name = name_of(comparison)
        dataset = self._opened(self.task, name, comparison)
        publish(comparison(dataset, **options), dataset, name, self.out, self.as_json)

    def run_supplied(self, name: str | None, **options: Any) -> None:
        need_extra("statsmodels", "analysis")
        from paradigms.analysis import supplied

        paradigm = supplied.named_paradigm(self.source) if self.source else None
        # Only the analysis can say whether it takes several sessions, and the task says which.
        found = open_dataset(
            self.folder, self.subjects or (), self.task, self.session,
            usual_task=paradigm.name if paradigm else None, across_sessions=True,
        )  # fmt: skip
        paradigm = paradigm or supplied.paradigm_of(found)
        names = supplied.analysis_names(paradigm)
        name = names[0] if name is None and len(names) == 1 else name
        if paradigm is None or name is None or name not in names:
            raise _lacking(found, paradigm, name, names)
        dataset = self._opened(found.task, name, paradigm.analyses[name], paradigm)
        results = supplied.run_supplied(paradigm, name, dataset, **options)
        publish(results, dataset, name, self.out, self.as_json)

    def _opened(
        self, task: str | None, name: str, analysis: object, paradigm: "Paradigm[Any] | None" = None
    ) -> Dataset:
        return opened_dataset(
            self.folder, self.subjects, task, name, self.out,
            session=self.session, across_sessions=spans_sessions(analysis),
            as_published=self.as_published, pool=self.pool, paradigm=paradigm,
        )  # fmt: skip


def _lacking(
    dataset: Dataset, paradigm: "Paradigm[Any] | None", name: str | None, names: list[str]
) -> BadInput:
    """The error for an analysis that is not there, with what can be done instead."""
    from paradigms.analysis import column_by
    from paradigms.analysis.pupil import by_condition
    from paradigms.analysis.reading import rows

    offers = []
    if names:
        offers.append(f"`pavctl analyze own DIR NAME` runs one of: {', '.join(names)}.")
    if name is None and names:
        return BadInput("The paradigm has several analyses.", offers[0])
    if paradigm is None:
        offers.append("If its paradigm supplies analyses, name that file with --paradigm.")
    try:
        events = rows.event_rows(dataset, [])
        if name == "pupil":
            offers.append(f"Give --event NAME --by COLUMN. {by_condition.what_there_is(events)}")
        elif name == "behaviour":
            there = column_by.what_there_is(rows.behaviour_rows(dataset), events)
            offers.append(f"Give --column NAME --by COLUMN. {there}")
    except BadInput as error:
        offers.append(f"Its tables cannot be read either: {error}")
    return BadInput(
        f"There is no {f'{name} ' if name else ''}analysis for the task '{dataset.task}'.",
        "\n".join(offers) or "Give the paradigm `analyses`.",
    )
