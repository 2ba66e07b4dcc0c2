"""The errors that a user is meant to read."""

import importlib
import sys
from types import ModuleType


class ExplainedError(Exception):
    """An error with its cause and remedy as separate fields, so that no code need parse it."""

    def __init__(self, cause: str = "", remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class BadInput(ExplainedError):
    """Something typed or saved cannot be used."""


class Refused(ExplainedError):
    """A sound request that cannot be granted now. The remedy says what must happen first."""


def need_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which command installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        too_new = extra != "analysis" and sys.version_info >= (3, 13)  # for PsychoPy
        raise BadInput(
            f"This needs pavctl's '{extra}' extra ({error}).",
            f'In the pavctl folder, run: pip install ".[{extra}]"'
            + (" (with Python 3.11 or 3.12)" if too_new else ""),
        ) from error
