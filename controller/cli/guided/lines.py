"""Describing a line, and asking its pump who it is."""

from controller.cli.guided.interview import Interview, Table
from controller.preflight import probes
from controller.preflight.findings import finding
from devices.errors import DeviceError
from devices.pumps.families import FAMILIES
from devices.pumps.line import Line
from devices.pumps.syringes import find_syringe


def ask_line(interview: Interview, liquid: str) -> Table:
    prompter = interview.prompter
    earlier: Table = [{}, *interview.tables.get("lines", {}).values()][-1]
    line: Table = {"liquid": liquid} | _syringe(interview, earlier.get("syringe", "BD 60 ml"))
    line["tubing_ml"] = interview.number(
        "How many ml does its tube hold?", earlier.get("tubing_ml"), "ml"
    )
    while True:
        pump = prompter.choose("Which family of pump?", list(FAMILIES), earlier.get("pump"))
        line |= {
            "pump": pump,
            "port": interview.port(f"the {liquid} pump"),
            "address": interview.number("The address set on the pump?", 0),
            "baud": interview.number("Its baud rate?", FAMILIES[pump].framing.baud),
        }
        interview.require_fit(tables := {"lines": {liquid: line}})
        if _identified(interview, liquid, Line(**line)):
            return tables


def _syringe(interview: Interview, default: str) -> Table:
    while (
        name := interview.text("Which syringe (its name, or 'other')?", default)
    ).lower() != "other":
        try:
            find_syringe(name)
        except ValueError as error:
            interview.prompter.say(f"That one is not known. Type 'other' to {error}.")
        else:
            return {"syringe": name}
    return {
        "diameter_mm": interview.number("Its inner diameter in mm?", None, "mm"),
        "capacity_ml": interview.number("How many ml does it hold?", None, "ml"),
    }


def _identified(interview: Interview, name: str, line: Line) -> bool:
    """Whether to keep these answers. The pump is stopped and set up, and given no dose."""
    prompter = interview.prompter
    question = (
        f"Ask the pump on {line.port} who it is? That stops it and sets its syringe's diameter. "
        "No liquid moves."
    )
    answer = prompter.choose(question, ("ask", "skip"), "ask")
    while answer in ("ask", "retry"):
        try:
            checks = list(probes.pumps(interview.clock, {name: line}, {}, interview.open_port))
        except DeviceError as error:
            checks = [finding(name, "fail", error)]
        for check in checks:
            style = "green" if check.status == "pass" else "yellow"
            prompter.say(f"{check.message} {check.fix}".strip(), style)
        if all(check.status != "fail" for check in checks):
            return True
        answer = prompter.choose("What now?", ("change", "retry", "keep"), "change")
    return answer != "change"
