"""What an experiment supplies, and what it is given."""

import random
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Generic, TypeVar

from PIL.Image import Image

from labfiles.errors import BadInput
from labfiles.settings import Settings
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.results import Results
from paradigms.media.sounds import Sound
from paradigms.plan.earlier import EarlierRecord, EarlierVisit, earlier_records
from paradigms.plan.overview import Overview
from paradigms.plan.participant import Guesser, Participant, Traits
from paradigms.plan.steps import Plan
from paradigms.wording.phrases import Texts

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Subject:
    """The only source of chance in a plan, so that it can be replayed."""

    id: str
    seed: int = 0
    session: str | None = None  # this visit's label. It changes neither `rng` nor `group`
    visits: tuple[EarlierVisit, ...] = field(default=(), hash=False, repr=False)  # oldest first

    def earlier(self, session: str | None, task: str | None = None) -> tuple[EarlierRecord, ...]:
        """The records of this person's earlier visit, in order: of one task, or of all of them.

        If that visit is missing or unfinished, the present one is refused before it starts.
        """
        label = None if session is None else str(session)
        return earlier_records(self.id, self.visits, label, task)

    def rng(self, purpose: str) -> random.Random:
        """A stream of its own for each purpose: changing one leaves the others alone."""
        return random.Random(f"{self.id}/{self.seed}/{purpose}")

    def group(self, groups: int) -> int:
        """The person's counterbalancing group. IDs that end in consecutive numbers take turns."""
        digits = self.id[len(self.id.rstrip("0123456789")) :]
        return (int(digits) if digits else zlib.crc32(self.id.encode())) % groups


@dataclass(frozen=True)
class Paradigm(Generic[S]):
    name: str  # also the BIDS task label. A protocol's key `task` replaces it
    settings: type[S]
    plan: Callable[[S, Subject], Plan]
    stimuli: Callable[[S], Mapping[str, Image]] = field(default=lambda _: {})
    participant: Callable[[Traits, random.Random], Participant] = Guesser
    columns: Mapping[str, str] = field(default_factory=dict)  # what each column of ours means
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    methods: Callable[[S], str] | None = None  # a few sentences on the design, for the report
    # The plan copes with an empty Answer to any question, so resuming need assume none.
    takes_empty_answers: bool = False
    texts: Texts | Sequence[Texts] = field(default=(), kw_only=True)  # for the wording file
    # Those that the plan passes to `liquid_name`.
    liquid_names: Callable[[S], Iterable[str]] = field(default=lambda _: (), kw_only=True)
    # For `pavctl analyze`: functions of a Dataset, or "module:function" to import one only then.
    analyses: Mapping[str, Callable[..., Results] | str] = field(default_factory=dict)
    learning: Learning | None = field(default=None, kw_only=True)  # for `analyze learning`
    sessions: Sequence[str] = ()  # its labels, in order. Empty allows any, and none
    fixed_settings: Sequence[str] = ()  # they decide the assignment, so one person keeps them
    # Settings that a study varies on purpose, so their visits are analysed together unasked.
    factors: Sequence[str] = field(default=(), kw_only=True)
    # For each setting added since visits were run: the value under which those visits run on.
    former_settings: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    sounds: Callable[[S], Mapping[str, Sound]] = field(default=lambda _: {})
    overview: Overview = field(default_factory=Overview, kw_only=True)

    def session_after(self, session: str | None) -> str | None:
        """The next of its `sessions`, if there is one."""
        return dict(pairwise(self.sessions)).get(session or "")

    def check_session(self, session: str | None) -> None:
        if self.sessions and session not in self.sessions:
            problem = "needs a session" if session is None else f"has no session {session}"
            raise BadInput(
                f"The task {self.name} {problem}.", f"Give one of: {', '.join(self.sessions)}."
            )
