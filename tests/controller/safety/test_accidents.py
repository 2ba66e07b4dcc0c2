"""Accidents to a visit's files: none may lose the visit, or hide liquid."""

import errno
import os
import shutil
import sys

import pytest

from controller.bus.messages.base import INPUTS, JOURNAL
from controller.bus.messages.doses import Done
from controller.bus.messages.inputs import Pulse
from controller.bus.messages.lifecycle import Ready
from controller.bus.messages.visit import Recorded
from controller.console.lobby import Question
from controller.export.dataset import rebuild
from controller.journal.files import journals
from controller.journal.history import History
from controller.rig.lock import visit_lock
from controller.study.visits import survey
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from labfiles.errors import Refused
from labfiles.layout import report_path
from testbed.faces import Room

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps open files in place.")
RUN_ML = 0.8

NEW_TUBES = (("Type new", "new"),) * 2


@pytest.fixture
def room(tmp_path):
    with Room(tmp_path) as room:
        room.folder = room.out / "sourcedata" / "sub-01"
        yield room


def begin(room):
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)


def tables(room):
    return {path: path.read_bytes() for path in (room.out / "sub-01").rglob("*.*")}


def after_first_dose(session, accident):
    waiting = [accident]

    def strike(event):
        if isinstance(event, Done) and event.counter_ml == 0.6 and waiting:
            waiting.pop()()

    session.supervisor.listeners.append(strike)


@posix
@pytest.mark.parametrize("accident", ["removed", "moved"])
def test_a_folder_that_vanishes_stops_dosing_and_is_put_back(room, monkeypatch, accident):
    strike, open_visit = (
        {"removed": shutil.rmtree, "moved": lambda p: p.rename(f"{p}2")},
        OpenVisit.open,
    )

    def watched(session):
        after_first_dose(session, lambda: strike[accident](room.out))
        return open_visit(session)

    with monkeypatch.context() as patch:
        patch.setattr(OpenVisit, "open", watched)
        ran = room.run()
    assert (ran.code, room.doses(), room.history().total_ml) == (1, 1, 0.6), ran.said
    assert "saved there again" in " ".join(ran.said.split()) and "0.60 ml" in ran.said


@posix
@pytest.mark.parametrize("closed_at_once", [False, True])
def test_the_pictures_of_a_folder_that_vanishes_are_put_back(lab, closed_at_once):
    pictures = {}

    def remove_folder(opened):
        pictures.update({p: p.read_bytes() for p in lab.launch.folder.glob("stimuli/*.png")})
        shutil.rmtree(lab.launch.folder)
        if not closed_at_once:
            opened.note("The journal looks for its file when it next writes.")
            sleep(lab.clock, 1)

    lab.play(remove_folder, ready=False)
    assert pictures and {path: path.read_bytes() for path in pictures} == pictures


@posix
def test_earlier_journals_are_saved_too_and_elsewhere_if_need_be(room):
    begin(room)
    room.perform()
    room.open(do="resume")
    room.do("mouthpiece", inserted=True)
    after_first_dose(room.opened, lambda: (shutil.rmtree(room.out), room.out.touch()))
    room.perform()
    (saved,) = room.rig_file.with_suffix(".state").glob("rescued/*/sub-01")
    assert str(saved) in str(room.opened.blockers()[0])
    room.close()
    assert (room.doses(), History.read(saved).total_ml) == (3, pytest.approx(RUN_ML + 0.6))


@posix
@pytest.mark.parametrize("accident", ["removed", "replaced"])
def test_a_folder_that_is_put_back_is_locked_again(room, accident):
    room.open()
    for old in (room.out / "first", room.out / "second"):
        room.folder.rename(old)
        if (accident, old.name) == ("replaced", "second"):
            shutil.copytree(old, room.folder)
        room.opened.note("The journal looks for its file when it next writes.")
        sleep(room.clock, 1)
        assert visit_lock(room.folder).taken
    room.close()
    assert not visit_lock(room.folder).taken


@posix
@pytest.mark.parametrize("retried", [False, True])
def test_a_new_journal_process_does_not_lift_the_bar_after_a_folder_vanished(room, retried):
    begin(room)
    shutil.rmtree(room.folder)
    room.opened.note("The journal looks for its file when it next writes.")
    sleep(room.clock, 1)
    told = room.opened.disk_trouble
    room.opened.retry(JOURNAL) if retried else room.host.kill(JOURNAL)
    sleep(room.clock, 5)
    assert room.opened.supervisor.working(JOURNAL)
    assert told and room.opened.disk_trouble == told
    room.opened.note("Events are still kept.")
    room.close()
    assert b"Events are still kept." in journals(room.folder)[-1].read_bytes()
    room.open(do="resume")
    assert room.opened.disk_trouble is None


@posix
@pytest.mark.parametrize("retried", [False, True])
def test_a_folder_that_vanishes_unseen_by_the_journal_bars_doses_too(room, retried):
    begin(room)
    room.perform()
    room.open(do="resume")
    room.do("mouthpiece", inserted=True)
    sleep(room.clock, 1)
    shutil.rmtree(room.folder)
    room.opened.retry(JOURNAL) if retried else room.host.kill(JOURNAL)
    sleep(room.clock, 5)
    room.ask("reset")
    assert "removed, moved or replaced" in str(room.perform())
    assert room.doses() == 2


def test_pulses_that_waited_for_a_new_journal_stay_in_their_run(room):
    begin(room)
    heard, health = [], room.opened.supervisor.health
    health[INPUTS] = health.pop(INPUTS)  # it finds the new journal after the engine does
    room.opened.supervisor.listeners.append(heard.append)
    after_first_dose(room.opened, lambda: room.host.freeze(JOURNAL))
    room.perform()
    sleep(room.clock, 5)
    live = room.opened.history
    room.close()
    for (attempt,) in (live.attempts, room.history().attempts):
        pulses = [one.t for one in heard if isinstance(one, Pulse) and one.t < attempt.end.t]
        assert attempt.pulses == pulses


@posix
def test_no_new_journal_starts_in_a_folder_that_another_rig_has_taken(room):
    room.open()
    shutil.rmtree(room.folder)
    (other := visit_lock(room.folder)).take()
    room.host.kill(JOURNAL)
    sleep(room.clock, 5)
    assert not room.opened.supervisor.working(JOURNAL)
    with pytest.raises(Refused, match="has the visit in"):
        room.opened.retry(JOURNAL)
    other.leave()


@posix
def test_no_new_journal_starts_after_another_rig_has_worked_on_the_visit(room, tmp_path):
    room.open()
    sleep(room.clock, 1)
    (room.folder / ".visit.lock").unlink()
    (tmp_path / "other").mkdir()
    with Room(tmp_path / "other") as other:
        other.out, other.protocol = room.out, room.protocol
        sleep(other.clock, 7)
        other.open(do="resume")
    room.host.kill(JOURNAL)
    sleep(room.clock, 5)
    with pytest.raises(Refused, match="worked on this visit meanwhile"):
        room.opened.retry(JOURNAL)
    assert len(journals(room.folder)) == 2


@posix
def test_a_new_journal_does_not_take_an_earlier_launch_for_its_own(room):
    begin(room)
    room.perform()
    room.open(do="resume")
    for path in room.folder.glob("*-02.jsonl"):
        path.unlink()
    room.host.kill(JOURNAL)
    sleep(room.clock, 5)
    room.opened.note("Still here.")
    room.close()
    assert [note.text for note in room.history().notes] == ["Still here."]


def test_a_second_rig_is_refused_the_same_visit(room, tmp_path):
    (tmp_path / "other").mkdir()
    begin(room)
    with Room(tmp_path / "other") as other:
        other.out, other.protocol = room.out, room.protocol
        ran = other.run()
        assert (ran.code, "has the visit in" in ran.said, other.doses()) == (1, True, 0)
        other.open(do="resume")
        assert "has the visit in" in other._controls.parting.text
        late = other._controls.opened.visit
        assert room.perform() is None
        room.close()
        assert late.outdated  # it was read while the first had the visit open


DAMAGE = {
    "cut": lambda data: data[: len(data) // 3],
    "emptied": lambda data: b"",
    "zeroed": lambda data: data[:-20_000] + bytes(16_384) + data[-3616:],
    "header zeroed": lambda data: bytes(16_384) + data[16_384:],
    "deleted": None,
}


def damage(room, how):
    (path,) = journals(room.folder)
    path.write_bytes(DAMAGE[how](path.read_bytes())) if DAMAGE[how] else path.unlink()


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_journal_costs_no_table_and_no_liquid(room, how):
    begin(room)
    room.perform()
    room.close()
    assert not rebuild(room.out).problems
    good = tables(room)
    damage(room, how)
    (problem,) = rebuild(room.out).unreadable
    assert "journal-01.jsonl is damaged" in problem and tables(room) == good

    room.open(do="resume")
    room.do("mouthpiece", inserted=True)
    assert room.view()["visit"]["total_ml"] == pytest.approx(RUN_ML)
    assert "journal-01.jsonl is damaged" in room.perform()
    room.do("overrule", finding=room.opened.blockers()[0].key, reason="No copy exists.")
    assert room.perform() is None
    room.close()
    assert (room.doses(), room.history().total_ml) == (4, pytest.approx(2 * RUN_ML))
    assert not rebuild(room.out).problems
    assert good.items() < tables(room).items()


def test_the_terminal_goes_on_after_damage_only_when_told_to(room):
    room.run(("Run 2", "quit"))
    damage(room, "cut")
    ran = room.run()
    assert (ran.code, "is damaged" in ran.said, room.doses()) == (1, True, 2)
    ran = room.run(("What now", "overrule"), ("Reason", "No copy exists."))
    assert (ran.code, "1.60 ml" in ran.said, room.doses()) == (0, True, 4), ran.said


@pytest.mark.parametrize("how", ["cut", "emptied", "doses zeroed"])
def test_a_journal_from_before_essentials_is_judged_by_what_is_left(room, how):
    begin(room)
    room.perform()
    room.close()
    rebuild(room.out)
    good = tables(room)
    (room.folder / "essentials-01.jsonl").unlink()
    (room.out / ".pavctl" / "sub-01.stamp").unlink()  # that release wrote neither
    if how in DAMAGE:
        damage(room, how)
    else:
        (path,) = journals(room.folder)
        lines = path.read_bytes().splitlines(True)
        path.write_bytes(b"".join(b"\0\n" if b'"kind":"dose.' in x else x for x in lines))
        assert room.history().total_ml == pytest.approx(RUN_ML)
    assert "damaged" in rebuild(room.out).unreadable[0] and tables(room) == good


@pytest.mark.parametrize("copy", ["zeroed", "cut"])
def test_doses_that_both_copies_have_lost_still_count(room, copy):
    room.run(("Run 2", "quit"))
    for path in room.folder.glob("*.jsonl"):
        lines = path.read_bytes().splitlines(True)
        kept = [bytes(len(x) - 1) + b"\n" if b'"kind":"dose.' in x else x for x in lines]
        cut = copy == "cut" and path.name.startswith("essentials")
        path.write_bytes(b"".join(lines[:2] if cut else kept))
    (room.out / ".pavctl" / "sub-01.stamp").unlink()
    history = room.history()
    assert history.total_ml == pytest.approx(RUN_ML)
    assert "Doses may be among them" in history.damage[0].cause


@pytest.mark.parametrize("lost", [0, 1])
def test_doses_get_new_names_after_both_copies_have_lost_an_attempts_start(room, lost):
    begin(room)
    for choice in ("continue", "repeat"):
        after_first_dose(room.opened, lambda: room.opened.panic("A test"))
        room.perform(choice)
        room.do("reset")
    room.close()
    for path in room.folder.glob("*.jsonl"):
        lines = path.read_bytes().splitlines(True)
        start = [line for line in lines if b'"kind":"phase.start"' in line][lost]
        path.write_bytes(b"".join(b"\0\n" if line == start else line for line in lines))
    (room.out / ".pavctl" / "sub-01.stamp").unlink(missing_ok=True)
    room.open(do="resume")
    room.do("mouthpiece", inserted=True)
    room.do("overrule", finding=room.opened.blockers()[0].key, reason="No copy exists.")
    assert room.perform("repeat") is None
    room.close()
    assert (room.doses(), room.history().total_ml) == (4, pytest.approx(2 * 0.6 + RUN_ML))


@pytest.mark.parametrize("how", ["cut", "emptied", "deleted"])
def test_damage_to_both_copies_is_told_by_the_last_export(room, how):
    room.run(("Run 2", "quit"))
    good = tables(room)
    for path in room.folder.glob("*.jsonl"):
        path.write_bytes(DAMAGE[how](path.read_bytes())) if DAMAGE[how] else path.unlink()
    if DAMAGE[how]:
        assert "damaged or gone" in rebuild(room.out).unreadable[0]
        assert [visit.state for visit in survey(room.out)] == ["damaged"]
    ran = room.run()
    assert (ran.code, room.doses(), tables(room)) == (2, 2, good), ran.said
    if DAMAGE[how]:
        assert "damaged or gone" in " ".join(ran.said.split())
        report_path(room.out, "01").unlink()
        assert room.run(*NEW_TUBES * (how == "emptied")).code == 0


def test_an_id_whose_journals_were_archived_is_not_begun_again(room):
    room.run(subject="02")
    room.run(*NEW_TUBES, ("Run 2", "quit"))
    good = tables(room)
    shutil.rmtree(room.folder)
    ran = room.run()
    assert (ran.code, room.doses(), tables(room)) == (2, 6, good)
    assert "damaged or gone" in " ".join(ran.said.split())


@posix
def test_a_linked_participants_table_is_named_and_left(room, tmp_path):
    (store := tmp_path / "annexed").write_bytes(content := b"participant_id\tage\nsub-07\t30\n")
    room.out.mkdir()
    (room.out / "participants.tsv").symlink_to(store)
    ran = room.run()
    assert (ran.code, store.read_bytes()) == (1, content)
    assert "is a link" in " ".join(ran.said.split()) and tables(room)


@posix
def test_our_own_participants_table_is_left_too_once_it_is_a_link(room, tmp_path):
    room.run(subject="02")
    table, store = room.out / "participants.tsv", tmp_path / "annexed"
    content = table.rename(store).read_bytes()
    table.symlink_to(store)
    assert not rebuild(room.out).problems
    ran = room.run(*NEW_TUBES)
    assert (ran.code, table.is_symlink(), store.read_bytes()) == (1, True, content)
    assert "is a link" in " ".join(ran.said.split())
    store.replace(table)  # as `git annex unlock` does
    assert not rebuild(room.out).problems and "sub-01" in table.read_text()


def test_an_id_that_differs_by_leading_zeros_bars_the_visit(room):
    room.open("P01")
    room.do("note", text="Set up")
    room.open("P10")
    with pytest.raises(Question, match="subject P01"):
        room.open("P1")
    ran = room.run(subject="p001")
    assert (ran.code, room.doses()) == (1, 0) and "leading zeros" in " ".join(ran.said.split())
    assert room.run(("What now", "overrule"), ("Reason", "Another study"), subject="p001").code == 0


@pytest.mark.parametrize("code", [errno.EROFS, errno.EACCES])
def test_a_read_only_dataset_is_called_so(room, monkeypatch, code):
    def refuse(path, *_, **__):
        if room.out in (path, *path.parents):
            raise OSError(code, os.strerror(code), str(path))
        return mkdir(path, parents=True, exist_ok=True) if not path.exists() else None

    room.run(("Run 1", "quit"))
    mkdir = type(room.out).mkdir
    monkeypatch.setattr(type(room.out), "mkdir", refuse)
    said = " ".join(room.run().said.split())
    assert "read-only" in said and "space" not in said


def test_an_event_that_makes_no_sense_is_kept_as_an_alert(room):
    room.open()
    room.opened.supervisor.node.journal(Recorded(1, {"list": [1, 2]}))
    sleep(room.clock, 1)
    room.close()
    (alert,) = room.history().alerts
    assert '"list":[1,2]' in alert.traceback and len(journals(room.folder)) == 1


def test_a_journal_that_keeps_dying_is_left_until_a_retry(room):
    room.open()
    supervisor = room.opened.supervisor

    def kill(event):
        if isinstance(event, Ready) and event.worker == JOURNAL:
            room.host.kill(JOURNAL)

    supervisor.listeners.append(kill)
    room.host.kill(JOURNAL)
    sleep(room.clock, 120)
    assert len(journals(room.folder)) == 4 and room.opened.blockers()[0].worker == JOURNAL
    with pytest.raises(Refused, match="Start the journal again"):
        room.opened.dose("juice", 0.1, 10, "bench")
    supervisor.listeners.remove(kill)
    room.do("retry", worker=JOURNAL)
    assert supervisor.working(JOURNAL)
