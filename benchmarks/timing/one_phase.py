"""pavctl as a contestant that performs one phase."""

from controller.visit.open_visit import OpenVisit


def perform(opened: OpenVisit) -> None:
    """Carry out the next phase, and tell the observer once its first screen shows."""
    opened.supervisor.wait(lambda: opened.screen)
    for check in opened.blockers():
        opened.overrule(check.key or "", "The monitor is emulated.")
    opened.begin()
    opened.supervisor.wait(lambda: opened.history.attempts[-1].flips)
    print("ready", flush=True)
    opened.await_end()
