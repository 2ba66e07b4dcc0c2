"""What `pavctl plan` finds, and the volumes that it gives."""

import json
import textwrap

import numpy as np
import pytest
from PIL import Image

from controller.study.subject_ranges import parse_subjects
from labfiles.errors import BadInput
from labfiles.settings import parse_toml
from paradigms.api import Sound
from paradigms.media.pictures import media_name, read_picture, to_png


@pytest.fixture
def plan(pavctl, tmp_path, monkeypatch):
    monkeypatch.setattr("paradigms.walking.proofread._RANDOM_WALKS", 3)

    def run(body, *more, parts=""):
        steps = textwrap.indent(textwrap.dedent(body).strip(), "    ")
        (tmp_path / "lab.py").write_text(
            "from paradigms.api import *\ndef plan(settings, subject):\n"
            f"    yield Run('run', 1, tr_s=2)\n{steps}\n"  # the body starts at line 4
            f"PARADIGM = Paradigm('lab', Settings, plan, {parts})"
        )
        return pavctl("plan", tmp_path / "lab.py", *more)

    return run


def test_all_findings_come_at_once_each_with_its_line_or_trial(plan):
    result = plan("""
        instruct("Hello")
        for number in (1, 2, 3):
            yield Trial(number)
            yield Show(Picture("gone"), 2)
            Play("bell")
            yield Show(Cross(), -1)
            yield from rate(Scene(), Scale(("a", "b")), 0)
            answer = yield Ask(Cross(), (1, 2), 2)
            if number == 2:
                yield Deliver("juice", 0.5)
            if answer.key == 1:
                yield Record(number, {"onset": 1})
    """)
    starts = [
        "line 4: this instruct", "line 8: this Play", "line 7, run 1, trial 1: there is no picture",
        "line 9, run 1, trial 1", "line 10, run 1, trial 1: the scanner cannot wait",
        "line 15, run 1, trial 1", "In run 1, trial 2, a dose comes 0 s after",
    ]  # fmt: skip
    lines = result.err.strip().splitlines()
    assert result.code == 2 and len(lines) == len(starts), result.err
    assert all(start in line for start, line in zip(starts, lines, strict=True)), result.err


@pytest.mark.parametrize(
    ("body", "volumes"),
    [
        ("a = yield Ask(Cross(), (1,), 6)\n    yield Show(Cross(), 8 - (a.rt_s or 6))", 16),
        ("a = yield Ask(Cross(), (1,), 6)\n    yield Show(Cross(), 2)", 16),
        ("a = yield Ask(Cross(), (1, 2), 6)\n    yield Show(Cross(), 4*(a.key == n%2+1))", 20),
        ("a = yield Ask(Cross(), (1,), 6)\n    yield Show(Cross(), 0 if a.key else 4)", 20),
        ("s = 6\n    while s > 0: s -= (yield Ask(Cross(), (1,), s)).rt_s or s", 12),
    ],
)  # fmt: skip
def test_the_volumes_are_those_of_the_slowest_answers(plan, body, volumes):
    result = plan(f"for n in (1, 2, 3, 4):\n    yield Trial(n)\n    {body}", "--json")
    assert json.loads(result.out)["phases"][0]["volumes"] == volumes


def test_volumes_that_differ_between_people_are_given_as_a_range(plan):
    body = "yield Show(Cross(), 10 + 6 * (subject.id == '02'))"
    assert "5 at TR 2 s (varies: 5 to 8)" in plan(body).out
    (phase,) = json.loads(plan(body, "--json").out)["phases"]
    assert (phase["exact"], phase["volumes_range"]) == (False, [5, 8])


def test_ranges_of_subjects():
    assert parse_subjects("8 – 10, P001-P002,ab") == ["08", "09", "10", "P001", "P002", "ab"]
    for typed in ("5-1", "1-99999999", "", "a-b"):
        with pytest.raises(BadInput):
            parse_subjects(typed)


def test_loud_sounds_that_overlap_are_refused(plan):
    sounds = "sounds=lambda _: {'a': tone(440, 1, level_db=-5)}"
    body = "yield Trial(1)\nyield Play('a')\nyield Show(Cross(), %s)\nyield Play('a')"
    assert "trial 1, the sounds a and a overlap" in plan(body % 0.5, parts=sounds).err
    assert plan(body % 1, parts=sounds).code == 0


def test_resampling_clips_no_sound():
    with pytest.raises(ValueError, match=r"lower it by \d dB"):
        Sound(np.random.default_rng(0).uniform(-1, 1, 4410), 44_100)
    wave = np.sin(np.arange(4410) / 3) * np.hanning(4410)
    samples = np.abs(Sound(wave / np.abs(wave).max(), 44_100).samples)
    assert samples.max() <= 1 and (samples == 1).sum() <= 1


def test_pictures_of_any_mode_are_stored_and_huge_ones_refused_unread(tmp_path):
    (tmp_path / "a.png").write_bytes(to_png(Image.new("CMYK", (2, 2), (0, 255, 255, 0))))
    assert read_picture(tmp_path / "a.png").getpixel((0, 0)) == (255, 0, 0, 255)
    Image.new("1", (8000, 7000)).save(tmp_path / "huge.tif")
    with pytest.raises(BadInput, match="limit of 50 million"):
        read_picture(tmp_path / "huge.tif")
    assert media_name("Bre\u0300ve 1") == "brève-1"


@pytest.mark.parametrize("part", ["a", '"a.b" '])
def test_a_key_of_very_many_parts_is_refused(part):
    with pytest.raises(BadInput, match="over 50 parts"):
        parse_toml(".".join([part] * 20_000) + " = 1", "p.toml")
