"""The display as the engine uses it: journalled, and with Escape live."""

from msgspec.structs import replace

from controller.bus.messages.base import PUMPS, SESSION
from controller.bus.messages.screen import ScreenMeasured
from controller.bus.messages.stop import Stop
from controller.bus.messages.visit import Click, Drag, Flip
from controller.bus.node import Node
from devices.display.scene import Scene, Text
from devices.display.screen import Display
from paradigms.wording import phrases
from paradigms.wording.phrases import ENGLISH, Wording

PLEASE_WAIT = Text(phrases.WAIT)
GET_READY = Text(phrases.SCAN_STARTS)


class Stage:
    def __init__(
        self, node: Node, display: Display, frame_s: float, wording: Wording = ENGLISH
    ) -> None:
        self._node, self.display, self.frame_s = node, display, frame_s
        self._wording = wording
        self.scene = Scene()
        self._ground = self.scene.background  # the plan's latest
        self._poll_at = 0.0
        self._lent = False

    def flip(self, scene: Scene) -> float:
        self.scene, self._ground = scene, scene.background
        return self.display.flip()

    def rest(self, shown: Text | Scene) -> None:
        """Show a message or a test card that is no part of any plan."""
        if isinstance(shown, Scene):
            scene = shown
        else:
            with self._wording.applied():
                scene = Scene((replace(shown, text=str(shown.text)),), self._ground)
        self.display.draw(scene)
        self.scene, shown_at = scene, self.display.flip()
        self._node.emit(Flip(scene, shown_at, 0, None, 0), shown_at)

    def lend(self, lent: bool) -> None:
        """Let the tracker's window cover ours, which stays open so that no desktop shows.

        Escape belongs to the tracker meanwhile.
        """
        self._lent = lent
        if not lent:
            self.display.stop_pressed()  # discards an Escape that was meant for the tracker
            self.rest(PLEASE_WAIT)

    def recheck(self) -> None:
        """See whether the window's place or timing has changed since the last phase."""
        before = self.display.findings
        self.display.recheck()
        if not (before and (now := self.display.findings)) or now == before:
            return
        self._node.emit(ScreenMeasured(*now))
        if now.landed_on != before.landed_on:
            self._node.warn("The task's window has moved. Check that the participant can see it.")
        if now.queued_swaps is None and before.queued_swaps is not None:
            self._node.warn("The screen's timing cannot be confirmed. Onsets may be a frame off.")

    def poll(self) -> float:
        """Attend to the window if that is due, and return when it next is."""
        if (now := self._node.clock.now()) >= self._poll_at:
            self._poll_at = now + self.display.poll_s
            if self.display.stop_pressed() and not self._lent:
                for name in (PUMPS, SESSION):
                    self._node.send(name, Stop("Escape on the stimulus keyboard"))
            for x, y in self.display.clicks():
                self._node.emit(Click(round(x, 4), round(y, 4)), now)
            for x, y, ended in self.display.drags():
                self._node.emit(Drag(round(x, 4), round(y, 4), ended), now)
        return self._poll_at

    def attend(self, deadline: float) -> None:
        self._node.attend(min(deadline, self.poll()))
