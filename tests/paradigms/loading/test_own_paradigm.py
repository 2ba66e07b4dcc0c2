"""A lab's own paradigm: the documented one, word for word, and the slips that labs make."""

import json
import re
import shlex
import textwrap
from pathlib import Path

import pandas as pd
import pytest

from labfiles.errors import BadInput
from paradigms import api
from paradigms.loading.catalogue import BUILT_IN, find_paradigm, load_protocol, protocol_names

DOCS = Path(__file__).parents[3] / "docs"
MANUAL = (DOCS / "own-paradigm.md").read_text(encoding="utf-8")
EXAMPLE, COMMANDS = re.search(r"```python\n(.*?)```\s*```sh\n(.*?)```", MANUAL, re.S).groups()


def write(path, body):
    head = (
        "import random\nimport numpy\nfrom paradigms.api import *\ndef plan(settings, subject):\n"
    )
    tail = "\nPARADIGM = Paradigm('mine', Settings, plan)\n"
    path.write_text(head + textwrap.indent(textwrap.dedent(body), "    ") + tail)
    return str(path)


def test_the_documented_example_runs_as_written(pavctl, tmp_path, monkeypatch):
    assert len(EXAMPLE.splitlines()) < 60
    monkeypatch.chdir(tmp_path)
    Path("delay.py").write_text(EXAMPLE, encoding="utf-8")
    for command in COMMANDS.splitlines():
        assert pavctl(*shlex.split(command)[1:]).code == 0

    rewarded = []
    for run in (1, 2):
        name = f"delay-data/sub-01/func/sub-01_task-delay_run-{run}_events.tsv"
        events = pd.read_csv(name, sep="\t")
        assert events["trial_type"].value_counts().to_dict() == {
            "csplus": 10,
            "csminus": 10,
            "us": 5,
        }
        plus, doses = (events[events["trial_type"] == kind] for kind in ("csplus", "us"))
        cue_s = plus["onset"][plus["reinforced"] == 1].to_numpy()
        assert doses["onset"].to_numpy() - cue_s == pytest.approx([6] * 5, abs=0.02)
        rewarded.append(set(doses["cue"]))
    assert rewarded == [{"a"}, {"b"}]

    refused = pavctl(
        "simulate", "delay.py", "--subject", "02", "--out", "x", "--set", "volume_ml=5"
    )
    assert refused.code == 2 and "limit" in refused.err


def test_the_examples_runs_are_alike_on_paper(pavctl, tmp_path):
    (file := tmp_path / "delay.py").write_text(EXAMPLE, encoding="utf-8")
    runs = json.loads(pavctl("plan", file, "--set", "runs=6", "--json").out)["phases"]
    assert {run["volumes"] for run in runs} == {366}
    assert len({tuple(run["correlations"]) for run in runs}) == 1


def test_a_visit_keeps_the_file_and_resumes_only_with_it(pavctl, tmp_path):
    (file := tmp_path / "delay.py").write_text(EXAMPLE, encoding="utf-8")
    visit = ("simulate", file, "--subject", "01", "--out", tmp_path / "out", "--set", "runs=1")
    assert pavctl(*visit, "--fault", "scanner-stops@1:20").code == 1
    assert (tmp_path / "out/sourcedata/sub-01/paradigm.py").read_text(encoding="utf-8") == EXAMPLE
    file.write_text(EXAMPLE.replace("rng.shuffle(trials)", ""), encoding="utf-8")
    assert pavctl(*visit).code == 2


def test_a_protocol_file_names_a_paradigm_beside_it(tmp_path):
    (tmp_path / "delay.py").write_text(EXAMPLE, encoding="utf-16", newline="\r\n")
    (tmp_path / "protocol.toml").write_text('paradigm = "delay.py"\nruns = 3')
    protocol = load_protocol(str(tmp_path / "protocol.toml"))
    assert (protocol.settings.runs, protocol.source) == (3, str(tmp_path / "delay.py"))


def test_an_installed_package_offers_a_paradigm_by_name(tmp_path, monkeypatch):
    (tmp_path / "ourlab_delay.py").write_text(EXAMPLE, encoding="utf-8")
    (info := tmp_path / "ourlab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ourlab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pavctl.paradigms]\ndelay = ourlab_delay:PARADIGM\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "delay" in protocol_names()
    assert load_protocol("delay", {"runs": 1}).paradigm.name == "delay"


def test_every_kind_of_answer_reaches_the_plan_and_is_replayed(pavctl, tmp_path):
    body = """
        yield Phase("first")
        yield Trial(1)
        yield Listen((2, 4))
        yield Show(Cross(), 2)
        heard = yield Collect()
        asked = yield Ask(Text("?"), (1, 3))
        pointed = yield Point(Scene(), Scale(("no", "yes")))
        missed = yield Point(Scene(), Scale(("no", "yes")), timeout_s=0.1)
        row = {"heard": heard.key, "asked": asked.key, "at": pointed.place, "missed": missed.place}
        yield Record(1, row)
        yield Phase("second")
        yield Record(1, row)
    """
    file = write(tmp_path / "mine.py", body)
    assert pavctl("simulate", file, "--subject", "01", "--out", tmp_path / "out").code == 0
    lines = (tmp_path / "out/sourcedata/sub-01/journal-01.jsonl").read_text().splitlines()
    live, replayed = (json.loads(line)["columns"] for line in lines if '"trial.record"' in line)
    assert live == replayed
    assert live["heard"] in (2, 4) and live["asked"] in (1, 3)
    assert 0 < live["at"] < 1 and live["missed"] is None


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ("yield Show(Cross(), 1 / 0)", r"mine.py, line 7: ZeroDivisionError"),
        ("yield Show(Cross(), 1", r"mine.py, line 7: '\(' was never closed"),
        ("yield instruct('Hello')", "yield from"),
        ("yield Show(Cross(), -1)", "a step of -1 s"),
        ("yield Show(Cross(), float('nan'))", "line 7, run 1, trial 1: .*a step of nan s"),
        ("yield Show(Text('a', size=40), 1)", "size is 40 screen heights"),
        ("yield Show(Cross(x=float('nan')), 1)", "cannot be drawn"),
        ("yield Show(Text('\\udc80'), 1)", "cannot be drawn"),
        ("yield Show(Cross(), 1, event=5)", "event is 5"),
        ("yield Phase('rest', brief=['a'])", "brief is"),
        ("yield Show(Cross(), random.random())", "two walks differ"),
        ("yield Show(Picture('a'), 1)", "run 1, trial 1: there is no picture 'a'"),
        ("yield Show(Text('a', colour='rot'), 1)", "cannot be drawn.*rot"),
        ("yield Show(Text(5), 1)", "cannot be drawn"),
        ("yield Show('Hello', 1)", "scene"),
        ("yield Record(1, {'n': numpy.ones(2)})", "the column n is"),
        ("yield Record(1, {'n': 10**5000})", "line 7"),
        ("yield Record(None, {})", "numbers nothing"),
        ("yield Trial(2, {'onset': 1})", "cannot be a column"),
        ("yield Trial(1)", "Number the trials upward"),
        ("yield Ask(Cross(), 1)", "Give a tuple"),
        ("yield Ask(Cross(), ('y',), 2)", "button numbers"),
        ("yield Ask(Cross(), (1,))", "cannot wait for ever"),
        ("yield Deliver('juice', '1')", "wrong kind"),
        ("yield Collect()", "Listen first"),
        ("yield Deliver('juice', 0)", "above 0"),
        ("yield Deliver('juice', 1, 0)", "0 ml/min"),
        ("yield Phase('taste'); yield Deliver('juice', 1)", "outside any trial"),
        ("yield Run('again', 1)", "the same files"),
        ("yield Phase('../up')", "only letters and digits"),
    ],
)
def test_a_slip_is_named_before_anything_opens(tmp_path, steps, complaint):
    file = write(tmp_path / "mine.py", f"yield Run('run', 1, tr_s=1)\nyield Trial(1)\n{steps}")
    with pytest.raises(BadInput, match=complaint):
        load_protocol(file)


def test_the_manual_names_every_public_name_and_every_setting():
    settings = [
        key for name in BUILT_IN.values() for key in find_paradigm(name).settings.model_fields
    ]
    built_in = "".join(
        (DOCS / name).read_text("utf-8") for name in ("paradigms.md", "trial-lists.md")
    )
    for names, page in ((api.__all__, MANUAL), (settings, built_in)):
        assert [name for name in names if not re.search(rf"\b{name}\b", page)] == []
