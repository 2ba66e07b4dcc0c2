"""The files that describe the whole dataset."""

import codecs
from collections.abc import Mapping
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export.sidecars import COLUMNS
from controller.export.tsv import Files, Row, to_json, to_tsv
from labfiles.errors import BadInput
from labfiles.text import read_text

BIDS_VERSION = "1.11.1"
DERIVATIVES = "derivatives/pavctl"
PARTICIPANTS = "participants.tsv"
_README = """\
# {name}

{warning}Recorded with pavctl. Task: {tasks}.

| Path | Holds |
|---|---|
| `sub-*/func/` | Each run's events, scanner pulses and eye tracking. Time zero is the first stored volume |
| `sub-*/beh/` | Ratings and tests |
| `stimuli/` | The pictures that the tables name |
| `derivatives/pavctl/` | Each participant's report, and tables of all attempts and doses |
| `sourcedata/` | The journals, from which `pavctl export` rebuilds all of the above |

A name with `attemptK` in it belongs to an attempt that ended early. Once its run is
completed, its pulses and eye data are in `derivatives/pavctl/`. Each table's columns are described
in the JSON file beside it.

Journals and reports hold dates and the operator's notes: read them before you share them.
"""  # noqa: E501
_WARNING = "**SIMULATED. Mock devices took part, and these are not measurements.**\n\n"


def dataset_files(out: Path, headers: Mapping[str, Header]) -> Files:
    """`headers` has the first header of each visit, by its name."""
    people = {name.partition("_")[0]: header for name, header in headers.items()}
    simulated = any(header.simulated for header in headers.values())
    tasks = ", ".join(sorted({header.task or "" for header in headers.values()}))
    name = tasks + (" (simulated)" if simulated else "")
    versions = sorted({header.software.get("pavctl", "n/a") for header in headers.values()})
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        **({"Keywords": ["simulated"]} if simulated else {}),
        "GeneratedBy": [{"Name": "pavctl", "Version": version} for version in versions],
    }
    derived = {"Name": f"Visit reports: {name}", "DatasetType": "derivative"}
    rows: list[Row] = [
        {"participant_id": subject}
        | ({"simulated": int(people[subject].simulated)} if simulated and subject in people else {})
        for subject in participants(out)
    ]
    files = {
        "dataset_description.json": to_json(description),
        f"{DERIVATIVES}/dataset_description.json": to_json(description | derived),
        PARTICIPANTS: to_tsv(rows, ["participant_id"]),
    }
    if simulated:
        files["participants.json"] = to_json({"simulated": {"Description": COLUMNS["simulated"]}})
    if not any(path.name != "README.md" for path in out.glob("README*")):  # BIDS allows one
        warning = _WARNING if simulated else ""
        files["README.md"] = _README.format(name=name, warning=warning, tasks=tasks).encode()
    return files


def participants(out: Path) -> list[str]:
    return sorted(path.name for path in out.glob("sub-*") if path.is_dir())


def enlist(path: Path, subjects: list[str]) -> None:
    """Append a row for each subject that the lab's own table lacks. No byte of it changes."""
    content = path.read_bytes()
    header, *rows = (line.split("\t") for line in read_text(path).split("\n"))
    columns = [name.strip('" ') for name in header]
    if "participant_id" not in columns or b"\0" in content or content.startswith(codecs.BOM_UTF16):
        raise BadInput(
            f"{path} is left as it is, since it is not a BIDS table: UTF-8, with tabs, and "
            f"participant_id in its first row. Mend it, and list {', '.join(subjects)}."
        )
    place = columns.index("participant_id")
    listed = {row[place].strip('" ') for row in rows if len(row) > place}
    newline = "\r\n" if b"\r\n" in content else "\n"
    added = "".join(
        "\t".join(subject if name == "participant_id" else "n/a" for name in columns) + newline
        for subject in subjects
        if subject not in listed
    )
    if added and path.is_symlink():  # such as git-annex's, into a store that must not change
        raise BadInput(
            f"{path} is left as it is, since it is a link to another file.",
            "Unlock it (git annex unlock) and run `pavctl export` again, or list "
            f"{', '.join(subject for subject in subjects if subject not in listed)} yourself.",
        )
    if added:
        with path.open("ab") as file:
            file.write((added if content.endswith((b"\n", b"\r")) else newline + added).encode())
