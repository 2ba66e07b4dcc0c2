"""A simulated participant who studies the sequences, then recalls them as model M0 says."""

import math
import random

import numpy as np

from devices.display.scene import Box, Picture, Scene, Text
from paradigms.builtin.rulememory import wording
from paradigms.builtin.rulememory.design import CUES
from paradigms.builtin.rulememory.recall import Practice
from paradigms.builtin.rulememory.screens import OPTIONS_Y
from paradigms.plan.participant import Reaction, Traits
from paradigms.plan.screens import CONFIRM, go_on


class Strategist:
    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        alpha = min(traits.learning_rate * rng.uniform(0.25, 0.55), 1)
        self._parameters = np.array([[alpha, rng.uniform(2, 4), rng.uniform(0.3, 0.8)]])
        self._base_s = rng.uniform(2.3, 3.1)
        self._sequence_in = {
            question(sequence=shown()): name
            for question in (wording.FIRST, wording.NEXT)
            for name, shown in wording.SEQUENCES.items()
        }
        self._cue_in = {wording.cue_text(cue): cue for cue in CUES}
        self._known: dict[str, str] = {}  # cue: task
        self._asked: str | None = None
        self._cues: list[str] = []
        self._counted = 0  # trials by the rule, which gets quicker with use
        self.transitions: dict[str, int] = {}
        """Each cue's first trial from memory: the truth that an analysis should recover."""

    def see(self, scene: Scene) -> Reaction:
        pictures = scene.find(Picture)
        options = [picture for picture in pictures if picture.y == OPTIONS_Y]
        if go_on() in scene.items:
            for cue, picture in zip(CUES, pictures, strict=False):
                self._learn(cue, picture.name)
            return Reaction(CONFIRM, self._rng.uniform(20, 40) if pictures else 5)
        if not options:
            return Reaction()
        if frames := scene.find(Box):
            self._learn(self._asked, next(one.name for one in options if one.x == frames[0].x))
            return Reaction(arousal=1)
        texts = [text.text for text in scene.find(Text)]
        if texts[-1] in self._cue_in:
            self._asked = self._cue_in[texts[-1]]
            after_s, slip = self._recall(self._asked)
        else:
            self._asked = self._cue_after(self._sequence_in[texts[-1]], pictures[len(options) :])
            after_s, slip = self._rng.uniform(1.5, 4), 0.02
        names, task = [option.name for option in options], self._known.get(self._asked or "")
        if task is None or self._rng.random() < slip * self._traits.noise:
            task = self._rng.choice(names)
        return Reaction(names.index(task) + 1, after_s, arousal=0.25 * after_s)

    def taste(self, liquid: str) -> Reaction:
        return Reaction()

    def _learn(self, cue: str | None, task: str) -> None:
        if cue and self._rng.random() < 2 * self._traits.learning_rate:
            self._known[cue] = task

    def _cue_after(self, sequence: str, shown: list[Picture]) -> str | None:
        if not shown:
            return f"{sequence}1"
        places = (at for at in range(1, 5) if self._known.get(f"{sequence}{at}") == shown[0].name)
        return next((f"{sequence}{at + 1}" for at in places), None)

    def _recall(self, cue: str) -> tuple[float, float]:
        """The time it takes, and the chance of a slip."""
        self._cues.append(cue)
        steps, doubt = (row[0, -1] for row in Practice(self._cues).recall(self._parameters))
        if steps == 0 and cue[1] != "1":
            self.transitions.setdefault(cue, len(self._cues))
        self._counted += bool(steps)
        step_s = max(0.5 - 0.002 * self._counted, 0.15)
        effort_s = float(step_s * steps if steps else 1.8 * doubt)
        rt_s = self._base_s - 0.2 * math.log(len(self._cues)) + effort_s
        rt_s *= math.exp(self._rng.gauss(0, 0.12 * self._traits.noise))
        if self._rng.random() < 0.004 * self._traits.noise:
            rt_s += 12  # a lapse, which misses the deadline
        return max(rt_s, 0.2), 0.015 + 0.04 * effort_s
