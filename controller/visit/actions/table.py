"""Every action of the operator. The console, the terminal and rehearsals offer what is here."""

from controller.bus.messages.findings import Check
from controller.visit.actions import course, lines, notes, rig, sound, stimulators, tracker
from controller.visit.actions.base import Action, Offer
from controller.visit.open_visit import OpenVisit

# In the order in which they are offered.
ACTIONS: tuple[type[Action], ...] = (
    notes.AddNote, rig.Retry, rig.Reset, rig.ShowCard,
    lines.Practice, lines.Refill, lines.Prime, lines.NameTip, lines.Dispense, lines.Weigh,
    lines.Flush, lines.NewTube, lines.Mouthpiece,
    stimulators.TryLevel, stimulators.RateLevel, stimulators.ChooseLevel, stimulators.Electrodes,
    sound.PlaySound, sound.ConfirmLevel, tracker.CalibrateTracker, tracker.CheckTrackerDrift,
    tracker.FetchEdfs,
    course.Begin, course.Disarm, course.Pause, course.UndoRedo, course.LeaveOutRuns,
    course.LeaveOut, course.Redo,
    notes.SetSeries, notes.NoteScan, notes.RemoveScan, rig.Overrule,
)  # fmt: skip


def on_offer(opened: OpenVisit) -> list[Offer]:
    """All that is on offer between phases. It walks the plan, which is too slow during one."""
    return [offer for action in ACTIONS for offer in action.offers(opened)]


def mending(opened: OpenVisit, finding: Check) -> list[Offer]:
    """The ways to put a finding right, with the best first."""
    offers = [offer for action in ACTIONS for offer in action.offers_for(opened, finding)]
    return sorted(offers, key=lambda offer: offer.quiet)
