"""Where each file of a dataset lies, and how its tables are read.

A path that is a `str` starts at the top of the dataset.
"""

import csv
import re
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from labfiles.errors import BadInput
from labfiles.text import read_bytes

if TYPE_CHECKING:
    import pandas as pd

SOURCES = "sourcedata"
SIMULATED_RIG = f"{SOURCES}/rig"  # a simulation's stand-in for a rig's state folder
EXCLUSIONS = f"{SOURCES}/exclusions.json"
ALIASES = f"{SOURCES}/aliases.tsv"  # the published names of pictures and sounds
DERIVATIVES = "derivatives/pavctl"
ANALYSES = "derivatives/pavctl-analysis"
PAIRS = "pairs.json"  # in a visit's folder: what `pavctl pair` was told
BOOKKEEPING = ".pavctl"  # locks, and what each export wrote and was made from
MEDIA = "stimuli"  # pictures and sounds: at the top, and in each visit's folder
PARTICIPANTS, PARTICIPANTS_SIDECAR = "participants.tsv", "participants.json"
# Starts a group in participants.tsv. A bare number could be mistaken for an entry of the lab's own.
GROUP_PREFIX = "counterbalance-"
MISSING = "n/a"
SUMMARY = "_summary.json"


def bids_label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


def report_path(root: Path, key: str) -> Path:
    """The report of the visit with this `VisitPaths.key`."""
    return root / DERIVATIVES / f"sub-{key}.html"


@dataclass(frozen=True)
class VisitPaths:
    """The paths of one visit: one person doing one task in one session.

    Its journals are in `sourcedata/sub-ID`, or `ses-LABEL` inside it. Each further task has a
    `task-NAME` inside the first one's folder. That `path` gives the ID and the session.
    """

    path: Path

    @classmethod
    def at(
        cls, root: Path, subject: str, session: str | None = None, further_task: str | None = None
    ) -> Self:
        labels = {"sub": subject, "ses": session, "task": further_task and bids_label(further_task)}
        return cls(Path(root, SOURCES, *(f"{key}-{one}" for key, one in labels.items() if one)))

    @classmethod
    def all_in(cls, root: Path) -> list[Self]:
        """Each folder that may hold a visit, in the order of their paths."""
        patterns = ("sub-*", "sub-*/task-*", "sub-*/ses-*", "sub-*/ses-*/task-*")
        found = (path for pattern in patterns for path in (root / SOURCES).glob(pattern))
        return [cls(path) for path in sorted(found)]

    @cached_property
    def _parts(self) -> dict[str, str]:
        parts, path = {}, self.path
        for entity in ("task", "ses"):
            if path.name.startswith(f"{entity}-"):
                parts[entity], path = path.name.removeprefix(f"{entity}-"), path.parent
        return {"sub": path.name.removeprefix("sub-")} | dict(reversed(parts.items()))

    @property
    def subject(self) -> str:
        return self._parts["sub"]

    @property
    def session(self) -> str | None:
        return self._parts.get("ses")

    @property
    def further_task(self) -> str | None:
        """The task in the folder's name. None for the first task of its session."""
        return self._parts.get("task")

    @property
    def name(self) -> str:
        """Unique in the dataset: `sub-01`, `sub-01_ses-2`, or `sub-01_ses-2_task-recall`."""
        return "_".join(f"{entity}-{label}" for entity, label in self._parts.items())

    @property
    def key(self) -> str:
        """The name without `sub-`. For a first task without a session, that is the ID."""
        return self.name.removeprefix("sub-")

    @property
    def data_folder(self) -> str:
        """The folder of its BIDS files: `sub-01` or `sub-01/ses-2`."""
        return f"sub-{self.subject}" + (f"/ses-{self.session}" if self.session else "")

    @property
    def title(self) -> str:
        """The visit's name for people, without its task: `sub-01` or `sub-01 ses-2`."""
        return self.data_folder.replace("/", " ")

    @property
    def report(self) -> str:
        return report_path(Path(), self.key).as_posix()

    @property
    def accounts(self) -> str:
        """How the paths of the tables about the whole visit begin."""
        return f"{DERIVATIVES}/{self.data_folder}/{self.name}"

    @property
    def summary(self) -> str:
        return self.accounts + SUMMARY


def people(root: Path, under: str = "") -> list[str]:
    """The IDs that have a folder at the top of the dataset, or `under` one of its folders."""
    return sorted(path.name.removeprefix("sub-") for path in (root / under).glob("sub-*/"))


def summaries(root: Path, data_folder: str | None = None) -> dict[str, Path]:
    """The exported summaries by their visit's name: all, or those of one `data_folder`."""
    folders = [data_folder] if data_folder else ["sub-*", "sub-*/ses-*"]
    found = (path for one in folders for path in root.glob(f"{DERIVATIVES}/{one}/sub-*{SUMMARY}"))
    return {path.name.removesuffix(SUMMARY): path for path in found}


def images(root: Path, subject: str) -> list[Path]:
    """A person's converted BOLD images and their sidecars, of every session."""
    folder = root / f"sub-{subject}"
    return [*folder.glob("func/sub-*_bold.*"), *folder.glob("ses-*/func/sub-*_bold.*")]


def files_of(root: Path, subject: str, ending: str) -> tuple[list[Path], list[Path]]:
    """A person's files with a name that ends so: the raw ones, and those in the derivatives."""
    raw, derived = (
        sorted((top / f"sub-{subject}").rglob(f"sub-*{ending}"))
        for top in (root, root / DERIVATIVES)
    )
    return raw, derived


def parse_tsv(content: bytes, **options: Any) -> "pd.DataFrame":
    """A table by the rules of BIDS: tabs, no quoting, and only `n/a` for a missing value."""
    import pandas as pd

    options = {"quoting": csv.QUOTE_NONE, "keep_default_na": False, "low_memory": False} | options
    table: pd.DataFrame = pd.read_csv(BytesIO(content), sep="\t", na_values=[MISSING], **options)
    return table


def read_tsv(path: Path, remedy: str) -> "pd.DataFrame":
    """A table that pavctl or fMRIPrep wrote, as text, indexed by row number."""
    as_text = {"dtype": str, "header": None, "na_filter": False, "skip_blank_lines": False}
    try:
        table = parse_tsv(read_bytes(path, limit_mb=200), quoting=csv.QUOTE_MINIMAL, **as_text)
    except ValueError as error:
        raise BadInput(f"{path} is not UTF-8 with tabs ({str(error).strip()}).", remedy) from None
    table.index += 1
    table = table.set_axis(list(table.iloc[0]), axis="columns")
    if table.columns.has_duplicates:
        raise BadInput(f"{path} has two columns with the same heading.", remedy)
    return table[table.ne("").any(axis=1)].iloc[1:]
