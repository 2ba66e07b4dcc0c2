"""The operator's actions on the eye tracker: calibration, drift check and fetching its files."""

from collections.abc import Iterator

from controller.bus.messages.base import INPUTS, TRACKER
from controller.bus.messages.eye import (
    Calibrate,
    Calibrated,
    CheckDrift,
    DriftChecked,
    Fetch,
    Fetched,
)
from controller.bus.messages.inputs import HeedEscape
from controller.visit.actions.base import Action, Offer
from controller.visit.open_visit import OpenVisit
from controller.visit.tracker_files import outstanding_edfs
from labfiles.errors import Refused


class CalibrateTracker(Action, tag="calibrate", frozen=True):
    doing, row, mends = "Calibrating the tracker", "Tracker", ("calibrate_tracker",)

    def carry_out(self, opened: OpenVisit) -> str:
        return calibrate_tracker(opened)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if opened.launch.rig.tracker.present:
            effect = "On the tracker: C calibrates, V validates, O returns here."
            yield Offer("Calibrate the tracker", cls(), "eye", effect=effect)


class CheckTrackerDrift(Action, tag="check_drift", frozen=True):
    doing, row = "Checking the tracker's drift", "Tracker"

    def carry_out(self, opened: OpenVisit) -> str:
        return check_drift(opened)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if opened.tracker_calibration:
            effect = "On the tracker: Space accepts the fixation, Escape gives up."
            yield Offer("Check drift", cls(), "drift", effect=effect)


class FetchEdfs(Action, tag="fetch", frozen=True):
    doing, row, mends = "Fetching EDFs", "Tracker", ("fetch_edfs",)

    def carry_out(self, opened: OpenVisit) -> None:
        if left := fetch_edfs(opened):
            remedy = "Check its cable and try again, or later run: pavctl eye fetch"
            raise Refused(f"Still on the tracker: {', '.join(left)}.", remedy)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        if edfs := outstanding_edfs(opened.history):
            yield Offer(f"Fetch {len(edfs)} EDF", cls(), "fetch", effect="Fetching EDF files...")


def calibrate_tracker(opened: OpenVisit) -> str:
    """Lend the screen to the tracker's set-up until the operator leaves it. STOP ends it too."""
    return _on_the_screen(opened, Calibrate(), "set-up")


def check_drift(opened: OpenVisit) -> str:
    """Show one target until the operator accepts a fixation, and tell how far off the gaze is."""
    return _on_the_screen(opened, CheckDrift(), "drift check")


def _on_the_screen(opened: OpenVisit, order: Calibrate | CheckDrift, name: str) -> str:
    supervisor, stopped = opened.supervisor, opened.gate.state.stopped
    _require_idle_tracker(opened)
    known = len(opened.history.others)

    def result() -> Calibrated | DriftChecked | None:
        new = opened.history.others[known:]
        return next((event for event in new if isinstance(event, Calibrated | DriftChecked)), None)

    def stopped_anew() -> bool:
        return bool(opened.gate.state.stopped and not stopped)

    supervisor.node.send(INPUTS, HeedEscape(False))
    try:
        with opened.screen_lent():
            supervisor.node.send(TRACKER, order)
            supervisor.wait(lambda: result() or stopped_anew() or not supervisor.working(TRACKER))
            if not result() and supervisor.working(TRACKER):
                supervisor.fail(TRACKER, f"STOP ended the eye tracker's {name}.")  # to free it
    finally:
        supervisor.node.send(INPUTS, HeedEscape(True))
    if made := result():
        return made.words
    raise Refused(f"{supervisor.health[TRACKER].problem} Reconnect the tracker.")


def fetch_edfs(opened: OpenVisit) -> list[str]:
    """Try each outstanding file once, and return those that still are."""
    supervisor, history = opened.supervisor, opened.history
    if outstanding_edfs(history):
        _require_idle_tracker(opened)
    for edf in outstanding_edfs(history):
        before = history.edfs.get(edf)
        supervisor.node.send(TRACKER, Fetch(edf))

        def answered(edf: str = edf, before: Fetched | None = before) -> bool:
            return history.edfs.get(edf) is not before or not supervisor.working(TRACKER)

        supervisor.wait(answered)
    return outstanding_edfs(history)


def _require_idle_tracker(opened: OpenVisit) -> None:
    if not opened.launch.rig.tracker.present:
        raise Refused("This rig has no eye tracker.")
    opened.require_idle()
    if not opened.supervisor.working(TRACKER):
        opened.retry(TRACKER)
