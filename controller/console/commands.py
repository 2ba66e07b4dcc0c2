"""All that a page may ask for: the table of actions, and the console's own commands."""

import functools
import operator
from typing import Any, Literal

from controller.visit.actions.base import Command, Typed
from controller.visit.actions.table import ACTIONS


class CheckRig(Command, tag="check", frozen=True):
    doing = "Checking the rig"


class Open(Command, tag="open", frozen=True):
    doing = "Preparing the visit"
    subject: Typed
    protocol: str | None = None  # the first on offer
    anew: bool = False  # replaces the settings of a visit that was set up, and never begun
    session: Typed | None = None  # blank for the paradigm's first, or in a study without any
    same_person: bool = False  # with `anew`: they keep their lines, totals and levels
    confirmed: bool = False  # the operator has said that what looks like a slip is meant


class StoredVisitCommand(Command, frozen=True):
    subject: Typed
    session: Typed | None = None  # both are needed only to tell a person's visits apart
    task: Typed | None = None


class Resume(StoredVisitCommand, tag="resume", frozen=True):
    doing = "Preparing the visit"
    confirmed: bool = False


class OpenNextSession(StoredVisitCommand, tag="next_session", frozen=True):
    """Opens the session after this visit's, with its protocol."""

    doing = "Preparing the visit"
    confirmed: bool = False


class Remove(StoredVisitCommand, tag="remove", frozen=True):
    """Takes a visit off the list that was only set up, for nobody."""

    doing = "Removing the visit"


class Rename(Command, tag="rename", frozen=True):
    doing = "Correcting the ID"
    subject: Typed
    to: Typed
    leave_images: bool = False


class SetSession(StoredVisitCommand, tag="set_session", frozen=True):
    doing = "Moving the visit"
    to: Typed = ""


class Close(Command, tag="close", frozen=True):
    doing = "Closing the visit"


class Export(Command, tag="export", frozen=True):
    doing = "Exporting"


class Seen(Command, tag="seen", frozen=True):
    entry: int


class Training(Command, frozen=True):
    """A command that exists only with `--simulate`."""


class StartScanner(Training, tag="scanner", frozen=True):
    pass


class PressButtons(Training, tag="buttons", frozen=True):
    pass


class Strike(Training, tag="fault", frozen=True):
    name: Typed


class Speed(Training, tag="speed", frozen=True):
    times: Literal[1, 4, 16, 64]


_OWN = (
    CheckRig, Open, Resume, OpenNextSession, Remove, Rename, SetSession, Close, Export, Seen,
    StartScanner, PressButtons, Strike, Speed,
)  # fmt: skip
ANY_COMMAND: Any = functools.reduce(operator.or_, (*_OWN, *ACTIONS))  # their union, to decode
