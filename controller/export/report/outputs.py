"""The outputs that were not given as planned."""

from collections import defaultdict

from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import count, numbered, sentence
from controller.export.source import Source
from controller.journal.attempt import Attempt
from controller.outputs.kinds import KINDS
from controller.outputs.record import LATE_S, AnyOutput


def output_faults(source: Source, attempt: Attempt | None) -> Found:
    """The faults of the outputs in one attempt, or in the time between phases."""
    for kind in KINDS:
        outputs = [one for one in source.of(kind).values() if _is_told(source, one, attempt)]
        dropped = defaultdict[str, list[AnyOutput]](list)
        for one in outputs:
            reason = f" {sentence(one.done.reason)}" if one.done and one.done.reason else ""
            if not one.may_have_happened:
                dropped[reason].append(one)
                continue
            for serious, words in one.faults():
                yield _flaw(one, f"{one.title} {words}{reason}", serious)
            if attempt and one.trial is None:
                yield _flaw(one, f"The operator gave {one.amount} of {one.name}.", True)
        for reason, lost in dropped.items():
            serious = not (attempt and attempt.set_aside)
            yield _flaw(lost[0], f"{_together(lost, f'not {kind.verb}')}{reason}", serious)
        if late := [one for one in outputs if (one.late_s or 0) > LATE_S]:
            yield _flaw(late[0], _together(late, f"over {1000 * LATE_S:.0f} ms late"), False)


def _is_told(source: Source, output: AnyOutput, attempt: Attempt | None) -> bool:
    """A refusal of the operator's own request is no fault, nor is a cut level check.

    A sound that was still to come when its phase was cut short is part of that ending.
    """
    if source.attempt_of(output) is not attempt or not output.for_participant:
        return False
    if output.trial is None:
        return output.step.gated and output.may_have_happened
    end = attempt.end if attempt else None
    to_come = end and end.problem and not output.sent and (output.due or 0) > end.t
    return output.step.gated or not to_come


def _together(some: list[AnyOutput], what: str) -> str:
    trials = [one.trial or 0 for one in some]
    where = f" ({numbered('trial', trials)})" if all(trials) else ""
    return f"{count(len(some), some[0].step.noun, some[0].plural)} {what}{where}."


def _flaw(output: AnyOutput, text: str, serious: bool) -> Flaw:
    latest = output.sent or output.done or output.intent or output.queued
    return Flaw(serious, text, output.queued or output.intent, latest.t if latest else None)
