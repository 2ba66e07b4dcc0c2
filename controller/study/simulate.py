"""`pavctl simulate` as a function, which prints nothing."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from controller.export.dataset import export_visit
from controller.journal.folders import VisitFolder
from controller.study.status import Status
from controller.study.tables import Study
from labfiles.errors import BadInput, Refused


def simulate(
    protocol: str | os.PathLike[str],
    subject: str,
    out: str | os.PathLike[str],
    *,
    session: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    rig: str | os.PathLike[str] | None = None,
) -> Study:
    """Rehearse one visit on mock devices in virtual time, export it, and return its tables.

    `protocol` is a built-in name, a TOML file or a paradigm's Python file. `settings` are as with
    `--set`, such as `{"runs": 2, "mock.noise": 0}`. `rig` is a rig file to emulate; no port is
    opened. A visit that is already complete is only loaded.
    """
    # Here, so that `import pavctl` in a paradigm or a notebook does not load the whole controller.
    from controller.rehearsal.operator import SimulatedOperator
    from controller.rehearsal.simulation import prepare_simulation
    from controller.runtime.host import VirtualHost
    from controller.visit.conduct import conduct
    from controller.visit.open_visit import OpenVisit

    visit = prepare_simulation(
        os.fspath(protocol), str(subject), Path(out).expanduser().absolute(), seed,
        list(_assignments(settings or {})), Path(rig) if rig else None,
        session=None if session is None else str(session),
    )  # fmt: skip
    finished = visit.complete
    if not finished:
        with OpenVisit(visit, VirtualHost()) as opened:
            finished = conduct(opened, SimulatedOperator())
    export_visit(visit.out, folder := VisitFolder(visit.launch.folder))
    if not finished:
        last = opened.history.attempts[-1]
        raise Refused(
            f"{last.title.capitalize()} ended early. {last.end and last.end.problem}",
            "Call simulate again to carry on.",
        )
    return Study(Status.read(visit.out, only=folder))


def _assignments(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
            continue
        plain = os.fspath(value) if isinstance(value, os.PathLike) else value
        try:
            written = tomlkit.item(plain.tolist() if hasattr(plain, "tolist") else plain)
        except ValueError:
            raise BadInput(
                f"The setting {prefix}{key} cannot be {value!r}.",
                "Give a number, a text, True, False or a list, or leave the setting out.",
            ) from None
        yield f"{prefix}{key}={written.as_string()}"
