"""What `pavctl try` prints: all that a participant would get, and that the window cannot show."""

from controller.bus.messages.base import Event
from controller.bus.messages.doses import Sent
from controller.bus.messages.lifecycle import Alert
from controller.bus.messages.sound import SoundStarted
from controller.bus.messages.stimuli import TrainSent
from controller.bus.messages.visit import DoseQueued, PhaseStart, Recorded
from controller.cli.progress import Progress
from controller.engine.window_keys import BUTTON_KEYS, NEXT_KEY
from controller.visit.open_visit import OpenVisit


class Commentary(Progress):
    def __init__(self, opened: OpenVisit) -> None:
        super().__init__(opened)
        self._doses: dict[str, DoseQueued] = {}
        needed = max(phase.buttons for phase in opened.visit.phases)
        buttons = f"{', '.join(BUTTON_KEYS[:needed])}: buttons.  " if needed else ""
        self._say(f"Type in the window.  {buttons}{NEXT_KEY.upper()}: next phase.  Esc: end.")
        if any(phase.signals for phase in opened.visit.phases):
            self._say("The mouse pointer is the gaze, and holding its button down squeezes.")
        self._say("Every device is a mock, and no data is kept.")

    def _hear(self, event: Event) -> None:
        phase = self._opened.performing
        match event:
            case Alert():
                super()._hear(event)
            case PhaseStart() if phase:
                place = f"[{event.phase + 1}/{len(self._opened.visit.phases)}]"
                self._say(f"{place} {phase.title}", "bold")
                self._say(phase.phase.brief and f"  To the operator: {phase.phase.brief}")
            case DoseQueued():
                self._doses[event.id] = event
            case Sent() if dose := self._doses.get(event.id):
                self._say(f"  {dose.volume_ml:g} ml {dose.liquid}", "cyan")
            case TrainSent():
                self._say(f"  stimulator {event.name}", "cyan")
            case SoundStarted(planned=True):
                self._say(f"  sound {event.sound}", "cyan")
            case Recorded():
                cells = (f"{key}={cell}" for key, cell in event.columns.items() if cell is not None)
                self._say(f"  trial {event.trial}: {', '.join(cells)}")

    def _say(self, line: str, style: str = "") -> None:
        self._lines.put((line, style))
