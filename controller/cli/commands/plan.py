"""`pavctl plan`"""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.options import Assignments, ProtocolName, Seed, SessionLabel, SubjectId
from controller.cli.output import JsonFlag, out, print_json
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(
    protocol: ProtocolName = "sequential",
    subject: SubjectId = "01",
    seed: Seed = 0,
    assignments: Assignments = None,
    as_json: JsonFlag = False,
    rig: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge by this rig, not the simulated one.")
    ] = None,
    session: SessionLabel = None,
    dataset: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Take this person's earlier visits from here."),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the pictures and each kind of screen, as a PNG."),
    ] = None,
    learning: Annotated[
        int | None,
        typer.Option(
            metavar="PEOPLE", min=1, max=200, help="Say which learning models so many tell apart."
        ),
    ] = None,
    readout: Annotated[
        float | None,
        typer.Option(metavar="R", help="For --learning: the response's correlation with value."),
    ] = None,
    subjects: Annotated[
        str | None,
        typer.Option(metavar="IDS", help="Check each of these people's plans, such as 1-40."),
    ] = None,
) -> None:
    """Show durations, volumes to set on the scanner, liquid needed and regressor correlations."""
    from controller.cli.analysis.learning import planned_learning, print_planned
    from controller.cli.planning import figures
    from controller.cli.planning.printing import print_report
    from controller.cli.sheet import check_sheet_name, write_sheet
    from controller.study.subject_ranges import parse_subjects
    from controller.visit.opening.person import Person
    from controller.visit.opening.setup import check_labels
    from labfiles.settings import parse_assignments
    from paradigms.loading.catalogue import load_protocol
    from paradigms.plan.paradigm import Subject
    from paradigms.walking.example_subject import on_paper
    from paradigms.walking.proofread import Slips

    check_labels(subject, session)
    if readout is not None and not learning:
        raise BadInput("--readout belongs to --learning.", "Give --learning PEOPLE too.")
    ids = [subject] if subjects is None else parse_subjects(subjects)
    if sheet:
        check_sheet_name(sheet)
    changes = parse_assignments(assignments or ())
    if not isinstance(rig_changes := changes.pop("rig", {}), dict):
        raise BadInput("--set rig needs a key.", "Write --set rig.KEY=VALUE")
    choice = figures.RigChoice(rig, rig_changes)
    try:
        chosen = load_protocol(protocol, changes, session)
    except Slips as slips:
        raise figures.with_obstacles(slips, choice) from None

    def planned_for(subject_id: str) -> figures.Planned:
        if not dataset:
            return figures.plan_for(*on_paper(chosen, subject_id, seed), choice)
        person = Person(dataset, Subject(subject_id, seed, session), chosen)
        who = person.subject()
        return figures.plan_for(person.protocol.proofread_for(who), who, choice)

    people, found = list[figures.Planned](), dict[str, list[str]]()
    for subject_id in ids:
        try:
            people.append(planned_for(subject_id))
            found[subject_id] = people[-1].obstacles
        except BadInput as slip:
            found[subject_id] = str(slip).splitlines()
    obstacles = figures.findings(found) + (figures.media_obstacles(people) if people else [])
    if not people:
        raise BadInput("\n".join(obstacles))
    first, each = people[0], {one.subject.id: one.phases for one in people}
    report = figures.report_of(first, figures.likely_others(first) if subjects is None else each)
    report["obstacles"] = obstacles
    if subjects is not None:
        report["subjects"] = [figures.summary_of(*one) for one in each.items()]
    if learning:
        report["learning"] = planned_learning(first.protocol, learning, seed, readout)
    if sheet:
        write_sheet(sheet, first.protocol, first.subject, first.rig.screen)
        report["sheet"] = sheet
    if as_json:
        print_json(report)
    else:
        print_report(report)
        if learning:
            print_planned(report["learning"])
        if sheet:
            out.print(f"\nSheet: {sheet}")
    if obstacles:  # after the figures, which help to mend them
        raise BadInput("\n".join(obstacles))
