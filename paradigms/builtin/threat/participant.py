"""A simulated participant who learns, by one of the fitted models, how likely a cue's US is."""

import random

from devices.display.scene import Picture, Scene
from paradigms.analysis.learning.models import learner
from paradigms.plan.participant import Reaction, Traits
from paradigms.plan.screens import confirm_key, go_on


class Expecter:
    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        self._model = learner(traits.learning_model, traits.learning_rate, start=0.4)
        self._cue: str | None = None  # the latest
        self._us_came = False  # since then

    def see(self, scene: Scene) -> Reaction:
        if go_on() in scene.items:
            return Reaction(confirm_key(), self._rng.uniform(3, 6))
        if not (pictures := scene.find(Picture)):
            return Reaction()
        if self._cue:  # only now is it sure that no US followed
            self._model.learn(self._cue, None, self._us_came)
        self._cue, self._us_came = pictures[0].name, False
        expected = self._model.value(self._cue)
        return Reaction(
            after_s=self._rng.uniform(0.6, 1.8),
            arousal=0.4 + 0.8 * expected + self._noise(0.2),
            place=min(max(expected + self._noise(0.15), 0), 1),
        )

    def hear(self, sound: str) -> Reaction:
        self._us_came = True
        return Reaction(arousal=1.5)

    def feel(self, stimulator: str) -> Reaction:
        return self.hear(stimulator)

    def taste(self, liquid: str) -> Reaction:
        return Reaction()

    def _noise(self, sd: float) -> float:
        return self._rng.gauss(0, sd * self._traits.noise)
