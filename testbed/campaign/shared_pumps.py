"""Emulated pumps and boxes that keep records as real ones do, for copies of a rig file to share."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from devices.pumps.connection import FOLDER_VARIABLE, records_folder
from devices.pumps.line import Line
from devices.triggers.settings import PortPlan


def _names(lines: Mapping[str, Line]) -> dict[str, str]:
    return {
        n: f"{line.port.removeprefix('mock:')}/pump-{line.address}" for n, line in lines.items()
    }


def _electrodes_note(port: PortPlan) -> Path:
    return records_folder() / f"{port.port.removeprefix('mock:')}-electrodes.json"


@contextmanager
def with_records(folder: Path) -> Iterator[None]:
    with (
        mock.patch.dict(os.environ, {FOLDER_VARIABLE: str(folder)}),
        mock.patch("devices.pumps.records.pump_names", _names),
        mock.patch("controller.rig.lock.pump_names", _names),
        mock.patch("controller.rig.electrodes._copy_of", _electrodes_note),
    ):
        yield
