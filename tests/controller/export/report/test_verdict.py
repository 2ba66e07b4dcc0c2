"""The verdict and the methods tell what happened, through the operator's own actions."""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from controller.bus.messages.screen import ScreenMeasured
from controller.export.dataset import export
from controller.export.report.wording import minutes, ml, percent
from controller.journal.summary import payment_in
from devices.clock import sleep
from labfiles.layout import report_path
from testbed.faces import RIG, Room

TRAINING = """
from paradigms.api import *

def plan(settings, subject):
    yield Phase("training")
    yield Trial(1)
    yield Record(1, {"round": 3, "passed": 0, "correct": 0, "payout": 2.5, "currency": "€"})
    yield Show(Cross(), 1)

PARADIGM = Paradigm("trained", Settings, plan)
"""


@pytest.fixture
def make_room(tmp_path):
    with ExitStack() as exits:

        def make(**files):
            room = exits.enter_context(Room(tmp_path, **files))
            room.open()
            return room

        yield make


def finish(room):
    room.do("mouthpiece", inserted=True)
    while room.opened.upcoming():
        assert room.perform() is None


def text_of(out, subject="01"):
    export(out)
    html = report_path(out, subject).read_text("utf-8").partition("</head>")[2]
    return re.sub(r"\s+", " ", re.sub(r"<[^>]*>", " ", html))


def report(room):
    room.close()
    return text_of(room.out)


def weigh(room, share):
    line = room.opened.line("juice")
    line.weigh(share * line.dispense(room.opened.usual_dose(line)) * 1.04)


def test_a_visit_by_the_book_is_a_plain_good_visit(make_room):
    room = make_room()
    room.do("refill", line="juice", ml="60", liquid="juice")
    room.clock.spawn(lambda: (sleep(room.clock, 1), room.opened.stop("a test")), "test")
    assert room.ask("prime", line="juice")
    room.do("reset")
    room.open(do="resume")
    room.make_ready()
    weigh(room, 1)
    assert room.ask("practice", line="juice")  # the mouthpiece is out
    finish(room)
    room.open(do="resume")
    text = report(room)
    assert "Good visit Every phase was completed, with no deviation." in text
    assert "4 of 4" in text and "setting up STOP: a test." in text
    assert "last weigh-check, juice passed" in text


@pytest.mark.parametrize("afterwards", [False, True])
def test_a_failed_weigh_check_is_serious(make_room, afterwards):
    room = make_room()
    room.make_ready()
    if afterwards:
        finish(room)
        room.do("mouthpiece", inserted=False)
    weigh(room, 0.51)
    if not afterwards:
        room.do("mouthpiece", inserted=True)
        room.opened.overrule(room.opened.blockers()[0].key, "אין זמן")
        finish(room)
    text = report(room)
    assert re.search(r"with serious deviations 1 deviation.*juice failed.*49\.\d %", text)
    assert ("אין זמן" in text) != afterwards


def test_a_tracker_that_was_never_calibrated_is_a_deviation(make_room):
    room = make_room(rig=RIG.replace('tracker.kind = "none"', "tracker.mock = true"))
    room.make_ready()
    finish(room)
    text = report(room)
    assert re.search(r"1 deviation\..*\d:\d\d run 1 Tracker: It has not been calibrated", text)
    assert "The tracker was not calibrated." in text.partition("Methods")[2]


def test_a_released_journal_has_no_findings_and_still_shows_that(tmp_path):
    stored = Path(__file__).parents[3] / "released/f0b0c1c/data/sourcedata"
    shutil.copytree(stored, tmp_path / "sourcedata")
    assert "Tracker: It has not been calibrated" in text_of(tmp_path)


def test_failed_training_is_serious_and_the_last_card_has_the_amount(make_room):
    room = make_room(plan=TRAINING)
    room.perform()
    assert room.view()["visit"]["payment"] == "€2.50"
    top, _, methods = report(room).partition("Methods")
    words = "In training, the criterion was not reached by round 3, with 0 of 1 right."
    assert "serious deviations" in top and words in top and words in methods
    assert payment_in([{"bonus_usd": 4}, {"bonus_usd": None}]) == "$4.00"


def test_methods_give_the_screen_that_was_measured(make_room):
    room = make_room()
    room.opened.supervisor.emit(ScreenMeasured(1, 1280, 720, 59.94))
    room.make_ready()
    finish(room)
    assert "1280 × 720 pixels at a measured 59.9 Hz" in report(room)


def test_a_note_has_its_time_phase_and_trial(make_room):
    room = make_room()
    room.make_ready()
    room.clock.spawn(lambda: (sleep(room.clock, 13), room.opened.note("زاد الحركة!")), "test")
    finish(room)
    assert re.search(r"\d\d:\d\d:\d\d run 1, trial \d زاد الحركة!", report(room))
    assert 'dir="auto">زاد' in report_path(room.out, "01").read_text("utf-8")


def test_numbers_are_rounded_as_on_the_console():
    assert (ml(2.25), ml(8.25), percent(0.999), minutes(28.5)) == (
        "2.3 ml",
        "8.3 ml",
        "99%",
        "0:29",
    )


def test_the_pupil_analysis_uses_the_trials_before_a_break(troubled, pavctl, tmp_path):
    data = troubled.copy(tmp_path / "copy")
    assert pavctl("analyze", "pupil", data.root).code == 0
    trials = [row for row in data.rows("group/trials.tsv") if row["run"] == "1"]
    assert [int(float(row["trial"])) for row in trials] == [1, 2, 3, 4]
    assert trials[1]["response_percent"] != "n/a"  # the first has a blink in its baseline


def test_a_cue_lasts_as_long_as_it_was_on_the_screen(smoke_original):
    rows = smoke_original.rows("*_events.tsv")
    ends = {
        kind: [float(r["onset"]) + float(r["duration"]) for r in rows if r["trial_type"] == kind]
        for kind in ("csp", "us")
    }
    assert len(ends["us"]) == 4 and ends["csp"] == pytest.approx(ends["us"], abs=1 / 60)
