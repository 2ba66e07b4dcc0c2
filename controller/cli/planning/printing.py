"""A plan's figures as text."""

from typing import Any

from controller.cli.output import out, table
from paradigms.walking.possible_outputs import amounts_in_words


def print_report(report: dict[str, Any]) -> None:
    def minutes(duration_s: float) -> str:
        return "{}:{:02d}".format(*divmod(round(duration_s), 60))

    def liquids(part: dict[str, Any]) -> str:
        return amounts_in_words("ml", part["liquid_ml"], part.get("most_liquid_ml", {}))

    def stimuli(part: dict[str, Any]) -> str:
        return amounts_in_words("×", part["stimuli"], part.get("most_stimuli", {}))

    further = ["Stimuli"] if "stimuli" in report else []
    rows = [
        (
            phase["name"],
            ("~" if phase["depends_on_answers"] else "") + minutes(phase["duration_s"]),
            phase["trials"] or "",
            _volumes(phase),
            liquids(phase),
            *(stimuli(phase) for _ in further),
        )
        for phase in report["phases"]
    ]
    if report["session"]:
        out.print(f"Session {report['session']}", style="bold")
    out.print(table(("Phase", "Min:s", "Trials", "Volumes", "Liquid", *further), rows))
    out.print(
        f"\nIn all about {minutes(report['duration_s'])} without breaks (~ depends on answers)."
    )
    if any(_varies(phase) for phase in report["phases"]):
        out.print(
            f"The number of volumes varies between people. The table is for ID "
            f"{report['subject']}, and its ranges for {len(report['compared'])} IDs."
        )
    if liquids(report):
        out.print(f"Liquid: {liquids(report)}, plus what fills the tubing.")
    if further:
        out.print(f"Stimuli: {stimuli(report)}, plus those of the work-up.")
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

    if people := report.get("subjects"):
        runs = list(dict.fromkeys(name for one in people for name in one["volumes"]))
        each_person = [
            (
                one["subject"], minutes(one["duration_s"]),
                *(one["volumes"].get(name, "") for name in runs),
                ", ".join(filter(None, (liquids(one), stimuli(one)))),
            )
            for one in people
        ]  # fmt: skip
        out.print()
        out.print(
            table(("ID", "Min:s", *(f"Volumes, {name}" for name in runs), "Gets"), each_person)
        )


def _varies(phase: dict[str, Any]) -> bool:
    return len(set(phase["volumes_range"] or ())) > 1


def _volumes(phase: dict[str, Any]) -> str:
    if not phase["volumes"]:
        return ""
    words = f"{'up to ' * phase['depends_on_answers']}{phase['volumes']} at TR {phase['tr_s']:g} s"
    return words + " (varies: {} to {})".format(*phase["volumes_range"]) * _varies(phase)
