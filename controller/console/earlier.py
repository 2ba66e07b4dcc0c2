"""The visits that a dataset holds, as the lobby lists them."""

import functools
from dataclasses import dataclass
from pathlib import Path

from controller.console.background import explain
from controller.journal.files import journals
from controller.journal.history import History
from controller.journal.log import AFTER_A_CRASH, crash_words, crashed_in
from controller.journal.progress import progress
from controller.visit.stored_code import stored_protocol
from labfiles.errors import BadInput
from paradigms.paradigm import Subject
from paradigms.walk import outline, resume


@dataclass(frozen=True)
class Earlier:
    """A visit that the dataset holds."""

    subject: str
    started: str = ""
    about: str = ""
    complete: bool = False
    problem: str | None = None
    begun: bool = True  # False if it was only set up
    crash: str | None = None  # what to do at once, if its journal breaks off in a phase


def find_earlier(subject_id: str, folder: Path) -> Earlier | None:
    """None if its first launch left nothing."""
    return _read_earlier(subject_id, folder, sum(path.stat().st_size for path in journals(folder)))


@functools.lru_cache(maxsize=1024)
def _read_earlier(subject_id: str, folder: Path, journalled_bytes: int) -> Earlier | None:
    """Journals only grow, so their size tells whether they must be read again."""
    try:
        history = History.read(folder)
        if not history.headers:
            return None
        header, started = history.headers[-1], history.headers[0].started
        plan = stored_protocol(folder, history).plan(Subject(subject_id, header.seed or 0))
        try:
            left = outline(resume(plan, history.answers, history.finished, 1, progress(history)))
        except BadInput as slip:
            return Earlier(subject_id, started, f"Mend the paradigm, then carry on. {slip.cause}")
    except Exception as error:  # one visit's trouble must not hide the others
        return Earlier(subject_id, problem=explain(error))
    about = [started[:16].replace("T", " "), header.preset or header.task or ""]
    about += [f"next: {left[0].title}" if history.attempts else "set up only"] if left else []
    crashed = crashed_in(history)
    crash = f"{crash_words(crashed)} {AFTER_A_CRASH}" if crashed and not crashed.restarted else None
    begun = bool(history.attempts)
    return Earlier(subject_id, started, " · ".join(about), not left, begun=begun, crash=crash)
