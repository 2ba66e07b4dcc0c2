"""Whether the tables that an analysis is about to read are still as export wrote them."""

from collections.abc import Iterable
from pathlib import Path

from labfiles import bids
from labfiles.errors import BadInput
from labfiles.layout import SUMMARY, VisitPaths
from labfiles.manifest import Manifest


def check_exports(root: Path, task: str, visits: Iterable[tuple[str, str]]) -> list[str]:
    """Refuse a file that was cut short. Returns warnings of the others that have changed.

    A lab may edit a table on purpose. Each visit is a subject and a session, which may be empty.
    """

    def is_read(name: str) -> bool:
        named = Path(name)
        measured = bids.entities(named).get("task") == task and named.parent.name in ("func", "beh")
        return measured or name.endswith(SUMMARY)

    names = (
        VisitPaths.at(root, subject, session, further).name
        for subject, session in visits
        for further in (None, task)
    )
    changes = [one for name in names for one in Manifest.read(root, name).changes(root, is_read)]
    if cut := [one for one in changes if one.cut]:
        raise BadInput(" ".join(one.cause for one in cut), cut[0].remedy)
    return [f"{one.cause} {one.remedy}" for one in changes]
