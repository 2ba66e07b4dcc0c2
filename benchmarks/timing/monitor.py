"""A 60 Hz monitor for Xvfb, which has no vsync. It sits below PsychoPy, at the buffer swap."""

import math
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FRAME_S = 1 / 60


def attach(window: Any, record: Path) -> Any:
    """Make each swap wait for the next frame, and note in `record` which frame showed it."""
    swap, file = window.winHandle.flip, record.open("ab", buffering=0)

    def paced_swap() -> None:
        swap()
        shown_at = math.ceil(time.perf_counter() / FRAME_S) * FRAME_S
        file.write(b"%.6f\n" % shown_at)
        time.sleep(max(shown_at - time.perf_counter(), 0))

    window.winHandle.flip = paced_swap
    return window


@contextmanager
def xvfb() -> Iterator[str]:
    """The name of a fresh X display."""
    ours, theirs = os.pipe()
    command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1280x720x24", "-noreset"]
    with subprocess.Popen(
        [*command, "-nolisten", "tcp"], pass_fds=[theirs], stderr=subprocess.DEVNULL
    ) as server:
        os.close(theirs)
        try:
            with os.fdopen(ours) as pipe:
                yield ":" + pipe.readline().strip()
        finally:
            server.terminate()
