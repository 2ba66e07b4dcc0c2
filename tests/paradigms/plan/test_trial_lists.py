"""Trial lists, and the other files that a plan reads."""

import pytest
from PIL import Image

from labfiles.errors import BadInput
from paradigms.api import Subject, read_trials
from paradigms.loading.catalogue import load_protocol
from paradigms.walking.shown_pictures import pictures_for

ROWS = [
    {"cue": "a b", "ITI (s)": 5.5, "CS+": 1, "CS-": 0, "code": "007"},
    {"cue": "none", "ITI (s)": 6, "CS+": 0, "CS-": None, "code": "1,2,3"},
]


@pytest.mark.parametrize(
    "text",
    [
        'cue,ITI (s),CS+,CS-,code\na b,5.5,1,0,007\nnone,6,0,,"1,2,3"\n',
        "Day 1, version 2\n\ncue;ITI (s);CS+;CS-;code\r\n"
        "a b;5,5;WAHR;FALSCH;007\r\nnone;6;0;n/a;1,2,3\n;;;;",
        "cue\tITI (s)\tCS+\tCS-\tcode\na b\t5.5\tTRUE\tFALSE\t007\nnone\t6\t0\t\t1,2,3\n",
    ],
)
def test_a_list_is_read_as_it_is_saved(tmp_path, text):
    (path := tmp_path / "list.csv").write_text(text, encoding="utf-16", newline="")
    assert (rows := read_trials(path)) == ROWS
    assert rows[0]["iti_s"] == 5.5 and type(rows[1].get("iti_s")) is int


@pytest.mark.parametrize("last", ["b\t1,500\tc", "b\t#DIV/0!\tc", "Total\t1.5\t"])
def test_what_is_no_value_is_named(tmp_path, last):
    (path := tmp_path / "list.tsv").write_text(f"cue\ts\tnote\na\t1.5\tb\n{last}\n")
    with pytest.raises(BadInput, match="row 3, column"):
        read_trials(path)


def test_no_way_of_writing_no_counts_as_true(tmp_path):
    (path := tmp_path / "list.csv").write_text("a,b,cue_s\n,,s\n1,yes,2 s\nNA,No,3\n-,none,4\n")
    rows = read_trials(path)
    assert [(bool(row["a"]), bool(row["b"])) for row in rows] == [(1, 1), (0, 0), (0, 0)]
    assert (rows[1]["b"], rows[0]["cue_s"]) == ("No", 2)


def lab(folder, top, steps, stimuli="{}"):
    (folder / "lab.py").write_text(
        f"from pathlib import Path\nfrom paradigms.api import *\n"
        f"HERE = Path(__file__).parent\n{top}\n"
        f"def plan(settings, subject):\n    yield Run('run', 1, tr_s=1)\n    {steps}\n"
        f"PARADIGM = Paradigm('lab', Settings, plan, lambda _: {stimuli})"
    )
    return str(folder / "lab.py")


@pytest.mark.parametrize("in_plan", [False, True])
def test_a_file_that_changes_during_a_visit_is_refused(pavctl, tmp_path, in_plan):
    (tmp_path / "cues.txt").write_text("a b c")
    read = "(HERE / 'cues.txt').read_text().split()"
    steps = f"for n, cue in enumerate({read if in_plan else 'CUES'}, 1): "
    file = lab(
        tmp_path,
        "" if in_plan else f"CUES = {read}",
        steps + "yield Trial(n); yield Show(Text(cue), 3)",
    )
    command = ("simulate", file, "--subject", "01", "--out", tmp_path / "d")
    assert pavctl(*command, "--set", "rig.tracker.kind=none", "--fault", "crash@1:4").code == 1
    (tmp_path / "cues.txt").write_text("c b a")
    refused = pavctl(*command)
    assert refused.code == 2 and "cues.txt has changed" in refused.err
    (copy,) = tmp_path.rglob("inputs/*cues.txt")
    (tmp_path / "cues.txt").write_bytes(copy.read_bytes())
    assert pavctl(*command, "--set", "rig.tracker.kind=none").code == 0


def test_a_missing_list_is_refused_at_once_unless_it_is_one_persons(tmp_path):
    with pytest.raises(BadInput, match=r"all\.csv does not exist"):
        load_protocol(lab(tmp_path, "", "read_trials('all.csv')"))
    assert load_protocol(lab(tmp_path, "", "read_trials(subject.id + '.csv')")).personal


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ("yield Ask(Picture(f'p{subject.group(3)}'), (1,), 1)", {"p1"}),
        ("yield Show(Picture(f'p{(yield Ask(Cross(), (1, 2), 1)).key or 0}'), 1)",
         {"p0", "p1", "p2", "p3"}),
        ("yield Show(Picture('p2' if (yield Ask(Cross(), (1,), 1)).rt_s == 0.77 else 'p0'), 1)",
         {"p0", "p2"}),
    ],
)  # fmt: skip
def test_a_visit_needs_only_the_pictures_that_it_can_show(tmp_path, steps, wanted):
    for number in range(3):
        Image.new("RGB", (8, 8)).save(tmp_path / f"p{number}.png")
    (tmp_path / "p3.png").write_text("It is never read")
    protocol = load_protocol(lab(tmp_path, "", steps, "read_pictures(HERE)"))
    assert pictures_for(protocol, Subject("01"), protocol.stimuli()) == wanted


@pytest.mark.parametrize("cells", ["Y N", "yes -", "shock NA"])
def test_a_cell_that_means_no_is_false(tmp_path, cells):
    yes, no = cells.split()
    (path := tmp_path / "list.csv").write_text(f"cue,shock\nN,{yes}\nA,{no}\n")
    rows = read_trials(path)
    assert [bool(row["shock"]) for row in rows] == [True, False]
    assert rows[1]["shock"] == no and rows[0]["cue"]
