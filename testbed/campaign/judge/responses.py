"""The dataset's presses and answers, against the buttons that were really pressed."""

from collections.abc import Iterator

from testbed.campaign.judge.attempts import FRAME_S, Attempt, Screen, maybe_unrecorded
from testbed.campaign.judge.dataset import NONE, Row, folder_of, read_table
from testbed.campaign.judge.evidence import BOX_S
from testbed.campaign.lab import Lab
from testbed.campaign.outputs import plan


def wrong_presses(lab: Lab, attempt: Attempt, zero: float) -> Iterator[str]:
    if lab.log.gone(attempt.start, attempt.end, "inputs"):  # they wait in the port meanwhile
        return
    made = [one for one in lab.senses.pressed if attempt.start - BOX_S <= one.t < attempt.end]
    for row in attempt.presses:
        t, button = zero + float(row["onset"]), int(row["button"])
        press = next((p for p in made if p.button == button and abs(p.t - t) <= BOX_S), None)
        if not press:
            yield f"table of presses: button {button} was not pressed at {t:.3f}"
            continue
        made.remove(press)
        showing = [s for s in attempt.screens if s.t + BOX_S < t < s.end - BOX_S]
        for screen in showing if attempt.completed and _undisturbed(lab, attempt) else ():
            if (row["screen"], row["trial"]) != (screen.event, str(screen.trial)):
                yield f"table of presses: {row['screen']} for a press during {screen}"
    for press in made:
        within = attempt.screens[0].t <= press.t < attempt.screens[-1].t - 5 * FRAME_S
        if within and not maybe_unrecorded(lab, press.t):
            yield f"table of presses: no row for button {press.button} at {press.t:.3f}"


def wrong_ratings(lab: Lab, attempts: list[Attempt]) -> Iterator[str]:
    """A trial that went on past its question has its answer in the events and a behaviour table."""
    for attempt in attempts:
        if lab.setup.squeezing or not (lab.setup.prompt and _undisturbed(lab, attempt)):
            continue
        for screen in (one for one in attempt.screens if one.event == "choice"):
            answered = bool(attempt.rows_of("during", screen.trial))
            for row in attempt.rows_of("choice", screen.trial):
                if answered or row.get("rating", NONE) != NONE:
                    yield from _wrong_answer(lab, attempt, screen, row)
                if answered and _answer(row) not in _behaviour(lab, attempt):
                    yield f"wrong rating: no behaviour table has the answer to {screen}"


def _wrong_answer(lab: Lab, attempt: Attempt, screen: Screen, row: Row) -> Iterator[str]:
    """It is the first press in time. One that is just at either end may count or not."""
    _, rating, rt_s = _answer(row)
    deadline, true = screen.t + plan.SCREENS_S["choice"], False
    for press in (p for p in lab.senses.pressed if screen.t - BOX_S <= p.t <= deadline + BOX_S):
        true |= rating == str(press.button) and abs(screen.t + float(rt_s) - press.t) <= BOX_S
        if screen.t <= press.t <= deadline - BOX_S:
            break
    else:
        true |= rating == NONE
    if not true:
        yield f"wrong rating: {rating} after {rt_s} s for {screen}"
    elif (given := [r["outcome"] for r in attempt.rows_of("us", screen.trial)]) != [
        liquid for key, liquid in plan.LIQUIDS.items() if liquid and str(key) == rating
    ] and attempt.completed:
        yield f"not the protocol's dose: {given} after the answer {rating} to {screen}"


def _answer(row: Row) -> tuple[str, str, str]:
    return row["trial"], row.get("rating", NONE), row.get("response_time", NONE)


def _behaviour(lab: Lab, attempt: Attempt) -> list[tuple[str, str, str]]:
    """The answers in the run's table, and in those of its attempts that were replaced."""
    task = attempt.summary["events"].partition("_task-")[2].partition("_")[0]
    pattern = f"beh/*_task-{task}_*_run-{attempt.summary['number']}_beh.tsv"
    tables = (lab.out / folder_of(attempt.visit)).glob(pattern)
    return [_answer(row) for path in tables for row in read_table(path)]


def _undisturbed(lab: Lab, attempt: Attempt) -> bool:
    """Whether the processes that stamp presses and screens ran throughout."""
    return not lab.log.gone(attempt.start, attempt.end, "inputs", "engine")
