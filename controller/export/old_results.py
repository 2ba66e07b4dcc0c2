"""Taking what is private out of the results that earlier releases' analyses saved."""

import re
from pathlib import Path
from typing import Any

from controller.export.ownership import explain
from controller.export.tsv import to_json
from labfiles.bids import read_json
from labfiles.errors import BadInput
from labfiles.layout import ANALYSES
from labfiles.privacy import with_public_images, without_paths
from labfiles.saving import save

_REASON = re.compile(r"^(sub-\S+ is excluded(?:, and left out| from the study)): .*", re.DOTALL)
_MASK_FILE = re.compile(r"\.\w+(?:\.gz)?(?= was resampled to the images' grid)")
_SCORES_FILE = re.compile(r"^.*\.\w+(?= has no row for )")
_DATE = re.compile(rb"\s*<dc:date>[^<]*</dc:date>")


def clean_old_results(out: Path) -> list[str]:
    """Format 1 held reasons, paths, files' names, and dates in figures. Returns the problems."""
    problems = []
    for path in (out / ANALYSES).rglob("results.json"):
        try:
            if (index := read_json(path)).get("format") == 1 and "analysis" in index:
                _clean(path, with_public_images(index, out))
        except BadInput as error:
            problems.append(f"{error.cause} Remove it, and run that analysis again.")
        except OSError as error:
            problems.append(explain(path, error))
    return problems


def _public(message: str) -> str:
    message = _SCORES_FILE.sub("A table of scores", _MASK_FILE.sub("", message))
    return without_paths(_REASON.sub(r"\1.", message))


def _clean(path: Path, index: dict[str, Any]) -> None:
    for figure in path.parent.glob("*.svg"):
        if figure.name in index.get("files", ()):
            save(figure, _DATE.sub(b"", figure.read_bytes()))
    for key in index.keys() & {"notes", "warnings"}:
        index[key] = [_public(str(one)) for one in index[key]]
    index["excluded"] = [{"subject": one["subject"]} for one in index.get("excluded", ())]
    save(path, to_json(index | {"format": 2}))
