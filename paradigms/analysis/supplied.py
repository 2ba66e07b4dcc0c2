"""Finding the analyses that a paradigm supplies, and running them.

A dataset only ever names a task. Code comes from pavctl, from an installed package, or from a file
that the user names; the copy of a paradigm that lies in a dataset is never run unasked.
"""

import pkgutil
import re
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from labfiles import bids, layout
from labfiles.errors import BadInput
from paradigms.analysis.findings import ROLES
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.results import INDEX, Finding, Results
from paradigms.loading import catalogue, plugins
from paradigms.loading.guard import GuardedPlan
from paradigms.loading.watchdog import Watchdog
from paradigms.plan.paradigm import Paradigm

_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_FILE_NAME = re.compile(r"\w[\w.+-]{0,99}")


def paradigm_of(dataset: Dataset) -> Paradigm[Any] | None:
    """The built-in or installed paradigm that the task was run with, or that has its name."""
    summaries = map(bids.read_json, layout.summaries(dataset.root).values())
    usual = (one.get("usual_task") for one in summaries if one.get("task") == dataset.task)
    task = str(next(filter(None, usual), dataset.task))
    known = task in catalogue.BUILT_IN.values() or task in plugins.installed()
    return catalogue.find_paradigm(task) if known else None


def named_paradigm(source: str) -> Paradigm[Any]:
    """The paradigm with this protocol's name, or in this Python file."""
    source = catalogue.BUILT_IN.get(source.lower(), source)
    return catalogue.find_paradigm(str(Path(source).resolve()) if Path(source).suffix else source)


def analysis_names(paradigm: Paradigm[Any] | None) -> list[str]:
    analyses = paradigm.analyses if paradigm else {}
    if not (hasattr(analyses, "keys") and all(_NAME.fullmatch(str(name)) for name in analyses)):
        raise BadInput(
            f"The paradigm's analyses are {analyses!r:.60}.",
            "Map names of lower-case letters, digits and _ to functions.",
        )
    return list(analyses)


def run_supplied(paradigm: Paradigm[Any], name: str, dataset: Dataset, **options: Any) -> Results:
    """Each of `options` goes to the parameter of that name. A lab's slips are told by line."""
    function = _call(paradigm, lambda: _resolved(paradigm, name))
    taken = signature(function).parameters
    for option in options.keys() - taken.keys():
        if options.pop(option):
            raise BadInput(
                f"The {name} analysis of '{paradigm.name}' takes no {option}.",
                "Leave out the options for that.",
            )
    results = _call(paradigm, lambda: function(dataset, **options))
    if problem := _problem(results):
        raise BadInput(f"The analysis {name} {problem}.", "Mend the paradigm.")
    assert isinstance(results, Results)
    return results


def _resolved(paradigm: Paradigm[Any], name: str) -> Callable[..., object]:
    given = paradigm.analyses[name]
    function: Callable[..., object] = (
        pkgutil.resolve_name(given) if isinstance(given, str) else given
    )
    if not callable(function):
        raise BadInput(f"The analysis {name} is {given!r:.60}.", "Give a function of the dataset.")
    return function


def _call(paradigm: Paradigm[Any], function: Callable[[], Any]) -> Any:
    if not isinstance(paradigm.plan, GuardedPlan):
        return function()
    return paradigm.plan.code.call(function, watchdog=Watchdog(float("inf")))


def _problem(results: object) -> str | None:
    """What keeps these results from being saved."""
    if not isinstance(results, Results):
        return f"returns {type(results).__name__}, and not Results"
    for part, kind in (("tables", pd.DataFrame), ("figures", Figure), ("files", bytes)):
        if not isinstance(named := getattr(results, part), dict):
            return f"must give its {part} as a dict by name"
        for name, content in named.items():
            if not _FILE_NAME.fullmatch(str(name)) or name == INDEX:
                return f"has {name!r} among its {part}, which cannot name a file of its own"
            if not isinstance(content, kind):
                return f"has {name!r} among its {part}, which is no {kind.__name__}"
    if not (isinstance(results.summary, dict) and isinstance(results.notes, list)):
        return "must give its summary as a dict, and its notes as a list"
    if taken := results.summary.keys() & {"format", "analysis", "task", "session", "simulated"}:
        return f"has {min(taken)!r} in its summary, which pavctl fills in"
    findings = results.findings
    if not (isinstance(findings, list) and all(isinstance(one, Finding) for one in findings)):
        return "must give its findings as a list of Finding"
    if strange := [one.role for one in findings if one.role not in ROLES]:
        return f"has a finding whose role is {strange[0]!r}, and not one of {', '.join(ROLES)}"
    for part in ("methods", "departures", "published"):
        texts = getattr(results, part)
        if not (isinstance(texts, list | tuple) and all(isinstance(one, str) for one in texts)):
            return f"must give its {part} as a list of texts"
    if lacking := [name for name in results.shown if name not in results.tables]:
        return f"shows {lacking[0]!r}, which is not among its tables"
    return None
