"""The files that describe the whole dataset."""

from collections.abc import Collection, Mapping
from pathlib import Path

from controller.bus.messages.lifecycle import Header
from controller.export.toplevel.participants import Roster, sidecar
from controller.export.tsv import Files, columns_of, to_json, to_tsv
from labfiles.layout import DERIVATIVES, PARTICIPANTS, PARTICIPANTS_SIDECAR, people

BIDS_VERSION = "1.11.1"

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

Journals and reports hold dates and the operator's notes. `pavctl share` writes a copy without them.
"""  # noqa: E501
SIMULATED = "**SIMULATED. Mock devices took part, and these are not measurements.**\n\n"


def _tasks(headers: Collection[Header]) -> str:
    return ", ".join(sorted({header.task or "" for header in headers}))


def description(headers: Collection[Header]) -> dict[str, object]:
    """The content of dataset_description.json."""
    simulated = any(header.simulated for header in headers)
    versions = sorted({header.software.get("pavctl", "n/a") for header in headers})
    return {
        "Name": _tasks(headers) + (" (simulated)" if simulated else ""),
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        **({"Keywords": ["simulated"]} if simulated else {}),
        "GeneratedBy": [{"Name": "pavctl", "Version": version} for version in versions],
    }


def dataset_files(out: Path, headers: Mapping[str, Header]) -> Files:
    """`headers` has the first header of each visit, by its name."""
    simulated = any(header.simulated for header in headers.values())
    described, tasks = description(headers.values()), _tasks(headers.values())
    name = described["Name"]
    derived = {"Name": f"Visit reports: {name}", "DatasetType": "derivative"}
    rows = Roster.of(out, headers).rows(participants(out))
    files = {
        "dataset_description.json": to_json(described),
        f"{DERIVATIVES}/dataset_description.json": to_json(described | derived),
        PARTICIPANTS: to_tsv(rows, ["participant_id"]),
        PARTICIPANTS_SIDECAR: to_json(sidecar(columns_of(rows))),
    }
    if not any(path.name != "README.md" for path in out.glob("README*")):  # BIDS allows one
        warning = SIMULATED if simulated else ""
        files["README.md"] = _README.format(name=name, warning=warning, tasks=tasks).encode()
    return files


def participants(out: Path) -> list[str]:
    return [f"sub-{subject}" for subject in people(out)]
