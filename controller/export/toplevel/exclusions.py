"""Who is left out of the analyses, and why: a list of decisions that only grows."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from labfiles.errors import BadInput
from labfiles.layout import EXCLUSIONS
from labfiles.saving import save
from labfiles.settings import check_format
from labfiles.text import read_text

FORMAT = 1


class Decision(msgspec.Struct, frozen=True):
    subject: str
    excluded: bool  # False takes an exclusion back
    reason: str
    when: str


class _Stored(msgspec.Struct):
    format: int
    decisions: list[Decision]


@dataclass(frozen=True)
class Exclusions:
    decisions: tuple[Decision, ...] = ()

    @classmethod
    def read(cls, out: Path) -> "Exclusions":
        if not ((path := out / EXCLUSIONS).exists() or path.is_symlink()):
            return cls()
        text = read_text(path)
        try:
            check_format(msgspec.json.decode(text, type=dict).get("format"), FORMAT, path)
            return cls(tuple(msgspec.json.decode(text, type=_Stored).decisions))
        except msgspec.DecodeError as error:
            raise BadInput(
                f"{path} is damaged ({error}), so it is not known who is excluded.",
                "Restore it from a copy, or move it away and exclude those people again.",
            ) from None

    def save(self, out: Path) -> None:
        stored = msgspec.json.encode(_Stored(FORMAT, list(self.decisions)))
        save(out / EXCLUSIONS, msgspec.json.format(stored) + b"\n", durable=True)

    def reason(self, subject: str) -> str | None:
        """None unless the latest decision excludes them."""
        theirs = [decision for decision in self.decisions if decision.subject == subject]
        return theirs[-1].reason if theirs and theirs[-1].excluded else None

    def reasons_ever(self, subject: str) -> list[str]:
        return [one.reason for one in self.decisions if one.subject == subject and one.excluded]
