"""`pavctl status`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.analysis.results import progress
from controller.cli.output import JsonFlag, err, out, print_json, table
from labfiles.layout import GROUP_PREFIX
from labfiles.saving import unwritable

if TYPE_CHECKING:
    from controller.study.status import StudyStatus


def register(app: typer.Typer) -> None:
    app.command()(status)


def status(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    as_json: JsonFlag = False,
) -> None:
    """Show how the study stands, and write its page.

    Exits with 1 if a visit is damaged, or the page cannot be written.
    """
    from controller.study import methods
    from controller.study.page import write_page
    from controller.study.status import StudyStatus

    found = StudyStatus.read(folder, lambda slow: progress(slow, "Reading journals"))
    try:
        page = write_page(found)
    except OSError as error:
        page = None
        err.print(str(unwritable(error.filename, error)), style="red")
    if as_json:
        print_json(
            {
                "visits": [found.row(visit) for visit in found.visits],
                "balance": [
                    one._asdict() | {"groups": found.balance} for one in found.appointments
                ],
                "complete": found.complete_people,
                "methods": methods.paragraph(found),
                "differences": found.differences,
                "problems": [f"{name}: {words}" for name, words in found.problems],
                "page": page,
            }
        )
    else:
        _show(found)
        if page:
            out.print(f"Page: {page}")
    if page is None or any(visit.state == "damaged" for visit in found.visits):
        raise typer.Exit(1)


def _show(found: "StudyStatus") -> None:
    from controller.export.report.wording import some
    from controller.study.page import LOOKS, look
    from controller.study.status import Appointment
    from paradigms.analysis.reading.protocols import Difference

    rows = [
        [
            f"sub-{subject}" + " (excluded)" * (subject in found.exclusions),
            (found.groups[subject] or "–").removeprefix(GROUP_PREFIX),
            *(
                LOOKS[look(visits[subject])] if subject in visits else "–"
                for visits in found.appointments.values()
            ),
        ]
        for subject in found.people
    ]
    out.print(table(["Person", "Group", *map(str, found.appointments)], rows), "")
    for one in found.appointments:
        out.print(f"{one}: {found.done(one)} done and included.")
    counts = [str(len(found.complete_people)), *found.balance_words]
    out.print(f"People who are complete: {', '.join(counts)}.")
    for subject, reason in sorted(found.exclusions.items()):
        out.print(f"sub-{subject} is excluded: {reason}")
    for odd in found.differences:
        who = {value: [f"sub-{one}" for one in them] for value, them in odd.subjects.items()}
        where = Appointment(odd.session, odd.task)
        out.print(f"{where}: {Difference(odd.setting, who)}.", style="yellow")
    for words, names in (found.problems_by_words | found.unpaired_by_words).items():
        out.print(f"{some(names)}: {words}", style="yellow")
