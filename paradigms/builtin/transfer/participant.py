"""A simulated participant who learns which juice each button and cue brings, by the delta rule."""

import random
from collections import defaultdict

from devices.display.scene import Marker, Picture, Scale, Scene, Text
from paradigms.builtin.transfer import wording
from paradigms.builtin.transfer.screens import KEYS, square
from paradigms.plan.participant import Reaction, Traits
from paradigms.plan.screens import confirm_key, go_on, key_towards
from paradigms.wording.phrases import Phrase, liquid_name

_LONGEST_S = 60.0  # of a screen in the test


class Presser:
    """A participant who presses more for a juice that they want, or that the cue calls to mind."""

    def __init__(self, traits: Traits, rng: random.Random) -> None:
        self._traits, self._rng = traits, rng
        self._wish: dict[str, float] = {}  # for each juice that was tasted, from 0 to 1
        self._brings: dict[tuple[int | str, str], float] = defaultdict(float)
        self._latest: int | str | None = None  # button or cue
        self._goal: int | None = None  # the tick that the marker is on its way to

    def see(self, scene: Scene) -> Reaction:
        if scales := scene.find(Scale):
            return self._move_marker(scene, scales[0])
        if go_on() in scene.items:
            if sated := self._named(scene, wording.DRINK):
                self._wish[sated] = 0.2
            return Reaction(confirm_key(), self._rng.uniform(3, 6))
        lit = [key for key in KEYS if square(key, lit=True) in scene.items]
        cue = next((picture.name for picture in scene.find(Picture)), None)
        if len(lit) == 1:
            self._latest = lit[0]
            return Reaction(lit[0], self._rng.uniform(0.2, 0.5))
        if lit:
            return Reaction(presses=self._presses(cue))
        if cue:
            self._latest = cue
            expected = sum(self._brings[cue, juice] for juice in self._wish)
            return Reaction(arousal=0.5 + 0.5 * expected + self._noise(0.2))
        return Reaction()

    def taste(self, liquid: str) -> Reaction:
        self._wish.setdefault(liquid, 0.8)
        if self._latest is not None:
            pair, self._latest = (self._latest, liquid), None
            self._brings[pair] += self._traits.learning_rate * (1 - self._brings[pair])
        return Reaction(arousal=0.8)

    def _noise(self, sd: float) -> float:
        return self._rng.gauss(0, sd * self._traits.noise)

    def _presses(self, cue: str | None) -> list[tuple[int, float]]:
        def urge(key: int) -> float:
            return 0.3 + sum(
                self._brings[key, juice]
                * (wish + 2 * self._traits.transfer * self._brings[cue or "", juice])
                for juice, wish in self._wish.items()
            )

        urges, presses, after_s = [urge(key) for key in KEYS], [], 0.3
        while (after_s := after_s + 0.15 + self._rng.expovariate(sum(urges))) < _LONGEST_S:
            presses.append((self._rng.choices(KEYS, urges)[0], after_s))
        return presses

    def _named(self, scene: Scene, phrase: Phrase) -> str | None:
        """The juice that the screen names in this phrase."""
        shown = scene.find(Text)[0].text.casefold()
        named = (j for j in self._wish if phrase(liquid=liquid_name(j)).casefold() == shown)
        return next(named, None)

    def _move_marker(self, scene: Scene, scale: Scale) -> Reaction:
        ticks = range(len(scale.labels))
        at = min(ticks, key=lambda tick: abs(scale.tick_x(tick) - scene.find(Marker)[0].x))
        if (goal := self._goal) is None:
            wish = self._wish.get(self._named(scene, wording.LIKING) or "", 0.5)
            goal = round(min(max(wish + self._noise(0.1), 0), 1) * ticks[-1])
        self._goal = None if at == goal else goal
        return Reaction(key_towards(goal, at), self._rng.uniform(0.3, 0.6))
