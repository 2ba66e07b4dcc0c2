"""A stimulator through the whole controller, judged by the edges on the emulator's lines."""

from contextlib import ExitStack
from itertools import pairwise

import pandas as pd
import pytest

from controller.bus.messages.base import PUMPS
from controller.bus.messages.doses import Lease
from controller.bus.messages.stimuli import TrainRequest
from controller.export.dataset import export
from controller.journal.files import essentials_of, journals
from controller.rehearsal.operator import SimulatedOperator
from controller.visit.actions import work_up
from devices.clock import sleep
from devices.gate.doses import Train
from labfiles.errors import BadInput, Refused
from testbed.faces import Room

RIG = """
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
markers = {kind = "KIND", port = "COM7", mock = true}
[stimulators.shock]
kind = "KIND"
port = "COM7"
bit = 7
mock = true
max_pulses = 5
spacing_s = 3
max_per_visit = 5
"""
PLAN = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    for number in (1, 2, 3):
        yield Trial(number)
        yield Show(Cross(), 3, event="cue")
        yield Stimulate("shock", 4, 0.1, event="us")
        yield Show(Cross(), 2)

PARADIGM = Paradigm("own", Settings, plan)
"""


@pytest.fixture
def make_room(tmp_path):
    with ExitStack() as exits:
        yield lambda rig=RIG, plan=PLAN, kind="byte": exits.enter_context(
            Room(tmp_path, rig.replace("KIND", kind), plan)
        )


def edges(room):
    (box,) = room.hardware.triggers.values()
    return box.rises(7)


def make_ready(room, do="open"):
    room.open(do=do)
    room.opened.set_electrodes("shock", False)
    room.opened.set_electrodes("shock", True)
    work_up.choose_level(room.opened, "shock", "2 mA", "A test")
    sleep(room.clock, 4)


def begin(room, choice="continue"):
    room.do("begin", turn=room.opened.turn, choice=choice)


def until_edge(room, count):
    while len(edges(room)) < count:
        sleep(room.clock, 0.01)


def table(room, ending):
    room.close()
    export(room.out)
    return pd.read_csv(next(room.out.rglob(f"*_{ending}.tsv")), sep="\t")


@pytest.mark.parametrize("kind", ["byte", "xid"])
def test_each_train_comes_once_on_time_and_is_exported(make_room, kind):
    room = make_room(kind=kind)
    make_ready(room)
    assert edges(room) == []
    assert room.perform() is None
    attempt = room.history().attempts[0]
    cues = [flip.t for flip in attempt.flips if flip.event]
    expected = [cue + 3 + 0.1 * pulse for cue in cues for pulse in range(4)]
    assert edges(room) == pytest.approx(expected, abs=0.02)
    rows = table(room, "events").query("trial_type == 'us'")
    assert list(rows.onset) == pytest.approx([3, 8, 13], abs=0.01)
    assert set(
        zip(rows.stimulus_status, rows.pulses_sent, rows.level, rows.duration, strict=True)
    ) == {("completed", 4, "2 mA", 0.3)}
    assert len(edges(room)) == 12  # closing fired nothing


def test_capitals_in_a_stimulators_name_or_a_codes_event_still_fit_the_rig(make_room):
    rig = RIG.replace("shock", "Shock").replace("true}", "true, codes = {CSplus = 9}}")
    room = make_room(rig, PLAN.replace("shock", "Shock").replace('"cue"', '"CSplus"'))
    make_ready(room)
    assert room.perform() is None and len(edges(room)) == 12
    assert list(table(room, "events").query("trial_type == 'CSplus'").marker) == [9] * 3


def test_a_stimulators_table_without_a_name_is_explained(make_room):
    with pytest.raises(BadInput, match=r"stimulators\.bit = 7 .* should be a table, .* heading"):
        make_room(RIG.replace("stimulators.shock", "stimulators"))


def test_a_run_waits_for_the_electrodes_and_a_level_and_a_restart_asks_again(make_room):
    room = make_room()
    room.open()
    sleep(room.clock, 4)
    assert [check.step for check in room.opened.blockers()] == ["electrodes_on", "work_up"]
    assert room.perform()
    with pytest.raises(Refused, match="electrodes of shock are off"):
        work_up.try_level(room.opened, "shock", "1 mA")
    make_ready(room, "resume")
    assert room.opened.blockers() == []
    room.open(do="resume")
    sleep(room.clock, 4)
    assert room.opened.blockers()[0].step == "electrodes_off"
    room.opened.set_electrodes("shock", False)
    assert [check.step for check in room.opened.blockers()] == ["electrodes_on"]
    assert edges(room) == []


def test_the_work_up_keeps_to_spacing_and_count_and_is_exported(make_room):
    room = make_room()
    make_ready(room)
    session = room.opened
    work_up.try_level(session, "shock", "1 mA")
    assert [check.step for check in session.blockers()] == ["work_up"]
    work_up.rate_level(session, "shock", "3")
    with pytest.raises(Refused, match="spacing_s"):
        work_up.try_level(session, "shock", "9 mA")
    sleep(room.clock, 3)
    work_up.try_level(session, "shock", "2 mA")
    work_up.rate_level(session, "shock", "7")
    sleep(room.clock, 3)
    with pytest.raises(Refused, match="max_per_visit"):
        work_up.try_level(session, "shock", "3 mA")
    work_up.choose_level(session, "shock", "2 mA")
    assert room.perform() is None and len(edges(room)) == 20
    rows = table(room, "stimulation").query("stimulus_status == 'completed'")
    assert list(rows.purpose) == ["work_up"] * 2 + ["trial"] * 3
    assert list(rows.level) == ["1 mA"] + ["2 mA"] * 4
    assert list(rows.rating[:2]) == [3, 7]


def test_a_try_that_is_refused_for_the_count_still_voids_the_chosen_level(make_room):
    room = make_room(RIG.replace("max_per_visit = 5", "max_per_visit = 3"))
    make_ready(room)
    with pytest.raises(Refused, match="max_per_visit"):
        work_up.try_level(room.opened, "shock", "9 mA")
    assert [check.step for check in room.opened.blockers()] == ["work_up"]
    assert room.perform() and edges(room) == []


def test_stop_ends_a_train_and_nothing_fires_until_the_reset(make_room):
    room = make_room()
    make_ready(room)
    begin(room)
    until_edge(room, 2)
    room.opened.stop("test")
    room.opened.await_end()
    sleep(room.clock, 10)
    with pytest.raises(Refused, match="STOP"):
        room.opened.stimulate(Train("x", "shock", 1, 0.1, "practice"))
    (train,) = room.history().attempts[0].trains
    assert (len(edges(room)), train.outcome, train.done.pulses) == (2, "partial", 2)
    room.opened.reset()
    assert room.perform() is None
    assert len(edges(room)) == 2 + 8  # the broken trial is not given again


def test_after_a_crash_a_train_counts_and_is_not_given_again(make_room):
    room = make_room()
    make_ready(room)
    begin(room)
    until_edge(room, 5)
    room.opened.crash()
    make_ready(room, "resume")
    assert len(edges(room)) == 5
    assert room.opened.gate.stimuli == {"shock": 2}
    assert [t.outcome for t in room.history().attempts[0].trains] == ["completed", "unknown"]
    assert room.opened.first_trial("continue") == 3
    room.opened.set_electrodes("shock", False)
    room.opened.retry(PUMPS)
    assert (room.opened.gate.stimuli, room.opened.gate.electrodes_on) == ({"shock": 2}, [])


def cable(room):
    (only,) = (one for name, one in room.virtual.cables.items() if name.endswith("COM7"))
    return only


@pytest.mark.parametrize("lost", ["port", "process"])
def test_no_port_is_opened_again_until_the_electrodes_are_off(make_room, lost):
    room = make_room()
    make_ready(room)
    session = room.opened
    if lost == "port":
        cable(room).mend()
        sleep(room.clock, 2)
        session.stop("test")
        session.reset()
    else:
        room.host.kill(PUMPS)
    sleep(room.clock, 8)
    assert [check.step for check in session.blockers()][:2] == ["electrodes_off", "retry"]
    with pytest.raises(Refused, match="Take the electrodes of shock off"):
        session.retry(PUMPS)
    session.set_electrodes("shock", False)
    session.retry(PUMPS)
    session.reset()
    assert [check.step for check in session.blockers()] == ["electrodes_on"]
    assert edges(room) == []


def test_a_pulse_that_the_port_held_back_is_unknown_and_starts_the_spacing_anew(make_room):
    room = make_room(RIG.replace("max_per_visit = 5", "max_per_visit = 9"))
    make_ready(room)
    end = cable(room).device.other
    write = end.write

    def slow_once(data):
        end.write = write
        sleep(room.clock, 1)
        write(data)

    end.write = slow_once
    with pytest.raises(Refused, match=r"unknown.*held a pulse back"):
        work_up.try_level(room.opened, "shock", "1")
    sleep(room.clock, 2.5)
    with pytest.raises(Refused, match="spacing_s"):
        work_up.try_level(room.opened, "shock", "1")
    assert len(edges(room)) == 1


def test_a_try_that_was_held_up_on_its_way_is_dropped(make_room):
    room = make_room()
    make_ready(room)
    node, request = (
        room.opened.supervisor.node,
        TrainRequest(Train("a", "shock", 1, 1, "practice")),
    )
    node.send(PUMPS, request, room.clock.now() - 2)
    node.send(PUMPS, Lease())
    sleep(room.clock, 1)
    assert edges(room) == [] and room.history().stimuli.trains["a"].outcome == "dropped"


def test_a_repeat_that_would_pass_the_count_is_barred(make_room):
    room = make_room()
    make_ready(room)
    begin(room)
    until_edge(room, 9)
    room.opened.stop("test")
    room.opened.await_end()
    room.opened.reset()
    assert "max_per_visit" in room.perform("repeat")


def test_a_damaged_journal_does_not_lower_the_count(make_room):
    room = make_room()
    make_ready(room)
    room.perform()
    room.close()
    (path,) = journals(room.out / "sourcedata" / "sub-01")
    essentials_of(path).unlink()
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(b"?\n" if b'"stimulus.' in line else line for line in lines))
    assert room.history().stimuli.given == {"shock": 3}


@pytest.mark.parametrize(
    ("train", "late_s", "why"),
    [
        (Train("a", "shock", 6, 0.1, "practice"), None, "max_pulses"),
        (Train("a", "shock", 2, 0.005, "practice"), None, "apart"),
        (Train("a", "shock", 2, 0.6, "practice"), None, "apart"),
        (Train("a", "shock", 1, 0.1, "trial"), None, "No run is armed"),
        (Train("a", "puff", 1, 0.1, "practice"), None, "no such stimulator"),
        (Train("a", "shock", 1, 0.1, "practice"), 0.06, "in time"),
        (Train("a", "shock", 1, 0.1, "practice"), -1.0, "not confirmed"),
    ],
)
def test_the_gate_refuses_whoever_asks(make_room, train, late_s, why):
    room = make_room()
    make_ready(room)
    due, done = late_s and room.clock.now() - late_s, []
    room.opened.supervisor.listeners.append(lambda event: done.append(getattr(event, "reason", 0)))
    room.opened.supervisor.node.send(PUMPS, TrainRequest(train, due))
    sleep(room.clock, 3)
    assert why in "".join(filter(None, done))
    assert edges(room) == [] and not +room.history().stimuli.given


def test_a_request_that_comes_twice_fires_once(make_room):
    room = make_room()
    make_ready(room)
    for _ in range(2):
        room.opened.supervisor.node.send(
            PUMPS, TrainRequest(Train("a", "shock", 3, 0.2, "practice"))
        )
        sleep(room.clock, 5)
    assert [b - a for a, b in pairwise(edges(room))] == pytest.approx([0.2, 0.2], abs=0.001)
    assert room.history().stimuli.given == {"shock": 1}


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("max_pulses = 5", "max_pulses = 3", "max_pulses"),
        ("spacing_s = 3", "spacing_s = 5", "spacing_s"),
        ("max_per_visit = 5", "max_per_visit = 2", "max_per_visit"),
        ("stimulators.shock", "stimulators.puff", r"Add \[stimulators.shock\]"),
    ],
)
def test_a_plan_beyond_the_limits_is_refused_before_the_visit(make_room, old, new, why):
    with pytest.raises(BadInput, match=why):
        make_room(RIG.replace(old, new)).open()


@pytest.mark.parametrize("key", ["max_pulses", "spacing_s", "max_per_visit"])
def test_the_rig_file_must_state_each_limit(make_room, key):
    with pytest.raises(BadInput, match=key):
        make_room(RIG.replace(key, "# "))


def test_a_rehearsal_has_a_mock_stimulator_even_given_a_real_rig(make_room):
    room = make_room()
    room.rig_file.write_text(RIG.replace("KIND", "byte").replace("bit = 7\nmock = true", "bit = 7"))
    ran = room.pavctl("simulate", room.protocol, "--subject", "01", "--out", str(room.out))
    assert ran.code == 0, ran.said
    history = room.history()
    assert history.headers[0].rig["stimulators"]["shock"]["mock"]
    assert history.stimuli.given == {"shock": 3}


def test_the_simulated_operator_leaves_a_real_stimulator_alone(make_room):
    room = make_room()
    room.open()
    stimulators = room.opened.launch.rig.stimulators
    stimulators["shock"] = stimulators["shock"].model_copy(update={"mock": False})
    SimulatedOperator().prepare(room.opened, room.opened.upcoming()[0])
    assert room.opened.gate.electrodes_on == []


def test_two_stimulators_on_one_port_may_not_overlap(make_room):
    second = RIG[RIG.index("[stimulators") :].replace("shock", "puff").replace("bit = 7", "bit = 6")
    plan = PLAN.replace(
        "Cross(), 2)", 'Cross(), 0.2); yield Stimulate("puff"); yield Show(Cross(), 2)'
    )
    with pytest.raises(BadInput, match="shock and puff overlap"):
        make_room(RIG + second, plan).open()
