"""What `pavctl console` was started with, checked before anything is opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from controller.rig.settings import Rig, load_rig
from labfiles.errors import BadInput
from labfiles.settings import parse_assignments
from paradigms.loading.catalogue import load_protocol, protocol_names


@dataclass
class Options:
    out: Path
    protocols: dict[str, str]  # on offer, by label. A protocol may be code, so no page names one
    rig: Rig | None
    rig_file: Path | None
    training: bool  # every device is emulated, in virtual time
    seed: int
    assignments: Sequence[str]

    def reread_rig(self) -> None:
        """Read the rig file again between visits, so that correcting a port needs no restart."""
        if self.rig_file:
            self.rig = load_rig(self.rig_file)


def settle_options(
    protocols: Sequence[str],
    rig_file: Path | None,
    training: bool,
    out: Path | None,
    seed: int,
    assignments: Sequence[str],
) -> Options:
    rig, changes = load_rig(rig_file) if rig_file else None, parse_assignments(assignments)
    if training:  # these two tables are the simulated room's
        changes = {key: value for key, value in changes.items() if key not in ("rig", "mock")}
    for name in protocols:
        load_protocol(name, changes)
    if not protocols:
        beside = sorted(rig_file.parent.glob("protocol*.toml")) if rig_file else []
        protocols = [*map(str, beside), *protocol_names()]
    labels = {Path(name).name: name for name in protocols}
    if len(labels) < len(protocols):
        labels = {name: name for name in protocols}
    out = out or (rig_file.parent / "data" if rig_file and not training else Path("training"))
    if blocker := next((p for p in (out, *out.parents) if p.exists() and not p.is_dir()), None):
        raise BadInput(f"{blocker} is a file. Give a folder for the data.")
    return Options(out, labels, rig, rig_file, training, seed, assignments)
