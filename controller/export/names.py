"""BIDS file names for a visit's phases, whatever a paradigm calls them."""

import re

from controller.bus.messages.visit import PhaseStart
from controller.export.source import Source
from controller.session.history import Attempt


def label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text)


class Names:
    """Each stem is a path from the top of the dataset, up to the suffix."""

    def __init__(self, source: Source) -> None:
        self.task = label(source.header.task or "") or "task"
        self._subject = source.subject
        self._phases: dict[int, str] = {}
        self._runs: dict[int, str] = {}
        taken: set[tuple[str, int | None]] = set()
        for start in {a.start.phase: a.start for a in source.attempts}.values():
            acq = label(start.name) or "phase"
            if (acq.lower(), start.number or None) in taken:
                acq += f"phase{start.phase + 1}"
            self._phases[start.phase] = acq
            taken.add((acq.lower(), start.number or None))
            if start.is_run:  # named like its images, unless an earlier run has its number
                self._runs[start.phase] = acq if ("", start.number or None) in taken else ""
                taken.add(("", start.number or None))

    def timeline(self, attempt: Attempt) -> str:
        """For events, pulses and the eye."""
        start = attempt.start
        folder, acq = ("func", self._runs) if start.is_run else ("beh", self._phases)
        unfinished = "" if attempt.completed else f"attempt{start.attempt}"
        return self._stem(folder, acq[start.phase] + unfinished, start)

    def behaviour(self, start: PhaseStart, superseded: bool = False) -> str:
        attempt = f"attempt{start.attempt}" if superseded else ""
        return self._stem("beh", self._phases[start.phase] + attempt, start)

    def _stem(self, folder: str, acq: str, start: PhaseStart) -> str:
        entities = {"task": self.task, "acq": acq, "run": start.number}
        name = "".join(f"_{key}-{value}" for key, value in entities.items() if value)
        return f"{self._subject}/{folder}/{self._subject}{name}"
