"""Accidents to the data and the locks: a folder removed, a journal damaged, a second rig."""

import random
import shutil
from contextlib import suppress

from controller.bus.messages.base import JOURNAL
from controller.runtime.host import VirtualHost
from controller.visit.open_visit import OpenVisit
from labfiles.errors import Refused
from testbed.campaign.lab import Lab

_RESCUE_S = 3.0
_LONGEST_FAULT_S = 25.0
_ZEROED_BYTES = 16_384


def remove_folder(lab: Lab, rng: random.Random) -> None:
    """The open visit's folder goes.

    Only a working journal still has its data, so no other fault strikes until it has had time to
    save them. Samples cannot be saved, so a visit with a tracker or a signal is spared.
    """
    now, opened, sampled = lab.clock.now(), lab.opened, lab.setup.tracker or lab.setup.squeezing
    if not (opened and opened.supervisor.working(JOURNAL)) or sampled:
        return
    if lab.log.struck(now - _LONGEST_FAULT_S, now, "journal-", "disk-") or opened.disk_trouble:
        return
    lab.note("folder-removed")
    lab.calm_until = now + _RESCUE_S
    shutil.rmtree(lab.launch.folder, ignore_errors=True)


def open_on_second_rig(lab: Lab, rng: random.Random) -> None:
    """Another rig opens the same participant in the same dataset."""
    if lab.opened and lab.launch.folder.exists():
        visit = lab.prepare(lab.spare_folder("second"))
        with suppress(Refused), OpenVisit(visit, VirtualHost()):
            lab.note("second-rig-admitted")


def damage_journal(lab: Lab, rng: random.Random) -> None:
    """Between launches, one of the visit's journals is cut to a third, emptied or part zeroed."""
    own = [path for path in lab.left_behind if path.parent == lab.launch.folder and path.exists()]
    if not own:
        return
    path, how = rng.choice(own), rng.choice(("cut", "emptied", "zeroed"))
    before = path.read_bytes()
    at = rng.randrange(len(before) + 1)
    after = {
        "cut": before[: len(before) // 3],
        "emptied": b"",
        "zeroed": (before[:at] + bytes(_ZEROED_BYTES) + before[at + _ZEROED_BYTES :])[
            : len(before)
        ],
    }[how]
    path.write_bytes(after)
    lab.damaged[path] = after
    lab.note("fault", f"journal-{how}")
    if _outcomes(after) < _outcomes(before) - 1:  # the last may never have been synced
        lab.note("doses-erased", lab.log.visit_at(lab.clock.now()))


def _outcomes(journal: bytes) -> int:
    return journal.count(b'"kind":"dose.done"')
