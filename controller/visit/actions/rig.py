"""Actions on the rig as a whole: reset, reconnect, overrule a finding, and the test card."""

from collections.abc import Iterator

from msgspec.structs import replace

from controller.bus.messages.base import ENGINE, INPUTS, PUMPS, SOUND, TRACKER
from controller.bus.messages.findings import Check
from controller.preflight.screen import card
from controller.visit.actions.base import REASON, Action, Offer, Typed
from controller.visit.open_visit import OpenVisit

_RETRIES = {
    PUMPS: "Reconnect the pumps", INPUTS: "Reconnect the box", TRACKER: "Reconnect the tracker",
    ENGINE: "Reopen the screen", SOUND: "Reconnect the sound",
}  # fmt: skip


class Reset(Action, tag="reset", frozen=True):
    doing = "Resetting the pumps"

    def carry_out(self, opened: OpenVisit) -> None:
        opened.reset()

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        if finding.step == "reset":
            blocked = opened.gate.state.alarms and opened.gate.state.mouthpiece_in
            yield Offer("Reset", cls(), "reset", enabled=not blocked, usual=True)


class Retry(Action, tag="retry", frozen=True):
    doing = "Restarting a device"
    worker: Typed

    def carry_out(self, opened: OpenVisit) -> None:
        opened.retry(self.worker)

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        if worker := finding.worker:
            label = _RETRIES.get(worker, "Retry")
            if worker == PUMPS and opened.stimulators_worn:
                both = bool(opened.lines_in_use)
                label = "Reconnect pumps and stimulator" if both else "Reconnect the stimulator"
            yield Offer(label, cls(worker), "retry", usual=finding.step == "retry")


class Overrule(Action, tag="overrule", frozen=True):
    doing = "Noting the reason"
    finding: Typed  # its `key`
    reason: str

    def carry_out(self, opened: OpenVisit) -> None:
        opened.overrule(self.finding, self.reason)

    @classmethod
    def offers_for(cls, opened: OpenVisit, finding: Check) -> Iterator[Offer]:
        if finding.key and not finding.overruled:
            reason = replace(REASON, label="Reason to overrule", placeholder="reason")
            yield Offer("Overrule", cls(finding.key, ""), "overrule", fields=(reason,), quiet=True)


class ShowCard(Action, tag="card", frozen=True):
    doing, row = "Changing the screen", "Screen"
    shown: bool

    def carry_out(self, opened: OpenVisit) -> None:
        opened.show_card(self.shown)

    @classmethod
    def offers(cls, opened: OpenVisit) -> Iterator[Offer]:
        screen = opened.launch.rig.screen
        is_up = opened.scene == card(screen, opened.visit.protocol.wording)
        label = f"{'Hide' if is_up else 'Show'} the test card"
        yield Offer(label, cls(not is_up), "" if screen.mock else "card")
