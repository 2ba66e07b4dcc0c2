"""Gathers the commands, and turns errors into a message and an exit status."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from controller.cli import commands
from controller.cli.help_layout import StagedCommands
from controller.cli.streams import allow_any_character
from devices.errors import DeviceError
from labfiles.errors import BadInput, Refused
from labfiles.saving import write_remedy


def build_app(command: str | None = None) -> typer.Typer:
    """Build the command line.

    If `command` has a module of its name, only that is loaded, which starts it sooner.
    """
    app = typer.Typer(
        cls=StagedCommands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in names else names:
        importlib.import_module(f"{commands.__name__}.{name}").register(app)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pavctl {version('pavctl')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Pavlovian conditioning in an MRI scanner: cues, juice, pulses and pupil, all journalled."""


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 1 when a check failed or a run ended early, 2 on bad input."""
    allow_any_character()
    try:
        first = next(iter(sys.argv[1:] if arguments is None else arguments), None)
        build_app(first)(args=arguments, prog_name="pavctl")
    except (BadInput, Refused, DeviceError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BadInput) else 1)
    except OSError as error:
        print(
            f"Error: {error.filename or 'a file'}: {error.strerror or error}. "
            f"{write_remedy(error)} Then run the command again.",
            file=sys.stderr,
        )
        sys.exit(1)
