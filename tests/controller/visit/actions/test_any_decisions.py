"""Random decisions of the operator's, judged by the raw journal, the tables and the verdict."""

import csv
import json
import random
import re
from collections import Counter

import pytest

from controller.export.dataset import export
from devices.clock import sleep
from labfiles.layout import report_path

PLAN = """
from paradigms.api import Cross, Paradigm, Phase, Record, Run, Settings, Show, Trial

def trials(event):
    for trial in (1, 2, 3):
        yield Trial(trial)
        yield Show(Cross(), 0.5, event=event)
        yield Record(trial, {"rating": trial})
        yield Show(Cross(), 0.5)

def plan(settings, subject):
    for run in (1, 2):
        yield Run("run", run, tr_s=0.5)
        yield Show(Cross(), 1)
        yield from trials("cue")
        yield Show(Cross(), 1.5)
        yield Phase("ratings", run)
        yield from trials(None)

PARADIGM = Paradigm("two", Settings, plan)
"""
HARMLESS = ("perform", "note", "series", "disarm", "test_stop")
DEVIATING = ("stop", "pause", "crash", "redo", "leave_out", "leave_out_runs", "skip", "keep")


class Operator:
    """It keeps its own account of whether anything deviated."""

    def __init__(self, room, rng):
        self.room, self.rng, self.deviated = room, rng, False

    def act(self, what):
        room, rng, session = self.room, self.rng, self.room.opened
        visit = room.view()["visit"]
        if what in ("perform", "skip", "keep"):
            repeat = session.interrupted and rng.random() < 0.5
            room.perform(what if what != "perform" else "repeat" if repeat else "continue")
        elif what == "note":
            room.do("note", text="Moved")
        elif what == "series":
            room.ask("series", number=str(rng.randrange(1, 9999)))
        elif what == "test_stop":
            session.stop("a test")
        elif what in ("redo", "leave_out"):
            phases = [i for i, phase in enumerate(visit["phases"]) if phase[f"can_{what}"]]
            self.deviated |= not room.ask(what, phase=rng.choice(phases or [0]), reason="Why")
        elif what == "leave_out_runs":
            self.deviated |= not room.ask(what, reason="Why")
        elif visit["next"] and (
            what != "disarm" or visit["phases"][session.history.finished]["is_run"]
        ):
            self.interrupt(what)
        if room.opened.state == "STOPPED":
            room.do("reset")

    def interrupt(self, how):
        room, session = self.room, self.room.opened
        sleep(room.clock, 8)
        room.do("begin", turn=session.turn, choice=self.rng.choice(["continue", "repeat"]))
        if not (attempt := session.history.current):
            return
        if how == "disarm":
            room.do("disarm")
        else:
            session.supervisor.wait(lambda: attempt.began, 60)
            sleep(room.clock, self.rng.uniform(0.1, 5.4 if attempt.start.is_run else 0.9))
            self.deviated |= attempt.end is None
            if how == "crash" and attempt.end is None:
                session.crash()
                room.open(do="resume")
            elif how == "pause":
                room.ask("pause")
            else:
                session.stop("a test")
        room.opened.await_end()
        sleep(room.clock, 8)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def journalled(out):
    """The cues and the records, each as phase, number, attempt and trial."""
    cues, records = [], []
    for path in sorted(out.glob("sourcedata/sub-01/journal-*.jsonl")):
        for event in map(json.loads, path.read_bytes().splitlines()):
            if event["kind"] == "phase.start":
                place = (event["name"], str(event["number"]), str(event["ordinal"]))
            elif event["kind"] == "display.flip" and event.get("event") == "cue":
                cues.append((*place, str(event["trial"])))
            elif event["kind"] == "trial.record":
                records.append((*place, str(event["trial"])))
    return cues, records


@pytest.mark.parametrize("seed", range(12))
def test_every_trial_is_exported_once_and_only_a_plain_visit_is_good(make_room, seed):
    room, rng = make_room(plan=PLAN), random.Random(seed)
    room.open()
    operator = Operator(room, rng)
    for step in range(10):
        operator.act(rng.choice(HARMLESS if seed % 4 == 0 else ("perform", *DEVIATING)))
        if step == 5:  # its files must not outlast later decisions
            room.do("export")
    while room.opened.upcoming():
        operator.act("perform")
    room.close()
    export(room.out)

    cues, records = journalled(room.out)
    attempts = rows(next(room.out.rglob("*_attempts.tsv")))
    scans = {row["events"]: row for row in attempts if row["events"] != "n/a"}
    exported = []
    for path in room.out.glob("sub-01/func/*_events.tsv"):
        scan = scans[path.relative_to(room.out).as_posix()]
        assert ("attempt" in path.name) == (scan["status"] != "completed")
        exported += [("run", scan["number"], scan["attempt"], row["trial"]) for row in rows(path)]
    assert sorted(exported) == sorted(cues)

    answered = Counter()
    for path in room.out.glob("sub-01/beh/*_beh.tsv"):
        phase, number = re.search(r"acq-(run|ratings).*_run-(\d)", path.name).groups()
        answered.update((phase, number, row["trial"]) for row in rows(path))
    assert answered.keys() == {(phase, number, trial) for phase, number, _, trial in records}
    asked = Counter((phase, number, trial) for phase, number, _, trial in records)
    # A phase that is no run takes its broken trial up, and the two parts make one row.
    assert all(
        n == asked[key] or (key[0] != "run" and n < asked[key]) for key, n in answered.items()
    )

    report = report_path(room.out, "01").read_text()
    assert bool(re.search(r">\s*Good visit\s*<", report)) is not operator.deviated
