"""Doses that follow an answer at once, and counted presses, through the whole controller."""

import textwrap
from contextlib import ExitStack

import pandas as pd
import pytest

from controller.bus.messages.base import ENGINE
from controller.bus.messages.inputs import Press
from controller.export.dataset import export
from controller.export.report import liquid
from controller.export.report.outputs import output_faults
from controller.export.source import Source
from devices.clock import sleep
from devices.gate.doses import Correction
from devices.scanner.emulator import press
from labfiles.errors import BadInput
from paradigms.api import Answer, Ask, Count, Cross, Deliver, Phase, Presses, Ready, Show, Trial
from paradigms.plan.past import Progress
from paradigms.walking.answers import StubbornAnswers, silent
from paradigms.walking.walk import dry_walk, resume
from testbed.faces import RIG, Room

HEAD = """
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
"""
CHOICE = """
    yield Run("run", 1, tr_s={tr_s})
    for number in (1, 2, 3):
        yield Trial(number)
        yield Ready("juice", 0.6)
        yield Ready("neutral", 0.2)
        answer = yield Ask(Text("?"), (1, 2, 3), 4, event="choice")
        if answer.key in (1, 2):
            liquid, volume_ml = ("juice", 0.6) if answer.key == 1 else ("neutral", 0.2)
            yield Deliver(liquid, volume_ml, event="us", wait=False)
            yield Show(Text("!"), 0.3, event="feedback")
        yield Show(Cross(), 4, event="rest")
"""


@pytest.fixture
def make_room(tmp_path):
    with ExitStack() as exits:

        def make(steps, rig=RIG):
            body = textwrap.indent(textwrap.dedent(steps), "    ")
            plan = f"{HEAD}{body}\nPARADIGM = Paradigm('own', Settings, plan, participant=Still)"
            return exits.enter_context(Room(tmp_path, rig, plan))

        yield make


def begin(room, choice="continue"):
    if not room._controls:
        room.open()
        room.make_ready()
    room.do("mouthpiece", inserted=True)
    sleep(room.clock, 4)
    for pump in room.hardware.pumps.values():
        pump.motor.strokes.clear()
    room.do("begin", turn=room.opened.turn, choice=choice)


def until_asked(room, trial):
    def asked():
        attempt = room.opened.history.current
        return attempt.flips and attempt.flips[-1].keys and attempt.flips[-1].trial == trial

    assert room.opened.supervisor.wait(asked, 60)


def answer(room, trial, key, after_s=0.4):
    until_asked(room, trial)
    sleep(room.clock, after_s)
    press(room.hardware.button_box, str(key).encode())
    return room.clock.now()


def table(room, ending):
    room.close()
    export(room.out)
    return pd.read_csv(next(room.out.rglob(f"*_{ending}.tsv")), sep="\t")


@pytest.mark.parametrize("tr_s", [None, 0.5])
@pytest.mark.parametrize("family", ["new-era", "chemyx", "ultra"])
def test_the_chosen_dose_follows_its_press_and_the_others_count_nothing(make_room, tr_s, family):
    room = make_room(CHOICE.format(tr_s=tr_s), RIG.replace("new-era", family))
    begin(room)
    pressed = [answer(room, 1, 1, after_s=0.15), answer(room, 2, 3), answer(room, 3, 2, 3.3)]
    room.opened.await_end()

    strokes = [room.hardware.pumps[line].motor.strokes for line in ("juice", "neutral")]
    assert (room.pumped("juice"), room.pumped("neutral")) == ([0.6], [0.2])
    assert 0 < strokes[0][0].start - pressed[0] < 0.03
    assert 0 < strokes[1][0].start - pressed[2] < 0.03
    assert [room.opened.gate.total_ml, room.history().total_ml] == pytest.approx([0.8, 0.8])
    assert not room.history().alerts
    events = table(room, "events")
    doses, rests = (events[events.trial_type == name] for name in ("us", "rest"))
    assert list(zip(doses.trial, doses.dose_status, strict=True)) == [
        (1, "completed"),
        (3, "completed"),
    ]
    assert rests.onset.iloc[0] < doses.onset.iloc[0] + doses.duration.iloc[0] - 1  # mid-dose
    assert len(table(room, "doses").query("purpose == 'trial'")) == 2


@pytest.mark.parametrize("lag_s", [0, 0.12])
def test_the_report_takes_neither_a_wait_for_the_answer_nor_a_lag_for_lateness(
    make_room, monkeypatch, lag_s
):
    lags = {"juice": Correction(1, 0, lag_s)}
    monkeypatch.setattr("controller.runtime.assembly.corrections", lambda _: lags)
    room = make_room(CHOICE.format(tr_s=0.5) + "    yield Deliver('juice', 0.6)")
    begin(room)
    answer(room, 1, 1, after_s=2)
    room.opened.await_end()
    room.close()
    source = Source.read(room.out / "sourcedata" / "sub-01")
    (juice,) = liquid.totals(source)
    assert juice.outcomes["completed"] == 2 and juice.worst_onset_ms < 10
    assert not list(output_faults(source, source.attempts[0]))


def test_stop_lets_go_of_prepared_doses_and_a_press_then_gives_nothing(make_room):
    room = make_room(CHOICE.format(tr_s=0.5))
    begin(room)
    until_asked(room, 1)
    assert room.opened.gate.total_ml == pytest.approx(0.8)
    left_ml = room.opened.ledger("juice").left_ml
    room.opened.stop("a test")
    press(room.hardware.button_box, b"1")
    room.opened.await_end()
    sleep(room.clock, 1)
    assert room.pumped("juice") == room.history().attempts[0].doses == []
    assert room.opened.gate.total_ml == pytest.approx(0)
    assert room.opened.ledger("juice").left_ml == pytest.approx(left_ml + 0.6)


def test_prepared_doses_count_in_full_after_a_crash_and_their_trial_is_over(make_room):
    room = make_room(CHOICE.format(tr_s=0.5))
    begin(room)
    until_asked(room, 1)
    room.opened.crash()
    room.open(do="resume")
    assert [room.opened.gate.total_ml, room.history().total_ml] == pytest.approx([0.8, 0.8])
    assert [dose.outcome for dose in room.history().attempts[0].doses] == ["unknown"] * 2
    assert room.opened.first_trial("continue") == 2


def test_a_press_that_the_engine_hears_late_gives_no_late_dose(make_room):
    room = make_room(CHOICE.format(tr_s=None))
    begin(room)
    until_asked(room, 1)
    sleep(room.clock, 1)
    room.opened.supervisor.node.send(ENGINE, Press(1), room.clock.now() - 0.2)
    room.opened.await_end()
    assert room.pumped("juice") == []
    (dose,) = room.history().attempts[0].doses
    assert dose.outcome == "dropped" and dose.queued.event == "us"
    assert len(room.history().alerts) == 1


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("yield Ready('juice', 0.5)\nyield Ask(Cross(), (1,), 2)", "a Ready of the same liquid"),
        ("yield Ask(Cross(), (1,), 2)\nyield Ready('juice', 0.6)", "after its Ready is known"),
    ],
)
def test_a_dose_that_could_not_be_prepared_is_refused_on_paper(make_room, steps, complaint):
    room = make_room(f"yield Phase('a')\nyield Trial(1)\n{steps}\nyield Deliver('juice', 0.6)")
    with pytest.raises(BadInput, match=complaint):
        room.open()


def test_a_break_after_the_answer_does_not_bring_its_dose_on_resuming():
    def plan():
        yield Phase("a")
        yield Trial(1)
        yield Ready("juice", 0.5)
        yield Ask(Cross(), (1,))
        yield Deliver("juice", 0.5)
        yield Show(Cross(), 1)

    steps = resume(plan(), {(0, 1): [Answer(1, 1.0)]}, 0, 1, Progress(answers_given=1))
    assert [type(step) for step in steps] == [Phase, Trial, Ready, Show]


def test_counts_hold_every_press_and_so_does_the_table(make_room):
    room = make_room("""
        for run in (1, 2):
            yield Run("run", run, tr_s=0.5)
            yield Trial(1)
            if run == 1:
                first = yield Count(Text("a"), (1, 2), 5, event="a")
                second = yield Count(Text("b"), (1, 2), 5, event="b")
                yield Show(Cross(), 2, event="rest")
            ones = sum(press.key == 1 for press in [*first, *second])
            yield Record(1, {"all": len(first) + len(second), "ones": ones})
            yield Show(Cross(), 1)
    """)
    room.open()
    room.do("begin", turn=room.opened.turn, choice="continue")
    until_asked(room, 1)
    for index in range(1500):  # up to 9.75 s, with some in the frame between the two counts
        press(room.hardware.button_box, b"123"[index % 3 :][:1])
        sleep(room.clock, 0.0065)
    sleep(room.clock, 1)
    press(room.hardware.button_box, b"1")
    room.opened.await_end()
    assert room.perform() is None  # its replay has the same presses
    assert [a.records[1] for a in room.history().attempts] == [{"all": 1000, "ones": 500}] * 2
    presses = table(room, "presses")
    assert len(presses) == 1501 and list(presses.screen.unique()) == ["a", "b", "rest"]
    assert presses.onset.iloc[-1] == pytest.approx(10.75, abs=0.05)


def test_on_paper_a_count_always_gives_a_sequence():
    given = []

    def plan():
        yield Phase("a")
        yield Trial(1)
        given.append((yield Count(Cross(), (1, 2), 2)))
        yield Phase("b")

    (
        list(dry_walk(plan())),
        list(dry_walk(plan(), StubbornAnswers(silent))),
        list(resume(plan(), {}, 1)),
    )
    assert all(isinstance(presses, Presses) for presses in given)
    assert [len(presses) for presses in given] == [4, 0, 0]
