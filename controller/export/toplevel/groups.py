"""Each participant's counterbalancing group, as their journals tell it."""

import functools
import json
import math
from collections.abc import Iterable

from controller.bus.messages.lifecycle import Header
from labfiles.errors import BadInput
from labfiles.layout import GROUP_PREFIX
from paradigms.loading.catalogue import BUILT_IN, restore_protocol
from paradigms.plan.paradigm import Subject
from paradigms.walking.groups import WatchedSubject
from paradigms.walking.walk import outline


def group_count(header: Header) -> int:
    """1 if the plan does not counterbalance, or if that is not known."""
    if header.groups is not None:
        return header.groups
    # Format 1 did not note it. A lab's own code is never run for an export.
    if header.paradigm in BUILT_IN.values():
        return _count_of_built_in(header.paradigm, json.dumps(header.settings or {}))
    return 1


@functools.cache
def _count_of_built_in(paradigm: str, settings_json: str) -> int:
    subject = WatchedSubject("1")
    try:
        outline(restore_protocol(paradigm, json.loads(settings_json)).plan(subject))
    except BadInput:
        return 1
    return subject.groups


def group_of(visits: Iterable[tuple[str, int]]) -> str | None:
    """A person's group, from each visit's ID as it was typed then and its `group_count`.

    None if none of them counterbalances, or if a mistyped ID put them in different groups.
    """
    counted = [(Subject(typed), count) for typed, count in visits if count > 1]
    overall = math.lcm(*(count for _, count in counted))
    found = {subject.group(overall) for subject, _ in counted}
    return f"{GROUP_PREFIX}{found.pop()}" if len(found) == 1 else None
