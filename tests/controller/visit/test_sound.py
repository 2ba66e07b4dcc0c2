"""Sounds in a visit: on the stand-in in virtual time, and once through the real library."""

import math
import re
import shutil
from datetime import timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from controller.bus.messages.base import SOUND
from controller.export.dataset import export
from controller.outputs.sound import SoundRecord
from devices.clock import sleep, wall_time
from devices.sound.player import read_stored
from devices.sound.standin import Psychtoolbox
from testbed.sounding import ORDER, record_visit

SILENT_RIG = """
scanner.mock = true
buttons.mock = true
screen.mock = true
tracker.kind = "none"
"""
RIG = SILENT_RIG + "sound.mock = true\n"
PLAN = """
from paradigms.api import *

def sounds(settings):
    return {"beep": tone(880, 0.5), "blast": noise(3, level_db=-14)}

def plan(settings, subject):
    yield Phase("quiet")
    yield Show(Cross(), 3)
    yield Run("run", 1, tr_s=0.5)
    yield Show(Cross(), 2)
    for trial in (1, 2):
        yield Trial(trial, {"kind": "plus"})
        yield Play("beep")
        yield Show(Disc(0.2), 1, event="cue")
        yield Play("blast", "us", {"loud": 1})
        yield Show(Cross(), 4)

class Listener:
    def __init__(self, traits, rng): pass
    def see(self, scene): return Reaction()
    def taste(self, liquid): return Reaction()
    def hear(self, sound): return Reaction(key=2 if sound == "blast" else None, after_s=0.3)

PARADIGM = Paradigm("noisy", Settings, plan, participant=Listener, sounds=sounds)
"""


@pytest.fixture
def room(make_room):
    room = make_room(rig=RIG, plan=PLAN)

    def library(clock):
        room.library = Psychtoolbox(clock)
        return room.library

    with mock.patch("controller.runtime.assembly.Psychtoolbox", library):
        yield room


def up_to_the_run(room):
    room.open()
    assert room.perform() is None
    room.do("play")
    room.do("level", setting="dial <6>")


def into_the_run(room, seconds):
    up_to_the_run(room)
    room.do("begin", turn=room.opened.turn)
    history = room.opened.history
    room.opened.supervisor.wait(lambda: history.current.began)
    room.clock.sleep_until(history.current.began.t + seconds)


def exported(room):
    room.opened.await_end()
    sleep(room.clock, 3)
    room.close()
    export(room.out, "01")
    (events,) = room.out.glob("sub-01/func/*_events.tsv")
    (report,) = room.out.glob("**/sub-01*.html")
    return pd.read_csv(events, sep="\t").dropna(subset="sound_status"), report.read_text("utf-8")


def test_each_sound_has_its_row_its_file_and_a_listener(room):
    into_the_run(room, 0)
    rows, report = exported(room)
    assert list(rows["trial_type"]) == ["sound", "us"] * 2
    assert list(rows["onset"]) == pytest.approx([2, 3, 7, 8], abs=0.003)
    assert list(rows["duration"]) == [0.5, 3] * 2
    assert set(rows["sound_status"]) == {"completed"} and set(rows["kind"]) == {"plus"}
    assert [len(read_stored(room.out / "stimuli" / n)) for n in rows["stim_file"][:2]] == [
        24_000, 144_000
    ]  # fmt: skip
    assert "Good visit" in report and "dial &lt;6&gt;" in report
    assert "Of 4 sounds that started, 4 played to the end" in report and "noted as dial" in report
    others = room.history().others
    blasts = [
        one.sent.t for one in room.history().of(SoundRecord).values() if one.queued.event == "us"
    ]
    presses = [event.t for event in others if type(event).__name__ == "Press"]
    assert presses == pytest.approx([t + 0.3 for t in blasts], abs=0.02)


def test_a_sounds_marker_goes_out_at_its_real_onset(make_room):
    box = 'markers = {kind = "byte", port = "box", baud = 115200, mock = true, codes = {us = 64}}'
    room = make_room(rig=f"{RIG}sound.delay_ms = 30\n{box}", plan=PLAN)
    into_the_run(room, 0)
    rows, _ = exported(room)
    to_scanner = room.history().attempts[-1].timebase().to_scanner
    levels = room.hardware.triggers["mock:box"].levels
    heard_s = [to_scanner(t) for t, lines in levels if lines == 64]
    blasts = rows[rows["trial_type"] == "us"]
    assert list(blasts["marker"]) == [64, 64]
    assert heard_s == pytest.approx(list(blasts["onset"]), abs=0.002)
    assert heard_s == pytest.approx(list(blasts["marker_onset"]), abs=0.002)


def test_the_eye_trackers_file_names_each_sound(make_room):
    room = make_room(rig=RIG.replace('tracker.kind = "none"', "tracker.mock = true"), plan=PLAN)
    into_the_run(room, 0)
    exported(room)
    (edf,) = room.out.glob("sourcedata/sub-01/*.EDF")
    assert re.findall(r"SOUND (\w+)", edf.read_text("ascii")) == ["beep", "blast"] * 2


def test_only_a_phase_with_sounds_waits_for_the_level_check(room):
    room.open()
    assert room.perform() is None
    assert "level has not been checked" in room.perform()
    assert "No sound has been played" in room.ask("level")
    assert "no sound 'bang'" in room.ask("play", sound="bang")
    room.clock.spawn(lambda: (sleep(room.clock, 1), room.opened.stop("too loud")), "stop")
    assert "blast was cut. STOP: too loud" in room.ask("play")
    assert "No sound has been played" in room.ask("level")
    sleep(room.clock, 1)
    room.do("reset")
    room.do("play", sound=" BEEP")
    (row,) = [row for row in room.view()["visit"]["participant"] if row["title"] == "Sound"]
    assert [offer["label"] for offer in row["offers"] if offer["enabled"]] == [
        "Play blast", "Play beep", "The level is right",
    ]  # fmt: skip
    room.do("level")
    room.open(do="resume")
    assert not room.opened.blockers()
    with mock.patch.dict(room.library.devices[0], DeviceName="Loudspeakers"):
        room.do("retry", worker=SOUND)
        assert "level has not been checked" in room.perform()


@pytest.mark.parametrize("clock", ["rig.launch", "delivery.running_rig"])
def test_a_level_check_goes_stale_with_or_without_a_restart(room, clock):
    room.open()
    assert room.perform() is None
    room.do("play")
    room.do("level")
    later = wall_time() + timedelta(hours=7)
    with mock.patch(f"controller.{clock}.wall_time", lambda: later):
        if clock == "rig.launch":
            room.open(do="resume")
        assert "out of date" in room.perform()
        assert "No sound has been played" in room.ask("level")
        room.do("play")
        room.do("level")
        assert room.perform() is None


@pytest.mark.parametrize("confirmed", [True, False])
def test_a_level_check_lapses_once_the_dial_was_set_for_somebody_else(room, confirmed):
    up_to_the_run(room)
    room.open("02")
    room.do("play", sound="beep")
    if confirmed:
        room.do("level")
    room.open(do="resume")
    assert "set for another visit" in room.perform()
    room.do("play", sound="beep")
    room.do("level")
    room.open(do="resume")
    assert not room.opened.blockers()


def test_the_terminal_asks_for_the_level_check(room):
    ran = room.run(
        ("Play blast?", "other"), ("Which sound", "bang"), ("Play blast?", "play"),
        ("Is the level right", "right"), ("setting", "92 dB"),
    )  # fmt: skip
    assert ran.code == 0 and "There is no sound 'bang'" in ran.said
    assert [e.setting for e in room.history().others if hasattr(e, "setting")] == ["92 dB"]


def test_enter_alone_plays_no_sound(room):
    assert room.run().code == 1
    assert not room.history().of(SoundRecord)
    assert not [e for e in room.history().others if hasattr(e, "sound")]


def test_stop_cuts_a_sound_and_takes_back_the_next(room):
    into_the_run(room, 5.5)
    room.opened.stop("too loud")
    rows, report = exported(room)
    assert list(rows["sound_status"])[:2] == ["completed", "cut"]
    assert rows["duration"].iloc[1] == pytest.approx(2.5, abs=0.02)
    assert set(rows["sound_status"][2:]) <= {"dropped"} and not rows["duration"][2:].any()
    assert "blast was cut short" in report and "was not played" not in report


@pytest.mark.parametrize("latency_s, status", [(0.06, "completed"), (0.3, "dropped")])
def test_a_sound_is_never_late_unsaid(make_room, room, latency_s, status):
    prompt = 'yield Ask(Cross(), (1,), 1); yield Play("beep"); yield Show(Cross(), 1)'
    start, end = PLAN.index("    for trial"), PLAN.index("class Listener")
    (room.out.parent / "plan.py").write_text(f"{PLAN[:start]}    {prompt}\n{PLAN[end:]}")
    into_the_run(room, 0)
    room.library.latency_s = latency_s
    rows, report = exported(room)
    ((_, row),) = rows.iterrows()
    (alert,) = room.history().alerts
    assert row["sound_status"] == status and "ms late" in alert.text
    if status == "completed":
        assert 0.02 < row["onset"] - row["planned_onset"] <= 0.061
    assert ("1 sound over 20 ms late" if status == "completed" else "1 sound not played") in report


def test_an_unplugged_device_ends_the_run_and_plays_nothing_later(room):
    into_the_run(room, 1.5)
    room.library.unplugged_at = room.library.GetSecs()
    room.opened.await_end()
    assert room.opened.state == "STOPPED"
    assert any("stopped taking samples" in check.message for check in room.opened.blockers())
    room.library.unplugged_at = math.inf
    rows, _ = exported(room)
    assert len(rows) and "completed" not in set(rows["sound_status"])


def test_a_lost_device_does_not_end_a_phase_without_sounds(room):
    room.open()
    room.do("begin", turn=room.opened.turn)
    room.opened.host.kill(SOUND)
    room.opened.await_end()
    assert room.opened.history.attempts[0].completed
    assert "sound process died" in room.perform()
    room.do("retry", worker=SOUND)
    room.do("play")


def test_a_visit_keeps_its_sounds_and_makes_a_lost_one_anew(room):
    up_to_the_run(room)
    beep, blast = sorted((room.out / "sourcedata/sub-01/stimuli").iterdir())
    was = blast.read_bytes()
    beep.write_bytes(was)
    blast.unlink()
    room.open(do="resume")
    assert beep.read_bytes() == blast.read_bytes() == was


def test_a_rehearsal_is_silent_and_a_rig_without_sound_is_refused(room):
    rehearse = ("simulate", room.protocol, "--subject", "01", "--out", str(room.out))
    room.rig_file.write_text(SILENT_RIG)
    refused = room.pavctl(*rehearse)
    assert refused.code == 2 and "Add [sound]" in refused.said
    room.rig_file.write_text(SILENT_RIG + 'sound.device = "Scanner"')
    with mock.patch("controller.runtime.assembly.load_psychtoolbox", side_effect=AssertionError):
        assert room.pavctl(*rehearse).code == 0


@pytest.mark.skipif(not shutil.which("parec"), reason="PulseAudio is not installed")
def test_a_recording_of_the_real_library_holds_each_sound_in_order(tmp_path):
    pytest.importorskip("psychtoolbox")
    heard = record_visit(tmp_path, len(ORDER), buffer_ms=80)
    assert [one.outcome for one in heard.sounds] == ["completed"] * 5 + ["cut"]
    samples = heard.recording.samples

    def outline(samples):
        """Pitch and level in each ear, which a gap on a busy computer would not change."""
        spectrum = np.abs(np.fft.rfft(samples[:, 0], 48000))
        pitch_hz = spectrum.argmax() if (spectrum > spectrum.max() / 4).sum() < 500 else 0
        return [pitch_hz / 100, *np.abs(samples).max(axis=0) * 100]

    *bursts, (first, last) = heard.recording.bursts(gap_s=0.2)
    for name, (start, end) in zip(("burst", *ORDER), bursts, strict=True):
        wanted = outline(read_stored(heard.stimuli / f"{name}.wav"))
        assert outline(samples[start:end]) == pytest.approx(wanted, abs=0.5)
    assert last - first < 10 * 48000  # of 20 s
