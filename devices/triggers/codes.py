"""Which code each event puts on the marker lines."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

Named = tuple[str, int | None]  # an event's name, and its step's own code if that has one


@dataclass(frozen=True)
class Code:
    value: int
    event: str


class Codebook:
    """A step's own code comes first, then the rig's for that name, then an automatic one.

    An automatic code is made from the name, so that it does not depend on what else a plan holds.
    If it is taken, the next free one serves. Without `allowed` codes, nothing is marked.
    The rig's codes fit a name in any case, since a rig file's keys are read in lower case.
    """

    def __init__(
        self,
        allowed: Sequence[int] = (),
        by_event: Mapping[str, int] | None = None,
        foreseen: Iterable[Named] = (),
    ) -> None:
        self._allowed, foreseen = allowed, set(foreseen)
        self._of_rig = {name.lower(): value for name, value in (by_event or {}).items()}
        self._automatic: dict[str, int] = {}
        self._taken = {*self._of_rig.values(), *(own for _, own in foreseen if own)}
        self.without_own: list[str] = []  # events that share a code, since none was free
        # Names get their first choice before any that must give way take a second.
        names = sorted({name for name, own in foreseen if not (own or self._known(name))})
        for name in names if allowed else ():
            if self._choices(name)[0] not in self._taken:
                self._assign(name)
        codes = {code for name, own in sorted(foreseen, key=str) if (code := self.code(name, own))}
        self.listed = sorted(codes, key=lambda code: (code.value, code.event))

    def code(self, event: str | None, own: int | None = None) -> Code | None:
        if not (event and self._allowed):
            return None
        return Code(own or self._known(event) or self._assign(event), event)

    def _known(self, event: str) -> int | None:
        return self._of_rig.get(event.lower()) or self._automatic.get(event)

    def _assign(self, event: str) -> int:
        choices = self._choices(event)
        value = next((value for value in choices if value not in self._taken), choices[0])
        if value in self._taken:
            self.without_own.append(event)
        self._taken.add(value)
        self._automatic[event] = value
        return value

    def _choices(self, event: str) -> list[int]:
        first = zlib.crc32(event.encode()) % len(self._allowed)
        return [*self._allowed[first:], *self._allowed[:first]]
