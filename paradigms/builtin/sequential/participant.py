"""A simulated participant who learns from what is shown and delivered, by any fitted model."""

import random
from collections import defaultdict

from devices.display.scene import Cross, Marker, Picture, Scale, Scene, Text
from paradigms.analysis.learning.models import NONE, learner
from paradigms.builtin.sequential import wording
from paradigms.builtin.sequential.design import JUICE, NEUTRAL
from paradigms.builtin.sequential.stimuli import DROPS
from paradigms.plan.participant import Reaction, Traits
from paradigms.plan.screens import LEFT, RIGHT, confirm_key, go_on, key_towards
from paradigms.wording.phrases import liquid_name


class Learner:
    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        self._first_impression: dict[str, float] = defaultdict(lambda: rng.gauss(0, 0.4))
        self._model = learner(traits.learning_model, traits.learning_rate, start=0.5)
        self._leads_to: dict[tuple[str, str], float] = defaultdict(float)
        self._cues: list[str] = []  # of the trial under way
        self._swallowed = False  # since those
        self._juice_doses = 0
        self._confidence = 0.0
        self._goal: int | None = None  # the tick that the marker is on its way to

    def see(self, scene: Scene) -> Reaction:
        pictures = scene.find(Picture)
        if scales := scene.find(Scale):
            if pictures and scene.find(Text)[0].text == wording.EXPECT():
                place = (1 + 0.8 * self._value(pictures[0].name) + self._noise(0.3)) / 2
                return Reaction(after_s=self._rng.uniform(0.6, 1.2), place=min(max(place, 0), 1))
            return self._move_marker(scene, scales[0])
        self._goal = None
        if go_on() in scene.items:
            return Reaction(confirm_key(), self._rng.uniform(3, 8))
        if len(pictures) == 3:
            return self._choose(*(picture.name for picture in pictures))
        if scene.find(Cross) and len(pictures) > 0:
            self._cues.append(pictures[0].name)
            return Reaction(arousal=0.7 + 0.3 * self._value(pictures[0].name) + self._noise(0.2))
        # The cue goes as the dose ends, so the taste may come just after it, under the cross.
        if not scene.find(Cross):
            if self._swallowed:
                self._learn(0)  # any cues that are left brought nothing
            self._cues.clear()
        self._swallowed = bool(scene.find(Cross) and scene.find(Text))
        return Reaction()

    def taste(self, liquid: str) -> Reaction:
        is_juice = liquid != NEUTRAL
        self._juice_doses += is_juice
        self._learn(is_juice)
        return Reaction(arousal=0.6 + 0.4 * is_juice + self._noise(0.2))

    def _learn(self, outcome: float) -> None:
        if self._cues and self._traits.learning_model != NONE:
            cue, *later = self._cues
            self._model.learn(cue, later[-1] if later else None, outcome)
            for pair in ((cue, then) for then in later):
                self._leads_to[pair] += self._traits.learning_rate * (1 - self._leads_to[pair])
        self._cues.clear()

    def _value(self, picture: str) -> float:
        """The picture's learned value, from -1 for neutral liquid to +1 for juice."""
        return float(2 * self._model.value(picture) - 1)

    def _noise(self, sd: float) -> float:
        return self._rng.gauss(0, sd * self._traits.noise)

    def _choose(self, probe: str, left: str, right: str) -> Reaction:
        if left in DROPS.values():
            for_left = self._value(probe) * (1 if left == DROPS[JUICE] else -1)
        else:
            for_left = self._leads_to[probe, left] - self._leads_to[probe, right]
        for_left += self._noise(0.9)
        self._confidence = min(abs(for_left), 1)
        return Reaction(LEFT if for_left > 0 else RIGHT, self._rng.uniform(1, 3))

    def _move_marker(self, scene: Scene, scale: Scale) -> Reaction:
        ticks = range(len(scale.labels))
        at = min(ticks, key=lambda tick: abs(scale.tick_x(tick) - scene.find(Marker)[0].x))
        after_s = self._rng.uniform(0.25, 0.45)
        if self._goal is None:
            feeling = min(max(self._feeling(scene), -1), 1)
            self._goal, after_s = round((feeling + 1) / 2 * ticks[-1]), self._rng.uniform(1, 2)
        key = key_towards(self._goal, at)
        if at == self._goal:
            self._goal = None
        return Reaction(key, after_s)

    def _feeling(self, scene: Scene) -> float:
        """The answer to the question on the screen, from -1 (far left) to +1."""
        question, sated = scene.find(Text)[0].text, min(self._juice_doses / 200, 0.5)
        if pictures := scene.find(Picture):
            name = pictures[0].name
            return self._first_impression[name] + 0.3 * self._value(name) + self._noise(0.2)
        if question == wording.BET():
            return 2 * self._confidence - 1
        typical = {
            wording.HUNGER(): 0.5 - sated,
            wording.THIRST(): -sated,
            wording.PREFER(): 0.0,
            wording.LIKE_LIQUID(liquid=liquid_name(wording.WATER)): 0.0,
        }.get(question, 0.7 - sated / 2)
        return typical + self._first_impression[question] / 2 + self._noise(0.15)
