"""A lab's plan on its branches: proofread, slipping in a run, and resumed."""

import json
import textwrap
import threading

import pandas as pd
import pytest

from controller.bus.codec import decode, encode
from controller.bus.messages.visit import Flip, Recorded
from labfiles.errors import BadInput
from paradigms.loading import guard, plugins, watchdog
from paradigms.loading.catalogue import BUILT_IN, load_protocol, restore_protocol
from paradigms.loading.step_checks import StepChecker
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import Answer, Record, Show, Trial
from paradigms.walking.walk import dry_walk, resume

HEAD = """\
import enum, random, numpy
from paradigms.api import *
def plan(settings, subject):
    yield Run("run", 1, tr_s=1, longest_s=90)
    yield Show(Cross(), 2)
"""  # a body starts at line 6
TAIL = """
PARADIGM = Paradigm("lab", Settings, plan, lambda _: {"a": fractal(0), "b": fractal(1)})
"""


def code(body):
    return HEAD + textwrap.indent(textwrap.dedent(body).strip(), "    ") + TAIL


@pytest.fixture
def lab(tmp_path):
    def write(body):
        (path := tmp_path / "lab.py").write_text(code(body), encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def simulate(pavctl, tmp_path):
    def run(file, *more):
        return pavctl("simulate", file, "--subject", "01", "--out", tmp_path / "out", *more)

    return run


def table(tmp_path, suffix):
    (path,) = (tmp_path / "out/sub-01").rglob(f"*_{suffix}.tsv")
    return pd.read_csv(path, sep="\t", keep_default_na=False), path


def resumed(body, answers, first_trial):
    plan = restore_protocol("lab.py", {}, code(body)).plan(Subject("01"))
    given = {(0, trial): [answer] for trial, answer in answers.items()}
    return [step for _, _, step in dry_walk(resume(plan, given, 0, first_trial))]


@pytest.mark.parametrize(
    "branch",
    [
        "answer.key == 3",
        "answer.key is None",
        "answer.rt_s and answer.rt_s > 3.9",
        "answer.rt_s and answer.rt_s < 0.2",
        "keys[-3:] == [2, 4, 1]",
        "subject.group(5) == 4",
    ],
)
def test_proofreading_reaches_a_branch(lab, branch):
    body = f"""
        keys = []
        for number in range(1, 21):
            yield Trial(number)
            answer = yield Ask(Cross(), (1, 2, 3, 4), 4, expected=1)
            keys.append(answer.key)
            if {branch}:
                yield Show(Picture("c"), 1)
    """
    with pytest.raises(BadInput, match=r"lab.py, line 12, run 1, trial \d+: there is no picture"):
        load_protocol(lab(body))


def test_loops_that_wait_for_the_right_answer_are_sound(lab):
    body = """
        number = streak = 0
        while streak < 8:
            yield Trial(number := number + 1)
            while (answer := (yield Ask(Cross(), (1, 2, 3), 2, expected=2))).key is None:
                pass
            streak = streak + 1 if answer.key == 2 else 0
            index, _ = yield from rate(Scene(), Scale(("a", "b", "c")), 1)
            yield Record(number, {"rating": index - 1})
    """
    protocol = load_protocol(lab(body))
    assert len(protocol.branches) == 4
    assert list(resume(protocol.plan(Subject("01")), {}, phase=1)) == []


def test_a_loop_that_never_yields_is_named(lab, monkeypatch):
    monkeypatch.setattr(guard, "STEP_LIMIT_S", 0.25)
    with pytest.raises(BadInput, match=r"lab.py, line 7: the code was still busy"):
        load_protocol(lab("yield Trial(1)\nwhile subject.id: pass"))


def test_no_thread_is_started_for_the_step_after_a_long_wait(lab, monkeypatch):
    protocol = load_protocol(lab("yield Trial(1)"))
    monkeypatch.setattr(watchdog, "_TICK_S", 0.001)
    before, plan = set(threading.enumerate()), protocol.plan(Subject("01"))
    next(plan)
    (watching,) = set(threading.enumerate()) - before
    watching.join(0.1)
    next(plan)
    assert set(threading.enumerate()) - before == {watching}
    list(plan)
    watching.join(30)
    assert not watching.is_alive()


def test_a_loop_that_yields_for_ever_is_named(lab, monkeypatch):
    monkeypatch.setattr(guard, "MOST_STEPS", 500)
    with pytest.raises(BadInput, match=r"lab.py, line 6: the plan has over 500 steps"):
        load_protocol(lab("while True: yield Show(Cross(), 1)"))


@pytest.mark.parametrize("name", BUILT_IN)
def test_our_own_plans_keep_the_rules(name):
    checker = StepChecker()
    for _, _, step in dry_walk(load_protocol(name).plan(Subject("01"))):
        assert checker.check(step) == step


def test_what_python_users_write_comes_back_from_the_journal():
    body = """
        Side = enum.Enum("Side", {"LEFT": "left"}, type=str)
        yield Trial(numpy.int64(1))
        yield Show(Text(numpy.str_("a"), x=numpy.float32(0.1)), numpy.float64(1.5))
        yield Record(numpy.int8(1), {
            "yes": True, "no": numpy.False_, "n": numpy.uint8(3), "x": numpy.float32(0.1),
            "gap": float("nan"), "side": Side.LEFT,
        })
    """
    *_, show, record = resumed(body, {}, 1)
    flip = decode(encode(Flip(show.scene, 0, 0, show.duration_s, 1)))
    assert (flip.scene.items[0].x, flip.duration_s) == (0.1, 1.5)
    columns = decode(encode(Recorded(record.trial, record.columns))).columns
    assert columns == {"yes": 1, "no": 0, "n": 3, "x": 0.1, "gap": None, "side": "left"}


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("yield Show(Cross(), 2); yield Deliver('juice', 9)", "limit"),
        ("yield Deliver('juice', 0.5)", "to make the pump ready"),
        ("yield Show(Cross(), 2); yield Deliver('juice', 9 if a.key == 1 else 1)", "some answers"),
    ],
)
def test_plan_refuses_what_the_rig_cannot_do(pavctl, lab, steps, complaint):
    refused = pavctl("plan", lab(f"yield Trial(1)\na = yield Ask(Cross(), (1, 2))\n{steps}"))
    assert refused.code == 2 and complaint in refused.err


def test_plan_judges_by_the_rig_and_the_pictures_that_it_is_given(pavctl, tmp_path):
    many = ("plan", "--set", "trials_per_run=60")
    assert "limits.total_ml" in json.loads(pavctl(*many, "--json").out)["obstacles"][0]
    assert pavctl(*many, "--set", "rig.limits.total_ml=200").code == 0
    assert "holds 0 pictures" in pavctl("plan", "smoke", "--set", f"images='{tmp_path}'").err


@pytest.mark.parametrize(
    ("slip", "complaint"),
    [
        ("yield Show(Text(mesage), 1)", "NameError"),
        ("yield Record(1, {'x': [1]})", "the column x is [1]"),
        ("yield Show(Picture('c'), 1)", "no picture 'c'"),
    ],
)
def test_a_slip_that_gets_through_ends_the_run_by_its_line(
    lab, simulate, tmp_path, slip, complaint
):
    body = f"""
        yield Trial(1)
        answer = yield Ask(Cross(), (1, 2))
        yield Record(1, {{"key": answer.key}})
        yield Show(Cross(), 2)
        yield Deliver("juice", 0.5)
        if subject.seed == 7 and answer.rt_s != 2:  # no walk on paper comes here
            {slip}
        yield Show(Cross(), 2)
        yield Deliver("juice", 0.5)
    """
    assert simulate(lab(body), "--seed", "7").code
    journal = (tmp_path / "out/sourcedata/sub-01/journal-01.jsonl").read_text().splitlines()
    (end,) = (json.loads(line) for line in journal if '"phase.end"' in line)
    assert "lab.py, line 12" in end["problem"] and complaint in end["problem"]
    assert [json.loads(line)["outcome"] for line in journal if '"dose.done"' in line] == [
        "completed"
    ]
    assert sum('"trial.record"' in line for line in journal) == 1


def test_a_rehearsal_names_a_stored_picture_that_is_damaged(lab, simulate, tmp_path):
    file = lab("for n in (1, 2, 3):\n    yield Trial(n)\n    yield Show(Picture('b'), 5)")
    assert simulate(file, "--fault", "scanner-stops@1:3").code == 1
    whole = (stored := tmp_path / "out/sourcedata/sub-01/stimuli/b.png").read_bytes()
    stored.write_bytes(b"lost")
    ended = simulate(file)
    assert ended.code == 1 and "The picture b cannot be loaded" in " ".join(ended.out.split())
    stored.write_bytes(whole)
    assert simulate(file).code == 0


def test_a_picture_that_no_walk_foresaw_is_added_on_resuming(lab, simulate, tmp_path, monkeypatch):
    monkeypatch.setattr("controller.visit.opening.stored_pictures.pictures_for", lambda *_: {"a"})
    body = """
        for number in (1, 2):
            yield Trial(number)
            answer = yield Ask(Picture("a"), (1,))
            yield Show(Picture("a" if answer.rt_s == 2 else "b"), 1)
    """
    assert simulate(file := lab(body)).code == 1
    assert simulate(file).code == 0


def test_a_plan_that_counts_on_an_answer_resumes(lab, simulate, tmp_path):
    body = """
        for number in (1, 2, 3):
            yield Trial(number)
            yield Show(Cross(), 6)
            answer = yield Ask(Cross(), (1, 2))
            pointed = yield Point(Scene(), Scale(("no", "yes")))
            yield Record(number, {"value": answer.key * pointed.place})
    """
    file = lab(body)
    assert simulate(file, "--fault", "scanner-stops@1:2.5").code == 1
    assert simulate(file).code == 0
    assert table(tmp_path, "beh")[0]["trial"].tolist() == [2, 3]


def test_nothing_made_from_an_assumed_answer_is_recorded():
    body = """
        keys = []
        for number in (1, 2, 3):
            yield Trial(number)
            keys.append((yield Ask(Cross(), (1, 2))).key)
            yield Record(number, {"key": keys[-1], "first": keys[0], "total": sum(keys)})
        for number, key in enumerate(keys, 1):
            yield Record(number, {"late": key})
    """
    steps = resumed(body, {1: Answer(1, 0.5)}, first_trial=3)
    assert [step for step in steps if isinstance(step, Record)] == [
        Record(3, {"key": 2, "first": 1, "total": None}),
        Record(1, {"late": 1}),
        Record(3, {"late": 2}),
    ]


def test_what_was_really_shown_is_recorded_whatever_led_to_it():
    body = """
        level = 5
        for number in (1, 2):
            yield Trial(number)
            yield Show(Text(str(level)), 1)
            yield Record(number, {"level": level})
            level += 1 if (yield Ask(Cross(), (1, 2))).key == 1 else -1
    """
    _, _, trial, show, record, _ = resumed(body, {}, first_trial=2)
    assert (trial, record) == (Trial(2), Record(2, {"level": 4}))
    assert isinstance(show, Show) and show.scene.items[0].text == "4"


def test_the_stored_text_runs_whatever_became_of_the_file(lab):
    loaded = load_protocol(file := lab("yield Show(Cross(), 3)"))
    lab("yield Show(Cross(), 9)")
    assert "Cross(), 3" in loaded.code
    restored = restore_protocol(file, {}, loaded.code)
    assert list(restored.plan(Subject("01")))[-1].duration_s == 3


def test_descriptions_that_cannot_be_stored_are_refused():
    with pytest.raises(BadInput, match="Map each name to a sentence"):
        plugins.from_code(code("pass").replace("plan, lambda", "plan, columns={'a': 1})#"), "a.py")


def test_a_labs_columns_and_ours_both_stay(lab, simulate, tmp_path):
    body = """
        yield Trial(1, {"volume_ml": "large", "simulated": 0, "stim_file": "mine.png"})
        yield Show(Picture("a"), 2, event="cue")
        yield Deliver("juice", 0.5, event="us")
        yield Record(1, {"simulated": "no"})
    """
    assert simulate(lab(body)).code == 0
    events, path = table(tmp_path, "events")
    assert events["volume_ml"].tolist() == ["n/a", "0.5"]
    assert events["stim_file"].tolist() == ["a.png", "n/a"]
    assert events["simulated"].tolist() == [1, 1]
    theirs = events[["paradigm_volume_ml", "paradigm_simulated", "paradigm_stim_file"]]
    assert theirs.to_numpy().tolist() == [["large", 0, "mine.png"]] * 2
    assert "paradigm_volume_ml" in json.loads(path.with_suffix(".json").read_text())
    assert table(tmp_path, "beh")[0].iloc[0].tolist() == [1, "no", 1]
