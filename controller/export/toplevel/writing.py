"""Writing the files that all visits share. The lab's own description and README are welcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export import ownership
from controller.export.ownership import Owner
from controller.export.toplevel.files import dataset_files, participants
from controller.export.toplevel.participants import (
    Roster,
    sidecar,
    update_lab_sidecar,
    update_lab_table,
)
from controller.export.tsv import to_json
from labfiles.errors import BadInput
from labfiles.layout import PARTICIPANTS, PARTICIPANTS_SIDECAR


@dataclass(frozen=True)
class Written:
    files: list[Path]
    problems: list[str]


def write_shared(out: Path, headers: Mapping[str, Header]) -> Written:
    """`headers` has the first header of each visit, by its name. Hold the dataset's lock."""
    owner, table = Owner(out, "dataset", keeps_links=True), out / PARTICIPANTS
    files, problems = dataset_files(out, headers), []
    described = PARTICIPANTS_SIDECAR
    columns: list[str] = []
    if owner.is_foreign(PARTICIPANTS, files[PARTICIPANTS]):
        roster = Roster.of(out, headers)
        people = [name for name in participants(out) if name in roster.headers]
        try:
            columns = update_lab_table(table, roster, people)
        except BadInput as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(ownership.explain(table, error))
        marked = ["simulated"] * any(header.simulated for header in headers.values())
        files[described] = to_json(sidecar(columns + marked))
        if not (columns or marked):
            del files[described]
    else:
        columns = files[PARTICIPANTS].decode().partition("\n")[0].split("\t")
    owner.write(files, prune=not problems)
    if out / described in owner.foreign:
        try:
            update_lab_sidecar(out / described, [name for name in columns if name != "simulated"])
        except BadInput as error:
            problems.append(str(error))
        except OSError as error:
            problems.append(ownership.explain(out / described, error))
    return Written(owner.written, owner.problems + problems)
