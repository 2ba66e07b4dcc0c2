"""Who is left out of the analyses, and why: a list of decisions that only grows."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from labfiles.errors import BadInput
from labfiles.layout import EXCLUSIONS
from labfiles.saving import save
from labfiles.settings import check_format
from labfiles.text import read_text

FORMAT = 2


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    subject: str
    excluded: bool  # False takes an exclusion back
    reason: str
    when: str
    withdrew: bool | None = None  # None if it was made in format 1, which did not ask


class _Stored(msgspec.Struct):
    format: int
    decisions: list[Decision]
    crc32: int | None = None  # of the decisions, from format 2 on


def _checksum(decisions: Sequence[Decision]) -> int:
    return zlib.crc32(msgspec.json.encode(decisions))


@dataclass(frozen=True)
class Exclusions:
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def read(cls, out: Path) -> "Exclusions":
        if not ((path := out / EXCLUSIONS).exists() or path.is_symlink()):
            return cls()
        text, problem = read_text(path), "it does not fit its checksum"
        try:
            check_format(msgspec.json.decode(text, type=dict).get("format"), FORMAT, path)
            stored = msgspec.json.decode(text, type=_Stored)
            if stored.crc32 == _checksum(stored.decisions) or (
                stored.format == 1 and stored.crc32 is None
            ):
                return cls(tuple(stored.decisions))
        except msgspec.DecodeError as error:
            problem = str(error)
        raise BadInput(
            f"{path} is damaged ({problem}), so it is not known who is excluded.",
            "Restore it from a copy, or move it away and exclude those people again.",
        )

    def save(self, out: Path) -> None:
        stored = _Stored(FORMAT, list(self.decisions), _checksum(self.decisions))
        content = msgspec.json.format(msgspec.json.encode(stored)) + b"\n"
        save(out / EXCLUSIONS, content, durable=True)

    @property
    def in_force(self) -> dict[str, Decision]:
        """The latest decision about each person, by subject, if it excludes them."""
        latest = {decision.subject: decision for decision in self.decisions}
        return {subject: one for subject, one in latest.items() if one.excluded}

    def knows(self, subject: str) -> bool:
        return any(decision.subject == subject for decision in self.decisions)

    def published_reasons(self, subject: str) -> list[str]:
        """The reasons that an earlier release also wrote into participants.tsv."""
        theirs = (one for one in self.decisions if one.subject == subject and one.excluded)
        return [one.reason for one in theirs if one.withdrew is None]
