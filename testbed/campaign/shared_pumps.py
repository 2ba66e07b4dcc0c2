"""Emulated pumps that keep records as real ones do, so that copies of a rig file can share them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from devices.pumps.line import Line
from devices.pumps.records import FOLDER_VARIABLE


def _names(lines: Mapping[str, Line]) -> dict[str, str]:
    return {
        n: f"{line.port.removeprefix('mock:')}/pump-{line.address}" for n, line in lines.items()
    }


@contextmanager
def with_records(folder: Path) -> Iterator[None]:
    with (
        mock.patch.dict(os.environ, {FOLDER_VARIABLE: str(folder)}),
        mock.patch("devices.pumps.records.pump_names", _names),
        mock.patch("controller.rig.lock.pump_names", _names),
    ):
        yield
