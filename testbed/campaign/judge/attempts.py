"""Each attempt at a phase: what happened in the room meanwhile, beside its exported rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from devices.clock import NEVER
from devices.display.scene import Scene
from testbed.campaign.judge.dataset import (
    NONE,
    Row,
    attempt_of,
    is_damaged,
    read_table,
    visit_table,
)
from testbed.campaign.judge.evidence import BOX_S, WIRE_S, JournalLine
from testbed.campaign.lab import Lab

FRAME_S = 1 / 60
_SYNC_S = 1.1  # the longest that an event waits for the disk
_LONGEST_FAULT_S = 20.0


class Screen(NamedTuple):
    """One that the protocol names as an event."""

    event: str
    trial: int
    scene: Scene
    t: float
    end: float  # when the next screen appeared

    def __str__(self) -> str:
        return f"{self.event} of trial {self.trial} at {self.t:.3f}"


@dataclass
class Attempt:
    visit: str
    start: float
    end: float  # by which the next had begun, or the launch had ended
    screens: list[Screen]
    summary: Row  # its row in the table of attempts
    events: list[Row]
    presses: list[Row]

    @property
    def completed(self) -> bool:
        """Whether it ran to its end by itself."""
        return self.summary.get("status") == "completed" and self.summary.get("kept") != "1"

    def rows_of(self, event: str, trial: int) -> list[Row]:
        return [r for r in self.events if (r["trial_type"], r["trial"]) == (event, str(trial))]


def attempts_of(lab: Lab, lines: list[JournalLine]) -> Iterator[Attempt]:
    """The journals only say when each began. Those of a damaged visit are left out."""
    starts = sorted((one for one in lines if one["kind"] == "phase.start"), key=lambda s: s["t"])
    for start, following in pairwise([*starts, {"t": NEVER}]):
        t, visit = start["t"], lab.log.visit_at(start["t"])
        if visit not in lab.folders or is_damaged(lab, visit):
            continue
        end = min(following["t"], lab.log.next_at(t, "launch"))
        place = start["name"], str(start["number"] or NONE), str(start["ordinal"])
        summaries, presses = (
            [row for row in visit_table(lab, visit, kind) if attempt_of(row) == place]
            for kind in ("attempts", "presses")
        )
        if any(later["t"] > t and _same_attempt(later, start) for later in starts):
            summaries, presses = [], []  # it never got under way, and its number was used again
        summary = summaries[0] if summaries else {}
        events = read_table(lab.out / summary.get("events", NONE))
        screens = list(_screens(lab, t, end, start["first_trial"]))
        yield Attempt(visit, t, end, screens, summary, events, presses)


def _same_attempt(one: JournalLine, other: JournalLine) -> bool:
    return all(one[key] == other[key] for key in ("folder", "phase", "ordinal"))


def _screens(lab: Lab, start: float, end: float, first_trial: int) -> Iterator[Screen]:
    """In virtual time an attempt may start at the instant of the last one's final screen."""
    seen = [one for one in lab.senses.seen if start < one.t]
    trial, before = first_trial - 1, Scene()
    for (t, scene), next_t in zip(seen, [*(one.t for one in seen[1:]), NEVER], strict=False):
        if t <= end and (event := lab.setup.event_of(before, scene)):
            trial += event == lab.setup.first_event
            yield Screen(event, trial, scene, t, next_t)
        before = scene


def scanner_zero(lab: Lab, t: float) -> float | None:
    """When the scan under way at `t` truly began. None without one, or if nobody could know it."""
    if lab.setup.protocol.get("tr_s", True) is None:
        return None
    scan, launch = lab.log.latest(t, "scan"), lab.log.latest(t, "launch")
    assert scan and launch
    # The first pulse may be lost, or all may be stamped late.
    until, first_at = lab.log.next_at(t, "scan", "launch"), scan.t + scan.amount
    lost = scan.detail or lab.log.struck(scan.t, first_at + WIRE_S + BOX_S, "pulse-missed")
    return None if lost or lab.log.struck(launch.t, until, "inputs-hangs") else first_at


def maybe_unrecorded(lab: Lab, t: float) -> bool:
    """Whether an event at `t` may have died with its launch, before the disk had it."""
    died_at = lab.log.next_at(t - FRAME_S, "crash", "power-cut", "quit")
    held_up = lab.log.struck(t - _LONGEST_FAULT_S, t + _SYNC_S, "journal-", "disk-")
    return died_at < t + (_LONGEST_FAULT_S if held_up else _SYNC_S)
