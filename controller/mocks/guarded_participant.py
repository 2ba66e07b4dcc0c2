"""A lab's own simulated participant, whose slips must not end the emulators beside it."""

import math
import operator
from collections.abc import Callable

from devices.display.scene import Scene
from labfiles.errors import BadInput
from paradigms.loading.guard import STEP_LIMIT_S, LabCode
from paradigms.loading.watchdog import Watchdog
from paradigms.plan.participant import Participant, Reaction, sense


class GuardedParticipant:
    """A lab's simulated participant, whose errors end no rehearsal.

    At its first slip it tells `warn` the line, and `stand_in` answers from then on.
    """

    def __init__(
        self,
        code: LabCode,
        make: Callable[[], Participant],
        stand_in: Participant,
        buttons: int,
        warn: Callable[[str], object],
    ) -> None:
        self._code, self._make, self._stand_in = code, make, stand_in
        self._buttons, self._warn = buttons, warn
        self._watchdog = Watchdog(STEP_LIMIT_S)
        self._own: Participant | None = None
        self._slipped = False

    def see(self, scene: Scene) -> Reaction:
        return self._react(lambda participant: participant.see(scene))

    def taste(self, liquid: str) -> Reaction:
        return self._react(lambda participant: participant.taste(liquid))

    def hear(self, sound: str) -> Reaction:
        return self._react(lambda participant: sense(participant, "hear", sound))

    def feel(self, stimulator: str) -> Reaction:
        return self._react(lambda participant: sense(participant, "feel", stimulator))

    def _react(self, ask: Callable[[Participant], Reaction]) -> Reaction:
        def own_reaction() -> Reaction:
            self._own = self._own or self._make()
            return self._checked(ask(self._own))

        if not self._slipped:
            try:
                return self._code.call(own_reaction, watchdog=self._watchdog)
            except (BadInput, StopIteration) as slip:
                self._slipped = True
                self._warn(f"The simulated participant failed, and now guesses. {slip}")
        return ask(self._stand_in)

    def _checked(self, reaction: object) -> Reaction:
        if not isinstance(reaction, Reaction):
            raise TypeError(f"the participant returned {reaction!r:.60}, which is no Reaction")
        key = operator.index(reaction.key or 0)
        place = None if reaction.place is None else float(reaction.place)
        after_s, arousal = float(reaction.after_s), float(reaction.arousal)
        presses = [(operator.index(one), float(at_s)) for one, at_s in reaction.presses]
        keys_exist = 0 <= key <= self._buttons and all(0 < k <= self._buttons for k, _ in presses)
        look = reaction.look and (float(reaction.look[0]), float(reaction.look[1]))
        squeeze = None if reaction.squeeze is None else float(reaction.squeeze)
        numbers = (after_s, arousal, place or 0, *(at_s for _, at_s in presses))
        numbers += (squeeze or 0, *(look or ()))
        if not (keys_exist and math.isfinite(sum(numbers))):
            raise ValueError(f"{reaction!r:.120} needs finite numbers, and a key that the rig has")
        place = None if place is None else min(max(place, 0.0), 1.0)
        committed = bool(reaction.committed)
        return Reaction(key or None, after_s, arousal, place, committed, presses, look, squeeze)
