"""Markers through the whole controller, judged by the lines of the emulated box."""

import itertools
import json
import textwrap

import pandas as pd
import pytest

from controller.bus.messages.base import PUMPS
from controller.export.dataset import export
from controller.visit.actions import work_up
from devices.clock import sleep
from devices.scanner.emulator import press
from labfiles.errors import BadInput
from testbed.faces import PLAN, RIG

BOX = 'markers = {kind = "byte", port = "box", baud = 115200, mock = true%s}\n'
SHOCK = """
[stimulators.shock]
kind = "byte"
port = "box"
baud = 115200
mock = true
bit = %d
max_pulses = 3
spacing_s = 1
max_per_visit = 1
"""
HEAD = """
from paradigms.api import *

class Still:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    yield Trial(1)
"""


def plan(steps):
    body = textwrap.indent(textwrap.dedent(steps), "    ")
    return f"{HEAD}{body}\nPARADIGM = Paradigm('own', Settings, plan, participant=Still)"


def begin(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    sleep(room.clock, 4)
    room.do("begin", turn=room.opened.turn, choice="continue")


def until(room, event):
    def shown():
        return any(flip.event == event for flip in room.opened.history.attempts[-1].flips)

    assert room.opened.supervisor.wait(shown, 60)


class Result:
    """`heard` is each code with its time, as a recorder would have it."""

    def __init__(self, room, ignoring=0):
        room.opened.await_end()
        room.close()
        export(room.out)
        self.attempt = room.history().attempts[0]
        seen = [(t, lines & ~ignoring) for t, lines in room.hardware.triggers["mock:box"].levels]
        levels = [next(same) for _, same in itertools.groupby(seen, lambda level: level[1])]
        assert [lines for _, lines in levels[1::2]] == [0] * len(levels[::2])  # never merged
        to_scanner = self.attempt.timebase().to_scanner
        self.heard = [(lines, to_scanner(t)) for t, lines in levels[::2]]
        path = next(room.out.rglob("*_events.tsv"))
        self.events = pd.read_csv(path, sep="\t")
        self.sidecar = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        self.report = next(room.out.rglob("*.html")).read_text(encoding="utf-8")

    def table_matches_the_recorder(self):
        sent = self.events.dropna(subset="marker_onset").sort_values("marker_onset")
        rows = zip(sent.marker, sent.marker_onset, strict=True)
        return self.heard == [(code, pytest.approx(onset, abs=0.002)) for code, onset in rows]


@pytest.mark.parametrize("kind", ["byte", "xid", "parallel"])
def test_each_named_event_is_marked_at_its_real_onset(make_room, kind):
    room = make_room(rig=RIG + BOX.replace("byte", kind) % "")
    begin(room)
    result = Result(room)
    events = result.events
    assert list(events.trial_type) == ["cue", "us", "cue", "us"]
    assert result.table_matches_the_recorder() and len(result.heard) == 4
    assert list(events.marker_onset) == pytest.approx(list(events.onset), abs=0.0002)
    stroke = room.hardware.pumps["juice"].motor.strokes[-1]
    assert 0 <= result.attempt.timebase().to_scanner(stroke.start) - result.heard[1][1] < 0.01
    levels = {str(code): name for code, name in zip(events.marker, events.trial_type, strict=True)}
    assert result.sidecar["marker"]["Levels"] == levels and len(levels) == 2
    assert "4 of 4" in result.report and "Of 4 event markers" in result.report
    listed = json.loads(room.pavctl("plan", room.protocol, "--json").said)["markers"]
    assert {str(one["code"]): one["event"] for one in listed} == levels


def test_a_rig_without_markers_sees_no_change(make_room):
    room = make_room(plan=PLAN.replace('event="cue"', 'event="cue", marker=3'))
    begin(room)
    room.opened.await_end()
    assert "markers" not in json.loads(room.pavctl("plan", room.protocol, "--json").said)
    export(room.out)
    for path in (*room.out.rglob("*_events.*"), *room.out.rglob("*.html")):
        assert "marker" not in path.read_text(encoding="utf-8")


def test_own_codes_and_markers_that_overlap(make_room):
    steps = """
    yield Ready("juice", 0.6)
    yield Ready("neutral", 0.2)
    yield Show(Cross(), 1, marker=5)
    yield Show(Cross(), 1)
    yield Ask(Text("?"), (1,), 4, event="choice", marker=6, columns={"marker": "red"})
    yield Deliver("juice", 0.6, wait=False)
    yield Show(Text("!"), 3, event="feedback")
    yield Show(Cross(), 0.01, event="flash", marker=9)
    yield Show(Cross(), 0.01, event="flash", marker=9)
    """
    room = make_room(rig=RIG + BOX % ", codes = {choice = 1, dose = 2}", plan=plan(steps))
    begin(room)
    until(room, "choice")
    sleep(room.clock, 0.4)
    press(room.hardware.button_box, b"1")
    result = Result(room)
    events = result.events.set_index("trial_type")
    assert [code for code, _ in result.heard] == [5, 6, 2, events.marker["feedback"], 9, 9]
    assert result.table_matches_the_recorder()
    assert (events.marker["marker"], events.paradigm_marker["choice"]) == (5, "red")
    assert result.heard[3][1] - result.heard[2][1] == pytest.approx(0.02, abs=0.001)
    assert "Had to wait for the lines: 2 markers" in result.report


@pytest.mark.parametrize("fault", ["unplugged", "hung"])
def test_a_box_that_fails_ends_no_run_and_each_lost_marker_is_told(make_room, fault):
    room = make_room(rig=RIG + BOX % "")
    begin(room)
    until(room, "cue")
    sleep(room.clock, 1)
    cable = room.virtual.cables["mock:box"]
    if fault == "hung":
        cable.hung = True
    else:
        cable.unplug()
    room.opened.await_end()
    assert "overrule" in room.perform() and room.opened.history.alerts
    result = Result(room)
    assert result.attempt.completed and room.doses() == 2
    assert result.table_matches_the_recorder() and len(result.heard) == 1
    assert result.events.marker.notna().all()
    assert "1 of 4" in result.report and "Not sent" in result.report


def test_stop_does_not_wait_for_a_marker_that_hangs_on_its_port(make_room):
    room = make_room(rig=RIG + BOX % "")
    begin(room)
    until(room, "cue")
    sleep(room.clock, 1)
    room.virtual.cables["mock:box"].hung = True
    sleep(room.clock, 2.1)  # a tenth of a second into the dose
    room.opened.stop("test")
    sleep(room.clock, 0.05)
    assert 0 < room.pumped("juice")[-1] < 0.07


def test_a_marker_without_any_record_is_told(make_room):
    room = make_room(rig=RIG + BOX % "", plan=plan('yield Show(Cross(), 1, event="a")\n' * 2))
    begin(room)
    until(room, "a")
    sleep(room.clock, 0.5)
    room.host.freeze(PUMPS)
    result = Result(room)
    assert result.table_matches_the_recorder() and len(result.heard) == 1
    assert "Not known to be sent: 1 marker" in result.report


@pytest.mark.parametrize("port", ["box", "other"])
def test_a_train_is_marked_once_with_its_first_pulse(make_room, port):
    steps = """
    yield Show(Cross(), 3, event="cue")
    yield Stimulate("shock", 3, 0.1, marker=2)
    yield Show(Cross(), 1)
    """
    room = make_room(rig=RIG + BOX % "" + (SHOCK % 7).replace("box", port), plan=plan(steps))
    room.open()
    room.opened.set_electrodes("shock", True)
    work_up.choose_level(room.opened, "shock", "2 mA", "A test")
    assert room.perform() is None
    result = Result(room, ignoring=128 if port == "box" else 0)
    rises = room.hardware.triggers[f"mock:{port}"].rises(7)
    assert result.table_matches_the_recorder() and len(rises) == 3
    first_s = result.attempt.timebase().to_scanner(rises[0])
    assert result.heard[1:] == [(2, pytest.approx(first_s, abs=0.0002))]
    assert result.sidecar["marker"]["Levels"]["2"] == "stimulus"


def test_a_dropped_dose_is_not_marked(make_room):
    room = make_room(rig=RIG + BOX % "")
    begin(room)
    until(room, "cue")
    sleep(room.clock, 2)
    room.opened.stop("test")
    result = Result(room)
    assert list(result.events.dose_status.dropna()) == ["dropped"]
    assert result.table_matches_the_recorder() and len(result.heard) == 1
    assert "1 of 1" in result.report and "Not sent" not in result.report


def test_no_code_sets_a_stimulators_line_even_on_a_way_that_was_not_foreseen(make_room):
    steps = """
    for number in range(40):
        yield Show(Cross(), 0.1, event=f"picture{number}")
    answer = yield Ask(Text("?"), (1,), 4, event="choice")
    rare = answer.rt_s is not None and abs(answer.rt_s - 3.777) < 0.002
    yield Show(Cross(), 1, event="rare" if rare else None, marker=3 if rare else None)
    yield Show(Cross(), 1, event="rarer" if rare else None)
    """
    room = make_room(rig=RIG + BOX % "" + SHOCK % 0, plan=plan(steps))
    begin(room)
    until(room, "choice")
    room.clock.sleep_until(room.opened.history.current.flips[-1].t + 3.776)
    press(room.hardware.button_box, b"1")
    result = Result(room)
    assert not room.hardware.triggers["mock:box"].rises(0)
    assert result.table_matches_the_recorder() and len(dict(result.heard)) == 42
    assert "1 marker (3 for rare) in trial 1. Its code would have fired" in result.report
    assert "marker 3 of rare was not sent" in result.attempt.alerts[0].text


@pytest.mark.parametrize(
    ("rig", "steps", "words"),
    [
        (BOX % "" + SHOCK % 1, "yield Show(Cross(), 1, marker=3)", "would fire a stimulator"),
        (BOX % ", bits = 4", "yield Show(Cross(), 1, marker=16)", "recorder's 4 lines"),
        (
            BOX % ", bits = 1",
            "key = (yield Ask(Cross(), (1, 2), 4)).key\nyield Show(Cross(), 1, event=f'key{key}')",
            "no free code for key2",
        ),
    ],
    ids=["stimulator", "bits", "too many"],
)
def test_codes_that_do_not_fit_the_lines_are_refused_on_paper(make_room, rig, steps, words):
    room = make_room(rig=RIG + rig, plan=plan(steps))
    with pytest.raises(BadInput, match=words):
        room.open()
    ran = room.pavctl("plan", room.protocol)
    assert ran.code == 2 and words in " ".join(ran.said.split())


def test_a_rehearsal_opens_no_real_marker_port(pavctl, tmp_path):
    (rig := tmp_path / "rig.toml").write_text(RIG + 'markers = {kind = "xid", port = "absent"}')
    ran = pavctl("simulate", "smoke", "--subject", "01", "--rig", rig, "--out", tmp_path / "data")
    assert ran.code == 0, ran.err
    events = pd.read_csv(next(tmp_path.rglob("*_events.tsv")), sep="\t")
    assert (events.marker_onset - events.onset).abs().max(skipna=False) < 0.001
    assert events.groupby("trial_type").marker.nunique().tolist() == [1] * events.marker.nunique()
