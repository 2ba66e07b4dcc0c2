"""Defects that make the dataset differ from what the participant went through."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any
from unittest import mock

from controller.engine.responses import Responses
from controller.engine.stage import Stage
from controller.export.visit_export import VisitExport
from controller.journal.attempt import Attempt
from controller.visit.opening.setup import Visit
from devices.display.scene import Picture, Scene
from devices.scanner.pulses import Timebase
from devices.sound.player import Player, Samples
from paradigms.plan.steps import Answer

_build, _timebase, _flip = VisitExport.build, Attempt.timebase, Stage.flip
_first, _start, _store = Responses.first, Player.start, Visit.store_stimuli
_FRAME_S = 1 / 60


def _without_rows(pattern: bytes, *tables: str) -> AbstractContextManager[object]:
    def build(self: VisitExport, *given: Any) -> None:
        _build(self, *given)
        for name, content in self.files.items():
            if name.endswith(tables):
                rows = content.splitlines(keepends=True)
                self.files[name] = b"".join(r for r in rows if not re.search(pattern, r))

    return mock.patch.object(VisitExport, "build", build)


def _zero_later(self: Attempt) -> Timebase | None:
    timebase = _timebase(self)
    return timebase and replace(timebase, zero=timebase.zero + _FRAME_S)


def _stamp_cues_early(self: Stage, scene: Scene) -> float:
    return _flip(self, scene) - _FRAME_S * bool(scene.find(Picture))


def _store_in_reverse(self: Visit) -> None:
    swapped = zip(self.stimuli, reversed([*self.stimuli.values()]), strict=True)
    _store(replace(self, stimuli=dict(swapped)))


def _answer_slower(self: Responses, *given: Any) -> Answer | None:
    answer = _first(self, *given)
    return answer and Answer(answer.key, (answer.rt_s or 0) + _FRAME_S)


def _play_softer(self: Player, samples: Samples, due: float) -> int:
    return _start(self, (samples / 2).astype(samples.dtype), due)


DEFECTS: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "export": lambda: _without_rows(
        rb"\t(completed|partial|unknown|dropped)\t", "_doses.tsv", "_events.tsv"
    ),
    "lost-screens": lambda: _without_rows(rb"\tswallow\t", "_events.tsv"),
    "time-zero": lambda: mock.patch.object(Attempt, "timebase", _zero_later),
    "early-stamp": lambda: mock.patch.object(Stage, "flip", _stamp_cues_early),
    "picture": lambda: mock.patch.object(Visit, "store_stimuli", _store_in_reverse),
    # These show only in visits with presses and sounds.
    "lost-presses": lambda: _without_rows(rb"\tfeedback\t", "_presses.tsv"),
    "response-time": lambda: mock.patch.object(Responses, "first", _answer_slower),
    "soft-sound": lambda: mock.patch.object(Player, "start", _play_softer),
    "lost-sounds": lambda: _without_rows(rb"\ttone\t", "_events.tsv"),
}
