"""How `--help` is laid out: the commands in the order of a study's work."""

import inspect
import re
from typing import Any

import typer
from typer.core import TyperGroup, TyperOption

STAGES = {
    "Design the experiment": ("init", "plan", "try", "simulate"),
    "Set up the rig": ("check", "scanner", "pump", "calibrate", "emulate"),
    "Scan": ("console", "run"),
    "Look after the dataset": (
        "status", "export", "series", "pair", "eye", "physio", "rename", "exclude",
    ),
    "Analyse and publish": ("analyze", "regressors", "share"),
}  # fmt: skip
_STAGE_OF = {name: stage for stage, names in STAGES.items() for name in names}


class StagedCommands(TyperGroup):
    """The top-level commands, under a heading for each stage. Each must be in `STAGES`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, command in self.commands.items():
            command.rich_help_panel = _STAGE_OF[name]  # type: ignore[attr-defined]
        _tidy(self)

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in _STAGE_OF if name in self.commands]


def _tidy(command: Any) -> None:
    """Let paragraphs wrap to the terminal, and show no `<bool>` after a flag, which takes none."""
    command.help = re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.cleandoc(command.help or ""))
    for parameter in command.get_params(typer.Context(command)):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    for below in getattr(command, "commands", {}).values():
        _tidy(below)
