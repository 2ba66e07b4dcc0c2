"""The text of a lab's paradigm that a visit runs, and when a mended file may replace it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from controller.journal.history import History
from controller.journal.progress import progress
from controller.visit.opening.stored_inputs import stored_inputs
from controller.visit.opening.stored_pictures import stored_pictures
from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol, restore_protocol
from paradigms.plan.paradigm import Subject
from paradigms.walking.walk import Outline, outline, resume
from paradigms.wording.phrases import Wording

FIRST_FILE = "paradigm.py"


def stored_code(folder: Path, history: History) -> str | None:
    """The text that the latest launch ran. Journals of format 1 have it only in a file."""
    if (code := history.headers[-1].code) is not None or not (folder / FIRST_FILE).exists():
        return code
    return (folder / FIRST_FILE).read_bytes().decode(errors="replace")


def stored_wording(history: History) -> Wording:
    return Wording(history.headers[-1].wording, history.headers[-1].two_buttons)


def stored_protocol(folder: Path, history: History) -> Protocol:
    """The protocol as the visit last ran it, whatever has become of the lab's file."""
    header, code = history.headers[-1], stored_code(folder, history)
    pictures = stored_pictures(folder) or None
    return restore_protocol(
        header.paradigm or "",
        header.settings or {},
        code,
        pictures,
        stored_wording(history),
        stored_inputs(folder, history),
    ).labelled(header.task if header.usual_task else None)


def protocol_for_session(folder: Path, history: History, session: str) -> Protocol:
    """The protocol of a visit, for a later session of the same person."""
    stored = stored_protocol(folder, history)
    return replace(stored, pictures=None, session=session, preset=history.headers[-1].preset)


def phases_to_do(protocol: Protocol, history: History) -> list[Outline]:
    """The phases that a stored visit has left. Empty if it is complete."""
    plan = protocol.plan(_subject(history))
    return outline(resume(plan, history.answers, history.finished, 1, progress(history)))


def protocol_to_resume(folder: Path, history: History) -> Protocol:
    """The stored one, unless that has a slip and the lab's file has been changed since."""
    header, stored = history.headers[-1], stored_code(folder, history)
    source = header.paradigm or ""
    if stored is not None and Path(source).is_file():
        try:
            present = restore_protocol(
                source,
                header.settings or {},
                wording=stored_wording(history),
                contents=stored_inputs(folder, history),
            ).labelled(header.task if header.usual_task else None)
        except BadInput:
            if _has_slip(folder, history):
                raise
        else:
            if present.code != stored and _has_slip(folder, history):
                return _proofread(history, present)
    return stored_protocol(folder, history)


def code_file(folder: Path, history: History, protocol: Protocol) -> str:
    """The name under which this text is stored. Raises if the visit may not go on with it."""
    if not history.attempts:
        return FIRST_FILE
    last = history.headers[-1].code_file or FIRST_FILE
    if stored_code(folder, history) in (None, protocol.code):
        return last
    if not _has_slip(folder, history):
        raise BadInput(
            f"{protocol.source} has changed since the visit of subject {_subject(history).id} "
            "began, and the stored text has no slip to mend.",
            f"To carry on, restore it from {folder / last}. Or use another ID or folder.",
        )
    _check_mended(history, protocol)
    earlier = {header.code_file or FIRST_FILE for header in history.headers}
    return f"paradigm-{len(earlier) + 1}.py"


def _subject(history: History) -> Subject:
    header = history.headers[-1]
    return Subject(header.subject or "", header.seed or 0, header.session, header.earlier)


def _proofread(history: History, protocol: Protocol) -> Protocol:
    if (subject := _subject(history)).visits:
        return protocol.proofread_for(subject)
    return protocol.proofread(partial(Subject, session=subject.session))


def _replay(history: History, protocol: Protocol, phase: int) -> list[Outline]:
    """The outline of the plan from that phase on, with every answer given so far."""
    last_trial = max((attempt.trial for attempt in history.attempts_at(phase)), default=0)
    plan = protocol.plan(_subject(history))
    return outline(
        resume(plan, history.answers, phase, last_trial + 1, progress(history, last_trial + 1))
    )


def _has_slip(folder: Path, history: History) -> bool:
    try:
        protocol = stored_protocol(folder, history)
        _replay(history, protocol, history.finished)
        _replay(history, protocol, history.finished + 1)  # with answers outside a trial, too
        _proofread(history, protocol)
    except BadInput:
        return True
    return False


def _check_mended(history: History, protocol: Protocol) -> None:
    """Refuse a mended plan that fails on the answers so far, or moves a phase that was begun."""
    _replay(history, protocol, history.finished)
    for start in {attempt.start.phase: attempt.start for attempt in history.attempts}.values():
        found = _replay(history, protocol, start.phase)[:1]
        if [(one.phase.name, one.phase.number) for one in found] != [(start.name, start.number)]:
            title = start.title
            raise BadInput(
                f"{protocol.source} no longer has {title} as phase {start.phase + 1}.",
                "Mend the slip alone, and leave the phases that were begun as they were.",
            )
