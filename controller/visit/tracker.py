"""The operator's actions on the eye tracker: calibrating it, and fetching its files."""

from controller.bus.messages.base import INPUTS, TRACKER
from controller.bus.messages.eye import (
    Calibrate,
    Calibrated,
    Fetch,
    Fetched,
)
from controller.bus.messages.inputs import HeedEscape
from controller.visit.open_visit import OpenVisit
from controller.visit.tracker_files import last_calibration, outstanding_edfs
from labfiles.errors import Refused


def calibrate_tracker(session: OpenVisit) -> str:
    """Lend the screen to the tracker's set-up until the operator leaves it. STOP ends it too."""
    supervisor, before, stopped = (
        session.supervisor,
        last_calibration(session.history),
        session.gate.state.stopped,
    )
    _require_idle_tracker(session)

    def result() -> Calibrated | None:
        return made if (made := last_calibration(session.history)) is not before else None

    def stopped_anew() -> bool:
        return bool(session.gate.state.stopped and not stopped)

    supervisor.node.send(INPUTS, HeedEscape(False))
    try:
        with session.screen_lent():
            supervisor.node.send(TRACKER, Calibrate())
            supervisor.wait(lambda: result() or stopped_anew() or not supervisor.working(TRACKER))
            if not result() and supervisor.working(TRACKER):
                supervisor.fail(
                    TRACKER, "STOP ended the eye tracker's set-up."
                )  # it has the screen
    finally:
        supervisor.node.send(INPUTS, HeedEscape(True))
    if made := result():
        return made.words
    raise Refused(f"{supervisor.health[TRACKER].problem} Start the tracker again.")


def fetch_edfs(session: OpenVisit) -> list[str]:
    """Try each outstanding file once, and return those that still are."""
    supervisor, history = session.supervisor, session.history
    if outstanding_edfs(history):
        _require_idle_tracker(session)
    for edf in outstanding_edfs(history):
        before = history.edfs.get(edf)
        supervisor.node.send(TRACKER, Fetch(edf))

        def answered(edf: str = edf, before: Fetched | None = before) -> bool:
            return history.edfs.get(edf) is not before or not supervisor.working(TRACKER)

        supervisor.wait(answered)
    return outstanding_edfs(history)


def _require_idle_tracker(session: OpenVisit) -> None:
    if not session.launch.rig.tracker.present:
        raise Refused("This rig has no eye tracker.")
    session.require_idle()
    if not session.supervisor.working(TRACKER):
        session.retry(TRACKER)
