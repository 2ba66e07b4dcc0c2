"""`pavctl plan --sheet`"""

import json

import pytest
from PIL import Image

from paradigms.api import Ask, Cross, Phase, Picture, Show, Text
from paradigms.walking.screen_kinds import MOST_ALIKE, screen_kinds

OWN = """
from PIL import Image
from paradigms.api import *

def plan(settings, subject):
    yield Phase("look")
    yield Show(Picture("red", 0.8), 1)
    if (yield Ask(Text("?"), (1, 2), 2)).key is None:
        yield Show(Disc(0.5, "#00ff00"), 1)

def stimuli(settings):
    return {name: Image.new("RGB", (400, 400), name) for name in ("red", "blue")}

PARADIGM = Paradigm("own", Settings, plan, stimuli)
"""


def test_screens_differ_by_words_and_events_and_not_by_pictures_places_or_numbers():
    def plan():
        for run in (1, 2):
            yield Phase("run", run)
            for trial in range(12):
                yield Show(Picture(f"p{trial}", x=trial / 50), 1, "cue")
                yield Show(Picture("p0"), 1, "outcome")
                answer = yield Ask(Text(f"Trial {trial}"), (1, 2, 3), 2, expected=3)
                yield Show(Text({None: "Slow", 3: "Right"}.get(answer.key, "Wrong")), 1)
        yield Phase("words")
        for length in range(1, MOST_ALIKE + 4):
            yield Show(Cross() + Text("a" * length), 1)

    kinds = screen_kinds(plan)
    assert [one.event for one in kinds[:2]] == ["cue", "outcome"]
    assert [one.scene.items[0].text for one in kinds[2:6]] == ["Trial 0", "Right", "Wrong", "Slow"]
    assert [one.more for one in kinds[6:]] == [0] * (MOST_ALIKE - 1) + [3]


def test_the_sheet_has_every_picture_and_the_screens_of_other_answers(pavctl, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    result = pavctl("plan", tmp_path / "own.py", "--sheet", tmp_path / "sheet.png", "--json")
    with Image.open(json.loads(result.out)["sheet"]) as sheet:
        area = {colour: count for count, colour in sheet.getcolors(2**24)}
    assert area[255, 0, 0] > 2 * area[0, 0, 255] > 20_000  # only the red one is also on a screen
    assert area[0, 255, 0] > 10_000


@pytest.mark.parametrize(
    ("name", "setting", "complaint"),
    [("a.toml", "runs=1", "End it in .png"), ("a.png", "rig.screen.font=no.ttf", "screen.font")],
)
def test_a_refused_sheet_replaces_no_file(pavctl, tmp_path, name, setting, complaint):
    (tmp_path / name).write_text("mine")
    result = pavctl("plan", "smoke", "--sheet", tmp_path / name, "--set", setting)
    assert result.code == 2 and complaint in result.err
    assert (tmp_path / name).read_text() == "mine"
