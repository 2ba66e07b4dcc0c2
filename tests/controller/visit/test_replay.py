"""A plan follows what was really done, and what was given before a break stands."""

import pytest

from controller.export.tables.behaviour import answer_tables
from controller.journal.summary import payment
from devices.clock import sleep
from devices.display.scene import Text
from paradigms.builtin.sequential.design import outcomes
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from testbed.faces import RIG

SHORT = ("runs=2", "fractals=8", "lead_in_s=1", "lead_out_s=0.5", "knowledge_test=true")
LOOKING = """
from paradigms.api import *

def plan(settings, subject):
    for run in (1, 2):
        yield Run("run", run, tr_s=0.5)
        for number in (1, 2):
            yield Trial(number)
            yield Show(Cross(), 2)
    yield Phase("test")
    past = yield LookBack()
    for number in (1, 2):
        yield Trial(number)
        yield Show(Text(f"trial {number}"), 2)
        yield Record(number, {"past": str([(one.number, one.trials) for one in past])})

PARADIGM = Paradigm("looking", Settings, plan)
"""


def begin_until(room, reached):
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn, choice="continue")
    assert room.opened.supervisor.wait(lambda: room.opened.history.current and reached(), 900)


def stop_when(room, reached):
    begin_until(room, reached)
    room.opened.stop("a test")
    room.opened.await_end()
    room.do("reset")


def showing(room, words):
    return lambda: any(words in text.text for text in room.opened.scene.find(Text))


def in_trial(room, number):
    return lambda: room.opened.history.current.trial == number


def open_smoke(room, *settings):
    room.open(lobby=room.lobby(*settings, protocol="smoke"))
    room.make_ready()
    room.do("mouthpiece", inserted=True)


def rows_of(room, title):
    [table] = [t for t in answer_tables(room.opened.history) if t.attempt.title == title]
    return table.rows


def finish(room):
    while room.opened.upcoming():
        assert room.perform() is None


def test_a_labs_plan_learns_which_trials_were_done_also_after_a_restart(make_room):
    room = make_room(plan=LOOKING)
    room.open()
    room.perform()
    stop_when(room, in_trial(room, 2))
    room.perform("skip")
    stop_when(room, in_trial(room, 2))
    room.open(do="resume")
    finish(room)
    assert [row["past"] for row in rows_of(room, "test")] == ["[(1, (1, 2)), (2, (1,))]"] * 2


def test_the_test_and_the_labels_follow_the_runs_that_were_done(room):
    open_smoke(room, *SHORT, "ratings=true")
    while room.opened.upcoming()[0].title != "run 2":
        room.perform()
    stop_when(room, in_trial(room, 1))
    room.perform("skip")
    finish(room)
    settings = load_protocol("smoke", {"runs": 2, "fractals": 8}).settings
    truth = outcomes(settings, Subject("01"), 1)
    asked = [row for row in rows_of(room, "knowledge") if row["question"] == "outcome"]
    assert {"D1", "D2", "X", "Y"} <= {row["role"] for row in asked}
    assert not {"D3", "D4"} & {row["role"] for row in rows_of(room, "knowledge")}
    assert all(row["correct"] == (row["response"] == truth[row["role"]]) for row in asked)
    for title in ("ratings 1", "ratings 2"):
        labels = {row["role"]: row["outcome"] for row in rows_of(room, title)}
        assert (labels["X"], labels["Y"]) == (truth["X"], truth["Y"])
    assert (labels["D3"], labels["D4"]) == (None, None)


@pytest.mark.parametrize("words", ["Your bonus is", "How much do you bet"])
def test_an_answer_that_was_given_stands(room, words):
    open_smoke(room, *SHORT, "runs=1")
    room.perform()
    stop_when(room, showing(room, words))
    history = room.opened.history
    before, paid = {key: list(given) for key, given in history.answers.items()}, payment(history)
    room.open(do="resume")
    finish(room)
    history = room.opened.history
    assert all(history.answers[key][: len(given)] == given for key, given in before.items())
    first_screen = history.attempts[-1].flips[0].scene.find(Text)[0].text
    assert words in first_screen and paid in (None, payment(history))
    assert not any(table.superseded for table in answer_tables(history))


def test_a_taste_is_rated_after_a_break_and_not_given_again(make_room):
    lines = "".join(
        f'lines.{name} = {{pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, mock = true}}\n'
        for name in ("apple", "grape")
    )
    room = make_room(rig=lines + RIG.replace("lines.juice", "# "))
    open_smoke(room, "fractals=6", "tasting=lines", 'juices=["apple", "grape"]')
    for words in ("Swallow", "How much"):
        stop_when(room, showing(room, words))
    assert room.perform() is None
    assert [row["rating"] is None for row in rows_of(room, "taste")] == [False] * 3
    assert [room.pumped(line).count(0.75) for line in ("apple", "grape", "neutral")] == [1, 1, 1]


def test_a_redo_comes_last_and_does_not_change_a_phase_that_has_begun(make_room):
    room = make_room(plan=LOOKING)
    room.open()
    room.perform()
    room.perform()
    room.do("redo", phase=0, reason="asleep")
    room.perform()
    stop_when(room, in_trial(room, 2))
    room.do("redo", phase=1, reason="moved")
    finish(room)
    assert [row["past"] for row in rows_of(room, "test")] == ["[(2, (1, 2)), (1, (1, 2))]"] * 2


def test_the_juice_to_load_is_still_named_if_the_baseline_is_left_out(room):
    room.open(lobby=room.lobby(*SHORT, "ratings=true", "tasting=hand", protocol="smoke"))
    room.perform()
    for phase in (1, 2):
        room.do("leave_out", phase=phase, reason="Late")
    (chosen,) = [row["item"] for row in rows_of(room, "taste") if row["chosen"]]
    assert f"juice is {chosen}." in room.view()["visit"]["next"]["brief"]
