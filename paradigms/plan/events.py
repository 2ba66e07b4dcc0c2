"""How long a screen's event lasts: one rule, for the engine, the tables and walks on paper."""

from devices.display.scene import Scene


class ShownEvent:
    """Follows the screens of a phase.

    An event runs on through the unnamed screens of its trial that still show all of its items,
    and through any that say `continues`. One without items ends with its own screen.
    """

    def __init__(self) -> None:
        self.name: str | None = None  # of the event that is on the screen
        self._scene, self._trial = Scene(), 0

    def runs_on(self, scene: Scene, trial: int, name: str | None, continues: bool) -> bool:
        """Whether this screen is a part of the event before it. Call it with every screen."""
        if self.name and not name:
            items = self._scene.items
            if continues or (
                items and trial == self._trial and all(item in scene.items for item in items)
            ):
                return True
        self.name, self._scene, self._trial = name, scene, trial
        return False
