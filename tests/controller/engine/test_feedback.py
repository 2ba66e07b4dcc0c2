"""Screens that reply to the participant, through the whole controller."""

import textwrap
from contextlib import ExitStack

import pandas as pd
import pytest

from controller.bus.messages.base import ENGINE
from controller.bus.messages.inputs import Lift, Press
from controller.bus.messages.visit import Click, Drag
from controller.engine.feedback import Sliding
from controller.engine.responses import Responses
from controller.export.dataset import export
from controller.visit.actions import work_up
from devices.clock import sleep
from devices.scanner.emulator import press
from devices.scanner.xid import packet
from paradigms.api import Answer, Scale, Scene, Text
from paradigms.plan.slider import Slider
from testbed.faces import Room

FRAME_S = 1 / 60
RIG = """
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
"""
SHOCK = """
markers = {kind = "xid", port = "COM7", mock = true}
[stimulators.shock]
kind = "xid"
port = "COM7"
bit = 7
mock = true
max_pulses = 5
spacing_s = 1
max_per_visit = 5
"""
HEAD = """
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Show(Scene(), 1)
"""


@pytest.fixture
def begin(tmp_path):
    with ExitStack() as exits:

        def make(steps, rig=RIG):
            body = textwrap.indent(textwrap.dedent(steps), "    ")
            plan = f"{HEAD}{body}\nPARADIGM = Paradigm('own', Settings, plan, participant=Still)"
            room = exits.enter_context(Room(tmp_path, rig, plan))
            room.open()
            if "shock" in rig:
                room.opened.set_electrodes("shock", False)
                room.opened.set_electrodes("shock", True)
                work_up.choose_level(room.opened, "shock", "2 mA", "A test")
                sleep(room.clock, 4)
            if "juice" in rig:
                room.make_ready()
                room.do("mouthpiece", inserted=True)
                sleep(room.clock, 4)
            room.do("begin", turn=room.opened.turn, choice="continue")
            assert room.opened.supervisor.wait(lambda: room.opened.history.current.began, 60)
            return room

        yield make


def at(room, run_s):
    room.clock.sleep_until(room.opened.history.current.began.t + run_s)


def press_at(room, run_s, key):
    at(room, run_s)
    press(room.hardware.button_box, str(key).encode())


def events(room):
    room.opened.await_end()
    room.close()
    export(room.out)
    return pd.read_csv(next(room.out.rglob("*_events.tsv")), sep="\t")


def feedback(room):
    attempt = room.history().attempts[0]
    return [(flip.t - attempt.began.t, flip.scene) for flip in attempt.flips if flip.feedback]


def test_an_event_lasts_as_long_as_it_is_on_the_screen(begin):
    room = begin("""
        yield Trial(1)
        answer = yield Ask(Text("cue"), (1,), 3, event="echoed")
        yield Show(Text("cue") + Disc(0.1), 3 - (answer.rt_s or 3))
        yield Show(Scene(), 1, event="blank")
        yield Show(Cross(), 1)
        yield Show(Text("a"), 1, event="changing")
        yield Show(Text("b"), 1, continues=True)
        yield Show(Cross(), 1, event="last")
        yield Trial(2)
        yield Show(Cross(), 1)
    """)
    press_at(room, 1.4, 1)
    table = events(room)
    durations = dict(zip(table.trial_type, table.duration, strict=True))
    wanted = {"echoed": 3, "blank": 1, "changing": 2, "last": 1}
    assert durations == pytest.approx(wanted, abs=FRAME_S)
    attempt = room.history().attempts[0]
    for flip in attempt.flips:  # as in a journal from before flips said so
        flip.continues = False
    first, end = attempt.shown_events()[0]
    assert end - first.t == pytest.approx(3, abs=FRAME_S)


def test_a_shock_at_the_end_of_a_question_is_on_time_under_a_held_marker(begin):
    room = begin(
        """
        for number in (1, 2, 3, 4):
            yield Trial(number)
            then = {1: Text("one"), 2: Text("two")}
            answer = yield Ask(
                Text("?"), (1, 2), 3, "cue", stay=True, then=then, marker=1, hold_marker=True
            )
            if answer.key != 2:
                yield Stimulate("shock", event="us", marker=2)
            yield Record(number, {"key": answer.key})
            yield Show(Cross(), 2)
        """,
        RIG + SHOCK,
    )
    for run_s, key in ((1.5, 1), (2, 2), (13.995, 1), (18.995, 2)):  # trial 2 gets no answer
        press_at(room, run_s, key)
    table = events(room)
    cues, zero = table[table.trial_type == "cue"], room.history().attempts[0].began.t
    assert list(cues.key.fillna(0)) == [1, 0, 1, 2]
    assert list(cues.duration) == pytest.approx([3] * 4, abs=1.5 * FRAME_S)
    ((shown_s, scene),) = feedback(room)
    assert scene == Scene() + Text("one") and 0 < shown_s - 1.5 < FRAME_S + 0.002
    (box,) = room.hardware.triggers.values()
    assert [t - zero for t in box.rises(7)] == pytest.approx([4, 9, 14], abs=0.003)
    assert list(table[table.trial_type == "us"].trial) == [1, 2, 3]
    assert room.history().stimuli.given == {"shock": 3} and not room.history().alerts
    held = [edge.t - zero for edge in box.edges if edge.bit == 0]
    assert held == pytest.approx([1, 4, 6, 9, 11, 14, 16, 19], abs=0.03)
    assert len(box.rises(1)) == 3


def test_a_dose_at_the_end_of_an_unanswered_question_is_on_time(begin):
    room = begin(
        """
        for number in (1, 2, 3):
            yield Trial(number)
            yield Ask(Text("?"), (1,), 3 * number, stay=True)
            yield Deliver("juice", 0.5, wait=False)
            yield Show(Cross(), 2)
        """,
        RIG + 'lines.juice = {pump = "new-era", syringe = "BD 60 ml", tubing_ml = 2, mock = true}',
    )
    assert list(events(room).onset) == pytest.approx([4, 12, 23], abs=0.003)


def test_a_ready_stimulus_follows_its_press_and_none_outlives_a_stop(begin):
    room = begin(
        """
        for number in (1, 2, 3):
            yield Trial(number)
            yield Ready(shock := Stimulate("shock", 2, event="us"))
            answer = yield Ask(Text("?"), (1, 2), 2)
            if answer.key == 1:
                yield shock
            yield Show(Cross(), 4 - (answer.rt_s or 2))
        """,
        RIG + SHOCK,
    )
    press_at(room, 1.3, 2)
    press_at(room, 5.3, 1)
    zero = room.opened.history.current.began.t
    at(room, 9.2)
    room.opened.stop("a test")
    sleep(room.clock, 0.1)
    press(room.hardware.button_box, b"1")
    table = events(room)
    (box,) = room.hardware.triggers.values()
    assert [t - zero for t in box.rises(7)] == pytest.approx([5.3, 5.35], abs=0.004)
    assert list(table.trial) == [2] and room.history().stimuli.given == {"shock": 1}


def test_each_press_flashes_and_counts_across_the_steps_of_a_block(begin):
    room = begin("""
        yield Trial(1)
        lever, flash = Text("lever"), {1: Disc(0.2)}
        first = yield Count(lever, (1,), 2, "block", then=flash)
        paid = yield Ask(lever, (1,), 2)
        rest = yield Count(lever, (1,), 3 - (paid.rt_s or 2), then=flash)
        yield Record(1, {"presses": len(first) + bool(paid.key) + len(rest)})
        yield Show(Cross(), 1)
    """)
    pressed = [1.5, 2.5, 3.5, 4.5]
    for run_s in pressed:
        press_at(room, run_s, 1)
    press_at(room, 5.999, 1)
    (block,) = events(room).itertuples()
    attempt = room.history().attempts[0]
    assert block.duration == pytest.approx(5, abs=1.5 * FRAME_S)
    assert attempt.records[1] == {"presses": 5}
    lit = [(f.t - attempt.began.t, not f.scene.find(Text)) for f in attempt.flips[2:-2]]
    changes = [t for (_, was), (t, now) in zip([(0, False), *lit], lit, strict=False) if was != now]
    assert changes == pytest.approx([t + s for t in pressed for s in (0.01, 0.11)], abs=FRAME_S)


def test_timed_ratings_by_presses_a_held_button_and_the_mouse(begin):
    room = begin(
        """
        yield Trial(1)
        ticks, line = Scale(tuple("12345")), Scale(low="not", high="very", width=1)
        a, _ = yield from rate(Text("a"), ticks, 2, timeout_s=3, stay=True, event="ticks")
        b, _ = yield from rate(Text("b"), line, 0.0, timeout_s=3, confirm=False, event="held")
        c, _ = yield from rate(Text("c"), ticks, 2, timeout_s=1, event="unconfirmed")
        d, _ = yield from rate(Text("d", y=0.2), line, timeout_s=3, mouse=True, event="dragged")
        e = yield Point(Scene(), [Disc(0.2, x=-0.3), Disc(0.2, x=0.3)], 3)
        yield Record(1, {"a": a, "b": b, "c": c, "d": d, "e": e.key})
        """,
        RIG.replace("buttons.mock = true", 'buttons = {source = "xid", port = "pad", mock = true}'),
    )
    for run_s, key in ((1.5, 2), (2, 3), (2.5, 1)):
        press_at(room, run_s, key)
    for run_s, down in ((4.5, True), (5.8, False)):
        at(room, run_s)
        room.hardware.button_box._port.write(packet(2, down, 0))
    press_at(room, 7.5, 1)
    mouse = [Click(0.1, 0), Drag(0.2, 0.1), Drag(0.3, 0.2, True), Click(0, 0), Click(0.35, 0.05)]
    for index, event in enumerate(mouse):
        at(room, 8.5 + index / 4)
        room.opened.supervisor.node.send(ENGINE, event)
    table = events(room).set_index("trial_type")
    given = room.history().attempts[0].records[1]
    assert given == {"a": 3, "b": pytest.approx(0.55, abs=0.01), "c": None, "d": 0.8, "e": 2}
    assert list(table.duration) == pytest.approx([3, 3, 1, 1], abs=0.04)
    assert list(table.scale_end) == pytest.approx([3, 0.55, 1, 0.8], abs=0.01)
    assert list(table.scale_confirmed) == [1, 0, 0, 1]
    dragged = [move.split(":")[1] for move in table.scale_path.dragged.split()]
    assert dragged == [
        "0.6",
        "0.7",
        "0.8",
    ]
    assert 55 < sum(4.5 < t < 5.9 for t, _ in feedback(room)) < 65  # it glides frame by frame


def test_a_press_glides_only_while_its_box_says_that_it_is_down():
    def rated(*made):
        responses = Responses()
        for one in made:
            responses.add(one)
        sliding = Sliding(Scene(), Slider(Scale(), 0.5, (1, 2), False), responses, 0, FRAME_S)
        sliding.at(10)
        return sliding.answer()

    assert rated() == Answer()
    assert rated(Press(1, t=1)) == Answer(None, 1, 0.45)
    assert rated(Press(1, True, t=1), Lift(1, t=1.2)) == Answer(None, 1, 0.45)
    assert rated(Press(1, True, t=1)) == Answer(None, 2.2, 0)
