"""The files that describe a shared copy as a whole."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export.toplevel import files as exported
from controller.export.toplevel import participants
from controller.export.toplevel.lab_table import ID
from controller.export.tsv import Row, columns_of, to_json, to_tsv
from controller.study.sharing import fields
from controller.study.sharing.draft import Draft
from controller.study.sharing.lab_files import public_fields
from labfiles import bids
from labfiles.errors import BadInput
from labfiles.layout import DERIVATIVES, PARTICIPANTS, PARTICIPANTS_SIDECAR, people
from labfiles.manifest import Manifest, digest
from labfiles.tables import heading_key
from paradigms.analysis.reading.participants import exclusions, read_participants

README = "README.md"
_DESCRIPTION = "dataset_description.json"
_README = """\
# {name}

{warning}Recorded with pavctl. Each table's columns are described in the JSON file beside it.

| Path | Holds |
|---|---|
| `sub-*/func/` | Each run's events and recordings. Time zero is the first stored volume |
| `sub-*/beh/` | Ratings and tests |
| `stimuli/` | The pictures and sounds that the tables name |
| `code/` | Each protocol that was run, with a list of its visits |
| `derivatives/pavctl/` | Each visit's summary, and the files of runs that have no place in `sub-*/` |

A name with `attemptK` in it belongs to an attempt that ended early or was set aside.
pavctl's analyses leave out the people whose `excluded` in `participants.tsv` is `yes`.
"""  # noqa: E501


def write_description(root: Path, headers: Mapping[str, Header], draft: Draft) -> None:
    """`headers` has the first header of each visit in the copy, by its name."""
    ours = exported.description(headers.values())
    theirs = bids.read_json(path) if (path := root / _DESCRIPTION).exists() else {}
    theirs = {
        key: value for key, value in theirs.items() if key in fields.DATASET or key not in ours
    }
    whole = ours | public_fields(theirs, fields.DATASET, "dataset", draft)
    simulated = any(header.simulated for header in headers.values())
    if simulated and "simulated" not in str(whole["Name"]):
        whole["Name"] = f"{whole['Name']} (simulated)"
    draft.write(_DESCRIPTION, to_json(whole))
    derived = {"Name": f"Visit summaries: {whole['Name']}", "DatasetType": "derivative"}
    draft.write(f"{DERIVATIVES}/{_DESCRIPTION}", to_json(ours | derived))
    readme = _README.format(name=whole["Name"], warning=exported.SIMULATED * simulated)
    draft.write(README, readme.encode())


def has_our_readme(root: Path) -> bool:
    """Whether the dataset's README is as an export wrote it."""
    written = Manifest.read(root, "dataset").files.get(README, ())
    return (root / README).is_file() and digest((root / README).read_bytes()) in written


def write_participants(
    root: Path, headers: Mapping[str, Header], keep: Collection[str], draft: Draft
) -> None:
    """pavctl's own columns, those that are usual in BIDS, and those that the lab would `keep`."""
    listed, excluded = read_participants(root), exclusions(root)
    present = list(dict.fromkeys(key for row in listed.values() for key in row.cells))
    wanted = {*fields.PARTICIPANT_COLUMNS, *map(heading_key, keep)}
    columns = [name for name in present if name in wanted and name != ID]
    ours = participants.Roster.of(root, headers).rows(f"sub-{one}" for one in people(draft.folder))
    rows: list[Row] = []
    for row in ours:
        theirs = listed.get(subject := str(row[ID]).removeprefix("sub-"))
        cells = {name: theirs[name] for name in columns if theirs and not theirs.is_missing(name)}
        draft.free_text.add_fields("participants' column", cells)
        base = {name: row[name] for name in row if name == ID or name not in columns}
        rows.append(base | cells | {participants.EXCLUDED: "yes" if subject in excluded else "no"})
    draft.write(PARTICIPANTS, to_tsv(rows, [ID, *columns]))
    kept = columns_of(rows, columns)
    draft.left_out.update(f"participants' column {name}" for name in present if name not in kept)
    draft.write(PARTICIPANTS_SIDECAR, to_json(_described(root, kept, draft)))


def check_columns(root: Path, keep: Collection[str]) -> None:
    present = {key for row in read_participants(root).values() for key in row.cells}
    for name in keep:
        if heading_key(name) not in present:
            raise BadInput(
                f"{root / PARTICIPANTS} has no column '{name}'.",
                f"It has: {', '.join(sorted(present)) or 'none'}.",
            )


def _described(root: Path, columns: Sequence[str], draft: Draft) -> dict[str, object]:
    ours = participants.sidecar(columns)
    theirs = bids.read_json(path) if (path := root / PARTICIPANTS_SIDECAR).exists() else {}
    theirs = {heading_key(name): entry for name, entry in theirs.items()}
    own = {name: theirs[name] for name in columns if theirs.get(name) not in (None, ours.get(name))}
    return ours | public_fields(own, (), "description of", draft, columns)
