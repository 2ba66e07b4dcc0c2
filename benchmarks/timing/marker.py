"""The measure `marker`: a code's arrival, less its screen's frame or its dose's run command.

As a program, this is the recorder. It has a process of its own, so that no stamp waits for the
observer, which answers a run command at that very moment.
"""

import gc
import json
import os
import select
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from benchmarks.timing.children import above_all, child, first_line
from benchmarks.timing.wires import open_pty

MARKING = ("pavctl", "peer")


class Recorder:
    """`arrivals` has the time of each contestant's every code, once the recording has ended."""

    def __init__(self, ports: dict[str, str]) -> None:
        self.ports = ports
        self.arrivals: dict[str, list[float]] = {}

    @property
    def rig_table(self) -> str:
        return f'[markers]\nkind = "byte"\nport = "{self.ports["pavctl"]}"\n'

    def errors_s(self, name: str, events: Sequence[float]) -> list[float]:
        """For each event, in its order. A lost marker counts as the distance to the next one."""
        arrivals = np.array(self.arrivals[name])
        return [float(arrivals[np.abs(arrivals - t).argmin()] - t) for t in events]


@contextmanager
def recording() -> Iterator[Recorder]:
    with child("marker") as process:
        recorder = Recorder(json.loads(first_line(process, [])))
        yield recorder
        recorder.arrivals = json.loads(process.communicate("end\n", timeout=30)[0])


class PeerMarkers:
    """As PsychoPy labs do it: the code in `callOnFlip`, and a zero with the next frame."""

    def __init__(self, window: Any, port: Any) -> None:
        self._window, self._port = window, port
        self._wanted = self._high = False

    def want(self) -> None:
        self._wanted = True

    def before_flip(self) -> None:
        if self._wanted or self._high:
            self._window.callOnFlip(self._port.write, bytes([self._wanted]))
        self._wanted, self._high = False, self._wanted


def main() -> None:
    ends = {name: open_pty() for name in MARKING}
    arrivals: dict[int, list[float]] = {fd: [] for fd, _ in ends.values()}
    print(json.dumps({name: port for name, (_, port) in ends.items()}), flush=True)
    gc.disable()
    with above_all():
        watched = [sys.stdin.fileno(), *arrivals]
        while watched[0] not in (ready := select.select(watched, [], [])[0]):
            now = time.perf_counter()
            for fd in ready:
                arrivals[fd] += [now for code in os.read(fd, 64) if code]
    print(json.dumps({name: arrivals[fd] for name, (fd, _) in ends.items()}))


if __name__ == "__main__":
    main()
