"""A simulated participant who learns which face follows which, and which face pays."""

import random
from collections import Counter, defaultdict

from devices.display.scene import Picture, Scale, Scene, Text
from paradigms.builtin.preconditioning import wording
from paradigms.plan.participant import Reaction, Traits
from paradigms.plan.screens import LEFT, RIGHT, confirm_key, go_on


class Associator:
    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        self._liking: dict[str, float] = defaultdict(lambda: rng.gauss(0, 0.3))
        self._value: dict[str, float] = defaultdict(float)
        self._followers: dict[str, Counter[str]] = defaultdict(Counter)
        self._stream: list[str] = []  # the faces since the last question or outcome

    def see(self, scene: Scene) -> Reaction:
        names, texts = [one.name for one in scene.find(Picture)], scene.find(Text)
        scales = scene.find(Scale)
        if not (texts or scales):
            return self._watch(names[0]) if names else Reaction()
        stream, self._stream = self._stream, []
        if scales:
            liking = self._liking[_identity(names[0])] + self._noise(0.12)
            return Reaction(place=min(max((liking + 1) / 2, 0), 1), after_s=self._time_s(3))
        if names:
            for_left = self._worth(names[0]) - self._worth(names[1]) + self._noise(1.0)
            return Reaction(LEFT if for_left > 0 else RIGHT, self._time_s(1.8))
        if texts[0].text == wording.WAS_PAIR():
            first, second = map(_identity, stream[-2:])
            familiar = 0.2 * self._expectation(first)[second] - 0.15 + self._noise(1)
            return Reaction(LEFT if familiar > 0 else RIGHT, self._time_s(1))
        return Reaction(confirm_key() if texts[-1].text == go_on().text else None, self._time_s(6))

    def taste(self, liquid: str) -> Reaction:
        return Reaction()

    def _watch(self, name: str) -> Reaction:
        last = self._stream[-1] if self._stream else None
        attentive = self._rng.random() > 0.05 * self._traits.noise
        if name in ("coin", "square"):
            self._stream, face = [], _identity(last or "")
            self._value[face] += self._traits.learning_rate * ((name == "coin") - self._value[face])
            key = LEFT if (name == "coin") == attentive else RIGHT
            return Reaction(key, self._time_s(0.5), arousal=name == "coin")
        self._stream.append(name)
        if name == last:
            return Reaction(LEFT if attentive else None, self._time_s(0.53), committed=True)
        if last and self._traits.learning_rate:
            self._followers[_identity(last)][_identity(name)] += 1
        return Reaction()

    def _expectation(self, identity: str) -> dict[str, float]:
        seen = self._followers[identity]
        return defaultdict(float, {after: count / seen.total() for after, count in seen.items()})

    def _worth(self, name: str) -> float:
        """Own value, that of the faces it leads to, and a little of a steady liking."""
        identity = _identity(name)
        passed_on = sum(p * self._value[one] for one, p in self._expectation(identity).items())
        return self._value[identity] + self._traits.transfer * passed_on + self._liking[identity]

    def _noise(self, sd: float) -> float:
        return self._rng.gauss(0, sd * self._traits.noise)

    def _time_s(self, typical_s: float) -> float:
        return typical_s * self._rng.lognormvariate(0, 0.18)


def _identity(name: str) -> str:
    return name.rpartition("_")[0]
