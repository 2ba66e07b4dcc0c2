"""What an analysis hands back, and how that is kept on disk."""

import io
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from labfiles.bids import read_json
from labfiles.errors import BadInput
from labfiles.layout import ANALYSES
from labfiles.privacy import with_public_images, without_paths
from labfiles.saving import save
from labfiles.settings import check_format
from paradigms.analysis.findings import Finding as Finding
from paradigms.analysis.findings import concluded
from paradigms.analysis.methods import methods_text
from paradigms.analysis.reading.dataset import Dataset

if TYPE_CHECKING:  # a paradigm imports this module, also in the engine
    import pandas as pd
    from matplotlib.figure import Figure

FORMAT = 2
INDEX, METHODS = "results.json", "methods.txt"


@dataclass
class Results:
    summary: dict[str, Any] = field(default_factory=dict)
    """Headline values and settings: the top level of the JSON."""
    findings: list[Finding] = field(default_factory=list)
    tables: "dict[str, pd.DataFrame]" = field(default_factory=dict)
    """Saved as NAME.tsv."""
    shown: Sequence[str] = ()
    """The tables to print as well."""
    figures: "dict[str, Figure]" = field(default_factory=dict)
    """Saved as NAME.png and NAME.svg."""
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Who or what was left out, and why."""
    findings_shown: bool = True
    """False where there are too many to print, and a table sums them up."""
    methods: Sequence[str] = ()
    """Sentences on what was run. The tests and their correction are added from the findings."""
    departures: Sequence[str] = ()
    """Sentences on where and why that departs from the paper."""
    published: Sequence[str] = ()
    """The tables and figures that are the paper's own. They come only with `--as-published`."""


def reported(results: Results, as_published: bool) -> Results:
    """The results as they are printed and saved: corrected, and the paper's parts only if asked."""
    hidden = () if as_published else results.published
    asked = [one for one in results.findings if as_published or one.role != "published"]
    methods = methods_text(asked, results.methods, results.departures)
    return replace(
        results,
        summary=results.summary | {"as_published": as_published, "methods": methods},
        findings=concluded(results.findings, as_published),
        tables={name: one for name, one in results.tables.items() if name not in hidden},
        shown=[name for name in results.shown if name not in hidden],
        figures={name: one for name, one in results.figures.items() if name not in hidden},
        files={METHODS: methods.encode()} | results.files,
    )


def over_trials(results: Results, dataset: Dataset) -> bool:
    """Whether the default tests have trials as their unit, for lack of a group."""
    tests = [one for one in results.findings if one.role != "published" and not isnan(one.p)]
    alone = len(dataset.subjects) == 1
    return bool(tests) and all(alone or one.question.startswith("one_person's") for one in tests)


def _with_sample(results: Results, dataset: Dataset) -> Results:
    """The results, with what a reader must know of these data at the top of their methods."""
    people = f"{len(dataset.subjects)} people" if len(dataset.subjects) != 1 else "one person"
    left_out = f", without {len(dataset.excluded)} excluded" if dataset.excluded else ""
    source = "were simulated for" if dataset.simulated else "came from"
    sentences = [f"They {source} {people}{left_out}."]
    if dataset.pooled:
        sentences.append(f"Visits were pooled that differ in: {', '.join(dataset.pooled)}.")
    if over_trials(results, dataset):
        sentences.append("The tests ran over trials, and say nothing of other people.")
    return replace(results, methods=[*sentences, *results.methods])


def analysis_folder(dataset: Dataset, analysis: str) -> Path:
    folder = dataset.root / ANALYSES / f"{dataset.task}-{analysis}"
    if dataset.session is None:
        return folder
    return folder / (f"ses-{dataset.session}" if dataset.session else "no-session")


def results_folder(dataset: Dataset, analysis: str, out: Path | None) -> Path:
    """Where results go. Refuses a folder in which they could replace someone else's files."""
    if out is None:
        alone = dataset.narrowed and len(dataset.subjects) == 1
        who = f"sub-{dataset.subjects[0]}" if alone else "subset" if dataset.narrowed else "group"
        return analysis_folder(dataset, analysis) / who
    if out.exists() and not out.is_dir():
        raise BadInput(f"--out {out} is a file.", "Give a folder.")
    if (out / INDEX).exists():
        earlier = read_json(out / INDEX)
        ours = {"analysis": analysis, "task": dataset.task, "session": dataset.session}
        for key, value in ours.items():
            if earlier.get(key) != value:
                raise BadInput(
                    f"{out} holds the results of another {key}.", "Choose another --out."
                )
    elif any(path.is_file() and path.name[0] != "." for path in out.glob("*")):
        raise BadInput(f"{out} holds other files.", "Give --out a new or empty folder.")
    return out


def index_of(results: Results, dataset: Dataset, analysis: str) -> dict[str, Any]:
    results = reported(_with_sample(results, dataset), dataset.as_published)
    return {
        "format": FORMAT,
        "pavctl": version("pavctl"),
        "analysis": analysis,
        "task": dataset.task,
        "session": dataset.session,
        "simulated": dataset.simulated,
        **results.summary,
        "statistics": [asdict(finding) for finding in results.findings],
        "notes": _publishable([*dataset.exclusion_notes(), *results.notes], dataset),
        "excluded": [{"subject": one} for one in dataset.excluded],
        "warnings": _publishable(dataset.warnings, dataset),
    }


def _publishable(messages: Sequence[str], dataset: Dataset) -> list[str]:
    """A file of the dataset is named from the dataset's top, and no other path is given."""
    return [without_paths(str(one).replace(f"{dataset.root}{os.sep}", "")) for one in messages]


def save_results(
    results: Results, dataset: Dataset, analysis: str, out: Path | None = None
) -> dict[str, Any]:
    """Write everything, in place of this analysis's earlier results. Returns the index."""
    folder = results_folder(dataset, analysis, out)
    whole = reported(_with_sample(results, dataset), dataset.as_published)
    files = _render(whole, dataset.simulated)
    index = index_of(results, dataset, analysis) | {"files": sorted(files)}
    if (folder / INDEX).exists():
        earlier = read_json(folder / INDEX)
        check_format(earlier.get("format"), FORMAT, folder / INDEX)
        stale = set(map(str, earlier.get("files", ()))) - files.keys()
        for path in list(folder.rglob("*")):
            if path.relative_to(folder).as_posix() in stale:
                path.unlink()
    # The index goes first, so that a folder left half written is still known to be ours.
    public = msgspec.json.encode(with_public_images(index, dataset.root), enc_hook=_plain)
    save(folder / INDEX, msgspec.json.format(public) + b"\n")
    for name, content in files.items():
        save(folder / name, content)
    if out is None:
        _describe(dataset.root / ANALYSES)
    return index | {"folder": str(folder)}


def _render(results: Results, simulated: bool) -> dict[str, bytes]:
    import pandas as pd
    from matplotlib import rc_context

    files = dict(results.files)
    tables = dict(results.tables)
    if results.findings:
        tables["statistics"] = pd.DataFrame(results.findings)
    for name, table in tables.items():
        marked = table.assign(simulated=1) if simulated else table
        marked = marked.assign(as_published=1) if name in results.published else marked
        files[f"{name}.tsv"] = marked.to_csv(
            sep="\t", index=False, na_rep="n/a", float_format="%.6g", lineterminator="\n"
        ).encode()
    for name, figure in results.figures.items():
        marks = ["As published"] * (name in results.published) + ["Simulated data"] * simulated
        if marks:
            figure.supxlabel(". ".join(marks), x=0.995, ha="right", color="firebrick", size=9)
        for kind in ("png", "svg"):
            with rc_context({"svg.hashsalt": name}):  # the same results give the same file
                figure.savefig(
                    picture := io.BytesIO(), format=kind, dpi=150, metadata={"Date": None}
                )
            files[f"{name}.{kind}"] = picture.getvalue()
    return files


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _describe(derivative: Path) -> None:
    description = {
        "Name": "pavctl analyses",
        "BIDSVersion": "1.11.1",
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "pavctl", "Version": version("pavctl")}],
    }
    content = msgspec.json.format(msgspec.json.encode(description)) + b"\n"
    save(derivative / "dataset_description.json", content)
