"""Each protocol that was run, as files under `code/` from which it can be run again."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit

from controller.bus.messages.lifecycle import Header
from controller.export.source import Source
from controller.study.sharing.draft import Draft
from controller.study.sharing.trial_list import clean_list, has_list
from controller.visit.opening.stored_code import FIRST_FILE, stored_code
from labfiles.layout import bids_label
from labfiles.privacy import holds_path
from paradigms.loading import catalogue
from paradigms.wording import files as wording_files

_PROTOCOL, _WORDING, _LIST = "protocol.toml", "wording.toml", "trials.tsv"
_Texts = tuple[tuple[str, str], ...]  # each file's name and text


@dataclass(frozen=True)
class Protocol:
    """The protocol of one launch."""

    task: str
    files: dict[str, str]  # each one's text, by its name
    settings: dict[str, Any]  # as they stand in its files
    left_out: list[str]


def protocol_of(source: Source, header: Header, shared: Collection[str]) -> Protocol:
    """A trial list names its pictures among the visit's `shared` files."""
    code, settings = header.code or stored_code(source.folder, source), header.settings or {}
    files, left_out = {}, []
    if has_list(header):
        settings = settings | {"trials": _LIST}
        files[_LIST] = clean_list(source, header, shared).decode()
    else:  # it may hold columns that the plan never read, or rows about other people
        read = (name.partition("-")[2] for name in header.inputs.values())
        left_out = [f"{name}, which the plan read" for name in read]
    local = [key for key, value in settings.items() if holds_path(value)]
    own_file = code is not None or holds_path(header.paradigm)
    values: dict[str, Any] = {"paradigm": FIRST_FILE if own_file else header.paradigm}
    values |= {"task": header.task} if header.usual_task else {}
    values |= {"wording": _WORDING} if header.wording else {}
    values |= _without_none({key: settings[key] for key in settings if key not in local})
    remarks = "".join(f"# {json.dumps(key)} was a path on the lab's computer.\n" for key in local)
    files[_PROTOCOL] = remarks + _toml({"format": catalogue.FORMAT} | values)
    if code is not None:
        files[FIRST_FILE] = code
    if header.wording:
        files[_WORDING] = _wording_text(header.wording)
    return Protocol(bids_label(header.task or ""), files, values, left_out)


class Protocols:
    """Visits that ran the same one share a folder, `code/TASK`. The next is `code/TASK-2`."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._visits: dict[str, dict[_Texts, dict[str, None]]] = {}  # by task

    def add(self, visit: str, protocol: Protocol) -> None:
        variants = self._visits.setdefault(protocol.task, {})
        variants.setdefault(tuple(protocol.files.items()), {})[visit] = None
        self._draft.left_out.update(protocol.left_out)
        self._draft.free_text.add_fields("setting", protocol.settings)
        if table := protocol.files.get(_LIST):
            self._draft.free_text.add_table(table.encode(), "trial list's column")

    def write(self) -> None:
        for task, variants in self._visits.items():
            for number, (files, visits) in enumerate(variants.items(), 1):
                folder = f"code/{task}" + f"-{number}" * (number > 1)
                self._draft.write(f"{folder}/visits.txt", "\n".join([*visits, ""]).encode())
                for name, text in files:
                    self._draft.write(f"{folder}/{name}", text.encode())
                    if name not in (_PROTOCOL, _LIST):
                        self._draft.to_read.append(f"{folder}/{name}")


def _toml(values: Mapping[str, Any]) -> str:
    """A no-break space is escaped, since pavctl reads a bare one as a slip of typing."""
    return tomlkit.dumps(values).replace("\xa0", "\\u00a0")


def _without_none(settings: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no such value: the setting is left out."""
    return {
        key: _without_none(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if value is not None
    }


def _wording_text(replaced: Mapping[str, str]) -> str:
    tables: dict[str, dict[str, str]] = {}
    for name, text in replaced.items():
        table, _, key = name.partition(".")
        tables.setdefault(table, {})[key] = text
    return _toml({"format": wording_files.FORMAT, "keep_english": True, **tables})
