"""The visits that a dataset holds, as the lobby lists them."""

import functools
from dataclasses import dataclass

from controller.console.background import explain
from controller.journal.files import journals
from controller.journal.folders import VisitFolder
from controller.journal.history import History
from controller.journal.log import AFTER_A_CRASH, crash_words, crashed_in
from controller.visit.opening.former_holder import had_participant
from controller.visit.opening.stored_code import phases_to_do, stored_protocol
from labfiles.errors import BadInput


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
    session: str | None = None
    task: str | None = None
    key: str = ""  # names its report
    had_participant: bool = False  # though it was only set up, so it matters who comes now


def find_earlier(visit: VisitFolder) -> Earlier | None:
    """None if its first launch left nothing."""
    return _read_earlier(visit, sum(path.stat().st_size for path in journals(visit.path)))


@functools.lru_cache(maxsize=1024)
def _read_earlier(visit: VisitFolder, journalled_bytes: int) -> Earlier | None:
    """Journals only grow, so their size tells whether they must be read again."""
    earlier = functools.partial(
        Earlier, visit.subject, session=visit.session, task=visit.task, key=visit.key
    )
    try:
        history = History.read(visit.path)
        if not history.headers:
            return None
        header, started = history.headers[-1], history.headers[0].started
        protocol = stored_protocol(visit.path, history)
        try:
            left = phases_to_do(protocol, history)
        except BadInput as slip:
            return earlier(started, f"Mend the paradigm, then carry on. {slip.cause}")
    except Exception as error:  # one visit's trouble must not hide the others
        return earlier(problem=explain(error))
    about = [started[:16].replace("T", " "), header.preset or header.task or ""]
    about += [f"next: {left[0].title}" if history.attempts else "set up only"] if left else []
    crashed = crashed_in(history)
    crash = f"{crash_words(crashed)} {AFTER_A_CRASH}" if crashed and not crashed.restarted else None
    begun, met = bool(history.attempts), had_participant(history)
    return earlier(
        started, " · ".join(about), not left, begun=begun, crash=crash, had_participant=met
    )
