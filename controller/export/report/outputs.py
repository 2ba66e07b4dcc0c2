"""What the report says alike of doses and of stimuli."""

from collections import defaultdict
from collections.abc import Sequence

from controller.bus.messages.doses import Sent
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, numbered, sentence
from controller.journal.attempt import Attempt, DoseRecord
from controller.journal.stimuli import TrainRecord

Output = DoseRecord | TrainRecord
_LATE_S = 0.02


def trial_of(output: Output) -> int:
    """0 outside a trial."""
    asked = output.queued or output.intent
    return (asked and asked.trial) or 0


def reason_of(output: Output) -> str:
    """Why it did not complete, to follow another sentence."""
    return f" {sentence(output.done.reason)}" if output.done and output.done.reason else ""


def late_s(output: Output) -> float | None:
    """Of its command. None unless the plan asked for it, and it was sent."""
    if not (output.sent and output.intent and output.queued):
        return None
    due = output.sent.due if isinstance(output.sent, Sent) else None
    return output.sent.t - (output.intent.due if due is None else due)


def flaw_of(output: Output, text: str, serious: bool = True) -> Flaw:
    latest = output.sent or output.done or output.intent or output.queued
    return Flaw(serious, text, output.queued or output.intent, latest.t if latest else None)


def dropped_or_late(
    outputs: Sequence[Output], attempt: Attempt | None, noun: str, plural: str
) -> Found:
    """One flaw for those that were dropped for each reason, and one for all that were late."""

    def together(some: list[Output], what: str, reason: str, serious: bool) -> Flaw:
        trials = list(map(trial_of, some))
        where = f" ({numbered('trial', trials)})" if all(trials) else ""
        return flaw_of(some[0], f"{count(len(some), noun, plural)} {what}{where}.{reason}", serious)

    dropped = defaultdict[str, list[Output]](list)
    for output in outputs:
        if output.outcome == "dropped":
            dropped[reason_of(output)].append(output)
    for reason, lost in dropped.items():
        yield together(lost, "not given", reason, not (attempt and attempt.set_aside))
    if late := [output for output in outputs if (late_s(output) or 0) > _LATE_S]:
        yield together(late, f"over {1000 * _LATE_S:.0f} ms late", "", False)
