"""Any order of actions, restarts and participants, judged by what the emulated motors did."""

import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from devices.clock import sleep
from devices.pumps.ledger import Ledger
from testbed.faces import DOSES_ML, PLAN, Room

LINES = st.sampled_from(list(DOSES_ML))
QUICK = settings(max_examples=20, stateful_step_count=25)


@dataclass
class Tube:
    """The rules as the manual states them, kept apart from the product's own state."""

    done: str = ""  # the last of "loaded", "primed" and "named", for the line's own liquid
    barred: bool = False
    flushed: bool = False
    mouth: str | None = None
    mouths: frozenset[str] = frozenset()  # since it was new


class ScanDay(RuleBasedStateMachine):
    tally = Counter()

    def __init__(self):
        super().__init__()
        self.exits = ExitStack()
        folder = Path(self.exits.enter_context(tempfile.TemporaryDirectory()))
        self.room = self.exits.enter_context(Room(folder, plan=PLAN.replace("= 2", "= 3")))
        self.tubes = {line: Tube() for line in DOSES_ML}
        self.judged = dict.fromkeys(DOSES_ML, 0)
        self.person, self.known, self.in_mouth_of, self.stopped = "", set(), None, False
        self.open("01", crash=False)

    def teardown(self):
        self.exits.close()

    def did(self, do, **fields):
        done = self.room.ask(do, **fields) is None
        self.judge()  # before the tubes are brought up to date
        return done

    @initialize(ready=st.sampled_from([True, True, False]))
    def start(self, ready):
        if ready:
            self.by_the_book()

    @rule(subject=st.sampled_from(["01", "01", "02", "03"]), crash=st.booleans())
    def open(self, subject, crash):
        if crash:
            sleep(self.room.clock, 0.1)
            self.room.opened.crash()
        self.room.open(subject, "resume" if subject in self.known else "open")
        self.person = subject
        self.known.add(subject)

    @rule(line=LINES, liquid=st.sampled_from(["own", "own", "water", None]))
    def load(self, line, liquid):
        if self.did("refill", line=line, ml="60", liquid=line if liquid == "own" else liquid):
            tube = self.tubes[line]
            tube.done = "" if liquid == "water" else "loaded"
            tube.mouth = tube.mouth if tube.mouth == self.person else None

    @rule(line=LINES)
    def new_tube(self, line):
        if self.did("new_tube", line=line):
            tube = self.tubes[line]
            tube.done, tube.flushed, tube.mouths = tube.done and "loaded", True, frozenset()

    @rule(line=LINES)
    def prime(self, line):
        if self.did("prime", line=line) and self.tubes[line].done == "loaded":
            self.tubes[line].done = "primed"

    @rule(line=LINES)
    def flush(self, line):
        if self.did("flush", line=line):
            tube = self.tubes[line]
            tube.done, tube.flushed = tube.done and "loaded", True

    @rule(line=LINES, liquid=st.sampled_from(["own"] * 4 + ["other", "water", "tea"]))
    def name(self, line, liquid):
        [other] = DOSES_ML.keys() - {line}
        self.did("tip", line=line, liquid={"own": line, "other": other}.get(liquid, liquid))
        if liquid != "own":
            for name in (line,) if liquid == "water" else (line, other):
                old = self.tubes[name]
                self.tubes[name] = Tube(barred=True, mouth=old.mouth, mouths=old.mouths)
        elif (tube := self.tubes[line]).done == "primed" and (tube.flushed or not tube.barred):
            tube.done, tube.barred = "named", False

    @rule(inserted=st.booleans())
    def mouthpiece(self, inserted):
        assert self.did("mouthpiece", inserted=inserted)
        self.in_mouth_of = self.person if inserted else None
        for tube in self.tubes.values() if inserted else ():
            tube.done = tube.done if tube.mouth in (None, self.person) else ""
            tube.mouth, tube.mouths = self.person, tube.mouths | {self.person}

    @rule()
    def by_the_book(self):
        self.mouthpiece(False)
        self.reset()
        for line in DOSES_ML:
            if self.tubes[line].mouths - {self.person}:
                self.new_tube(line)
            if self.tubes[line].barred:
                self.load(line, "water")
                self.flush(line)
            self.load(line, "own")
            self.prime(line)
            self.name(line, "own")
        self.mouthpiece(True)
        assert all(check.step == "wait" for check in self.room.opened.blockers())

    @rule(line=LINES, work=st.sampled_from(["load", "prime", "flush"]))
    def work_and_put_it_back_in(self, line, work):
        self.mouthpiece(False)
        getattr(self, work)(*(line, "own") if work == "load" else (line,))
        self.mouthpiece(True)

    @rule(subject=st.sampled_from(["01", "02"]))
    def straight_into_the_next_mouth(self, subject):
        self.open(subject, crash=False)
        self.mouthpiece(True)

    @rule()
    def stop(self):
        self.room.opened.stop("test")
        self.stopped = True

    @rule()
    def reset(self):
        self.stopped &= not self.did("reset")

    @rule()
    def run(self):
        self.room.perform()

    @invariant()
    def ask_for_doses(self):
        """After every step, so that no moment at which a dose would pass goes untried."""
        for line in DOSES_ML:
            sleep(self.room.clock, 3)
            self.tally["refused"] += not self.did("practice", line=line)

    def judge(self):
        for line, tube in self.tubes.items():
            strokes = self.room.pumped(line)[self.judged[line] :]
            self.judged[line] += len(strokes)
            assert not (strokes and self.stopped), "liquid after STOP"
            if strokes and self.in_mouth_of:
                assert set(strokes) == {DOSES_ML[line]}, "bench liquid in a mouth"
                assert self.in_mouth_of == self.person == tube.mouth, "another person's line"
                assert tube.mouths == {self.person}, "a line with a used tube"
                assert (tube.done, tube.barred) == ("named", False), "a line that is not ready"
                self.tally["given"] += len(strokes)


def test_no_dose_comes_from_a_line_that_the_rules_bar():
    ScanDay.tally.clear()
    run_state_machine_as_test(ScanDay, settings=QUICK)
    assert min(ScanDay.tally["given"], ScanDay.tally["refused"]) > 50


@pytest.mark.parametrize("forgotten", ["bar", "begin_flushing", "enter_mouth"])
def test_it_finds_a_rule_that_is_left_out(monkeypatch, forgotten):
    monkeypatch.setattr(Ledger, forgotten, lambda *_: None)
    first_failure = settings(QUICK, phases=[Phase.generate], report_multiple_bugs=False)
    with pytest.raises(AssertionError, match="line"):
        run_state_machine_as_test(ScanDay, settings=first_failure)
