"""How a pump is reached, and the name of its records. `pavctl pump stop` needs this early."""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from platformdirs import user_state_path

from devices.ports import Framing, port_identity

FOLDER_VARIABLE = "PAVCTL_STATE_DIR"


class Connection(Protocol):
    """The part of a `Line` that it takes to talk to its pump."""

    @property
    def pump(self) -> str: ...
    @property
    def port(self) -> str: ...
    @property
    def address(self) -> int: ...
    @property
    def framing(self) -> Framing: ...
    @property
    def mock(self) -> bool: ...


def records_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_state_path("pavctl", False)) / "ports"


def pump_names(lines: Mapping[str, Connection]) -> dict[str, str]:
    """Each real line's `PORT/pump-ADDRESS`, which is its record's path in `records_folder`."""
    names = {}
    for name, line in lines.items():
        if not line.mock and (port := port_identity(line.port)):
            readable = re.sub(r"[^A-Za-z0-9]+", "-", port).strip("-")[-40:]
            digest = hashlib.sha256(port.encode()).hexdigest()[:8]
            names[name] = f"{readable}-{digest}/pump-{line.address}"
    return names
