"""The `pavctl` command, unchanged, behind the emulated monitor and with its log calls timed.

A spawned worker imports its parent's main module, so the engine's process runs this too.
"""

import multiprocessing
import os
import time
from pathlib import Path

from benchmarks.timing import monitor
from controller.bus.messages.base import ENGINE, Event
from controller.bus.messages.visit import PhaseEnd
from controller.bus.node import Node
from controller.cli.main import main
from devices.display import window


def instrument(folder: Path) -> None:
    open_window, emit, costs = window.open_window, Node.emit, list[float]()

    def timed_emit(node: Node, event: Event, t: float | None = None) -> int:
        before = time.perf_counter()
        seq = emit(node, event, t)
        costs.append(time.perf_counter() - before)
        if isinstance(event, PhaseEnd):
            (folder / "pavctl.log_calls").write_text("\n".join(map(str, costs)))
        return seq

    window.open_window = lambda *settings, **more: monitor.attach(
        open_window(*settings, **more), folder / "pavctl.frames"
    )
    Node.emit = timed_emit  # type: ignore[method-assign,assignment]


if __name__ == "__main__":
    main()
elif multiprocessing.current_process().name == ENGINE:
    instrument(Path(os.environ["BENCHMARK_FOLDER"]))
