"""`pavctl plan`"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from controller.cli.options import Assignments, ProtocolName, Seed, SessionLabel, SubjectId
from controller.cli.output import JsonFlag, out, print_json, table
from labfiles.errors import BadInput

if TYPE_CHECKING:
    from controller.rig.settings import Rig
    from paradigms.loading.catalogue import Protocol
    from paradigms.walking.walk import Outline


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
) -> None:
    """Show durations, volumes to set on the scanner, liquid needed and regressor correlations."""
    from controller.cli.analysis.learning import planned_learning, print_planned
    from controller.cli.sheet import check_sheet_name, write_sheet
    from controller.rig.feasibility import events_of, obstacles_on_any_branch
    from controller.visit.opening.person import Person
    from controller.visit.opening.setup import check_labels
    from labfiles.settings import parse_assignments
    from paradigms.loading.catalogue import load_protocol
    from paradigms.plan.paradigm import Subject
    from paradigms.walking.efficiency import correlations
    from paradigms.walking.example_subject import on_paper
    from paradigms.walking.walk import dry_walk, outline_of, trains_of

    check_labels(subject, session)
    if readout is not None and not learning:
        raise BadInput("--readout belongs to --learning.", "Give --learning PEOPLE too.")
    if sheet:
        check_sheet_name(sheet)
    changes = parse_assignments(assignments or ())
    if not isinstance(rig_changes := changes.pop("rig", {}), dict):
        raise BadInput("--set rig needs a key.", "Write --set rig.KEY=VALUE")
    chosen = load_protocol(protocol, changes, session)
    if dataset:
        person = Person(dataset, Subject(subject, seed, session), chosen)
        chosen = person.protocol.proofread_for(who := person.subject())
    else:
        chosen, who = on_paper(chosen, subject, seed)
    walked = list(dry_walk(chosen.plan(who)))
    phases, per_run = outline_of(walked), iter(correlations(walked))
    judge = _rig(chosen, phases, rig, rig_changes)
    if (fitted := chosen.for_buttons(judge.buttons.count)) is not chosen:
        phases = outline_of(dry_walk(fitted.plan(who)))
    obstacles = obstacles_on_any_branch(fitted, phases, judge, {})
    liquid_ml: Counter[str] = Counter()
    for phase in phases:
        liquid_ml.update(phase.liquid_ml)
    report: dict[str, Any] = {
        "paradigm": chosen.paradigm.name,
        "session": who.session,
        "duration_s": round(sum(phase.duration_s for phase in phases), 3),
        "liquid_ml": {liquid: round(ml, 4) for liquid, ml in sorted(liquid_ml.items())},
        "phases": [
            {
                "name": phase.title,
                "duration_s": round(phase.duration_s, 3),
                "exact": phase.exact,
                "trials": phase.trials,
                "tr_s": phase.tr_s,
                "volumes": phase.volumes,
                "liquid_ml": {k: round(ml, 4) for k, ml in sorted(phase.liquid_ml.items())},
                "correlations": next(per_run) if phase.tr_s else {},
            }
            for phase in phases
        ],
        "settings": chosen.settings.model_dump(mode="json"),
        "obstacles": obstacles,
    }
    if trains := trains_of(phases):
        report["stimuli"] = {name: len(steps) for name, steps in trains.items()}
        for row, phase in zip(report["phases"], phases, strict=True):
            row["stimuli"] = phase.stimuli
    if codes := judge.codebook(events_of(chosen, phases)).listed:
        report["markers"] = [{"code": code.value, "event": code.event} for code in codes]
    if learning:
        report["learning"] = planned_learning(chosen, learning, seed, readout)
    if sheet:
        write_sheet(sheet, fitted, who, judge.screen)
        report["sheet"] = sheet
    if as_json:
        print_json(report)
    else:
        _print(report)
        if learning:
            print_planned(report["learning"])
        if sheet:
            out.print(f"\nSheet: {sheet}")
    if obstacles:  # after the figures, which help to mend them
        raise BadInput("\n".join(obstacles))


def _rig(
    protocol: "Protocol", phases: list["Outline"], rig_file: Path | None, changes: dict[str, Any]
) -> "Rig":
    """As a rehearsal would have it."""
    from controller.rig.for_plan import mock_rig_for

    if not protocol.pictures and any(isinstance(value, Path) for _, value in protocol.settings):
        protocol.paradigm.stimuli(protocol.settings)  # which refuses a faulty folder
    return mock_rig_for(protocol, phases, rig_file, changes)


def _print(report: dict[str, Any]) -> None:
    def minutes(duration_s: float) -> str:
        return "{}:{:02d}".format(*divmod(round(duration_s), 60))

    def liquids(amounts: dict[str, float]) -> str:
        return ", ".join(f"{ml:g} ml {liquid}" for liquid, ml in amounts.items())

    def stimuli(counts: dict[str, int]) -> str:
        return ", ".join(f"{count} × {name}" for name, count in counts.items())

    further = ["Stimuli"] if "stimuli" in report else []
    rows = [
        (
            phase["name"],
            ("" if phase["exact"] else "~") + minutes(phase["duration_s"]),
            phase["trials"] or "",
            f"{'' if phase['exact'] else 'up to '}{phase['volumes']} at TR {phase['tr_s']:g} s"
            if phase["volumes"]
            else "",
            liquids(phase["liquid_ml"]),
            *(stimuli(phase["stimuli"]) for _ in further),
        )
        for phase in report["phases"]
    ]
    if report["session"]:
        out.print(f"Session {report['session']}", style="bold")
    out.print(table(("Phase", "Min:s", "Trials", "Volumes", "Liquid", *further), rows))
    out.print(
        f"\nIn all about {minutes(report['duration_s'])} without breaks (~ depends on answers)."
    )
    if report["liquid_ml"]:
        out.print(f"Liquid: {liquids(report['liquid_ml'])}, plus what fills the tubing.")
    if further:
        out.print(f"Stimuli: {stimuli(report['stimuli'])}, plus those of the work-up.")
    if markers := report.get("markers"):
        out.print()
        out.print(table(("Marker", "Event"), [(one["code"], one["event"]) for one in markers]))
    runs = [phase for phase in report["phases"] if phase["correlations"]]
    if runs:
        pairs = dict.fromkeys(pair for run in runs for pair in run["correlations"])
        each = [run["correlations"] for run in runs]
        cells = [
            (pair, *(f"{one[pair]:+.2f}" if pair in one else "-" for one in each)) for pair in pairs
        ]
        out.print()
        out.print(table(("Regressor correlation", *(run["name"] for run in runs)), cells))
