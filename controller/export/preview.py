"""What an export of one visit would give, with nothing written."""

from dataclasses import dataclass
from pathlib import Path

from controller.export.dataset import visit_headers
from controller.export.images.placement import place
from controller.export.names import Names
from controller.export.ownership import Owner
from controller.export.pictures import Stimuli
from controller.export.salvage import damage_problems
from controller.export.source import Source
from controller.export.subject import Subject
from controller.export.tsv import Files


@dataclass(frozen=True)
class Preview:
    files: Files
    damage: list[str]  # each with its remedy


def preview(out: Path, folder: Path) -> Preview:
    source = Source.open(folder)
    subject = Subject(source, Stimuli(out, folder, list(visit_headers(out))))
    if source.headers and source.header.task:
        subject.build(Names(source, place(out, source)))
    stale = Owner(out, source.visit.name).stale(subject.files)
    return Preview(subject.files, damage_problems(source, stale) + subject.unreadable)
