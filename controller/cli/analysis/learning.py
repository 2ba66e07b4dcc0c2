"""`pavctl analyze learning`, and what `pavctl plan --learning` says before a study."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from controller.cli import output
from controller.cli.analysis.options import (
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
from controller.cli.analysis.tables import Source
from controller.cli.output import JsonFlag, table
from labfiles.errors import BadInput, need_extra
from paradigms.analysis.learning.task import Learning

if TYPE_CHECKING:
    from paradigms.analysis.reading.dataset import Dataset
    from paradigms.loading.catalogue import Protocol

_ANY = "For any paradigm"


def _column(words: str) -> Any:
    return Option(metavar="COLUMN", help=words, rich_help_panel=_ANY)


def learning(
    folder: Folder,
    cue: Annotated[str | None, _column("Names each trial's cue.")] = None,
    outcome: Annotated[str | None, _column("What came: a number, or write COLUMN=VALUE.")] = None,
    then: Annotated[str | None, _column("Names a second cue, before the outcome.")] = None,
    events: Annotated[
        list[str] | None,
        Option(
            "--event",
            metavar="NAME",
            help="A trial_type that shows the cue; repeat for more.",
            rich_help_panel=_ANY,
        ),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The response to fit, such as a rating.")
    ] = None,
    pupil: Annotated[bool, Option("--pupil", help="Fit the pupil's response to the cue.")] = False,
    subjects: Subjects = None,
    task: Task = None,
    session: Session = None,
    paradigm: Source = None,
    pool: Pool = False,
    out: Out = None,
    as_json: JsonFlag = False,
) -> None:
    """Fit learning models to a column or the pupil, and say which can be told apart."""
    if column and pupil:
        raise BadInput("One response is fitted at a time.", "Leave out --column or --pupil.")
    need_extra("statsmodels", "analysis")
    from paradigms.analysis import supplied
    from paradigms.analysis.learning.report import analyze

    named = supplied.named_paradigm(paradigm) if paradigm else None
    dataset = opened_dataset(
        folder, subjects, task, "learning", out,
        session=session, across_sessions=True, pool=pool, paradigm=named,
    )  # fmt: skip
    known = named or supplied.paradigm_of(dataset)
    # Whoever names both the cue and the outcome describes the task afresh.
    asked = Learning(cue, outcome) if cue and outcome else known and known.learning
    usual_column = known.learning.column if known and known.learning else None
    if not asked or not (column or pupil or (known and known.learning)):
        raise _undescribed(dataset)
    given: dict[str, Any] = {"cue": cue, "outcome": outcome, "then": then, "event": events}
    asked = replace(
        asked,
        column=None if pupil else column or usual_column,
        **{key: value for key, value in given.items() if value},
    )
    results = analyze(dataset, asked, column_given=bool(column))
    if not as_json:
        output.out.print(f"{results.summary['conclusion']}\n", style="bold")
    publish(results, dataset, "learning", out, as_json)


def _undescribed(dataset: "Dataset") -> BadInput:
    from paradigms.analysis.column_by import what_there_is
    from paradigms.analysis.reading import rows

    return BadInput(
        f"It is not said what is learned in the task '{dataset.task}'.",
        "Give --cue COLUMN, --outcome COLUMN, and --column NAME or --pupil. "
        + what_there_is(rows.behaviour_rows(dataset), rows.event_rows(dataset, [])),
    )


def planned_learning(
    protocol: "Protocol", people: int, seed: int, readout_r: float | None
) -> dict[str, Any]:
    """What a fit could tell, for people with the IDs from 01 on."""
    if not (task := protocol.paradigm.learning):
        raise BadInput(
            f"The paradigm {protocol.paradigm.name} does not say what is learned in it.",
            "Give it `learning=Learning(…)`.",
        )
    if readout_r is not None:
        check_range("--readout", readout_r, 0.01, 0.99)
    need_extra("statsmodels", "analysis")
    from paradigms.analysis.learning.planned import planned_recovery
    from paradigms.analysis.learning.report import recovery_summary
    from paradigms.walking.example_subject import on_paper
    from paradigms.walking.walk import dry_walk

    walks = {}
    for subject in (f"{number:02d}" for number in range(1, people + 1)):
        own, who = on_paper(protocol, subject, seed)
        walks[subject] = dry_walk(own.plan(who))
    recovery, readout_r = planned_recovery(walks, task, readout_r)
    return {"people": people, "readout": readout_r, **recovery_summary(recovery)}


def print_planned(found: dict[str, Any]) -> None:
    output.out.print(
        f"\nLearning models: {found['people']} people, whose response correlates "
        f"{found['readout']:g} with value",
        style="bold",
    )
    confusion = found["confusion"]
    shares = ((name, *(f"{one:.0%}" for one in own.values())) for name, own in confusion.items())
    output.out.print(table(("True \\ best", *confusion), shares), "")
    cells = (
        [f"{one:.2f}" if isinstance(one, float) else one for one in row.values()]
        for row in found["recovery"]
    )
    output.out.print(table(list(found["recovery"][0]), cells))
    pairs = "; ".join(" and ".join(pair) for pair in found["inseparable"])
    output.out.print(f"\nCannot be told apart: {pairs}." if pairs else "\nAll can be told apart.")
