"""The course of the guided set-up, and the commented rig file that it ends in."""

import functools
import itertools
from collections.abc import Iterable
from pathlib import Path

import tomlkit

from controller.cli.guided.boxes import ask_buttons, ask_scanner
from controller.cli.guided.interview import Interview, Table
from controller.cli.guided.lines import ask_line
from controller.cli.guided.room import ask_screen, ask_tracker
from controller.cli.output import out
from controller.cli.prompts import Ended, Prompter
from devices.clock import RealClock
from devices.ports import SerialPort
from paradigms.loading.catalogue import load_protocol
from paradigms.walking.example_subject import on_paper
from paradigms.walking.walk import liquids_of, outline


def ask_for_rig(template: str, paradigm: str, folder: Path) -> str:
    """The rig file's text. If the user ends early, the finished parts are saved in `folder`."""
    protocol, subject = on_paper(load_protocol(paradigm))
    phases, clock = outline(protocol.plan(subject)), RealClock()
    interview = Interview(clock, Prompter(clock), functools.partial(SerialPort, clock))
    try:
        _ask_all(interview, liquids_of(phases))
    except (Ended, KeyboardInterrupt):
        if interview.tables:
            names = (folder / f"rig-unfinished-{number}.toml" for number in itertools.count(1))
            draft = next(name for name in names if not name.exists())
            draft.write_text(rig_text(template, interview.tables), "utf-8")
            out.print(f"The finished parts are in {draft}. The others are the template's.")
        raise
    return rig_text(template, interview.tables)


def _ask_all(interview: Interview, liquids: Iterable[str]) -> None:
    interview.prompter.say(
        "Have nobody in the scanner. No liquid will move, and only the ports that you name are "
        "opened. Ctrl-C ends this."
    )
    for liquid in liquids:
        interview.part(f"The {liquid} line", functools.partial(ask_line, interview, liquid))
    for title, ask in (
        ("The scanner", ask_scanner),
        ("The buttons", ask_buttons),
        ("The participant's screen", ask_screen),
        ("The eye tracker", ask_tracker),
    ):
        interview.part(title, functools.partial(ask, interview))


def rig_text(template: str, tables: Table) -> str:
    """The template with these answers in it. It keeps its comments, and none of its own lines."""
    document = tomlkit.parse(template)
    lines = document.get("lines", {})
    assert isinstance(lines, dict)
    for name in list(lines):
        if name not in tables.get("lines", {}):
            del lines[name]
        elif "syringe" not in tables["lines"][name]:
            del lines[name]["syringe"]
    _fill(document, tables)
    return document.as_string()


def _fill(table: Table, values: Table) -> None:
    for key, value in values.items():
        if key == "start":
            table[key] = inline = tomlkit.inline_table()
            inline.update(value)
        elif isinstance(value, dict) and key in table:
            _fill(table[key], value)
        else:
            table[key] = value
