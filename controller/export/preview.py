"""What an export of one visit would give, with nothing written."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from controller.export.aliases import Aliases
from controller.export.dataset import export_of
from controller.export.images.placement import place
from controller.export.names import Names
from controller.export.ownership import Owner
from controller.export.salvage import damage_problems
from controller.export.source import Source
from controller.journal.folders import VisitFolder
from controller.journal.stamp import check_nothing_lost


@dataclass(frozen=True)
class Preview:
    source: Source
    files: Mapping[str, bytes]
    damage: list[str]  # each with its remedy


def preview(out: Path, folder: Path) -> Preview:
    check_nothing_lost(out, VisitFolder(folder))
    source = Source.open(folder)
    subject = export_of(out, source, Aliases(out, source))
    if source.headers and source.header.task:
        subject.build(Names(source, place(out, source)))
    stale = Owner(out, source.visit.name).stale(subject.files)
    return Preview(source, subject.files, damage_problems(out, subject, stale) + subject.unreadable)
